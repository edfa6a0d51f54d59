package objfile

import (
	"bytes"
	"debug/elf"
	"iter"
)

// Mentions reports whether text is part of a dynamic symbol's name. It reads no debug file, and so is quick to ask of every module.
func (f *File) Mentions(text string) bool {
	strings, _ := f.Section(".dynstr").Bytes()
	return bytes.Contains(strings, []byte(text))
}

// Aliases yields the symbols that name the same object as one, itself among them.
func (s *Symbols) Aliases(of Symbol) iter.Seq[Symbol] {
	return func(yield func(Symbol) bool) {
		for i := range s.Len() {
			if r, defined := s.raw(i); defined && r.addr == of.Addr && elf.ST_TYPE(r.info) == of.Type && !yield(s.symbol(r)) {
				return
			}
		}
	}
}

// Containing yields the symbols whose mangled names contain text.
func (s *Symbols) Containing(text string) iter.Seq[Symbol] {
	return func(yield func(Symbol) bool) {
		starts := map[uint32]bool{} // Linkers store a name that ends another within that one, which is passed over here.
		for at := 0; ; at += len(text) {
			i := bytes.Index(s.names[at:], []byte(text))
			if i < 0 || text == "" {
				break
			}
			at += i
			starts[uint32(bytes.LastIndexByte(s.names[:at], 0)+1)] = true
		}
		for i, size := 0, s.entrySize(); i+size <= len(s.entries) && len(starts) > 0; i += size {
			if starts[uint32(s.file.Arch.Uint(s.entries[i:i+4]))] {
				if r, defined := s.raw(i / size); defined && !yield(s.symbol(r)) {
					return
				}
			}
		}
	}
}
