package objfile

import (
	"debug/elf"
	"iter"

	"cairn/engine/internal/binread"
)

// Dynamic yields the entries of a dynamic section, from a file or from memory.
func Dynamic(data []byte, format binread.Format) iter.Seq2[elf.DynTag, uint64] {
	return func(yield func(elf.DynTag, uint64) bool) {
		for c := binread.New(data, format); c.More(); {
			tag, value := elf.DynTag(c.Word()), c.Word()
			if tag == elf.DT_NULL || c.Err() != nil || !yield(tag, value) {
				return
			}
		}
	}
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
