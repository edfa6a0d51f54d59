package objfile

import (
	"bytes"
	"cmp"
	"debug/elf"
	"iter"
	"slices"
	"sort"
	"strings"
	"sync"
	"sync/atomic"

	"cairn/engine/internal/base/radix"
)

// Symbol is a defined function or object.
type Symbol struct {
	Name  string // Mangled, and without its version.
	Addr  Addr   // Of a thread-local: its offset in the module's block.
	Size  uint64
	Type  elf.SymType
	Local bool
	Thumb bool // It is a function in ARM's Thumb code.
}

// Symbols is a file's symbol table: .symtab, or else .dynsym.
type Symbols struct {
	file           *File
	entries, names []byte
	complete       bool // Its local functions have not been stripped.
	byAddress      func() []extent
	byKey          func() keyIndex
	scans          atomic.Int64 // How often a name was looked for.
}

// rawSymbol is a symbol whose name has not been copied.
type rawSymbol struct {
	name    uint32
	info    uint8
	section elf.SectionIndex
	addr    Addr
	size    uint64
	thumb   bool
}

type extent struct {
	start, end, reach Addr // reach is the furthest end of this symbol and those before it.
	index             int
}

// Symbols gives the file's symbol table, which may be empty.
func (f *File) Symbols() *Symbols { return f.symbols() }

func (f *File) readSymbols() *Symbols {
	s := &Symbols{file: f}
	s.byAddress, s.byKey = sync.OnceValue(s.sortByAddress), sync.OnceValue(s.indexByKey)
	if table := cmp.Or(f.Section(".symtab"), f.Section(".dynsym")); table != nil && int(table.Link) < len(f.Sections()) {
		s.entries, _ = table.Bytes() // An unreadable table is an empty one.
		s.names, _ = f.Sections()[table.Link].Bytes()
	} else if len(f.Sections()) == 0 {
		s.entries, s.names = f.dynamicSymbols(s.entrySize())
	}
	return s
}

func (s *Symbols) entrySize() int { return 8 + 2*s.file.Arch.WordSize }

// Len counts the table's entries.
func (s *Symbols) Len() int { return len(s.entries) / s.entrySize() }

func (s *Symbols) raw(index int) (r rawSymbol, defined bool) {
	// A table is read whole on the way to a first stack, so its fields are taken where they lie.
	a, entry := s.file.Arch.Format, s.entries[index*s.entrySize():]
	kindAt, addrAt := 4, 8 // Elf64_Sym
	if a.WordSize == 4 {
		kindAt, addrAt = 12, 4
	}
	r.name, r.info, r.section = uint32(a.Uint(entry[:4])), entry[kindAt], elf.SectionIndex(a.Uint(entry[kindAt+2:][:2]))
	r.addr, r.size = Addr(a.Uint(entry[addrAt:][:a.WordSize])), a.Uint(entry[addrAt+a.WordSize:][:a.WordSize])
	kind := elf.ST_TYPE(r.info)
	if kind == elf.STT_FUNC && s.file.Arch.Thumb {
		r.addr, r.thumb = r.addr&^1, r.addr&1 != 0
	}
	return r, r.section != elf.SHN_UNDEF && r.section != elf.SHN_ABS && kind != elf.STT_SECTION && kind != elf.STT_FILE && int(r.name) < len(s.names)
}

// bare cuts a name from what follows it, and from its version.
func bare(name []byte) []byte {
	const longest = 1 << 16
	name = name[:min(len(name), longest)]
	for _, end := range [...]byte{0, '@'} {
		if i := bytes.IndexByte(name, end); i >= 0 {
			name = name[:i]
		}
	}
	return name
}

func (s *Symbols) symbol(r rawSymbol) Symbol {
	return Symbol{string(bare(s.names[r.name:])), r.addr, r.size, elf.ST_TYPE(r.info), elf.ST_BIND(r.info) == elf.STB_LOCAL, r.thumb}
}

func (s *Symbols) sortByAddress() []extent {
	extents, compiled := make([]extent, 0, s.Len()), false
	for i := range s.Len() {
		if r, defined := s.raw(i); defined && elf.ST_TYPE(r.info) != elf.STT_TLS && (r.size > 0 || s.labelsCode(r)) {
			isFunction := elf.ST_TYPE(r.info) == elf.STT_FUNC && r.size > 0
			s.complete = s.complete || elf.ST_BIND(r.info) == elf.STB_LOCAL && (isFunction || r.size == 0)
			compiled = compiled || isFunction
			extents = append(extents, extent{start: r.addr, end: r.addr + Addr(r.size), index: i})
		}
	}
	s.complete = (s.complete || !compiled) && s.file.Section(".symtab") != nil // Assembly alone may have no local functions.
	radix.Sort(extents, func(e extent) uint64 { return uint64(e.start) })
	extents = withoutInnerLabels(extents)
	next := ^Addr(0)
	for i := len(extents) - 1; i >= 0; i-- {
		if i+1 < len(extents) && extents[i+1].start > extents[i].start {
			next = extents[i+1].start
		}
		if e := &extents[i]; e.end == e.start {
			e.end = s.endOfUnsized(e.index, next)
		}
	}
	var reach Addr
	for i := range extents {
		reach = max(reach, extents[i].end)
		extents[i].reach = reach
	}
	return extents
}

// labelsCode reports whether a symbol with no size may begin a function. Assembly often gives it no type either.
func (s *Symbols) labelsCode(r rawSymbol) bool {
	kind, sections := elf.ST_TYPE(r.info), s.file.Sections()
	if kind != elf.STT_NOTYPE || int(r.section) >= len(sections) || sections[r.section].Flags&elf.SHF_EXECINSTR == 0 {
		return kind == elf.STT_FUNC
	}
	// The marks of assemblers and linkers: Arm's $x and $d, .L labels, and the bounds of sections.
	name := string(bare(s.names[r.name:]))
	isMark := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	return name != "" && !slices.ContainsFunc([]string{"$", ".", "__start_", "__stop_", "_stext", "__executable_start"}, isMark) &&
		!strings.HasSuffix(name, "etext")
}

// withoutInnerLabels drops the symbols with no size that lie within one that has a size, and so begin nothing.
func withoutInnerLabels(extents []extent) []extent {
	var reach Addr
	kept := extents[:0]
	for i := 0; i < len(extents); {
		same := i
		for ; same < len(extents) && extents[same].start == extents[i].start; same++ {
			if extents[same].end > extents[same].start {
				reach = max(reach, extents[same].end)
			}
		}
		for ; i < same; i++ {
			if e := extents[i]; e.end > e.start || e.start >= reach {
				kept = append(kept, e)
			}
		}
	}
	return kept
}

// endOfUnsized bounds a function with no size, as in hand-written assembly. Only a table that has the local
// functions too can tell that nothing else lies before the next symbol; in any other it names its first byte alone.
func (s *Symbols) endOfUnsized(index int, next Addr) Addr {
	r, _ := s.raw(index)
	if sections := s.file.Sections(); s.complete && !s.file.mini && int(r.section) < len(sections) {
		return min(next, sections[r.section].Addr+Addr(sections[r.section].Size()))
	}
	return r.addr + 1
}

// At finds the symbol that covers addr: the innermost, and of its aliases the one that people write.
func (s *Symbols) At(addr Addr) (best Symbol, found bool) {
	extents := s.byAddress()
	i := sort.Search(len(extents), func(i int) bool { return extents[i].start > addr }) - 1
	for ; i >= 0 && extents[i].reach > addr && (!found || extents[i].start == best.Addr); i-- {
		if r, _ := s.raw(extents[i].index); addr < extents[i].end {
			if symbol := s.symbol(r); !found || plainer(symbol, best) {
				best, found = symbol, true
			}
		}
	}
	return best, found
}

// plainer orders aliases: exported before local, then "read" before "__libc_read".
func plainer(a, b Symbol) bool {
	if a.Local != b.Local {
		return b.Local
	}
	return cmp.Or(cmp.Compare(len(a.Name), len(b.Name)), cmp.Compare(a.Name, b.Name)) < 0
}

// startingAt yields the indices of the symbols with a size that start at addr.
func (s *Symbols) startingAt(addr Addr) iter.Seq[int] {
	return func(yield func(int) bool) {
		extents := s.byAddress()
		i := sort.Search(len(extents), func(i int) bool { return extents[i].start >= addr })
		for ; i < len(extents) && extents[i].start == addr && yield(extents[i].index); i++ {
		}
	}
}
