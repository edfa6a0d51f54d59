package module

import (
	"cmp"
	"debug/elf"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/capture/target"
	"cairn/engine/internal/image/glibc"
	"cairn/engine/internal/image/objfile"
)

// debugEntry gives the module's DT_DEBUG, or 0. The loader puts the address of its struct r_debug there, in the program alone.
func (m *Module) debugEntry() arch.Addr {
	if m.placed == nil {
		return 0
	}
	return arch.Addr(m.set.dynamicInMemory(m.placed, m.Bias)[elf.DT_DEBUG])
}

// dynamicInMemory reads a file's dynamic section as the process has it. It is nil where the snapshot lacks it.
func (s *Set) dynamicInMemory(file *objfile.File, bias objfile.Bias) map[elf.DynTag]uint64 {
	segment := cmp.Or(file.Segment(elf.PT_DYNAMIC), &objfile.Segment{})
	data, err := s.process.Memory.Bytes(bias.ToProcess(segment.Addr), segment.FileSize)
	if err != nil {
		return nil
	}
	return binread.Pairs[elf.DynTag](data, file.Arch.Format)
}

func (s *Set) readLinks() []glibc.Link {
	if s.main == nil {
		return nil
	}
	debug := s.main.debugEntry()
	if debug == 0 { // The program is static, or was started through the loader.
		debug = s.main.AddressOf("_r_debug")
	}
	return glibc.Links(s.Memory, debug)
}

// LinkMap gives the address of the module's struct link_map in the loader's list, or 0.
func (m *Module) LinkMap() arch.Addr { return m.link().At }

// Namespace numbers the loader's list that the module is in. The program's is 0, and dlmopen makes others.
func (m *Module) Namespace() int {
	if links := m.set.links(); len(links) == 0 || links[len(links)-1].Namespace == 0 {
		return 0
	}
	return m.link().Namespace
}

func (m *Module) link() glibc.Link {
	for i, entry := range m.set.links() {
		if m.set.extents.moduleAt(entry.Dynamic) == m || i == 0 && entry.Dynamic == 0 && m.main {
			return entry
		}
	}
	return glibc.Link{}
}

// addLinked names the modules of a core that has no list of files, and adds those whose headers it lacks.
func (s *Set) addLinked() {
	for i, entry := range s.links() {
		path, _, _ := s.Memory.CString(entry.Name, maxPath)
		if words := strings.Fields(s.process.CommandLine); i == 0 && path == "" && len(words) > 1 {
			path = words[1] // If the program has no path yet, it is the loader's argument.
		}
		if m := s.extents.moduleAt(entry.Dynamic); m != nil {
			m.setPath(cmp.Or(m.Path, path))
			continue
		}
		bias := objfile.Bias(entry.Bias)
		start, region := bias.ToProcess(0), s.Memory.RegionAt(entry.Dynamic)
		if region == nil || start > entry.Dynamic || s.extents.moduleAt(start) != nil || start == s.aux(target.AuxVDSO) && !strings.Contains(path, "/") {
			continue
		}
		m := s.newModule(path)
		m.Bias, m.Start, m.End = bias, start, region.End
		m.placeBy(func(file *objfile.File) (objfile.Bias, bool) {
			dynamic := file.Segment(elf.PT_DYNAMIC)
			return bias, dynamic != nil && bias.ToProcess(dynamic.Addr) == entry.Dynamic
		})
		s.addLoaded(m)
	}
}
