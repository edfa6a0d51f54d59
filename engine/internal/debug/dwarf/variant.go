package dwarf

import (
	"debug/dwarf"
	"slices"

	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/base/number"
)

// Variant is one case of a Rust enum.
type Variant struct {
	Member
	Discriminant number.Bits
	Default      bool // It takes all values that no other case has.
}

// Variants lists the cases of a Rust enum, with the member that tells which is active. Where only one can exist, there is none.
func (t *Type) Variants() (discriminant *Member, variants []Variant) {
	return t.laidOut().discriminant, t.laidOut().variants
}

// readVariants reads a variant part as rustc writes it: the whole of its struct, with one member in each case.
func (l *layout) readVariants(part Entry) (understood bool) {
	var tag *Member
	if e := part.Attr(dwarf.AttrDiscr).Entry(); e.Valid() {
		tag = new(readMember(e))
	}
	var variants []Variant
	for e := range part.Children() {
		if e.Tag() != dwarf.TagVariant {
			continue
		}
		members, value := slices.Collect(e.Children()), e.Attr(dwarf.AttrDiscrValue)
		if len(members) != 1 || members[0].Tag() != dwarf.TagMember || e.hasAny(dwarf.AttrDiscrList) {
			return false
		}
		variant := Variant{Member: readMember(members[0]), Default: tag == nil || !value.Present()}
		if !variant.Default {
			// LLVM gives a signed discriminant the shortest form that holds it, which is not one with a sign.
			if size := value.unit.sizeOf(value.form); tag.Type.Plain().Signed && size > 0 && value.IsConstant() {
				value.form, value.number = formSdata, uint64(binread.SignExtend(value.number, 8*int(size)))
			}
			variant.Discriminant = value.Bits().Keep(8 * int(min(tag.Type.Size(), 16)))
		}
		variants = append(variants, variant)
	}
	l.discriminant, l.variants, l.isEnum = tag, variants, true
	return true
}

// Uninhabited reports whether a Rust type can have no value at all, as Infallible cannot.
func (t *Type) Uninhabited() bool {
	return t.uninhabited.Get(func() bool { return t.isUninhabited(new(4 * MaxNesting)) })
}

func (t *Type) isUninhabited(budget *int) bool {
	*budget--
	if *budget < 0 {
		return false
	}
	t = t.Plain()
	switch t.Kind {
	case Void:
		return t.Entry.Name() == "!"
	case Enum:
		return len(t.Enumerators()) == 0
	case Array:
		return t.array.Count > 0 && t.Elem().isUninhabited(budget)
	case Struct:
		l := t.laidOut()
		if l.isEnum {
			return !slices.ContainsFunc(l.variants, func(v Variant) bool { return !v.Type.isUninhabited(budget) })
		}
		return slices.ContainsFunc(l.members, func(m Member) bool { return m.Type.isUninhabited(budget) })
	}
	return false
}

// WithTail makes up a Rust struct whose last member, which is unsized, has the type and the offset given.
func (t *Type) WithTail(tail *Type, offset, alignment uint64) *Type {
	l := &layout{members: slices.Clone(t.Members())}
	last := &l.members[len(l.members)-1]
	last.Type, last.Offset = tail, offset
	whole := &Type{Entry: t.Entry, Kind: Struct, size: (offset + tail.Size() + alignment - 1) / alignment * alignment}
	whole.layout.Get(func() *layout { return l })
	whole.alignment.Get(func() uint64 { return alignment })
	whole.qualified.Get(t.QualifiedName)
	return whole
}

// SliceOf makes up the type of one of Rust's slices.
func SliceOf(elem *Type, count uint64) *Type {
	return elem.Entry.arrayOf(elem, Dimension{Count: count, Stride: int64(elem.Size())})
}

// StrOf makes up the type of a str, from that of its bytes.
func StrOf(bytes *Type, count uint64) *Type {
	t := bytes.Entry.arrayOf(stringCharacter, Dimension{Count: count, Stride: 1})
	t.array.counted = true
	t.name.Get(func() string { return "str" })
	return t
}
