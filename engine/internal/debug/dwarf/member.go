package dwarf

import (
	"debug/dwarf"
	"strings"

	"cairn/engine/internal/base/binread"
)

// Member is a data member or a base class.
type Member struct {
	Entry
	Name       string // Empty for a base class or an anonymous struct or union.
	Type       *Type
	Offset     uint64 // In bytes.
	BitOffset  uint64 // Of a bitfield, from Offset on, counted in the target's bit order.
	Bits       uint64 // Zero unless it is a bitfield.
	Computed   Attr   // For a virtual base: the expression that gives its address in place of Offset.
	Base       bool
	Static     bool
	Artificial bool
}

type layout struct {
	members      []Member
	discriminant *Member
	variants     []Variant
	isEnum       bool
	polymorphic  bool
}

// Members lists a struct's or union's bases and data members.
func (t *Type) Members() []Member { return t.laidOut().members }

// Polymorphic reports whether a class has virtual functions or bases, so that its objects begin with a pointer to a virtual table.
func (t *Type) Polymorphic() bool { return t.laidOut().polymorphic }

func (t *Type) laidOut() *layout {
	return t.layout.Get(func() *layout {
		l := &layout{polymorphic: t.Entry.Attr(dwarf.AttrContainingType).Present()}
		for e := range t.Entry.Children() {
			switch e.Tag() {
			case dwarf.TagMember, dwarf.TagInheritance, dwarf.TagVariable:
				switch member := readMember(e); {
				case member.Artificial && strings.HasPrefix(member.Name, "_vptr") && !e.Unit.IsFortran():
					l.polymorphic = true
				case member.Artificial && member.Static: // clang's stand-in for the virtual table.
				default:
					l.members = append(l.members, member)
				}
			case dwarf.TagVariantPart:
				if e.Unit.isAda() || len(l.members) > 0 || !l.readVariants(e) {
					l.members = append(l.members, Member{Name: "(variant)", Type: Unreadable("?", unreadable("a variant part"))})
				}
			}
		}
		return l
	})
}

func readMember(e Entry) Member {
	m := Member{
		Entry: e, Name: e.Name(), Type: e.Type(), Bits: e.Attr(dwarf.AttrBitSize).Uint(), Artificial: e.Artificial(),
		Base: e.Tag() == dwarf.TagInheritance, Static: e.Tag() == dwarf.TagVariable || e.IsDeclaration(),
	}
	location := e.Attr(dwarf.AttrDataMemberLoc)
	m.Offset = location.Uint()
	if location.IsBlock() {
		const plusConstant = 0x23 // DW_OP_plus_uconst, which is how DWARF 2 writes every offset.
		c := binread.New(location.block, binread.Format{})
		if op, offset := c.U8(), c.ULEB(); op == plusConstant && !c.More() {
			m.Offset = offset
		} else {
			m.Computed = location
		}
	}
	bit := e.Attr(dwarf.AttrDataBitOffset).Uint()
	if fromTop := e.Attr(dwarf.AttrBitOffset); fromTop.Present() { // Before DWARF 4, from the top bit of the storage unit.
		storage := e.Attr(dwarf.AttrByteSize).Uint()
		if storage == 0 {
			storage = m.Type.Size()
		}
		bit = fromTop.Uint()
		if !e.Unit.data.file.Arch.BigEndian {
			bit = 8*storage - bit - m.Bits
		}
	}
	bit += 8 * m.Offset
	m.Offset, m.BitOffset = bit/8, bit%8
	if err := m.check(); err != nil {
		m.Type, m.Bits = Unreadable(m.Type.Entry.Name(), err), 0
	}
	return m
}

// check tells why a member would be misread, or gives nil.
func (m *Member) check() error {
	varies := func(attr dwarf.Attr) bool { return m.Attr(attr).Present() && !m.Attr(attr).IsConstant() }
	switch {
	case varies(dwarf.AttrBitSize), varies(dwarf.AttrDataBitOffset),
		varies(dwarf.AttrDataMemberLoc) && !m.Attr(dwarf.AttrDataMemberLoc).IsBlock():
		return unreadable("a place that varies")
	case m.hasAny(dwarf.AttrEndianity):
		return unreadable("a byte order of its own")
	case m.Bits == 0 && m.BitOffset == 0:
		return nil
	case m.Type.Plain().Swapped:
		return unreadable("bits in another order than the machine's")
	case m.Bits == 0 || m.Bits > 128 || m.Type.Plain().Kind >= Array:
		return unreadable("parts that do not lie in whole bytes")
	}
	return nil
}

// Nested finds a type that is declared within this one, such as a container's value_type, or nil.
func (t *Type) Nested(name string) *Type { return t.Entry.nested(name) }

func (e Entry) nested(name string) *Type {
	for e := range e.Children() {
		if e.IsType() && string(e.Attr(dwarf.AttrName).Bytes()) == name {
			return e.AsType()
		}
	}
	return nil
}

// Enumerator finds one of an enumeration's values, or of those that a class declares.
func (t *Type) Enumerator(name string) (found Entry) {
	t.Entry.descendants(func(e Entry, _ int) bool {
		if e.IsEnumerator() && string(e.Attr(dwarf.AttrName).Bytes()) == name {
			found = e
		}
		return e.Tag() == dwarf.TagEnumerationType && !e.Attr(dwarf.AttrEnumClass).Flag()
	})
	return found
}

// IsType reports whether the entry is a type that can have a name.
func (e Entry) IsType() bool {
	switch e.Tag() {
	case dwarf.TagStructType, dwarf.TagClassType, dwarf.TagUnionType, dwarf.TagEnumerationType, dwarf.TagTypedef,
		dwarf.TagTemplateAlias, dwarf.TagBaseType:
		return true
	}
	return false
}

// Owner is the class whose member a MemberPointer points to, or the type that a Rust virtual table is for.
func (t *Type) Owner() *Type { return t.Entry.Attr(dwarf.AttrContainingType).Entry().AsType() }

// Opaque makes up a definition, with a size and no members, for a type that is only declared.
func (t *Type) Opaque(size uint64) *Type {
	return t.opaque.Get(func() *Type { return &Type{Entry: t.Entry, Kind: Struct, size: size} })
}

// Alignment is the type's alignment within a struct. Compilers state it only where the source does.
func (t *Type) Alignment() uint64 {
	budget := 1 << 16
	return t.alignment.Get(func() uint64 { return t.findAlignment(&budget, MaxNesting) })
}

func (t *Type) findAlignment(budget *int, depth int) uint64 {
	if stated := t.Entry.Attr(dwarf.AttrAlignment).Uint(); stated > 0 && stated <= 1<<30 {
		return stated
	}
	*budget--
	if *budget < 0 || depth == 0 || !t.Entry.Valid() {
		return 1
	}
	a, size := t.Entry.Unit.data.file.Arch, t.size
	if t.IsVector() {
		return min(max(t.Size()&-t.Size(), 1), a.VectorAlign)
	}
	switch t.Kind {
	case Alias, Array:
		return t.Elem().findAlignment(budget, depth-1)
	case Struct, Union:
		alignment := uint64(1)
		if t.Polymorphic() || t.Entry.IsDeclaration() {
			alignment = uint64(a.WordSize)
		}
		for _, m := range t.Members() {
			if !m.Static {
				needs := max(m.Type.findAlignment(budget, depth-1), min(m.Attr(dwarf.AttrAlignment).Uint(), 1<<30))
				if (m.Bits == 0 && m.Offset%needs != 0) || size%needs != 0 {
					return 1 // It is packed.
				}
				alignment = max(alignment, needs)
			}
		}
		return alignment
	case Complex:
		size /= 2
	case MemberPointer:
		size = uint64(a.WordSize)
	}
	return min(max(size&-size, 1), a.ScalarAlign)
}
