package objfile

import (
	"debug/elf"
	"iter"
)

// LocalVariables yields the addresses of the local variables of each input file, each with that of one of the same file's functions.
// A file's local symbols follow its STT_FILE symbol. GNU ld puts those that it made local behind one with no name.
func (s *Symbols) LocalVariables() iter.Seq2[Symbol, Addr] {
	return func(yield func(Symbol, Addr) bool) {
		var variables []rawSymbol
		var code Addr
		named := false
		for i := range s.Len() {
			r, defined := s.raw(i)
			switch kind := elf.ST_TYPE(r.info); {
			case elf.ST_BIND(r.info) != elf.STB_LOCAL:
				return
			case kind == elf.STT_FILE:
				variables, code, named = variables[:0], 0, int(r.name) < len(s.names) && s.names[r.name] != 0
			case !defined || !named:
			case kind == elf.STT_FUNC && code == 0:
				code = r.addr
			case kind == elf.STT_OBJECT, kind == elf.STT_TLS:
				variables = append(variables, r)
			}
			for ; code != 0 && len(variables) > 0; variables = variables[1:] {
				if !yield(s.symbol(variables[0]), code) {
					return
				}
			}
		}
	}
}
