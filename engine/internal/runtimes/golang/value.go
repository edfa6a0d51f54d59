package golang

import (
	"cmp"
	"fmt"
	"go/constant"
	"math"
	"reflect"
	"strconv"
	"strings"

	"github.com/go-delve/delve/pkg/proc"
	"github.com/go-delve/delve/service/api"

	"cairn/engine/arch"
	"cairn/engine/internal/base/number"
	"cairn/engine/internal/values/render"
	"cairn/engine/internal/values/variable"
)

// maxElements is more than any slice or map that is not corrupt.
const maxElements = 1 << 36

// values describes the variables of one scope. It calls Delve only through Program.delve.
type values struct {
	program *Program
	scope   *proc.EvalScope
}

type (
	view = render.View[*proc.Variable]
	item = render.Item[*proc.Variable]
)

var notation = render.Notation{
	Record: render.Brackets{Open: "{", Close: "}", AfterKey: ": "}, Sequence: render.Brackets{Open: "[", Close: "]"},
	Map: render.Brackets{Open: "[", Close: "]", AfterKey: ": "}, Dot: ".", Arrow: ".",
}

func (s *values) printer(style variable.Style) render.Printer[*proc.Variable] {
	return render.Printer[*proc.Variable]{Style: style, Read: s.describe}
}

// describe tells the renderer what a value is.
func (s *values) describe(v *proc.Variable, style variable.Style, depth int) (shown view) {
	shown.Err = s.invented(v)
	if shown.Err == nil {
		v = s.whole(v, depth)
		shown.Err = s.unreadable(v)
	}
	if shown.Err == nil {
		s.fill(&shown, v, style, depth)
	}
	if depth > 0 {
		return shown
	}
	shown.Type, shown.Origin, shown.Address = v.TypeString(), variable.Memory, arch.Addr(v.Addr)
	switch {
	case v.Addr == 0:
		shown.Origin = variable.Computed
	case v.Flags&proc.VariableFakeAddress != 0 || s.program.memory.RegionAt(shown.Address) == nil:
		shown.Origin, shown.Address = variable.Register, 0
	}
	return shown
}

func (s *values) fill(shown *view, v *proc.Variable, style variable.Style, depth int) {
	shown.Notation = &notation
	if v.RealType != nil {
		shown.Size = uint64(max(v.RealType.Common().ByteSize, 0))
	}
	switch v.Kind {
	case reflect.Pointer, reflect.UnsafePointer:
		pointer(shown, v)
	case reflect.Interface:
		s.holder(shown, v, depth)
	case reflect.String:
		shown.Shape, shown.Len, shown.Read = variable.String, uint64(v.Len), s.characters(v)
	case reflect.Struct, reflect.Array, reflect.Slice, reflect.Map, reflect.Chan:
		s.aggregate(shown, v, depth)
	case reflect.Func:
		shown.Text = cmp.Or(stringOf(v), "nil")
	default:
		s.scalar(shown, v, style.Hex)
	}
	if text := stringOf(v); v.Kind == reflect.Struct && text != "" && !style.Raw { // Delve formats a time.Time.
		shown.Label = v.TypeString() + "(" + text + ")"
	}
}

func stringOf(v *proc.Variable) string {
	if v.Value == nil || v.Value.Kind() != constant.String {
		return ""
	}
	return constant.StringVal(v.Value)
}

func (s *values) scalar(shown *view, v *proc.Variable, hex bool) {
	shown.Shape = variable.Number
	switch {
	case v.Value == nil, v.Value.Kind() == constant.Unknown && v.FloatSpecial == proc.FloatIsNormal:
		shown.Err = fmt.Errorf("this %v is beyond what Delve reads", v.Kind)
	case v.Kind == reflect.Bool && constant.BoolVal(v.Value):
		shown.Text, shown.Number = "true", "1"
	case v.Kind == reflect.Bool:
		shown.Text, shown.Number = "false", "0"
	case v.Kind == reflect.Complex64 || v.Kind == reflect.Complex128:
		shown.Text = "(" + floatText(constant.Real(v.Value), v) + " + " + floatText(constant.Imag(v.Value), v) + "i)"
	case v.Kind > reflect.Uintptr || v.Value.Kind() != constant.Int:
		shown.Text = floatText(v.Value, v)
	default:
		shown.Number = v.Value.ExactString()
		var names string
		if v.DwarfType != nil && strings.Contains(v.DwarfType.Common().Name, ".") { // Only a declared type has constants.
			shown.Err = s.program.delve(func() error {
				names = v.ConstDescr()
				return nil
			})
		}
		if names != "" {
			shown.Text = names + " (" + render.Numeral(shown.Number, shown.Size, hex) + ")"
		}
	}
}

// floatText writes a number in the precision of v. A constant cannot hold what is not finite, so Delve notes that apart.
func floatText(value constant.Value, v *proc.Variable) string {
	f, _ := constant.Float64Val(value)
	switch {
	case v.FloatSpecial != proc.FloatIsNormal:
		return [...]string{proc.FloatIsNaN: "NaN", proc.FloatIsPosInf: "+Inf", proc.FloatIsNegInf: "-Inf"}[v.FloatSpecial]
	case v.Kind == reflect.Float32 || v.Kind == reflect.Complex64:
		return number.Single.Text(number.Bits{Low: uint64(math.Float32bits(float32(f)))})
	}
	return number.Double.Text(number.Bits{Low: math.Float64bits(f)})
}

func targetOf(pointer *proc.Variable) arch.Addr {
	if len(pointer.Children) == 0 {
		return 0
	}
	return arch.Addr(pointer.Children[0].Addr)
}

func pointer(shown *view, v *proc.Variable) {
	shown.Shape, shown.Target = variable.Pointer, targetOf(v)
	shown.Text, shown.Number = shown.Target.String(), strconv.FormatUint(uint64(shown.Target), 10)
	switch {
	case v.Kind == reflect.UnsafePointer:
		shown.Text = "unsafe.Pointer(" + shown.Text + ")"
	case shown.Target == 0:
		shown.Text = "nil"
	default:
		shown.Pointee = func() *proc.Variable { return &v.Children[0] }
	}
}

// holder writes an interface through the pointer that it holds, so that an error shows its message.
func (s *values) holder(shown *view, v *proc.Variable, depth int) {
	if isNil(v) {
		shown.Text = v.TypeString() + " nil"
		return
	}
	data := s.whole(&v.Children[0], depth)
	shown.Shape, shown.Inner = variable.Wrapper, data
	shown.Label = api.ShortenType(v.TypeString()) + "(" + api.ShortenType(data.TypeString()) + ") "
	if data.Kind == reflect.Pointer && targetOf(data) != 0 && data.Children[0].Kind != reflect.Interface {
		shown.Label, shown.Inner = shown.Label+"*", &data.Children[0]
	}
	shown.Len, shown.At = 1, func(uint64) item { return item{Name: "data", Value: data} }
}

func isNil(v *proc.Variable) bool {
	if v.Kind == reflect.Interface {
		return len(v.Children) == 0 || v.Children[0].Kind == reflect.Invalid
	}
	return (v.Kind == reflect.Chan || v.Kind == reflect.Map || v.Kind == reflect.Slice) && v.Base == 0 && len(v.Children) == 0
}

func (s *values) characters(v *proc.Variable) render.Characters {
	return func(limit uint64) ([]byte, bool, error) {
		wanted := min(uint64(v.Len), limit)
		if loaded := stringOf(v); uint64(len(loaded)) >= wanted {
			return []byte(loaded[:wanted]), wanted == uint64(v.Len), nil
		}
		text, err := s.program.memory.Bytes(arch.Addr(v.Base), wanted)
		return text, wanted == uint64(v.Len), err
	}
}

var shapes = [...]variable.Shape{
	reflect.Struct: variable.Record, reflect.Chan: variable.Record, reflect.Map: variable.Map,
	reflect.Array: variable.Sequence, reflect.Slice: variable.Sequence,
}

func (s *values) aggregate(shown *view, v *proc.Variable, depth int) {
	shown.Shape, shown.Len = shapes[v.Kind], length(v)
	shown.Walk = func(start uint64, yield func(item) bool) { s.walk(v, int(start), yield) }
	if v.Kind == reflect.Slice && depth == 0 {
		shown.Label = "len: " + strconv.FormatInt(v.Len, 10) + ", cap: " + strconv.FormatInt(v.Cap, 10) + ", "
	}
	switch {
	case isNil(v):
		shown.Text = "nil"
	case v.Kind == reflect.Chan && len(v.Children) > 1:
		shown.Text = fmt.Sprintf("%v/%v", v.Children[0].Value, v.Children[1].Value)
		shown.Err = v.Children[0].Unreadable
	}
	if v.Kind == reflect.Chan {
		shown.Label = api.ShortenType(v.TypeString()) + " "
	}
}
