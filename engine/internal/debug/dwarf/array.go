package dwarf

import (
	"cmp"
	"debug/dwarf"
	"errors"
	"fmt"
	"slices"
	"strings"

	"cairn/engine/internal/base/binread"
)

// maxRank is the most dimensions that Fortran allows.
const maxRank = 15

// Dimension is one subscript of an array.
type Dimension struct {
	First     int64 // The subscript of the first element.
	Count     uint64
	Stride    int64 // From one element to the next, in bytes.
	Unbounded bool  // Only the program knows the count, as of a flexible array member.
}

// array is what only an array's type has.
type array struct {
	Dimension         // Its count is zero where it varies.
	subranges []Entry // From this dimension on.
	varies    bool    // Its bounds are only known at run time.
	counted   bool    // It is a string, though its entry is not.
	unlikeC   bool    // Its elements need not lie row by row from its address on.
}

// ArrayOf makes up an array type.
func ArrayOf(elem *Type, count uint64) *Type {
	return Entry{}.arrayOf(elem, Dimension{Count: count, Stride: int64(elem.Size())})
}

func (e Entry) arrayOf(elem *Type, d Dimension) *Type {
	return derived(&Type{Entry: e, Kind: Array, array: &array{Dimension: d}}, elem)
}

func (e Entry) hasAny(attrs ...dwarf.Attr) bool {
	return slices.ContainsFunc(attrs, func(attr dwarf.Attr) bool { return e.Attr(attr).Present() })
}

func (t *Type) readArray() {
	var subranges []Entry
	for e := range t.Entry.Children() {
		switch e.Tag() {
		case dwarf.TagSubrangeType, dwarf.TagGenericSubrange:
			subranges, t.Err = append(subranges, e), cmp.Or(t.Err, e.check())
		case dwarf.TagEnumerationType:
			t.Err = unreadable("an enumeration for its subscripts")
		}
	}
	if t.Entry.Tag() == dwarf.TagStringType {
		if t.Entry.Attr(dwarf.AttrType).Entry().underAliases().Attr(dwarf.AttrByteSize).Uint() > 1 {
			t.Err = unreadable("wide characters")
		}
		subranges = []Entry{t.Entry}
	}
	if len(subranges) == maxRank && t.Entry.Unit.version < 5 && t.Entry.hasAny(dwarf.AttrDataLocation) {
		t.Err = errors.New("its rank is only recorded from DWARF 5 on") // gfortran describes all the dimensions that there could be.
	}
	if len(subranges) == 0 {
		t.array = &array{Dimension: Dimension{Unbounded: true}, subranges: []Entry{t.Entry}}
		return
	}
	t.array = t.Entry.readDimensions(subranges)
}

// readDimensions works out what can be known of an array's first dimension without an object.
func (e Entry) readDimensions(subranges []Entry) *array {
	a := &array{subranges: subranges}
	d, err := subranges[0].dimension(constants{})
	a.varies = err != nil || e.hasAny(dwarf.AttrDataLocation, dwarf.AttrAllocated, dwarf.AttrAssociated, dwarf.AttrRank)
	if !a.varies {
		a.Dimension = d
	}
	strided := func(e Entry) bool { return e.hasAny(dwarf.AttrStride) }
	a.unlikeC = strided(e) || slices.ContainsFunc(subranges, strided) || (len(subranges) > 1 && e.byColumn())
	return a
}

func (e Entry) byColumn() bool {
	if ordering := e.Attr(dwarf.AttrOrdering); ordering.Present() {
		return ordering.Uint() == 1
	}
	return e.Unit.IsFortran()
}

// Object is an array as it is at run time.
type Object interface {
	// Number gives the value of an attribute that is no constant. An expression begins with the operands on its stack.
	Number(a Attr, operands ...uint64) (int64, error)
	// NumberAt gives the number of so many bytes that a location description describes.
	NumberAt(location Attr, size int) (int64, error)
	// Whole completes the type of the elements.
	Whole(*Type) (*Type, error)
}

var errVaries = errors.New("it is only known at run time")

// constants is the object of a type that needs none.
type constants struct{}

func (constants) Number(Attr, ...uint64) (int64, error) { return 0, errVaries }
func (constants) NumberAt(Attr, int) (int64, error)     { return 0, errVaries }
func (constants) Whole(*Type) (*Type, error)            { return nil, errVaries }

// property gives an attribute that may be a constant, an expression or a reference (DWARF 5, section 2.19).
func property(o Object, a Attr, absent int64, operands ...uint64) (int64, error) {
	switch {
	case !a.Present():
		return absent, nil
	case !a.IsConstant():
		return o.Number(a, operands...)
	case a.form == formData4 && a.unit.addrSize == 4: // gcc gives an empty array the upper bound -1.
		return int64(int32(a.number)), nil
	}
	return int64(a.number), nil
}

// dimension reads the bounds of a subrange or a string.
func (e Entry) dimension(o Object, operands ...uint64) (Dimension, error) {
	if e.Tag() == dwarf.TagStringType {
		length, err := e.stringLength(o)
		return Dimension{First: 1, Count: uint64(max(length, 0))}, err
	}
	count, upper := e.Inherited(dwarf.AttrCount), e.Inherited(dwarf.AttrUpperBound)
	bound := func(a Attr, absent int64) (int64, error) {
		n, err := property(o, a, absent, operands...)
		// GNAT's expressions read a bound without its sign.
		index := e.Attr(dwarf.AttrType).Entry().underAliases()
		if a.IsBlock() && index.Attr(dwarf.AttrEncoding).Uint() == encodingSigned {
			n = binread.SignExtend(uint64(n), 8*int(min(max(index.Attr(dwarf.AttrByteSize).Uint(), 1), 8)))
		}
		return n, err
	}
	first, err := bound(e.Inherited(dwarf.AttrLowerBound), e.Unit.firstSubscript())
	d := Dimension{First: first, Unbounded: !count.Present() && !upper.Present()}
	if err != nil || d.Unbounded {
		return d, err
	}
	if count.Present() {
		n, err := property(o, count, 0, operands...)
		d.Count, d.Unbounded = uint64(max(n, 0)), n < 0 && count.IsConstant()
		return d, err
	}
	last, err := bound(upper, 0)
	if last >= first {
		d.Count = uint64(last-first) + 1
	}
	return d, err
}

// errDeferred marks a string whose length gfortran keeps where the debug information does not say.
var errDeferred = errors.New("the debug information does not give it")

func (e Entry) stringLength(o Object) (int64, error) {
	length, size := e.Attr(dwarf.AttrStringLength), e.Attr(dwarf.AttrByteSize).Uint()
	switch {
	case length.Entry().Valid():
		return o.Number(length)
	case length.Present(): // Before DWARF 5, the size is that of the length.
		return o.NumberAt(length, int(min(cmp.Or(e.Attr(dwarf.AttrStringLengthByteSize).Uint(), size, uint64(e.Unit.addrSize)), 8)))
	case size == 0:
		return 0, errDeferred
	}
	return int64(size), nil
}

// Dimension gives an array's first dimension. Its stride, and any bound that varies, are known once the type is resolved.
func (t *Type) Dimension() Dimension {
	if t.array == nil {
		return Dimension{}
	}
	d := t.array.Dimension
	if t.array.subranges != nil {
		d.Stride = int64(t.Elem().Size())
	}
	return d
}

// Count gives an array's length, and whether that is known without an object.
func (t *Type) Count() (count uint64, fixed bool) {
	if t.array == nil {
		return 0, true
	}
	return t.array.Count, !t.array.varies
}

// IsString reports whether an array is a string that ends where its length says, as Fortran's do.
func (t *Type) IsString() bool {
	return t.Kind == Array && (t.array.counted || t.Entry.Tag() == dwarf.TagStringType)
}

// IsVector reports whether an array is one of the processor's vectors.
func (t *Type) IsVector() bool { return t.Kind == Array && t.Entry.Attr(attrGNUVector).Flag() }

// IsDetached reports whether an array's bounds are found from the pointer to it, as GNAT has it, and not from the array.
func (t *Type) IsDetached() bool {
	return t.Entry.Valid() && t.Entry.Unit.isAda() && strings.HasSuffix(t.Entry.Name(), "___XUA")
}

// Unresolved reports whether a type is an array that must be resolved before its elements can be found.
func (t *Type) Unresolved() bool {
	return t.Kind == Array && t.array.subranges != nil && (t.array.unlikeC || t.array.varies || t.Size() == 0 || t.isPacked())
}

// isPacked reports whether an array states a size that has no room for its elements.
func (t *Type) isPacked() bool { return t.size > 0 && t.size < t.array.Count*t.Elem().Size() }

// DataLocation is the expression that gives the address of an array's elements, where that is not the array's own.
func (t *Type) DataLocation() Attr { return t.Entry.Attr(dwarf.AttrDataLocation) }

// Resolve gives an array's type as it is for one object. Its dimensions nest in the order of the source's subscripts.
func (t *Type) Resolve(o Object) (*Type, error) {
	if err := t.Entry.checkExists(o); err != nil {
		return nil, err
	}
	if t.isPacked() {
		return nil, unreadable("packed elements")
	}
	dimensions, strides, err := t.dimensionsOf(o)
	if err != nil {
		return nil, fmt.Errorf("its length is not known: %w", err)
	}
	elem, err := o.Whole(t.element())
	if err != nil {
		return nil, err
	}
	stride, err := property(o, t.Entry.Attr(dwarf.AttrStride), int64(elem.Size()))
	if err != nil {
		return nil, err
	}
	known := elem.Sized() || t.Entry.hasAny(dwarf.AttrStride)
	for n := range dimensions { // From the subscript that varies fastest.
		i := len(dimensions) - 1 - n
		if t.Entry.byColumn() {
			i = n
		}
		d := &dimensions[i]
		if !strides[i] && !known {
			return nil, errors.New("the debug information does not give the size of its elements")
		}
		if !strides[i] {
			d.Stride = stride
		}
		stride, known = d.Stride*int64(d.Count), !d.Unbounded
	}
	for _, d := range slices.Backward(dimensions) {
		elem = t.Entry.arrayOf(elem, d)
	}
	return elem, nil
}

func (e Entry) checkExists(o Object) error {
	for _, state := range []struct {
		attr dwarf.Attr
		name string
	}{{dwarf.AttrAllocated, "allocated"}, {dwarf.AttrAssociated, "associated"}} {
		holds, err := property(o, e.Attr(state.attr), 1)
		if err != nil {
			return err
		}
		if holds == 0 {
			return errors.New("it is not " + state.name)
		}
	}
	return nil
}

// dimensionsOf reads an object's bounds, and tells for each dimension whether it states its stride.
func (t *Type) dimensionsOf(o Object) (dimensions []Dimension, strides []bool, err error) {
	subranges := t.array.subranges
	if t.Entry.hasAny(dwarf.AttrRank) { // One generic subrange serves all dimensions.
		rank, err := property(o, t.Entry.Attr(dwarf.AttrRank), 0)
		if err != nil {
			return nil, nil, err
		}
		if rank < 0 || rank > maxRank {
			return nil, nil, fmt.Errorf("it claims %d dimensions", rank)
		}
		subranges = slices.Repeat(subranges[:1], int(rank))
	}
	for i, e := range subranges {
		var operands []uint64
		if e.Tag() == dwarf.TagGenericSubrange {
			operands = []uint64{uint64(i)}
		}
		d, err := e.dimension(o, operands...)
		if err == nil {
			d.Stride, err = property(o, e.Attr(dwarf.AttrStride), 0, operands...)
		}
		if err != nil {
			return nil, nil, err
		}
		dimensions, strides = append(dimensions, d), append(strides, e.hasAny(dwarf.AttrStride))
	}
	return dimensions, strides, nil
}

var stringCharacter = Basic("character", Character, 1, false)

// element is what an array holds, beneath all its dimensions.
func (t *Type) element() *Type {
	if t.IsString() {
		return stringCharacter
	}
	return t.Entry.Type()
}

// WithLength gives a string's type the length that the debug information leaves out.
func (t *Type) WithLength(length uint64) *Type {
	return t.Entry.arrayOf(stringCharacter, Dimension{First: 1, Count: length, Stride: 1})
}
