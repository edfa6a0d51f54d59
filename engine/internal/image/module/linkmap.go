package module

import (
	"cmp"
	"debug/elf"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/target"
	"cairn/engine/internal/image/objfile"
)

// maxLinked bounds the loader's list.
const maxLinked = 1 << 16

// maxNamespaces is glibc's own limit.
const maxNamespaces = 16

// linkEntry is a struct link_map.
type linkEntry struct {
	at, name, dynamic arch.Addr
	bias              objfile.Bias
	namespace         int
}

// debugEntry gives the module's DT_DEBUG, or 0. The loader puts the address of its struct r_debug there, in the program alone.
func (m *Module) debugEntry() arch.Addr {
	if m.placed == nil || m.placed.Segment(elf.PT_DYNAMIC) == nil {
		return 0
	}
	segment, space := m.placed.Segment(elf.PT_DYNAMIC), m.set.process.Memory
	data, _ := space.Bytes(m.Bias.ToProcess(segment.Addr), segment.FileSize)
	for tag, value := range objfile.Dynamic(data, space.Arch.Format) {
		if tag == elf.DT_DEBUG {
			return arch.Addr(value)
		}
	}
	return 0
}

// loaderState finds the loader's struct r_debug, or gives 0.
func (s *Set) loaderState() arch.Addr {
	if s.main == nil {
		return 0
	}
	if state := s.main.debugEntry(); state != 0 {
		return state
	}
	// The program is static, or was started through the loader.
	for _, table := range s.main.SymbolTables() {
		for symbol := range table.Named("_r_debug") {
			return s.main.Bias.ToProcess(symbol.Addr)
		}
	}
	return 0
}

func (s *Set) readLinkMap() (entries []linkEntry) {
	field := func(record arch.Addr, index int) arch.Addr {
		value, _ := s.Memory.Pointer(record.Add(int64(index * s.Memory.Arch.WordSize)))
		return value
	}
	for state, namespace := s.loaderState(), 0; state != 0 && namespace < maxNamespaces; state, namespace = field(state, 5), namespace+1 {
		var previous arch.Addr
		// Each entry points back at the one before it, which ends a list that is damaged or loops.
		for at := field(state, 1); at != 0 && field(at, 4) == previous && len(entries) < maxLinked; previous, at = at, field(at, 3) {
			entries = append(entries, linkEntry{at, field(at, 1), field(at, 2), objfile.Bias(field(at, 0)), namespace})
		}
		if version, _ := s.Memory.Uint(state, 4); version < 2 { // Since glibc 2.35, each list of dlmopen's follows.
			break
		}
	}
	return entries
}

// LinkMap gives the address of the module's struct link_map in the loader's list, or 0.
func (m *Module) LinkMap() arch.Addr { return m.link().at }

// Namespace numbers the loader's list that the module is in. The program's is 0, and dlmopen makes others.
func (m *Module) Namespace() int {
	if links := m.set.links(); len(links) == 0 || links[len(links)-1].namespace == 0 {
		return 0
	}
	return m.link().namespace
}

func (m *Module) link() linkEntry {
	for i, entry := range m.set.links() {
		if m.set.extents.moduleAt(entry.dynamic) == m || i == 0 && entry.dynamic == 0 && m.main {
			return entry
		}
	}
	return linkEntry{}
}

// addLinked names the modules of a core that has no list of files, and adds those whose headers it lacks.
func (s *Set) addLinked() {
	for i, entry := range s.links() {
		path, _, _ := s.Memory.CString(entry.name, maxPath)
		if words := strings.Fields(s.process.CommandLine); i == 0 && path == "" && len(words) > 1 {
			path = words[1] // If the program has no path yet, it is the loader's argument.
		}
		if m := s.extents.moduleAt(entry.dynamic); m != nil {
			m.setPath(cmp.Or(m.Path, path))
			continue
		}
		start, region := entry.bias.ToProcess(0), s.Memory.RegionAt(entry.dynamic)
		if region == nil || start > entry.dynamic || s.extents.moduleAt(start) != nil || start == s.aux(target.AuxVDSO) && !strings.Contains(path, "/") {
			continue
		}
		m := s.newModule(path)
		m.Bias, m.Start, m.End = entry.bias, start, region.End
		m.placeBy(func(file *objfile.File) (objfile.Bias, bool) {
			dynamic := file.Segment(elf.PT_DYNAMIC)
			return entry.bias, dynamic != nil && entry.bias.ToProcess(dynamic.Addr) == entry.dynamic
		})
		s.addLoaded(m)
	}
}
