package jit

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"

	"cairn/engine/arch"
	"cairn/engine/internal/base/mapfile"
	"cairn/engine/internal/capture/pack"
	"cairn/engine/internal/image/locate"
	"cairn/engine/internal/image/module"
	"cairn/engine/internal/stack"
)

// Host is what sources need of a snapshot. It owns the files that they map, and keeps their problems. It is safe for concurrent use.
type Host struct {
	*stack.Target

	mutex    sync.Mutex
	files    []*mapfile.File
	problems []string
}

// Report notes a problem, once.
func (h *Host) Report(format string, args ...any) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if problem := fmt.Sprintf(format, args...); !slices.Contains(h.problems, problem) {
		h.problems = append(h.problems, problem)
	}
}

// Problems lists those met so far.
func (h *Host) Problems() []string {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return slices.Clone(h.problems)
}

// Use looks for the files that the process knew by these paths, until parse takes one, and reports whether it did.
// Its contents then stay mapped. Those that are there but of no use become problems, unless a later one serves.
func (h *Host) Use(parse func(path string, data []byte) error, paths ...string) bool {
	return h.search(func(known string, place locate.Place) error {
		path := place.Resolve()
		file, err := mapfile.Open(path)
		if err != nil {
			return err
		}
		if err := parse(path, file.Data); err != nil {
			return errors.Join(err, file.Close())
		}
		h.Modules.NoteUse(pack.Runtime, known, file.Data)
		h.mutex.Lock()
		defer h.mutex.Unlock()
		h.files = append(h.files, file)
		return nil
	}, paths...)
}

func (h *Host) search(load func(path string, at locate.Place) error, paths ...string) bool {
	var refusals []string
	for _, path := range paths {
		for _, place := range h.Modules.Options.Binary(path, "", false) {
			if place.Named && filepath.Base(place.Path) != filepath.Base(locate.Undeleted(path)) {
				continue
			}
			err := load(path, place)
			if err == nil {
				return true
			}
			if !locate.IsAbsent(err) {
				refusals = append(refusals, Refusal(place.String(), err))
			}
		}
	}
	for _, refusal := range refusals {
		h.Report("%s", refusal)
	}
	return false
}

// Refusal is the problem that a file is not used.
func Refusal(path string, cause error) string {
	if failure, ofPath := errors.AsType[*fs.PathError](cause); ofPath {
		cause = failure.Err
	}
	return fmt.Sprintf("%s is not used: %v.", path, cause)
}

// Close unmaps the files.
func (h *Host) Close() error {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for _, file := range h.files {
		_ = file.Close() // Unmapping fails only for a bad address.
	}
	h.files = nil
	return nil
}

// Exported gives the address of a symbol in a module's own file, or 0. It opens no debug file.
func Exported(m *module.Module, name string) arch.Addr {
	if file := m.Binary(); file != nil {
		if symbol, found := file.Symbols().First(name); found {
			return m.Bias.ToProcess(symbol.Addr)
		}
	}
	return 0
}
