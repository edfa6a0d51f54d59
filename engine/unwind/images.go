package unwind

import (
	"cmp"
	"debug/elf"
	"slices"
	"sort"

	"cairn/engine/arch"
	"cairn/engine/internal/image/objfile"
)

// Images are accessors for a process of which only the loaded files are known. Their memory is what those files make read-only.
type Images struct {
	segments []segment // Sorted.
}

type segment struct {
	Mapping
	image *Image
	data  []byte // Nil if writable.
}

// NewImages makes accessors over a process's files.
func NewImages(images ...*Image) *Images {
	var all Images
	for _, image := range images {
		for _, s := range image.binary.Segments {
			start := image.bias.ToProcess(s.Addr)
			loaded := segment{Mapping: Mapping{Start: start, End: start + arch.Addr(s.MemSize), Executable: s.Flags&elf.PF_X != 0}, image: image}
			if s.Flags&elf.PF_W == 0 {
				loaded.data = image.binary.Present(s.Offset, s.FileSize)
			}
			if s.Type == elf.PT_LOAD {
				all.segments = append(all.segments, loaded)
			}
		}
	}
	slices.SortFunc(all.segments, func(a, b segment) int { return cmp.Compare(a.Start, b.Start) })
	return &all
}

func (m *Images) at(addr arch.Addr) (segment, bool) {
	if i := sort.Search(len(m.segments), func(i int) bool { return m.segments[i].Start > addr }); i > 0 && addr < m.segments[i-1].End {
		return m.segments[i-1], true
	}
	return segment{}, false
}

// ReadMemory reads code and constants.
func (m *Images) ReadMemory(addr arch.Addr, into []byte) error {
	s, _ := m.at(addr)
	if data := within(s.data, s.Start, addr); len(data) >= len(into) {
		copy(into, data)
		return nil
	}
	return fail(ErrMemory, "memory at %v was not recorded", addr)
}

// FindProcedure gives the procedure around addr, or nil.
func (m *Images) FindProcedure(addr arch.Addr) (*Procedure, error) {
	if s, found := m.at(addr); found {
		return s.image.FindProcedure(addr)
	}
	return nil, nil
}

// FindMapping gives the loaded segment around addr.
func (m *Images) FindMapping(addr arch.Addr) (Mapping, bool) {
	s, found := m.at(addr)
	return s.Mapping, found
}

// FindSymbol gives the symbol around addr, with its name mangled.
func (m *Images) FindSymbol(addr arch.Addr) (Symbol, bool) {
	s, found := m.at(addr)
	if !found {
		return Symbol{}, false
	}
	for _, file := range []*objfile.File{s.image.debug(), s.image.binary} {
		if file == nil {
			continue
		}
		if symbol, found := file.Symbols().At(s.image.bias.ToFile(addr)); found {
			return Symbol{symbol.Name, s.image.bias.ToProcess(symbol.Addr)}, true
		}
	}
	return Symbol{}, false
}
