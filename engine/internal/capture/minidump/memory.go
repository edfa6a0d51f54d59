package minidump

import (
	"cmp"
	"slices"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/capture/target"
)

const memoryRecordSize = 16

func (d *dump) readMemory() {
	p := d.process
	regions := d.mappedRegions()
	if regions == nil {
		regions = d.describedRegions()
	}
	if regions == nil {
		regions = d.presumedRegions()
	}
	p.Memory = memory.NewSpace(p.Arch, regions, memory.Apart(d.chunks()))
	for i := range p.Modules {
		d.place(&p.Modules[i])
	}
}

// place corrects a module by the memory map. Writers name it as the loader did, and older Breakpads begin it at its code.
func (d *dump) place(m *target.Module) {
	const mostSegments = 16
	space := d.process.Memory
	region := space.RegionAt(m.Start)
	switch {
	case strings.HasPrefix(m.Path, "linux-vdso.so") || strings.HasPrefix(m.Path, "linux-gate.so"):
		m.Path, d.process.Auxv[target.AuxVDSO] = "[vdso]", uint64(m.Start)
	case region == nil:
	case region.Path == "[vdso]":
		m.Path, d.process.Auxv[target.AuxVDSO] = region.Path, uint64(region.Start)
	case strings.HasPrefix(region.Path, "/"):
		m.Path = region.Path
		for i := 0; i < mostSegments && region != nil && region.Path == m.Path; i++ {
			if region.Offset == 0 {
				m.Start = region.Start
				break
			}
			region = space.RegionAt(region.Start - 1)
		}
	}
}

// chunk reads a MINIDUMP_MEMORY_DESCRIPTOR.
func (d *dump) chunk(c *binread.Cursor) memory.Chunk {
	start := arch.Addr(c.U64())
	return memory.Chunk{Start: start, Data: d.located(c)}
}

func (d *dump) stacks() (stacks []memory.Chunk) {
	list, count := d.list(threadList, threadSize)
	for range count {
		thread := list.Sub(threadSize)
		thread.Skip(24)
		if stack := d.chunk(&thread); stack.Start < stack.End() {
			stacks = append(stacks, stack)
		}
	}
	return stacks
}

func (d *dump) chunks() []memory.Chunk {
	chunks := d.stacks()
	list, count := d.list(memoryList, memoryRecordSize)
	for range count {
		chunks = append(chunks, d.chunk(list))
	}
	list = cursor(d.stream(memory64List))
	for count, offset := list.U64(), list.U64(); count > 0 && list.Left() >= memoryRecordSize; count-- {
		start, size := arch.Addr(list.U64()), list.U64()
		data := d.at(offset, size)
		chunks = append(chunks, memory.Chunk{Start: start, Data: data})
		offset += uint64(len(data))
	}
	return chunks
}

func (d *dump) mappedRegions() (regions []memory.Region) {
	for line := range strings.Lines(string(d.stream(procMaps))) {
		if region, _, _ := memory.ParseMapping(line); region.Start < region.End {
			regions = append(regions, region)
		}
	}
	return regions
}

// describedRegions reads the list of MINIDUMP_MEMORY_INFO, which has no paths.
func (d *dump) describedRegions() (regions []memory.Region) {
	const infoSize, committed, noAccess, writable, executable = 48, 0x1000, 0x01, 0xcc, 0xf0
	list := cursor(d.stream(memoryInfo))
	headerSize, entrySize := list.Uint(4), max(list.Uint(4), infoSize)
	list.SeekTo(headerSize)
	for uint64(list.Left()) >= entrySize {
		c := list.Sub(entrySize)
		start := arch.Addr(c.U64())
		c.Skip(16)
		end, state, rights := start+arch.Addr(c.U64()), c.U32(), c.U32()
		if state == committed && start < end {
			regions = append(regions, memory.Region{
				Start: start, End: end, Readable: rights&noAccess == 0, Writable: rights&writable != 0, Executable: rights&executable != 0,
			})
		}
	}
	return regions
}

// presumedRegions stands in for a memory map, which Crashpad does not write. Only the modules and the stacks are then known to be
// mapped, and only the lowest addresses not to be. What lies between may be anything.
func (d *dump) presumedRegions() (regions []memory.Region) {
	const lowestMapped = 64 << 10 // vm.mmap_min_addr
	var known []memory.Region
	for _, m := range d.process.Modules {
		known = append(known, memory.Region{Start: m.Start, End: m.End, Readable: true, FlagsUnknown: true, Path: m.Path})
	}
	for _, stack := range d.stacks() {
		known = append(known, memory.Region{Start: stack.Start, End: stack.End(), Readable: true, Writable: true})
	}
	slices.SortStableFunc(known, func(a, b memory.Region) int { return cmp.Compare(a.Start, b.Start) })
	next, top := arch.Addr(lowestMapped), ^arch.Addr(0)>>(64-8*d.process.Arch.WordSize)
	if d.process.Arch.WordSize == 8 {
		top >>= 8 // No address space is wider.
	}
	for _, region := range append(known, memory.Region{Start: top, End: top}) {
		if next < region.Start {
			regions = append(regions, memory.Region{Start: next, End: region.Start, FlagsUnknown: true})
			next = region.Start
		}
		if len(regions) > 0 {
			region.Start = next
		}
		if region.Start < region.End {
			regions, next = append(regions, region), region.End
		}
	}
	return regions
}

// unmap takes the page at a fault out of a presumed region, since the kernel has said that it is not mapped.
func unmap(space *memory.Space, addr arch.Addr) {
	const pageSize = 4096
	region, page := space.RegionAt(addr), addr&^(pageSize-1)
	if region == nil || !region.FlagsUnknown || region.Path != "" {
		return
	}
	above := *region
	above.Start, region.End = page+pageSize, page
	regions := space.Regions
	if above.Start != 0 {
		regions = append(regions, above)
	}
	*space = *memory.NewSpace(space.Arch, slices.DeleteFunc(regions, func(r memory.Region) bool { return r.Start >= r.End }), space.Chunks)
}
