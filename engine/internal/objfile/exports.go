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
