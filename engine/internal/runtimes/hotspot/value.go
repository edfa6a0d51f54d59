package hotspot

import (
	"strconv"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/base/number"
	"cairn/engine/internal/values/render"
	"cairn/engine/internal/values/variable"
)

// value is a primitive or a reference, or the reason why it is not known.
type value struct {
	descriptor string // As it is declared.
	bits       uint64 // A reference's are not compressed.
	at         arch.Addr
	origin     variable.Origin
	dissolved  func(*reader) object // For an object that was never allocated.
	err        error
}

type (
	view = render.View[value]
	item = render.Item[value]
)

var notation = render.Notation{
	Record: render.C.Record, Sequence: render.Brackets{Open: "[", Close: "]"}, Map: render.Brackets{Open: "{", Close: "}", AfterKey: " = "},
	Dot: ".", Arrow: ".",
}

const objectDescriptor = "Ljava/lang/Object;"

func (v value) isReference() bool { return slotKind(v.descriptor) == 'L' }

func (v value) isNull() bool { return v.bits == 0 && v.dissolved == nil && v.err == nil }

func (v value) int() int64 {
	switch v.descriptor {
	case "Z", "B":
		return int64(int8(v.bits))
	case "C":
		return int64(uint16(v.bits))
	case "S":
		return int64(int16(v.bits))
	case "I":
		return binread.SignExtend(v.bits, 32)
	}
	return int64(v.bits)
}

func (v *vm) show(name string, of value, style variable.Style) variable.Variable {
	return render.Printer[value]{Style: style, Read: v.describe}.Variable(name, of)
}

// describe tells the renderer what a value is. An object goes by its own class, whatever its variable was declared as.
func (v *vm) describe(of value, _ variable.Style, depth int) (shown view) {
	r := v.reader()
	r.Fail(of.err)
	switch {
	case r.Err != nil:
	case !of.isReference():
		shown = v.primitiveView(of)
	case of.isNull():
		shown.Text = "null"
	default:
		if o := r.open(of); r.Err == nil {
			shown = r.objectView(o)
			shown.Type, shown.Target = o.class.name, o.addr
		}
	}
	if shown.Type == "" && depth == 0 {
		shown.Type = typeName(of.descriptor)
	}
	shown.Address, shown.Origin, shown.Err, shown.Notation = of.at, of.origin, r.Err, &notation
	return shown
}

func (v *vm) primitiveView(of value) view {
	shown := view{Shape: variable.Number, Number: strconv.FormatInt(of.int(), 10)}
	shown.Size = v.heap.sizeOf(of.descriptor[0])
	switch of.descriptor {
	case "Z":
		shown.Text = strconv.FormatBool(of.int() != 0)
	case "C":
		shown.Text = quoteChar(rune(of.int()))
	case "F":
		shown.Text, shown.Number = floatText(number.Single, of.bits), ""
	case "D":
		shown.Text, shown.Number = floatText(number.Double, of.bits), ""
	}
	return shown
}

func quoteChar(c rune) string {
	if c>>11 == 0xd800>>11 { // Half of a pair is no character.
		return `'\u` + strconv.FormatInt(int64(c), 16) + `'`
	}
	return strconv.QuoteRuneToGraphic(c)
}

// floatText writes one as Java does, but for the form of an exponent.
func floatText(format number.Float, bits uint64) string {
	text := format.Text(number.Bits{Low: bits})
	if strings.ContainsAny(text, ".e") {
		return text
	}
	if strings.Contains(text, "n") {
		return strings.NewReplacer("inf", "Infinity", "nan", "NaN").Replace(text)
	}
	return text + ".0"
}

func (r *reader) objectView(o object) view {
	if o.class.isArray() {
		return sequence(r.elementsOf(o))
	}
	v, fields := r.vm, r.fieldsOf(o.class).written
	shown := view{Shape: variable.Record, Label: o.class.simpleName(), Len: uint64(len(fields)), At: func(i uint64) item {
		return item{Name: fields[i].name, Value: v.valueOf(o, fields[i])}
	}}
	if format := r.formatterOf(o.class); format != nil {
		shown.Formatted = func() view {
			r := v.reader()
			formatted := format(r, o)
			formatted.Err, formatted.Notation = r.Err, &notation
			return formatted
		}
	}
	return shown
}

func sequence(e elements) view {
	return view{Shape: variable.Sequence, Len: e.length, At: func(i uint64) item { return item{Value: e.at(i)} }}
}
