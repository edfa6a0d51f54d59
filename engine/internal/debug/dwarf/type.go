package dwarf

import (
	"cmp"
	"debug/dwarf"
	"errors"
	"math/bits"
	"strings"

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
	Swapped    bool         // Its bytes are in the other order than the machine's.
	Bits       uint8        // Of a whole number that does not fill its bytes; otherwise zero.
	Err        error        // Why the values of an Unknown type cannot be read.

	size   uint64
	array  *array
	atomic bool // It is an alias for one of clang's _Atomic types. Plain sets it.

	elem        lazy.Value[*Type]
	plain       lazy.Value[*Type]
	name        lazy.Value[string]
	qualified   lazy.Value[string]
	layout      lazy.Value[*layout]
	arguments   lazy.Value[[]Entry]
	opaque      lazy.Value[*Type]
	alignment   lazy.Value[uint64]
	uninhabited lazy.Value[bool]
	enums       lazy.Value[[]Enumerator]

	// Shown is for whoever shows values to keep what it has worked out about the type.
	Shown lazy.Value[any]
}

// VoidType is the type of nothing.
var VoidType = Basic("void", Void, 0, false)

// Basic makes up a scalar type.
func Basic(name string, kind Kind, size int, signed bool) *Type {
	t := &Type{Kind: kind, Signed: signed, size: uint64(size)}
	t.Format, _ = number.FloatOf(size, name, number.Quad)
	t.qualified.Get(func() string { return name })
	return t
}

// PointerTo makes up a pointer type.
func PointerTo(elem *Type, wordSize int) *Type {
	return derived(&Type{Kind: Pointer, size: uint64(wordSize)}, elem)
}

// ReferenceTo makes up a reference type.
func ReferenceTo(elem *Type, wordSize int) *Type {
	return derived(&Type{Kind: Reference, size: uint64(wordSize)}, elem)
}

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
	dwarf.TagTemplateAlias: Alias, dwarf.TagStringType: Array,
}

func (e Entry) readType() *Type {
	t := &Type{Entry: e, Kind: kindOfTag[e.Tag()], Err: e.check()}
	if size := e.Attr(dwarf.AttrByteSize); size.IsConstant() && e.Tag() != dwarf.TagStringType {
		t.size = size.Uint()
	}
	switch {
	case e.Tag() == dwarf.TagBaseType:
		t.readEncoding(e)
	case e.Tag() == dwarf.TagSubrangeType:
		t.readSubrange()
	case t.Kind == Struct || t.Kind == Union:
		t.Incomplete = e.IsDeclaration()
		if t.Language() == Rust && t.size == 0 && strings.HasPrefix(strings.TrimPrefix(e.Name(), "("), "dyn ") {
			t.Err = ErrDyn
		}
	case t.Kind == Array:
		t.readArray()
	case t.Kind == Enum:
		t.readEnum()
	case e.Tag() == dwarf.TagUnspecifiedType && e.Name() == "decltype(nullptr)":
		t.Kind = Pointer
	case t.Kind == Unknown:
		t.Err = cmp.Or(t.Err, unreadable("the tag %#x", uint32(e.Tag())))
	}
	if t.size == 0 && (t.Kind == Pointer || t.Kind == Reference || t.Kind == MemberPointer) {
		t.size = uint64(e.Unit.addrSize)
		if t.Kind == MemberPointer && e.Attr(dwarf.AttrType).Entry().underAliases().Tag() == dwarf.TagSubroutineType {
			t.size *= 2
		}
	}
	if t.Err != nil {
		t.Kind = Unknown
	}
	return t
}

// ErrDyn marks the type of a Rust trait object, which says nothing of the object.
var ErrDyn = errors.New("the type behind this dyn is not known")

func (t *Type) readEnum() {
	base := t.Entry.Attr(dwarf.AttrType).Entry().underAliases()
	encoding := cmp.Or(t.Entry.Attr(dwarf.AttrEncoding).Uint(), base.Attr(dwarf.AttrEncoding).Uint(), encodingSigned)
	t.Signed = encoding == encodingSigned || encoding == encodingSignedChar
	t.readStorage(t.Entry)
	if !t.Entry.hasAny(dwarf.AttrByteSize, dwarf.AttrBitSize) {
		t.size = base.Attr(dwarf.AttrByteSize).Uint()
		if t.size == 0 {
			t.Err = errors.New("its enumeration is only declared here")
		}
	}
}

// readSubrange reads one of Ada's ranges of whole numbers, which can be narrower than its base, and lose its sign.
func (t *Type) readSubrange() {
	base, lower := t.Entry.Attr(dwarf.AttrType).Entry().underAliases(), t.Entry.Attr(dwarf.AttrLowerBound)
	switch encoding, size := base.Attr(dwarf.AttrEncoding).Uint(), base.Attr(dwarf.AttrByteSize).Uint(); {
	case base.Tag() == dwarf.TagBaseType && (encoding == encodingSigned || encoding == encodingUnsigned):
		t.size, t.Err = cmp.Or(t.size, size), cmp.Or(t.Err, base.check())
		t.readEncoding(base)
		t.Signed = t.Signed && lower.Present() && (!lower.IsConstant() || int64(lower.Uint()) < 0)
	case t.size != 0 && t.size != size:
		t.Err = unreadable("another size than its base")
	}
}

// readStorage reads how a scalar lies in its bytes.
func (t *Type) readStorage(e Entry) {
	const usual, big, little = 0, 1, 2
	switch order := e.Attr(dwarf.AttrEndianity).Uint(); order {
	case usual:
	case big, little:
		t.Swapped = (order == big) != e.Unit.data.file.Arch.BigEndian
	default:
		t.Err = unreadable("the byte order %#x", order)
	}
	width := e.Attr(dwarf.AttrBitSize).Uint()
	t.size = cmp.Or(t.size, (width+7)/8)
	if width < 8*t.size {
		t.Bits = uint8(width)
	}
	if t.size > 16 && t.Kind != Complex {
		t.Err = unreadable("%d bytes", t.size)
	}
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
	encodingDecimalFloat                                                             = 0xf
)

func (t *Type) readEncoding(e Entry) {
	encoding, name, known := e.Attr(dwarf.AttrEncoding).Uint(), e.Name(), true
	t.Signed = encoding == encodingSigned || encoding == encodingSignedChar
	switch longDouble := e.Unit.data.main.file.LongDouble(); {
	case encoding == encodingBoolean:
		t.Kind = Bool
	case encoding == encodingSignedChar, encoding == encodingUnsignedChar, encoding == encodingUTF, name == "wchar_t":
		t.Kind = Character
	case encoding == encodingSigned, encoding == encodingUnsigned, encoding == encodingAddress:
		t.Kind = Integer
	case encoding == encodingFloat:
		t.Kind = Float
		t.Format, known = number.FloatOf(int(t.size), name, longDouble)
	case encoding == encodingComplex:
		t.Kind = Complex
		t.Format, known = number.FloatOf(int(t.size/2), name, longDouble)
	case encoding == encodingDecimalFloat:
		t.Err = unreadable("a decimal encoding")
	default:
		t.Err = cmp.Or(t.Err, unreadable("the encoding %#x", encoding))
	}
	t.readStorage(e)
	switch {
	case !known:
		t.Err = unreadable("a floating-point format of its own")
	case (strings.HasSuffix(name, "_BitInt") || strings.HasSuffix(name, "_ExtInt")) && !e.hasAny(dwarf.AttrBitSize):
		t.Err = errors.New("the debug information does not say how many of its bits count")
	case t.size == 0:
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
	return t.Entry.Unit.withLanguage().Language
}

// Elem is what a pointer points to, an array holds, an alias stands for, or a function returns.
func (t *Type) Elem() *Type {
	return t.elem.Get(func() *Type {
		if t.array != nil && len(t.array.subranges) > 1 {
			return &Type{Entry: t.Entry, Kind: Array, array: t.Entry.readDimensions(t.array.subranges[1:])}
		}
		return t.element()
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
			t.atomic = t.atomic || (plain.Entry.Tag() == dwarf.TagAtomicType && !plain.Entry.Unit.withLanguage().ByGCC())
			plain = plain.Elem()
			if plain.Kind != Alias {
				return plain
			}
		}
		return missingType
	})
}

// IsConst reports whether a type, or the element of an array, is qualified as constant.
func (t *Type) IsConst() bool {
	for hops := 0; (t.Kind == Alias || t.Kind == Array) && hops < MaxNesting; t, hops = t.Elem(), hops+1 {
		if t.Entry.Tag() == dwarf.TagConstType {
			return true
		}
	}
	return false
}

// Size is the type's size in bytes: zero where it is incomplete, or only known at run time.
func (t *Type) Size() uint64 {
	count := uint64(1)
	for range MaxNesting {
		plain := t.Plain()
		factor, last := plain.size, plain.Kind != Array || plain.size > 0 // A vector states its size where it is padded.
		if !last {
			factor = plain.array.Count
		} else if t.atomic && factor > 0 && factor < 2*uint64(t.Entry.Unit.addrSize) {
			factor = 1 << bits.Len64(factor-1) // clang pads it to what an instruction can exchange.
		}
		overflow, product := bits.Mul64(count, factor)
		if overflow != 0 || product >= 1<<60 {
			break
		}
		if last || product == 0 {
			return product
		}
		t, count = plain.Elem(), product
	}
	return 0
}

// Sized reports whether Size is the size of a whole type, and not zero for lack of it.
func (t *Type) Sized() bool {
	for hops := 0; t.Size() == 0 && hops < MaxNesting; hops++ {
		t = t.Plain()
		if t.Kind != Array {
			return t.Entry.Attr(dwarf.AttrByteSize).IsConstant() && t.Kind != Unknown
		}
		if t.array.Unbounded || t.array.varies {
			return false
		}
		t = t.Elem()
	}
	return true
}

// Enumerator is a named value of an enumeration.
type Enumerator = number.Named

// Enumerators lists an enumeration's values, cut to its size.
func (t *Type) Enumerators() []Enumerator {
	return t.enums.Get(func() (all []Enumerator) {
		for e := range t.Entry.Children() {
			if e.Tag() == dwarf.TagEnumerator {
				all = append(all, Enumerator{Name: e.Name(), Value: e.Attr(dwarf.AttrConstValue).Bits().Keep(8 * int(min(t.size, 16)))})
			}
		}
		return all
	})
}
