package heap

import (
	"slices"

	"cairn/engine/internal/debug/dwarf"
)

// Conflict finds two pointers to a block in use that cannot both be right about what it holds, which suggests that it was freed and
// handed out again. The stale one's type has a pointer, or its virtual table, at an offset, where the program has read a bad one.
func (c *Census) Conflict(b Block, offset uint64, pointers []Pointer) (stale, owner Pointer, found bool) {
	for _, stale = range pointers {
		if !stale.AtStart || stale.Pointee == nil {
			continue
		}
		t := stale.Pointee.Plain()
		isTable := t.Kind == dwarf.Struct && t.Polymorphic() && offset == 0
		if t.Kind != dwarf.Struct || t.Size() > b.Size || !isTable && c.pointerIn(t, offset, nil).pointee == nil {
			continue
		}
		for _, owner = range pointers {
			if owner.AtStart && owner.Pointee != nil && c.contradicts(b, offset, t, owner.Pointee.Plain()) {
				return stale, owner, true
			}
		}
	}
	return Pointer{}, Pointer{}, false
}

func (c *Census) contradicts(b Block, offset uint64, t, other *dwarf.Type) bool {
	own, first := beginnings(t)
	switch other.Kind {
	case dwarf.Character: // It may point to anything, so the block must be text where the struct has none.
		const enough = 4
		text, err := c.reader.Memory.Bytes(b.Start, min(offset+enough, b.Size))
		isText := err == nil && !slices.ContainsFunc(text, func(char byte) bool { return (char < ' ' || char > '~') && char != '\n' })
		return isText && first.Kind != dwarf.Character
	case dwarf.Integer, dwarf.Float:
		return other.Size() > 1 && first.Name() != other.Name() && c.fitsOne(t, b.Size)
	case dwarf.Struct:
		others, _ := beginnings(other)
		related := slices.ContainsFunc(own, func(name string) bool { return slices.Contains(others, name) })
		fits := func(t *dwarf.Type) bool { return t.Polymorphic() || c.fitsOne(t, b.Size) }
		return !related && !other.Incomplete && other.Size() <= b.Size && fits(t) && fits(other)
	}
	return false
}

// beginnings names the structs and members that a type begins with, and gives the innermost type.
// Two that share any may be views of one object, as a base and its class are, or C's structs with a common header.
func beginnings(t *dwarf.Type) (names []string, first *dwarf.Type) {
	for range dwarf.MaxNesting {
		t = t.Plain()
		switch t.Kind {
		case dwarf.Array:
			t = t.Elem()
		case dwarf.Struct, dwarf.Union:
			names = append(names, t.QualifiedName())
			for _, m := range t.Members() {
				if m.Base || !m.Static && m.Offset == 0 && t.Kind == dwarf.Union {
					names = append(names, m.Type.Plain().QualifiedName())
				}
			}
			m := memberAt(t, 0)
			if m == nil {
				return names, t
			}
			if m.Name != "" {
				names = append(names, "."+m.Name)
			}
			t = m.Type
		default:
			return names, t
		}
	}
	return names, t
}
