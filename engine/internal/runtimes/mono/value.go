package mono

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"

	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/base/printable"
	"cairn/engine/internal/runtimes/mono/ecma"
	"cairn/engine/internal/values/variable"
)

// Limits on one line of text.
const (
	maxShownText  = 200 // UTF-16 units of a string.
	maxShownParts = 12
	maxShownDepth = 2
)

// value is a managed value in memory or in a register, or the reason why it is in neither.
type value struct {
	viewer
	t        ecma.Type
	addr     arch.Addr
	register *uint64
	image    arch.Addr // The assembly whose signature named the type.
	err      error
}

func (v value) variable(name string) variable.Variable { return v.show(name, 0) }

// show reads the value, which lies depth levels within the one whose line of text is being made.
func (v value) show(name string, depth int) variable.Variable {
	shown := variable.Variable{Name: name, Type: v.t.Name, Origin: variable.Memory, Address: v.addr}
	if v.register != nil {
		shown.Origin = variable.Register
	}
	r := v.reader()
	if r.err = v.err; r.err == nil {
		r.render(&shown, v, depth)
	}
	if r.err != nil {
		shown = variable.Variable{Name: name, Type: v.t.Name, Unavailable: r.err.Error()}
	}
	shown.Type = printable.String(shown.Type)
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

func (r *reader) bits(v value) (bits uint64, width int) {
	size := r.scalarSize(v.t.Element)
	if v.register != nil {
		return *v.register & (1<<(8*size) - 1), int(8 * size)
	}
	return r.uint(v.addr, size), int(8 * size)
}

func (r *reader) render(shown *variable.Variable, v value, depth int) {
	if v.t.Element == ecma.Struct {
		r.renderStruct(shown, v, depth)
		return
	}
	bits, width := r.bits(v)
	shown.Number = strconv.FormatUint(bits, 10)
	switch v.t.Element {
	case ecma.Int8, ecma.Int16, ecma.Int32, ecma.Int64:
		shown.Number = strconv.FormatInt(binread.SignExtend(bits, width), 10)
		fallthrough
	case ecma.Uint8, ecma.Uint16, ecma.Uint32, ecma.Uint64:
		if shown.Text = shown.Number; r.hex {
			shown.Text = arch.Addr(bits).String()
		}
	case ecma.Bool:
		shown.Text = strconv.FormatBool(bits != 0)
	case ecma.Char:
		shown.Text = strconv.QuoteRune(rune(bits))
	case ecma.Float32:
		shown.Text, shown.Number = floatText(float64(math.Float32frombits(uint32(bits))), width), ""
	case ecma.Float64:
		shown.Text, shown.Number = floatText(math.Float64frombits(bits), width), ""
	case ecma.Pointer, ecma.IntPtr, ecma.UintPtr, ecma.FunctionPointer:
		shown.Text = arch.Addr(bits).String()
	case ecma.ByRef:
		shown.Number, shown.Address, shown.Origin = "", arch.Addr(bits), variable.Memory
		r.render(shown, value{viewer: v.viewer, t: *v.t.Target, addr: arch.Addr(bits), image: v.image}, depth)
	case ecma.String, ecma.Class, ecma.Object, ecma.Array:
		if shown.Text, shown.Number = "null", ""; bits != 0 {
			r.renderObject(shown, arch.Addr(bits), depth)
		}
	default:
		r.fail(errors.New("its type is not known in this code"))
	}
}

func floatText(f float64, width int) string {
	if size := math.Abs(f); size >= 1e-4 && size < 1e15 {
		return strconv.FormatFloat(f, 'f', -1, width)
	}
	return strconv.FormatFloat(f, 'g', -1, width)
}

// renderObject goes by the object's own class, whatever its variable was declared as.
func (r *reader) renderObject(shown *variable.Variable, object arch.Addr, depth int) {
	const collectorBits = 7
	class := r.at(r.pointer(object)&^collectorBits, "MonoVTable").follow("klass", "MonoClass")
	t := r.classType(class, 0)
	switch shown.Type = t.Name; {
	case t.Element == ecma.String:
		r.renderString(shown, r.at(object, "MonoString"))
	case t.Element == ecma.Array:
		r.renderParts(shown, r.elements(object, math.MaxInt32), depth)
	case class.flag("valuetype"): // Boxed.
		r.render(shown, value{viewer: r.viewer, t: t, addr: object + arch.Addr(r.sizeOf("MonoObject"))}, depth)
	case strings.HasPrefix(t.Name, "System.Collections.Generic.List<"):
		var items arch.Addr
		var count uint64
		for _, f := range r.fields(class) {
			switch f.name {
			case "_items":
				items = r.pointer(object + f.offset)
			case "_size":
				count = r.uint(object+f.offset, 4)
			}
		}
		r.renderParts(shown, r.elements(items, count), depth)
	default:
		r.renderParts(shown, r.members(class, object), depth)
	}
}

func (r *reader) renderString(shown *variable.Variable, s record) {
	length, chars, rt := s.uint("length"), s.place("chars"), r.Runtime
	read := func(limit int) (string, error) {
		r := rt.reader()
		var units []uint16
		for c := binread.New(r.bytes(chars, 2*min(length, uint64(limit))), r.arch().Format); c.More(); {
			units = append(units, c.U16())
		}
		return string(utf16.Decode(units)), r.err
	}
	text, err := read(maxShownText)
	r.fail(err)
	if shown.Text, shown.WholeText = strconv.Quote(text), read; length > maxShownText {
		shown.Text += "..."
	}
}

func (r *reader) renderStruct(shown *variable.Variable, v value, depth int) {
	class := r.at(arch.Addr(v.t.Class), "MonoClass")
	if class.addr == 0 {
		class.addr = r.structNamed(v.t.Name, v.image)
	}
	switch {
	case class.addr == 0 || !class.flag("fields_inited") && !class.flag("enumtype"):
		r.fail(errors.New("the runtime has not laid out its type"))
	case class.flag("enumtype"):
		if v.t = r.classType(class.follow("element_class", "MonoClass"), 0); v.t.Element == ecma.Struct {
			r.fail(errEndless)
			return
		}
		r.render(shown, v, depth)
		bits, _ := r.bits(v)
		if file := r.assembly(class.pointer("image")).file; file != nil {
			shown.Text = enumText(file.Enumerators(ecma.Token(class.uint("type_token"))), bits, shown.Text)
		}
	case v.register != nil:
		r.fail(errors.New("it is a struct in a register"))
	default:
		r.renderParts(shown, r.members(class, v.addr-arch.Addr(r.sizeOf("MonoObject"))), depth)
	}
}

// enumText names a value, or where all names are single bits, those that make it up.
func enumText(enumerators []ecma.Enumerator, bits uint64, number string) string {
	var flags []string
	left, allSingle := bits, true
	for _, e := range enumerators {
		if e.Value == bits {
			return printable.String(e.Name)
		}
		if allSingle = allSingle && e.Value&(e.Value-1) == 0; e.Value&left != 0 {
			flags, left = append(flags, e.Name), left&^e.Value
		}
	}
	if !allSingle || flags == nil || left != 0 {
		return number
	}
	return printable.String(strings.Join(flags, " | "))
}
