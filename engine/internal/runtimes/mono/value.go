package mono

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"

	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/base/number"
	"cairn/engine/internal/runtimes/mono/ecma"
	"cairn/engine/internal/runtimes/records"
	"cairn/engine/internal/values/render"
	"cairn/engine/internal/values/variable"
)

// value is a managed value in memory or in a register, or the reason why it is in neither.
type value struct {
	t        ecma.Type
	addr     arch.Addr
	register *uint64
	image    arch.Addr // The assembly whose signature named the type.
	err      error
}

type (
	view = render.View[value]
	item = render.Item[value]
)

var notation = render.Notation{Record: render.C.Record, Sequence: render.C.Sequence, Dot: ".", Arrow: "."}

// describe tells the renderer what a value is.
func (rt *Runtime) describe(v value, style variable.Style, _ int) (shown view) {
	r, object := rt.reader(), render.Object{Type: v.t.Name, Origin: variable.Memory, Address: v.addr}
	r.Fail(v.err)
	if v.t.Element == ecma.ByRef {
		v = value{t: *v.t.Target, addr: arch.Addr(r.bits(v)), image: v.image}
		object.Address = v.addr
	}
	if v.register != nil {
		object.Origin = variable.Register
	}
	if r.Err == nil {
		shown = r.view(v, style.Hex)
	}
	if shown.Type != "" && r.Err == nil {
		object.Type = shown.Type
	}
	object.Size = shown.Size
	shown.Object, shown.Err, shown.Notation = object, r.Err, &notation
	return shown
}

// scalarSize is how many bytes a variable of a sort other than Struct takes.
func (r *reader) scalarSize(element ecma.Element) uint64 {
	switch element {
	case ecma.Bool, ecma.Int8, ecma.Uint8:
		return 1
	case ecma.Char, ecma.Int16, ecma.Uint16:
		return 2
	case ecma.Int32, ecma.Uint32, ecma.Float32:
		return 4
	case ecma.Int64, ecma.Uint64, ecma.Float64:
		return 8
	}
	return uint64(r.arch().WordSize)
}

func (r *reader) bits(v value) uint64 {
	size := r.scalarSize(v.t.Element)
	if v.register != nil {
		return *v.register & (1<<(8*size) - 1)
	}
	return r.Uint(v.addr, size)
}

func (r *reader) view(v value, hex bool) view {
	if v.t.Element == ecma.Struct {
		return r.structView(v, hex)
	}
	bits, size := r.bits(v), r.scalarSize(v.t.Element)
	shown := view{Shape: variable.Number, Number: strconv.FormatUint(bits, 10)}
	switch v.t.Element {
	case ecma.Uint8, ecma.Uint16, ecma.Uint32, ecma.Uint64:
	case ecma.Int8, ecma.Int16, ecma.Int32, ecma.Int64:
		shown.Number = strconv.FormatInt(binread.SignExtend(bits, 8*int(size)), 10)
	case ecma.Bool:
		shown.Text = strconv.FormatBool(bits != 0)
	case ecma.Char:
		shown.Text = strconv.QuoteRune(rune(bits))
	case ecma.Float32:
		shown.Text, shown.Number = number.Single.Text(number.Bits{Low: bits}), ""
	case ecma.Float64:
		shown.Text, shown.Number = number.Double.Text(number.Bits{Low: bits}), ""
	case ecma.Pointer, ecma.IntPtr, ecma.UintPtr, ecma.FunctionPointer:
		shown.Shape, shown.Text, shown.Target = variable.Pointer, arch.Addr(bits).String(), arch.Addr(bits)
	case ecma.String, ecma.Class, ecma.Object, ecma.Array:
		shown = view{Text: "null"}
		if bits != 0 {
			return r.objectView(arch.Addr(bits), hex)
		}
	default:
		r.Fail(errors.New("its type is not known in this code"))
	}
	shown.Size = size
	return shown
}

func (r *reader) classOf(object arch.Addr) record {
	const collectorBits = 7
	return r.At(r.Pointer(object)&^collectorBits, "MonoVTable").Follow("klass", "MonoClass")
}

// objectView goes by the object's own class, whatever its variable was declared as. Its size is its reference's.
func (r *reader) objectView(object arch.Addr, hex bool) (shown view) {
	class := r.classOf(object)
	t := r.classType(class, 0)
	switch {
	case t.Element == ecma.String:
		shown = r.stringView(r.At(object, "MonoString"))
	case t.Element == ecma.Array:
		shown = r.elements(object, math.MaxInt32)
	case class.Flag("valuetype"): // Boxed.
		shown = r.view(value{t: t, addr: object + arch.Addr(r.SizeOf("MonoObject"))}, hex)
		shown.Type = t.Name
		return shown
	default:
		shown = r.members(class, object)
	}
	if strings.HasPrefix(t.Name, "System.Collections.Generic.List<") && t.Element != ecma.Array {
		shown.Formatted = func() view { return r.reader().list(shown) }
	}
	shown.Type, shown.Target, shown.Size = t.Name, object, uint64(r.arch().WordSize)
	return shown
}

// list gives the elements of a List, from the view of its members.
func (r *reader) list(members view) view {
	field := map[string]value{}
	for member := range members.Items(0) {
		field[member.Name] = member.Value
	}
	shown := r.elements(arch.Addr(r.bits(field["_items"])), r.bits(field["_size"]))
	shown.Err, shown.Notation = r.Err, &notation
	return shown
}

func (r *reader) stringView(s record) view {
	length, chars := s.Uint("length"), s.Place("chars")
	return view{Shape: variable.String, Len: length, Read: func(limit uint64) ([]byte, bool, error) {
		r := r.reader()
		var units []uint16
		for c := binread.New(r.Bytes(chars, 2*min(length, limit)), r.arch().Format); c.More(); {
			units = append(units, c.U16())
		}
		return []byte(string(utf16.Decode(units))), length <= limit, r.Err
	}}
}

func (r *reader) structView(v value, hex bool) (shown view) {
	class := r.At(arch.Addr(v.t.Class), "MonoClass")
	if class.Addr == 0 {
		class.Addr = r.structNamed(v.t.Name, v.image)
	}
	switch {
	case class.Addr == 0 || !class.Flag("fields_inited") && !class.Flag("enumtype"):
		r.Fail(errors.New("the runtime has not laid out its type"))
	case class.Flag("enumtype"):
		return r.enumView(v, class, hex)
	case v.register != nil:
		r.Fail(errors.New("it is a struct in a register"))
	default:
		header := r.SizeOf("MonoObject")
		shown = r.members(class, v.addr-arch.Addr(header))
		shown.Size = max(class.Uint("instance_size"), header) - header
	}
	return shown
}

func (r *reader) enumView(v value, class record, hex bool) (shown view) {
	v.t = r.classType(class.Follow("element_class", "MonoClass"), 0)
	if v.t.Element < ecma.Bool || v.t.Element > ecma.Uint64 {
		r.Fail(records.ErrDamaged)
		return shown
	}
	shown = r.view(v, hex)
	if file := r.assembly(class.Pointer("image")).file; file != nil {
		names := file.Enumerators(ecma.Token(class.Uint("type_token")))
		shown.Text = render.Enum(render.Numeral(shown.Number, shown.Size, hex), number.Bits{Low: r.bits(v)}, names, hex)
	}
	return shown
}

func (r *reader) members(class record, object arch.Addr) view {
	fields := r.fields(class)
	return view{Shape: variable.Record, Len: uint64(len(fields)), At: func(i uint64) item {
		name := fields[i].name
		if property, backs := strings.CutSuffix(name, ">k__BackingField"); backs {
			name = strings.TrimPrefix(property, "<")
		}
		return item{Name: name, Value: value{t: fields[i].t, addr: object + fields[i].offset}}
	}}
}

// elements gives up to limit elements of an array.
func (r *reader) elements(object arch.Addr, limit uint64) view {
	array, class := r.At(object, "MonoArray"), r.classOf(object)
	element := class.Follow("element_class", "MonoClass")
	t, first, size := r.classType(element, 0), array.Place("vector"), class.Pointer("sizes.element_size")
	if t.Element == ecma.Struct {
		t.Class = uint64(element.Addr)
	}
	type dimension struct{ length, lower int }
	var dimensions []dimension
	for i := uint64(0); array.Flag("bounds") && i < class.Uint("rank"); i++ {
		bounds := r.At(array.Pointer("bounds")+arch.Addr(i*r.SizeOf("MonoArrayBounds")), "MonoArrayBounds")
		dimensions = append(dimensions, dimension{max(int(bounds.Uint("length")), 1), int(int32(bounds.Uint("lower_bound")))})
	}
	return view{Shape: variable.Sequence, Len: min(array.Uint("max_length"), limit), At: func(i uint64) item {
		element, subscripts := item{Value: value{t: t, addr: first + arch.Addr(i)*size}}, make([]string, len(dimensions))
		for d, rest := len(dimensions)-1, int(i); d >= 0; d, rest = d-1, rest/dimensions[d].length {
			subscripts[d] = strconv.Itoa(dimensions[d].lower + rest%dimensions[d].length)
		}
		if dimensions != nil {
			element.Name = "[" + strings.Join(subscripts, ",") + "]"
		}
		return element
	}}
}
