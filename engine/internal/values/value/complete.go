package value

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/expr"
	"cairn/engine/internal/debug/names"
)

var (
	errNoObject = errors.New("only an object of this type has bounds")
	errDetached = errors.New("its bounds are kept with the pointer to it")
)

// Complete gives the value with its type whole: defined where it was only declared, and with the bounds that an array has now.
// An array with a descriptor then lies where its elements do.
func (v Value) Complete() Value {
	if t := v.Type.Plain(); t.Err == nil && !t.Incomplete && !t.Unresolved() {
		return v
	}
	if v.Type.Plain().IsDetached() {
		return v.Missing(v.Type, cmp.Or(v.Err, errDetached))
	}
	return v.DescribedBy(v)
}

// DescribedBy completes an array whose bounds are found from another object.
func (v Value) DescribedBy(descriptor Value) Value {
	return arrayObject{Context: v.Context, descriptor: new(descriptor)}.complete(v)
}

// within completes a member whose length is another member of its record.
func (v Value) within(record Value, m *dwarf.Member) Value {
	t := v.Type
	if t.Kind == dwarf.Pointer {
		// gfortran names the length of a deferred string after it, and does not refer to it.
		length, err := record.sibling(func(other dwarf.Member) bool { return other.Name == "_"+m.Name+"_length" }).Int()
		if err == nil {
			v.Type = dwarf.PointerTo(t.Elem().WithLength(uint64(max(length, 0))), int(t.Size()))
		}
	} else if _, fixed := t.Count(); !fixed && !t.DataLocation().Present() {
		return arrayObject{Context: v.Context, record: new(record)}.complete(v)
	}
	return v
}

// sibling is a scalar member of a record.
func (v Value) sibling(wanted func(dwarf.Member) bool) Value {
	members := v.Type.Plain().Members()
	if i := slices.IndexFunc(members, wanted); i >= 0 && members[i].Type.Plain().Kind < dwarf.Pointer {
		return v.Field(&members[i])
	}
	return v.Missing(dwarf.VoidType, ErrNoMember)
}

// Whole gives a type as Complete does, where that takes no object.
func (c *Context) Whole(t *dwarf.Type) (*dwarf.Type, error) { return arrayObject{Context: c}.whole(t) }

// arrayObject is what the expressions in an array's type are worked out for.
type arrayObject struct {
	*Context
	descriptor *Value // Nil where there is only a type.
	record     *Value // That it is a member of, or nil.
	depth      int
}

func (o arrayObject) complete(v Value) Value {
	t, err := o.whole(v.Type)
	if location := v.Type.Plain().DataLocation(); err == nil && location.Present() && v.Type.Plain().Unresolved() {
		var data expr.Value
		data, err = o.evaluate(location)
		v.pieces, v.addr = nil, arch.Addr(data.Low)
	}
	v.Err = cmp.Or(v.Err, err)
	if err == nil {
		v.Type = t
	}
	return v
}

func (o arrayObject) whole(t *dwarf.Type) (*dwarf.Type, error) {
	switch plain := t.Plain(); {
	case plain.Err != nil:
		return nil, plain.Err
	case plain.Incomplete && o.stringSize(plain) > 0:
		return plain.Opaque(o.stringSize(plain)), nil
	case plain.Incomplete && plain.Entry.Name() == "":
		return nil, errors.New("the debug information does not describe its type")
	case plain.Incomplete:
		defined, err := o.Program.Definition(plain)
		if err != nil && o.fixedSize(plain) > 0 {
			return plain.Opaque(o.fixedSize(plain)), nil
		}
		return defined, err
	case !plain.Unresolved():
		return t, nil
	case o.depth == dwarf.MaxNesting:
		return nil, errors.New("its type contains itself")
	case plain.DataLocation().Present() && o.descriptor == nil:
		return nil, errNoObject
	default:
		return plain.Resolve(o)
	}
}

// Whole completes the type of the elements, which the array's descriptor does not describe.
func (o arrayObject) Whole(t *dwarf.Type) (*dwarf.Type, error) {
	return arrayObject{Context: o.Context, record: o.record, depth: o.depth + 1}.whole(t)
}

// Number gives the value of an expression, or of the entry that an attribute refers to.
func (o arrayObject) Number(a dwarf.Attr, operands ...uint64) (int64, error) {
	e := a.Entry()
	if o.record != nil {
		if member := o.record.sibling(func(m dwarf.Member) bool { return m.Entry == e }); e.Valid() && member.Err == nil {
			return member.Int()
		}
	}
	if e.Valid() && e.Type() != dwarf.VoidType {
		return o.Frame.Variable(e).Int()
	}
	if e.Valid() { // A DWARF procedure.
		a = e.Location()
	}
	result, err := o.evaluate(a, operands...)
	return binread.SignExtend(result.Low, 8*o.Memory.Arch.WordSize), err
}

func (o arrayObject) evaluate(a dwarf.Attr, operands ...uint64) (expr.Value, error) {
	program, err := o.Frame.Expression(a)
	if err != nil {
		return expr.Value{}, err
	}
	scope, object := o.scope()
	return expr.Evaluate(program, o.Memory.Arch, scope, append(object, operands...)...)
}

// NumberAt reads the number that a location description describes.
func (o arrayObject) NumberAt(location dwarf.Attr, size int) (int64, error) {
	program, err := o.Frame.Expression(location)
	if err != nil {
		return 0, err
	}
	scope, object := o.scope()
	return o.Located(dwarf.Basic("", dwarf.Integer, size, true), expr.Locate(nil, program, o.Memory.Arch, scope, object...)).Int()
}

// scope gives what the expressions run in, and the address of their object if they have one.
func (o arrayObject) scope() (scope expr.Scope, object []uint64) {
	if o.descriptor == nil {
		return o.Frame, nil
	}
	if addr, inMemory := o.descriptor.Address(); inMemory {
		return o.Frame, []uint64{uint64(addr)}
	}
	return scattered{o.Frame, o.descriptor}, []uint64{uint64(scatteredAt)}
}

// scattered lends an address to a descriptor that the optimiser has taken apart, as expressions can only read it through one.
type scattered struct {
	expr.Scope
	descriptor *Value
}

// The kernel maps nothing in the first page, and no descriptor is half as long.
const scatteredAt, scatteredEnd arch.Addr = 0x800, 0x1000

func (s scattered) ReadMemory(addr arch.Addr, into []byte) error {
	if addr < scatteredAt || addr >= scatteredEnd {
		return s.Scope.ReadMemory(addr, into)
	}
	data, err := s.descriptor.Part(uint64(addr-scatteredAt), dwarf.VoidType).Bytes(uint64(len(into)))
	copy(into, data)
	return err
}

// stringSize gives the size of a std::string, or 0 for another type. clang leaves its definition to the library's own
// debug information, but its layout is part of the library's ABI, with either of the library's allocators.
func (c *Context) stringSize(t *dwarf.Type) uint64 {
	if !strings.HasPrefix(t.Entry.Name(), "basic_string") {
		return 0
	}
	word, name := uint64(c.Memory.Arch.WordSize), t.QualifiedName()
	size := map[string]uint64{"std::__cxx11::basic_string": 2*word + 16, "std::__1::basic_string": 3 * word}[names.Template(name)]
	switch arguments := names.Arguments(name); {
	case size == 0 || len(arguments) != 3:
	case names.Template(names.Short(arguments[2])) == "std::allocator":
		return size
	case names.Template(names.Short(arguments[2])) == "std::pmr::polymorphic_allocator":
		return size + word
	}
	return 0
}

// IsOpenEnded reports whether a whole array goes on for as long as only the program knows, as a flexible array member does.
// Before C had those, programs gave them the length 0.
func (v Value) IsOpenEnded() bool {
	t := v.Type.Plain()
	d := t.Dimension()
	return d.Unbounded || (t.Kind == dwarf.Array && d.Count == 0 && t.Entry.Valid() && t.Entry.Unit.IsOfCFamily())
}
