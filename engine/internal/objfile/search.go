package objfile

import (
	"bytes"
	"debug/elf"
	"hash/crc32"
	"iter"
	"slices"
	"sort"

	"cairn/engine/internal/names"
	"cairn/engine/internal/radix"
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

// owned ties a symbol to the hash of a name that may be its class's.
type owned struct{ hash, index uint32 }

func (s *Symbols) sortByOwner() (all []owned) {
	for i := range s.Len() {
		if r, defined := s.raw(i); defined {
			outer, inner := names.Owners(s.names[r.name:])
			for _, owner := range [...][]byte{outer, inner} {
				if owner != nil {
					all = append(all, owned{hashOwner(owner), uint32(i)})
				}
			}
		}
	}
	radix.Sort(all, func(o owned) uint64 { return uint64(o.hash) })
	return slices.Compact(all)
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func hashOwner(name []byte) uint32 { return crc32.Checksum(name, castagnoli) }

// OwnedBy yields the methods and virtual tables of the C++ classes with a name, among other symbols, in the table's order.
func (s *Symbols) OwnedBy(class string) iter.Seq[Symbol] {
	return func(yield func(Symbol) bool) {
		all, hash := s.byOwner(), hashOwner([]byte(class))
		for i := sort.Search(len(all), func(i int) bool { return all[i].hash >= hash }); i < len(all) && all[i].hash == hash; i++ {
			if r, _ := s.raw(int(all[i].index)); !yield(s.symbol(r)) {
				return
			}
		}
	}
}
