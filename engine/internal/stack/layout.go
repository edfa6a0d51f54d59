package stack

import (
	"cmp"
	"slices"

	"cairn/engine/internal/base/printable"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/values/eval"
)

// Layout is where a type's members lie.
type Layout struct {
	Name   string
	Size   uint64
	Fields []Field
}

// Field is a member, a base or padding. The members of one that is a struct follow it, one deeper.
type Field struct {
	Name, Type      string
	Offset, Size    uint64 // In bytes, from the start of the whole type.
	BitOffset, Bits uint64 // Of a bitfield.
	Depth           int
	Padding         bool
	Virtual         bool // A virtual base, whose offset depends on the object.
}

// Layout describes the type that text names, or that of an expression. For a pointer, it is that of its target.
func (f Frame) Layout(text string) (layout Layout, err error) {
	s := f.Stack.scopeAt(f.Index)
	t, err := eval.TypeOf(text, &s.Context, s)
	if err != nil {
		return layout, err
	}
	if kind := t.Plain().Kind; kind == dwarf.Pointer || kind == dwarf.Reference {
		t = t.Plain().Elem()
	}
	if t, err = s.Whole(t); err != nil {
		return layout, err
	}
	layout = Layout{Name: printable.String(t.Name()), Size: t.Size()}
	layout.add(s, t.Plain(), 0, 0)
	return layout, nil
}

func (l *Layout) add(s *scope, t *dwarf.Type, start uint64, depth int) {
	const deepest, most = 8, 1 << 14
	members := slices.DeleteFunc(slices.Clone(t.Members()), func(m dwarf.Member) bool { return m.Static })
	slices.SortStableFunc(members, func(a, b dwarf.Member) int { return cmp.Compare(a.Offset, b.Offset) })
	end, exact := uint64(0), len(members) > 0
	if t.Polymorphic() && !slices.ContainsFunc(members, func(m dwarf.Member) bool { return m.Offset == 0 && !m.Computed.Present() }) {
		end = uint64(s.Memory.Arch.WordSize)
		l.Fields = append(l.Fields, Field{Name: "(virtual table)", Type: "void *", Offset: start, Size: end, Depth: depth})
	}
	pad := func(to uint64) {
		if to > end {
			l.Fields = append(l.Fields, Field{Name: "(padding)", Offset: start + end, Size: to - end, Depth: depth, Padding: true})
		}
	}
	for _, m := range members {
		whole := s.Missing(m.Type, nil).Complete().Type
		field := Field{Name: printable.String(m.Name), Type: printable.String(m.Type.Name()), Offset: start + m.Offset, Size: whole.Size(), BitOffset: m.BitOffset, Bits: m.Bits, Depth: depth}
		if m.Base {
			field.Name = "(base)"
		}
		if m.Computed.Present() {
			field.Name, field.Virtual, exact = "(virtual base)", true, false
			l.Fields = append(l.Fields, field)
			continue
		}
		if m.Bits > 0 {
			field.Size = (m.BitOffset + m.Bits + 7) / 8
		}
		pad(m.Offset)
		l.Fields, end = append(l.Fields, field), max(end, m.Offset+field.Size)
		if depth < deepest && len(l.Fields) < most && (m.Base || m.Name == "" || depth == 0) {
			l.add(s, whole.Plain(), field.Offset, depth+1)
		}
	}
	if exact && depth == 0 {
		pad(t.Size())
	}
}
