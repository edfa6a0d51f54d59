package dwarf

import (
	"debug/dwarf"
	"math/bits"
	"slices"

	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/base/number"
	"cairn/engine/internal/debug/expr"
)

// Kind is the sort of a type.
type Kind uint8

// The kinds of type.
const (
	Unknown Kind = iota
	Void
	Bool
	Integer
	Character
	Float
	Complex
	Enum
	Pointer
	Reference
	MemberPointer
	Array
	Struct // Classes too.
	Union
	Procedure
	Alias // A typedef, or a type with a qualifier.
)

// Type is a type of the target. What it refers to is read when asked for.
type Type struct {
	Entry      Entry // Not valid for a type that Cairn made up.
	Kind       Kind
	Signed     bool
	Format     number.Float // Of a Float, or of a Complex's halves.
	Incomplete bool         // It is only declared here.

	size       uint64
	dimensions []Entry // Of an array: its subranges from this one on.
	count      uint64  // Of an array that Cairn made up.

	elem      lazy.Value[*Type]
	plain     lazy.Value[*Type]
	name      lazy.Value[string]
	qualified lazy.Value[string]
	layout    lazy.Value[*layout]
	arguments lazy.Value[[]Entry]
	opaque    lazy.Value[*Type]
	alignment lazy.Value[uint64]
	enums     lazy.Value[[]Enumerator]

	// Shown is for whoever shows values to keep what it has worked out about the type.
	Shown lazy.Value[any]
}

// VoidType is the type of nothing.
var VoidType = Basic("void", Void, 0, false)

// missingType stands for one whose entry cannot be read.
var missingType = Basic("?", Unknown, 0, false)

// Basic makes up a scalar type.
func Basic(name string, kind Kind, size int, signed bool) *Type {
	t := &Type{Kind: kind, Signed: signed, size: uint64(size)}
	t.Format, _ = number.FloatOf(size, name, false)
	t.qualified.Get(func() string { return name })
	return t
}

// PointerTo makes up a pointer type.
func PointerTo(elem *Type, wordSize int) *Type {
	return derived(&Type{Kind: Pointer, size: uint64(wordSize)}, elem)
}

// ArrayOf makes up an array type.
func ArrayOf(elem *Type, count uint64) *Type { return derived(&Type{Kind: Array, count: count}, elem) }

func derived(t, elem *Type) *Type {
	t.elem.Get(func() *Type { return elem })
	return t
}

// Type is the type of a variable, a member, or what a function returns.
func (e Entry) Type() *Type {
	if ref := e.Inherited(dwarf.AttrType); ref.Present() {
		return ref.Entry().AsType()
	}
	return VoidType
}

// AsType gives the type that e describes.
func (e Entry) AsType() *Type {
	if defined := e.Attr(dwarf.AttrSignature).Entry(); defined.Valid() {
		e = defined
	}
	if !e.Valid() {
		return missingType
	}
	return e.Unit.types.Get(e.offset, e.readType)
}

var kindOfTag = map[dwarf.Tag]Kind{
	dwarf.TagPointerType: Pointer, dwarf.TagReferenceType: Reference, dwarf.TagRvalueReferenceType: Reference,
	dwarf.TagPtrToMemberType: MemberPointer, dwarf.TagArrayType: Array, dwarf.TagEnumerationType: Enum,
	dwarf.TagStructType: Struct, dwarf.TagClassType: Struct, dwarf.TagUnionType: Union,
	dwarf.TagSubroutineType: Procedure, dwarf.TagSubprogram: Procedure,
	dwarf.TagTypedef: Alias, dwarf.TagConstType: Alias, dwarf.TagVolatileType: Alias, dwarf.TagRestrictType: Alias,
	dwarf.TagAtomicType: Alias, dwarf.TagSubrangeType: Alias, dwarf.TagImmutableType: Alias,
}

func (e Entry) readType() *Type {
	t := &Type{Entry: e, Kind: kindOfTag[e.Tag()], size: e.Attr(dwarf.AttrByteSize).Uint()}
	switch {
	case e.Tag() == dwarf.TagBaseType:
		t.readEncoding()
	case t.Kind == Struct || t.Kind == Union:
		t.Incomplete = e.IsDeclaration()
	case t.Kind == Array:
		t.dimensions = slices.DeleteFunc(slices.Collect(e.Children()), func(d Entry) bool { return d.Tag() != dwarf.TagSubrangeType })
	case t.Kind == Enum:
		encoding := e.Attr(dwarf.AttrEncoding)
		if !encoding.Present() {
			encoding = e.Attr(dwarf.AttrType).Entry().underAliases().Attr(dwarf.AttrEncoding)
		}
		t.Signed = !encoding.Present() || encoding.Uint() == encodingSigned || encoding.Uint() == encodingSignedChar
	case e.Tag() == dwarf.TagUnspecifiedType && e.Name() == "decltype(nullptr)":
		t.Kind = Pointer
	}
	if t.size == 0 && (t.Kind == Pointer || t.Kind == Reference || t.Kind == MemberPointer) {
		if t.size = uint64(e.Unit.addrSize); t.Kind == MemberPointer && e.Attr(dwarf.AttrType).Entry().Tag() == dwarf.TagSubroutineType {
			t.size *= 2
		}
	}
	return t
}

func (e Entry) underAliases() Entry {
	for hops := 0; kindOfTag[e.Tag()] == Alias && hops < MaxNesting; hops++ {
		e = e.Attr(dwarf.AttrType).Entry()
	}
	return e
}

// The encodings of base types (DWARF 5, table 7.11).
const (
	encodingAddress, encodingBoolean, encodingComplex, encodingFloat, encodingSigned = 1, 2, 3, 4, 5
	encodingSignedChar, encodingUnsigned, encodingUnsignedChar, encodingUTF          = 6, 7, 8, 0x10
)

func (t *Type) readEncoding() {
	encoding, name, known := t.Entry.Attr(dwarf.AttrEncoding).Uint(), t.Entry.Name(), t.size <= 16
	t.Signed = encoding == encodingSigned || encoding == encodingSignedChar
	switch x87 := t.Entry.Unit.data.file.Arch.X87; {
	case encoding == encodingBoolean:
		t.Kind = Bool
	case encoding == encodingSignedChar, encoding == encodingUnsignedChar, encoding == encodingUTF, name == "wchar_t":
		t.Kind = Character
	case encoding == encodingSigned, encoding == encodingUnsigned, encoding == encodingAddress:
		t.Kind = Integer
	case encoding == encodingFloat:
		t.Kind = Float
		t.Format, known = number.FloatOf(int(t.size), name, x87)
	case encoding == encodingComplex:
		t.Kind = Complex
		t.Format, known = number.FloatOf(int(t.size/2), name, x87)
	}
	if !known {
		t.Kind = Unknown
	} else if t.size == 0 {
		t.Kind = Void // Rust's () and !.
	}
}

// Operand describes a scalar type to the expression machine.
func (t *Type) Operand() expr.Type {
	t = t.Plain()
	operand := expr.Type{Size: int(t.Size()), Class: expr.Unsigned, Format: t.Format}
	if t.Kind == Float {
		operand.Class = expr.Float
	} else if t.Signed {
		operand.Class = expr.Signed
	}
	return operand
}

// Language is that of the unit that describes the type.
func (t *Type) Language() Language {
	if !t.Entry.Valid() {
		return C
	}
	return t.Entry.Unit.Language
}

// Elem is what a pointer points to, an array holds, an alias stands for, or a function returns.
func (t *Type) Elem() *Type {
	return t.elem.Get(func() *Type {
		if len(t.dimensions) > 1 {
			return &Type{Entry: t.Entry, Kind: Array, dimensions: t.dimensions[1:]}
		}
		return t.Entry.Type()
	})
}

// Plain is the type without typedefs and qualifiers.
func (t *Type) Plain() *Type {
	if t.Kind != Alias {
		return t
	}
	return t.plain.Get(func() *Type {
		plain := t
		for range MaxNesting {
			if plain = plain.Elem(); plain.Kind != Alias {
				return plain
			}
		}
		return missingType
	})
}

// Count gives an array's length. Where that is only known at run time, it is not fixed: see Bound.
func (t *Type) Count() (count uint64, fixed bool) {
	if len(t.dimensions) == 0 {
		return t.count, true
	}
	bound, add := t.Bound()
	if !bound.Present() {
		return 0, true // A flexible array member.
	}
	if count = bound.Uint() + add; bound.form == formData4 && t.Entry.Unit.addrSize == 4 {
		count = uint64(uint32(count)) // gcc gives an empty array the upper bound -1.
	}
	return count, bound.IsConstant()
}

// Bound gives the attribute to which add must be added to get an array's length.
func (t *Type) Bound() (bound Attr, add uint64) {
	if count := t.dimensions[0].Inherited(dwarf.AttrCount); count.Present() {
		return count, 0
	}
	return t.dimensions[0].Inherited(dwarf.AttrUpperBound), 1 - t.dimensions[0].Attr(dwarf.AttrLowerBound).Uint()
}

// Size is the type's size in bytes: zero where it is incomplete, or only known at run time.
func (t *Type) Size() uint64 {
	count := uint64(1)
	for range MaxNesting {
		t = t.Plain()
		factor, fixed := t.size, true
		if t.Kind == Array {
			factor, fixed = t.Count()
		}
		overflow, product := bits.Mul64(count, factor)
		if overflow != 0 || product >= 1<<60 || !fixed {
			break
		}
		if t.Kind != Array {
			return product
		}
		t, count = t.Elem(), product
	}
	return 0
}

// Enumerator is a named value of an enumeration.
type Enumerator struct {
	Name  string
	Value uint64
}

// Enumerators lists an enumeration's values, cut to its size.
func (t *Type) Enumerators() []Enumerator {
	return t.enums.Get(func() (all []Enumerator) {
		for e := range t.Entry.Children() {
			if e.Tag() == dwarf.TagEnumerator {
				all = append(all, Enumerator{e.Name(), number.Bits{Low: e.Attr(dwarf.AttrConstValue).Uint()}.Keep(8 * int(min(t.size, 8))).Low})
			}
		}
		return all
	})
}
