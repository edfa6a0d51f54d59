package module

import (
	"cmp"
	"debug/elf"
	"slices"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/capture/target"
	"cairn/engine/internal/image/objfile"
)

// maxPath is the kernel's PATH_MAX.
const maxPath = 4096

func (s *Set) aux(key uint64) arch.Addr { return arch.Addr(s.process.Auxv[key]) }

func isFile(region memory.Region) bool { return region.Path != "" && region.Path[0] != '[' }

// discover finds modules by the ELF headers in memory, by the list of mapped files, and by the loader's list.
func (s *Set) discover() {
	first := s.addListed()
	regions, entry := s.Memory.Regions, s.aux(target.AuxEntry)
	listed := slices.ContainsFunc(regions, isFile)
	for i, region := range regions {
		if region.Offset != 0 || listed && !isFile(region) && region.Start != s.aux(target.AuxVDSO) || s.extents.moduleAt(region.Start) != nil {
			continue
		}
		m := s.fromHeader(region)
		if m == nil && isFile(region) && s.Memory.Held(region.Start) == nil {
			m = s.fromMappings(regions[i:])
		}
		if m != nil {
			s.addLoaded(m)
		}
	}
	s.main = cmp.Or(s.extents.moduleAt(entry), first)
	if s.main == nil && entry != 0 {
		s.main = s.fromEntry(entry)
		s.addLoaded(s.main)
	}
	if s.main != nil {
		s.main.setPath(cmp.Or(s.main.Path, s.programPath()))
	}
	if !listed && first == nil {
		s.addLinked()
	}
	if program := s.startedByLoader(); program != nil {
		s.main.main, s.main = false, program
	}
	if s.main != nil {
		s.main.main = true
	}
	for _, m := range s.loaded {
		m.Name = cmp.Or(m.Name, "module at "+m.Start.String())
	}
	if first == nil { // A minidump's are described already, as far as they can be.
		s.describeRegions()
	}
}

// startedByLoader gives the program that was started as `ld.so PROGRAM`, or nil. The kernel then takes the loader for the program.
func (s *Set) startedByLoader() *Module {
	if s.main == nil || s.aux(target.AuxInterpreter) != 0 || s.main.debugEntry() != 0 {
		return nil
	}
	for _, m := range s.loaded {
		if m.debugEntry() != 0 {
			return m
		}
	}
	return nil
}

// fromHeader makes a module of a region that begins with the headers of a loaded file, or gives nil.
func (s *Set) fromHeader(region memory.Region) *Module {
	held := s.Memory.Held(region.Start)
	header, err := objfile.Parse(region.Path, held)
	if err != nil || header.Arch != s.Memory.Arch || header.Type != elf.ET_EXEC && header.Type != elf.ET_DYN {
		return nil
	}
	m := s.newModule(region.Path)
	start, _ := header.Span()
	m.header = header
	m.settle(header, objfile.Bias(region.Start)-objfile.Bias(start))
	if region.Start == s.aux(target.AuxVDSO) {
		m.image = header
		m.setPath("[vdso]")
	} else if m.End <= m.Start || !s.isLoaded(header, m.Bias, region.Path) {
		return nil
	}
	for _, segment := range header.Segments {
		if notes := s.Memory.Held(m.Bias.ToProcess(segment.Addr)); segment.Type == elf.PT_NOTE {
			notes = notes[:min(uint64(len(notes)), segment.FileSize)]
			m.BuildID = cmp.Or(m.BuildID, header.BuildIDIn(notes, segment.Align))
			for note := range objfile.Notes(notes, header.Arch.Format, segment.Align) {
				m.NoteOwners = append(m.NoteOwners, note.Owner)
			}
		}
	}
	return m
}

func (m *Module) settle(file *objfile.File, bias objfile.Bias) {
	start, end := file.Span()
	m.placed, m.Bias, m.Start, m.End = file, bias, bias.ToProcess(start), bias.ToProcess(end)
}

// isLoaded tells a file that was loaded at bias from one that the program mapped in order to read it.
func (s *Set) isLoaded(file *objfile.File, bias objfile.Bias, path string) bool {
	for _, segment := range file.Segments {
		if segment.Type != elf.PT_LOAD || segment.FileSize == 0 {
			continue
		}
		addr := bias.ToProcess(segment.Addr)
		region := s.Memory.RegionAt(addr)
		switch {
		case region == nil:
			return false
		case segment.Flags&elf.PF_X != 0 && !region.Executable && !region.FlagsUnknown && region.Path == path:
			return false
		case path != "" && region.Path != path && segment.Flags&elf.PF_X == 0 && isFile(*region):
			return false
		case path != "" && region.Path == path && region.Offset+uint64(addr-region.Start) != segment.Offset:
			return false
		}
	}
	return true
}

// fromMappings makes a module of the mappings of one file whose first page the core lacks, or gives nil if they hold no code.
func (s *Set) fromMappings(regions []memory.Region) *Module {
	const maxMappings = 64
	first, n := regions[0], 1
	for n < min(len(regions), maxMappings) && regions[n].Path == first.Path && regions[n].Start == regions[n-1].End {
		n++
	}
	run := regions[:n]
	hasCode := slices.ContainsFunc(run, func(r memory.Region) bool { return r.Executable })
	if !hasCode && (!first.FlagsUnknown || run[n-1].Offset == 0) {
		return nil
	}
	m := s.newModule(first.Path)
	m.Bias, m.Start, m.End = objfile.Bias(first.Start), first.Start, run[n-1].End
	entry := s.aux(target.AuxEntry)
	m.main = entry >= m.Start && entry < m.End
	placed := m.placeBy(func(file *objfile.File) (objfile.Bias, bool) {
		start, end := file.Span()
		bias := objfile.Bias(first.Start) - objfile.Bias(start)
		return bias, bias.ToProcess(end) > run[n-1].Start && s.isLoaded(file, bias, first.Path) && (!m.main || bias.ToProcess(file.Entry) == entry)
	})
	if !placed && !hasCode && !m.main {
		return nil
	}
	return m
}

// fromEntry makes the main module out of the auxiliary vector alone.
func (s *Set) fromEntry(entry arch.Addr) *Module {
	m := s.newModule(s.programPath())
	m.main, m.Start, m.End = true, entry, entry+1
	if region := s.Memory.RegionAt(entry); region != nil {
		m.Bias, m.Start, m.End = objfile.Bias(region.Start), region.Start, region.End
	}
	unlisted := s.Memory.RegionAt(entry) == nil // Some tools trim a core down to its stacks.
	placed := m.placeBy(func(file *objfile.File) (objfile.Bias, bool) {
		bias := objfile.Bias(entry) - objfile.Bias(file.Entry)
		aligned := bias == 0 || file.Type == elf.ET_DYN && bias%4096 == 0
		return bias, aligned && uint64(len(file.Segments)) == s.process.Auxv[target.AuxHeaderCount] && (unlisted || s.isLoaded(file, bias, ""))
	})
	if placed && unlisted {
		s.addRegions(m)
	}
	return m
}

// addRegions gives a module's segments the regions that the core lacks.
func (s *Set) addRegions(m *Module) {
	for _, segment := range m.placed.Segments {
		region := memory.Region{Start: m.Bias.ToProcess(segment.Addr), Path: m.Path, Offset: segment.Offset}
		region.End = region.Start + arch.Addr(segment.MemSize)
		region.SetFlags(segment.Flags)
		at, _ := slices.BinarySearchFunc(s.Memory.Regions, region.Start, func(r memory.Region, addr arch.Addr) int { return cmp.Compare(r.End, addr+1) })
		if segment.Type == elf.PT_LOAD && region.Start < region.End && (at == len(s.Memory.Regions) || s.Memory.Regions[at].Start >= region.End) {
			s.Memory.Regions = slices.Insert(s.Memory.Regions, at, region)
		}
	}
}

// placeBy looks for the file at once, since only it can tell where the module lies, and reports whether it was found.
func (m *Module) placeBy(place func(*objfile.File) (objfile.Bias, bool)) bool {
	m.place = place
	file := m.binary().file
	if file == nil {
		m.searcher.release()
		return false
	}
	bias, _ := place(file)
	m.settle(file, bias)
	return true
}

// programPath is the path by which the program was started.
func (s *Set) programPath() string {
	path, _, _ := s.process.Memory.CString(s.aux(target.AuxExecutable), maxPath)
	first, _, _ := strings.Cut(s.process.CommandLine, " ")
	return cmp.Or(path, first, s.process.Name)
}

// describeRegions fills in what the core does not say of the modules' regions: their permissions or their file.
func (s *Set) describeRegions() {
	for i := range s.Memory.Regions {
		region := &s.Memory.Regions[i]
		m := s.extents.moduleAt(region.Start)
		if m == nil || !region.FlagsUnknown && region.Path != "" {
			continue
		}
		layout := m.layout()
		if layout == nil {
			continue
		}
		// A page may begin with the end of one segment and yet be mapped for the next.
		start := m.Bias.ToFile(region.Start)
		segment := cmp.Or(segmentAt(layout, m.Bias.ToFile(region.End-1)), segmentAt(layout, start))
		if segment != nil && segment.Addr >= m.Bias.ToFile(region.End) {
			segment = segmentAt(layout, start)
		}
		if segment == nil {
			continue
		}
		if region.FlagsUnknown {
			region.SetFlags(segment.Flags)
		}
		if region.Path == "" && start < segment.Addr+objfile.Addr(segment.FileSize) {
			region.Path, region.Offset = m.Path, segment.Offset+uint64(start-segment.Addr)
		}
	}
}
