package module

import (
	"debug/elf"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"cairn/engine/arch"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/capture/target"
	"cairn/engine/internal/image/cache"
	"cairn/engine/internal/image/glibc"
	"cairn/engine/internal/image/locate"
	"cairn/engine/internal/image/objfile"
)

// Options say where to look for files.
type Options = locate.Options

// Set is the modules of one process. It is safe for concurrent use.
type Set struct {
	// Memory is the process's memory together with the read-only pages that the modules' files supply.
	Memory  *memory.Space
	Options Options

	byBuildID lazy.Map[locate.Folder, map[string][]string] // The paths of the files in each folder.

	process *target.Process
	main    *Module
	loaded  []*Module // Sorted.
	extents extents   // Of those.
	links   func() []glibc.Link

	used ledger

	adding sync.Mutex
	added  atomic.Pointer[extents] // One for each module from Add.
}

// NewSet finds the modules in a process. It reads mapped files, so it runs under mapfile.Guard.
func NewSet(process *target.Process, options Options) *Set {
	options.Root, options.Own = process.Root, process.Files
	if b := process.Bundle; b != nil {
		options.Pack, options.Own, options.LocalSources = b.Sysroot, b.Verified, b.LocalSources
		options.Files = slices.Concat(options.Files, b.Folders)
		if b.ByBuildID != "" {
			options.DebugDirs = append(slices.Clip(options.DebugDirs), b.ByBuildID)
		}
		if b.Sysroot != "" {
			options.Beside = ""
		}
	}
	space := *process.Memory
	space.Regions = slices.Clone(space.Regions)
	s := &Set{Memory: &space, process: process, Options: options}
	s.added.Store(new(extents))
	s.links = sync.OnceValue(s.readLinks)
	space.FromFile = func(_ *memory.Region, addr arch.Addr) []byte {
		if m := s.extents.moduleAt(addr); m != nil {
			return m.constantBytes(addr)
		}
		return nil
	}
	s.discover()
	return s
}

// At finds the module that holds addr, or nil.
func (s *Set) At(addr arch.Addr) *Module {
	if m := s.extents.moduleAt(addr); m != nil {
		return m
	}
	return s.added.Load().moduleAt(addr)
}

// All lists the modules by address, those from Add last.
func (s *Set) All() []*Module {
	all := slices.Clone(s.loaded)
	for _, e := range *s.added.Load() {
		all = append(all, e.module)
	}
	return all
}

// Main gives the executable, or nil.
func (s *Set) Main() *Module { return s.main }

// Add makes a module of an ELF image whose sections state their addresses in the process, as a JIT registers it.
func (s *Set) Add(name string, image []byte) (*Module, error) {
	file, err := objfile.Parse(name, image)
	if err != nil {
		return nil, err
	}
	m := s.newModule(name)
	m.image, m.Start = file, ^arch.Addr(0)
	for _, section := range file.Sections() {
		if start := arch.Addr(section.Addr); section.Flags&elf.SHF_EXECINSTR != 0 && section.Size() > 0 {
			m.Start, m.End = min(m.Start, start), max(m.End, start+arch.Addr(section.Size()))
		}
	}
	if m.Start >= m.End {
		return nil, errors.New("it has no code")
	}
	s.adding.Lock()
	defer s.adding.Unlock()
	added := slices.Clone(*s.added.Load()).with(m)
	s.added.Store(&added)
	return m, nil
}

// Touch reads a byte of the core and of each file in use, and so faults if one has changed.
func (s *Set) Touch() {
	var sum byte
	if len(s.Memory.Chunks) > 0 {
		sum += s.Memory.Chunks[0].Data[0]
	}
	for _, m := range s.loaded {
		for _, file := range m.searcher.inUse() {
			sum += file.Data[0]
		}
	}
	touched.Store(uint32(sum))
}

// touched keeps the compiler from dropping Touch's reads.
var touched atomic.Uint32

// Close lets go of the modules' files.
func (s *Set) Close() {
	for _, m := range s.All() {
		m.searcher.release()
		if m.image != nil {
			m.image.Close()
		}
	}
	cache.Trim()
}
