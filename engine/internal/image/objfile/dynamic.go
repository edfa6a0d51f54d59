package objfile

import (
	"cmp"
	"debug/elf"

	"cairn/engine/internal/base/binread"
)

// Dynamic reads the file's dynamic section. Of a tag that repeats, it gives the last value.
func (f *File) Dynamic() map[elf.DynTag]uint64 {
	segment := cmp.Or(f.Segment(elf.PT_DYNAMIC), &Segment{})
	return binread.Pairs[elf.DynTag](f.Present(segment.Offset, segment.FileSize), f.Arch.Format)
}

// Span gives the addresses that the file's segments cover once loaded, from that of its first byte.
func (f *File) Span() (start, end Addr) {
	for _, s := range f.Segments {
		if s.Type == elf.PT_LOAD {
			if end == 0 {
				start = s.Addr - Addr(s.Offset)
			}
			end = max(end, s.Addr+Addr(s.MemSize))
		}
	}
	return start, end
}

// ParseLoaded parses the segments of a file as they stand in a process, which has none of its sections.
func ParseLoaded(path string, data []byte, bias Bias) (*File, error) {
	f, err := Parse(path, data)
	if err == nil {
		f.header.sectionsAt, f.loadedAt = 0, bias
	}
	return f, err
}

// dynamicSymbols finds the exported symbols of a file that has no sections.
func (f *File) dynamicSymbols(entrySize int) (entries, names []byte) {
	tables := map[elf.DynTag][]byte{}
	for tag, value := range f.Dynamic() {
		tables[tag] = f.Loaded(Addr(value))
		if tables[tag] == nil { // glibc relocates these entries in place.
			tables[tag] = f.Loaded(Addr(value) - Addr(f.loadedAt))
		}
	}
	// Only the hash tables tell how many symbols there are.
	c := binread.New(tables[elf.DT_HASH], f.Arch.Format)
	c.Skip(4)
	count := c.Uint(4)
	if gnu := tables[elf.DT_GNU_HASH]; gnu != nil {
		c = binread.New(gnu, f.Arch.Format)
		buckets, first, bloom := c.Uint(4), c.Uint(4), c.Uint(4)
		c.Skip(4 + bloom*uint64(c.WordSize))
		count = first
		for heads := c.Sub(4 * buckets); heads.More(); {
			count = max(count, heads.Uint(4))
		}
		for c.Skip(4 * (count - first)); c.More() && c.U32()&1 == 0; {
			count++
		}
		count++
	}
	entries = tables[elf.DT_SYMTAB]
	return entries[:min(uint64(len(entries)), count*uint64(entrySize))], tables[elf.DT_STRTAB]
}
