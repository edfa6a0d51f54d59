package module

import (
	"cmp"
	"debug/elf"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"path/filepath"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/capture/target"
	"cairn/engine/internal/image/objfile"
)

// addListed makes modules of those that a minidump lists, which seldom has their headers. It gives the first, or nil.
func (s *Set) addListed() (first *Module) {
	if len(s.process.Modules) == 0 {
		return nil
	}
	s.Options.Libraries = s.libraryFolders()
	for i, listed := range s.process.Modules {
		if s.extents.moduleAt(listed.Start) != nil {
			continue
		}
		var m *Module
		if region := s.Memory.RegionAt(listed.Start); region != nil && region.Start == listed.Start {
			m = s.fromHeader(*region)
		}
		if m == nil || m.BuildID == "" {
			entry := s.aux(target.AuxEntry)
			m = s.fromList(listed, entry == 0 && i == 0 || listed.Start <= entry && entry < listed.End)
		}
		m.setPath(cmp.Or(m.Path, listed.Path))
		s.addLoaded(m)
		first = cmp.Or(first, m)
	}
	s.splitPresumed()
	return first
}

// splitPresumed gives each segment a region, where a minidump with no memory map has only one for all of a module.
func (s *Set) splitPresumed() {
	var regions []memory.Region
	for _, whole := range s.Memory.Regions {
		m := s.extents.moduleAt(whole.Start)
		if m == nil || m.placed == nil || !whole.FlagsUnknown {
			regions = append(regions, whole)
			continue
		}
		for _, segment := range m.placed.Segments {
			part := whole
			part.End = min(m.Bias.ToProcess(segment.Addr)+arch.Addr(segment.MemSize), whole.End)
			if segment.Type == elf.PT_LOAD && part.Start < part.End {
				part.SetFlags(segment.Flags)
				part.Offset = segment.Offset + uint64(m.Bias.ToFile(part.Start)-segment.Addr)
				regions, whole.Start = append(regions, part), part.End
			}
		}
		if whole.Start < whole.End {
			regions = append(regions, whole)
		}
	}
	s.Memory.Regions = regions
}

// libraryFolders lists where loaders most often find a library: by LD_LIBRARY_PATH, near the program, and in the system's folders.
func (s *Set) libraryFolders() (folders []string) {
	const mostNamed = 16
	for _, variable := range s.process.Environment {
		if list, found := strings.CutPrefix(variable, "LD_LIBRARY_PATH="); found {
			folders = filepath.SplitList(list)
		}
	}
	program, own := filepath.Dir(s.process.Modules[0].Path), s.process.Arch.Multiarch
	return append(folders[:min(len(folders), mostNamed)], program, program+"/lib", program+"/../lib",
		"/usr/lib/"+own, "/lib/"+own, "/usr/lib64", "/lib64", "/usr/lib", "/lib", "/usr/local/lib")
}

func (s *Set) fromList(listed target.Module, main bool) *Module {
	m := s.newModule(listed.Path)
	m.BuildID, m.listedID, m.main = listed.ID, listed.ID, main
	m.Bias, m.Start, m.End = objfile.Bias(listed.Start), listed.Start, listed.End
	found := m.placeBy(func(file *objfile.File) (objfile.Bias, bool) {
		start, _ := file.Span()
		bias := objfile.Bias(listed.Start) - objfile.Bias(start)
		return bias, bias == 0 || file.Type == elf.ET_DYN
	})
	if found && listed.ID != "" {
		m.BuildID = m.binary().file.BuildID()
	}
	return m
}

// standsFor reports whether an ID in a minidump is what its writer makes of a file, where that is not the whole build ID.
func standsFor(id string, file *objfile.File) bool {
	const guidSize = 16
	own := file.BuildID()
	switch {
	case own != "": // Older Breakpads cut or pad it.
		return (own + strings.Repeat("0", 2*guidSize))[:2*guidSize] == id
	case len(id) == 2*crc32.Size: // lldb takes the debug link's checksum, or else the file's.
		link, sum := file.DebugLink()
		if link == "" {
			sum = crc32.ChecksumIEEE(file.Data)
		}
		return hex.EncodeToString(binary.LittleEndian.AppendUint32(nil, sum)) == id
	}
	var folded [guidSize]byte // Breakpad folds the first page of code.
	text, _ := file.Section(".text").Bytes()
	for i, b := range text[:min(len(text), 4096)] {
		folded[i%guidSize] ^= b
	}
	return hex.EncodeToString(folded[:]) == id
}
