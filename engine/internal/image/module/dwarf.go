package module

import (
	"errors"
	"fmt"
	"iter"
	"sync/atomic"

	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/image/locate"
	"cairn/engine/internal/image/objfile"
)

// debugInfo is a file's DWARF with the other files that it refers to. Sets that search alike share it.
type debugInfo struct {
	data    *dwarf.Data
	options Options
	owners  []string // The paths of the debug file, of the binary, and of the module in the process.

	searcher searcher
	splits   lazy.Map[locate.Place, *objfile.File]
	lacking  atomic.Bool // A file was not found, and so a later set must look again.
}

type debugKey struct {
	file   *objfile.File
	search string
}

var openDebugInfo pool[debugKey, *debugInfo]

// DWARF gives the module's debug information, or nil.
func (m *Module) DWARF() *dwarf.Data {
	if info := m.debugInfo(); info != nil {
		return info.data
	}
	return nil
}

func (m *Module) openDWARF() *debugInfo {
	debug := m.debug()
	if debug.file == nil || !debug.file.HasDWARF() {
		return nil
	}
	options, owners := m.set.Options, []string{debug.path, m.binary().path, m.Path}
	options.Own = nil
	key := debugKey{debug.file, fmt.Sprintf("%#v%q", options, owners)}
	info, release, _ := openDebugInfo.hold(key, func(d *debugInfo) bool { return d.lacking.Load() }, func() (*debugInfo, func(), error) {
		d := &debugInfo{options: options, owners: owners}
		d.data = dwarf.Open(debug.file, d)
		return d, d.searcher.release, nil
	})
	m.searcher.add(release)
	m.opened.Store(info)
	return info
}

// Supplement finds the file that dwz made.
func (d *debugInfo) Supplement(path, buildID string) (*objfile.File, error) {
	found := d.searcher.find(d.options.Supplement(d.owners[0], path, buildID), func(file *objfile.File) error {
		if buildID == "" && file.Section(".debug_sup") != nil {
			return nil // The reader compares that section's checksum.
		}
		return sameBuild(file, buildID)
	})
	if found.file == nil {
		d.lacking.Store(true)
		return nil, errors.New("it was not found")
	}
	return found.file, nil
}

// Split yields the files that may hold a split unit. The reader stops at the right one.
func (d *debugInfo) Split(name, compDir string) iter.Seq[*objfile.File] {
	return func(yield func(*objfile.File) bool) {
		for _, place := range d.options.Split(name, compDir, d.owners...) {
			file := d.splits.Get(place, func() *objfile.File {
				return d.searcher.find([]locate.Place{place}, func(*objfile.File) error { return nil }).file
			})
			if file != nil && !yield(file) {
				return
			}
		}
		d.lacking.Store(true)
	}
}

// Problems lists what was found missing or damaged in the debug information read so far.
func (m *Module) Problems() []string {
	if info := m.opened.Load(); info != nil {
		return info.data.Problems()
	}
	return nil
}

// Want is a file that a debuginfod server may have.
type Want struct {
	BuildID string
	Debug   bool // The debug file rather than the binary.
}

// Wants lists the files that a module lacks, if anything has needed it.
func (m *Module) Wants() (wants []Want) {
	if !m.needed.Load() || m.image != nil || m.FileID() == "" {
		return nil
	}
	if m.binary().file == nil {
		wants = append(wants, Want{m.FileID(), false})
	}
	info := m.debugInfo()
	if info == nil {
		return append(wants, Want{m.FileID(), true})
	}
	if path, id := m.DebugFile().SupplementLink(); id != "" {
		if _, err := info.Supplement(path, id); err != nil {
			wants = append(wants, Want{id, true})
		}
	}
	return wants
}
