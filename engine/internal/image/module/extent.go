package module

import (
	"cmp"
	"debug/elf"
	"slices"
	"sort"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/target"
)

// extent is a run of addresses that a module fills. Between two of its extents may lie anything, even another module.
type extent struct {
	start, end arch.Addr
	module     *Module
}

// extents are sorted, and do not overlap.
type extents []extent

func (x extents) moduleAt(addr arch.Addr) *Module {
	i := sort.Search(len(x), func(i int) bool { return x[i].start > addr }) - 1
	if i < 0 || addr >= x[i].end {
		return nil
	}
	return x[i].module
}

func (x extents) with(m *Module) extents {
	for _, e := range m.extents() {
		i, _ := slices.BinarySearchFunc(x, e, func(a, b extent) int { return cmp.Compare(a.start, b.start) })
		x = slices.Insert(x, i, e)
	}
	return x
}

// extents gives the pages of the module's segments, or its whole span where those are not known.
func (m *Module) extents() (own extents) {
	if m.placed == nil {
		return extents{{m.Start, m.End, m}}
	}
	page := cmp.Or(m.set.aux(target.AuxPageSize), 4096)
	for _, segment := range m.placed.Segments {
		if segment.Type != elf.PT_LOAD || segment.MemSize == 0 {
			continue
		}
		addr := m.Bias.ToProcess(segment.Addr)
		start, end := addr-addr%page, min((addr+arch.Addr(segment.MemSize)+page-1)/page*page, m.End)
		switch last := len(own) - 1; {
		case last < 0:
			own = append(own, extent{m.Start, end, m})
		case start <= own[last].end:
			own[last].end = max(own[last].end, end)
		default:
			own = append(own, extent{start, end, m})
		}
	}
	return own
}

func (s *Set) addLoaded(m *Module) {
	i, _ := slices.BinarySearchFunc(s.loaded, m, func(a, b *Module) int { return cmp.Compare(a.Start, b.Start) })
	s.loaded, s.extents = slices.Insert(s.loaded, i, m), s.extents.with(m)
}
