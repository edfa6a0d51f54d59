package objfile

import (
	"bytes"
	"debug/elf"
	"hash/crc32"
	"iter"
	"math/bits"
	"slices"

	"cairn/engine/internal/base/mapfile"
	"cairn/engine/internal/debug/names"
)

// Mentions reports whether text is part of a dynamic symbol's name. It reads no debug file, and so is quick to ask of every module.
func (f *File) Mentions(text string) bool {
	strings, _ := f.Section(".dynstr").Bytes()
	return bytes.Contains(strings, []byte(text))
}

// where yields the defined symbols, among those at some indices, that pass a test.
func (s *Symbols) where(indices iter.Seq[int], passes func(rawSymbol) bool) iter.Seq[Symbol] {
	return func(yield func(Symbol) bool) {
		for i := range indices {
			if r, defined := s.raw(i); defined && passes(r) && !yield(s.symbol(r)) {
				return
			}
		}
	}
}

func (s *Symbols) everyIndex(yield func(int) bool) {
	for i := 0; i < s.Len() && yield(i); i++ {
	}
}

// All yields the symbols of some types, or of any where none is given.
func (s *Symbols) All(types ...elf.SymType) iter.Seq[Symbol] {
	return s.where(s.everyIndex, func(r rawSymbol) bool { return types == nil || slices.Contains(types, elf.ST_TYPE(r.info)) })
}

// Aliases yields the symbols that name the same object as one, itself among them.
func (s *Symbols) Aliases(of Symbol) iter.Seq[Symbol] {
	indices := s.everyIndex
	if of.Type != elf.STT_TLS && of.Size > 0 {
		indices = s.startingAt(of.Addr)
	}
	return s.where(indices, func(r rawSymbol) bool { return r.addr == of.Addr && elf.ST_TYPE(r.info) == of.Type })
}

// Named yields the symbols with a mangled name. Only local ones can be several.
func (s *Symbols) Named(name string) iter.Seq[Symbol] {
	const scansPerIndex = 20 // What making the index costs.
	wanted := []byte(name)
	indices := s.withPrefix(wanted)
	if s.scans.Add(1) > scansPerIndex {
		_, key := keysOf(wanted)
		indices = s.withKey(key)
	}
	return s.where(indices, func(r rawSymbol) bool { return bytes.Equal(bare(s.names[r.name:]), wanted) })
}

// First gives the first symbol with a mangled name.
func (s *Symbols) First(name string) (Symbol, bool) {
	for symbol := range s.Named(name) {
		return symbol, true
	}
	return Symbol{}, false
}

// Prefixed yields the symbols whose mangled names begin alike.
func (s *Symbols) Prefixed(prefix string) iter.Seq[Symbol] {
	return s.where(s.withPrefix([]byte(prefix)), func(rawSymbol) bool { return true })
}

func (s *Symbols) withPrefix(prefix []byte) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at, size := 0, s.entrySize(); at+size <= len(s.entries); at += size {
			if name := s.file.Arch.Uint(s.entries[at : at+4]); name < uint64(len(s.names)) && bytes.HasPrefix(s.names[name:], prefix) && !yield(at/size) {
				return
			}
		}
	}
}

// OwnedBy yields the methods and virtual tables of the C++ classes with a name, among other symbols.
func (s *Symbols) OwnedBy(class string) iter.Seq[Symbol] {
	return s.where(s.withKey([]byte(class)), func(rawSymbol) bool { return true })
}

// keysOf gives what a symbol is indexed under: the names that may be its class's, or else its own.
func keysOf(symbol []byte) (outer, inner []byte) {
	symbol = bare(symbol)
	outer, inner = names.Owners(symbol)
	if inner == nil {
		inner = symbol
	}
	return outer, inner
}

// keyIndex is a hash table of the symbols under their keys. Symbol i has the slots 2i+1 and 2i+2, and slot 0 ends a chain.
type keyIndex struct{ first, next []uint32 }

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func (x keyIndex) chain(key []byte) *uint32 {
	return &x.first[crc32.Checksum(key, castagnoli)&uint32(len(x.first)-1)]
}

func (s *Symbols) indexByKey() keyIndex {
	x := keyIndex{make([]uint32, 1<<bits.Len(uint(s.Len()/2))), make([]uint32, 2*s.Len()+1)}
	for i := s.Len() - 1; i >= 0; i-- {
		if r, defined := s.raw(i); defined {
			outer, inner := keysOf(s.names[r.name:])
			chain := x.chain(inner)
			x.next[2*i+1], *chain = *chain, uint32(2*i+1)
			if outer != nil && x.chain(outer) != chain {
				chain = x.chain(outer)
				x.next[2*i+2], *chain = *chain, uint32(2*i+2)
			}
		}
	}
	return x
}

// withKey yields the indices of the symbols that have a key, in the table's order.
func (s *Symbols) withKey(key []byte) iter.Seq[int] {
	return func(yield func(int) bool) {
		x := s.byKey()
		for slot := *x.chain(key); slot != 0; slot = x.next[slot] {
			index := int(slot-1) / 2
			r, _ := s.raw(index)
			if outer, inner := keysOf(s.names[r.name:]); (bytes.Equal(inner, key) || bytes.Equal(outer, key)) && !yield(index) {
				return
			}
		}
	}
}

// Suffixed yields the symbols whose mangled names end in one of some texts, which all begin with a dot.
// Few names have a dot, so a table with no such symbol takes one quick pass over its names.
func (s *Symbols) Suffixed(suffixes ...string) iter.Seq[Symbol] {
	const piece = 1 << 20
	var ends []int
	for start := 0; start < len(s.names); start += piece {
		end := min(start+piece, len(s.names))
		for at := start; ; at++ {
			dot := bytes.IndexByte(s.names[at:end], '.')
			if dot < 0 {
				break
			}
			at += dot
			for _, suffix := range suffixes {
				if stop := at + len(suffix); stop < len(s.names) && s.names[stop] == 0 && string(s.names[at:stop]) == suffix {
					ends = append(ends, stop)
				}
			}
		}
		if len(s.names) > piece {
			mapfile.Shed(s.names[start:end])
		}
	}
	return func(yield func(Symbol) bool) {
		if ends == nil {
			return
		}
		starts := map[uint64]bool{}
		for _, end := range ends {
			starts[uint64(bytes.LastIndexByte(s.names[:end], 0)+1)] = true
		}
		for i := range s.Len() {
			if r, defined := s.raw(i); defined && starts[uint64(r.name)] && !yield(s.symbol(r)) {
				return
			}
		}
	}
}
