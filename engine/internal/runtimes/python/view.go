package python

import (
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/values/render"
	"cairn/engine/internal/values/variable"
)

type (
	view = render.View[value]
	item = render.Item[value]
)

// value is an object to be shown, or else something that has no object, such as an element of an array.
type value struct {
	addr   arch.Addr
	within *enclosing
	make   func(depth int) view
}

// enclosing is the containers whose line a value is part of, the innermost first. One that holds itself ends there.
type enclosing struct {
	addr  arch.Addr
	outer *enclosing
}

func (e *enclosing) has(addr arch.Addr) bool {
	for e != nil && e.addr != addr {
		e = e.outer
	}
	return e != nil
}

func made(typeName string, v view) value {
	v.Type = typeName
	return value{make: func(int) view { return v }}
}

func phrase(typeName, text string) value { return made(typeName, view{Text: text}) }
func missing(why error) value            { return made("", view{Err: why}) }

func integer(n int64) value {
	return made("int", view{Shape: variable.Number, Number: strconv.FormatInt(n, 10)})
}

func (h *heap) printer(style variable.Style) render.Printer[value] {
	return render.Printer[value]{Style: style, Read: h.describe}
}

// line gives a value's text, or why it has none.
func (h *heap) line(v value) string {
	shown := h.printer(variable.Style{}).Variable("", v)
	if shown.Unavailable != "" {
		return "<" + shown.Unavailable + ">"
	}
	return shown.Text
}

// describe is the render.Reader of Python's values.
func (h *heap) describe(v value, style variable.Style, depth int) (shown view) {
	if v.make != nil {
		return v.make(depth)
	}
	r := h.reader()
	o := r.object(v.addr)
	if r.Err != nil {
		return view{Err: r.Err}
	}
	if depth == 0 { // A child has a line of its own.
		v.within = nil
	}
	s := subject{r, o, style, depth, v.within}
	shown = s.view()
	if depth == 0 && r.Err == nil {
		s.addAttributes(&shown)
	}
	shown.Object = render.Object{Type: o.class.bareName(), Address: o.addr, Origin: variable.Memory}
	shown.Target, shown.Err = o.addr, r.Err
	return shown
}

// subject is an object that is being described. Its reader is only for that: the functions of its view make their own.
type subject struct {
	*reader
	self   object
	style  variable.Style
	depth  int
	within *enclosing
}

func (s subject) view() view {
	if !s.self.class.inPython() || s.style.Raw {
		return s.builtin()
	}
	if v, known := s.standard(); known {
		return v
	}
	v := s.builtin()
	details := s.detailsOf(s.self.class)
	if details.ownRepr != nil && !slices.Contains([]kind{kindObject, kindException, kindType}, s.self.kind()) {
		v.Note = details.qualifiedName // Its own __repr__ cannot be run.
	}
	return v
}

// builtin describes an object as the repr of its base in C would.
func (s subject) builtin() view {
	o := s.self
	switch o.kind() {
	case kindNone:
		return view{Text: "None"}
	case kindEllipsis:
		return view{Text: "Ellipsis"}
	case kindNotImplemented:
		return view{Text: "NotImplemented"}
	case kindBool:
		return truth(s.isTrue(o.addr))
	case kindInt:
		return s.intView(o, s.style.Hex)
	case kindFloat:
		return view{Shape: variable.Number, Text: floatText(s.float("PyFloatObject", "ob_fval"), 64)}
	case kindComplex:
		return view{Shape: variable.Number, Text: complexText(s.float("PyComplexObject", "cval.real"), s.float("PyComplexObject", "cval.imag"), 64)}
	case kindStr:
		return s.textView(s.str(o), "", "", s.depth)
	case kindBytes:
		return s.textView(s.binary(o), "", "", s.depth)
	case kindByteArray:
		return s.textView(s.binary(o), o.class.bareName()+"(", ")", s.depth)
	case kindTuple, kindList, kindSet, kindFrozenSet, kindDeque, kindDict, kindFrozenDict, kindOrderedDict, kindDefaultDict:
		return s.container()
	case kindDate, kindTime, kindDateTime, kindTimeDelta, kindTimeZone:
		return s.moment()
	case kindArray:
		return s.array()
	case kindArrayScalar:
		return s.arrayScalar()
	}
	return s.other()
}

func (s subject) float(structure, path string) float64 {
	return math.Float64frombits(s.At(s.self.addr, structure).Uint(path))
}

// inner gives the containers that the subject's parts are within.
func (s subject) inner() *enclosing { return &enclosing{s.self.addr, s.within} }

func (s subject) holdsItself() bool { return s.within.has(s.self.addr) }

// notation gives Python's, with the brackets of one aggregate.
func notation(opening, closing string) *render.Notation {
	items := render.Brackets{Open: opening, Close: closing}
	named, keyed := items, items
	named.AfterKey, keyed.AfterKey = "=", ": "
	return &render.Notation{Record: named, Tuple: items, Sequence: items, Map: keyed, Dot: ".", Arrow: "."}
}

// listed describes an aggregate of a few items.
func listed(shape variable.Shape, opening, closing string, items ...item) view {
	at := func(index uint64) item { return items[index] }
	return view{Shape: shape, Notation: notation(opening, closing), Len: uint64(len(items)), At: at}
}

// call describes what repr writes as a call, such as slice(1, 2, None).
func (s subject) call(opening, closing string, items ...item) view {
	if s.holdsItself() {
		return view{Text: "..."}
	}
	shape := variable.Tuple
	for i := range items {
		items[i].Value.within = s.inner()
		if items[i].Name != "" {
			shape = variable.Record
		}
	}
	return listed(shape, opening, closing, items...)
}

func positional(addrs ...arch.Addr) (items []item) {
	for _, addr := range addrs {
		items = append(items, item{Value: value{addr: addr}})
	}
	return items
}

// walk adapts a reading of items to a view. An error is the last item.
func (h *heap) walk(items func(r *reader, start uint64) iter.Seq[item]) func(uint64, func(item) bool) {
	return func(start uint64, yield func(item) bool) {
		r := h.reader()
		for next := range items(r, start) {
			if !yield(next) {
				return
			}
		}
		if r.Err != nil {
			yield(item{Value: missing(r.Err)})
		}
	}
}

// addAttributes gives a value its attributes as children. Those of a container follow its items.
func (s subject) addAttributes(v *view) {
	h, o := s.heap, s.self
	isContainer := v.Shape == variable.Sequence || v.Shape == variable.Map || o.kind() == kindTuple
	switch r := h.reader(); {
	case isContainer && !o.class.inPython(), v.Parts != nil:
		return
	case o.kind() == kindException, o.kind() == kindGenerator, o.kind() == kindFrame:
	case !r.hasAttributes(o) && r.Err == nil:
		return
	}
	attributes := func() []item {
		r := h.reader()
		items := append(r.computed(o), r.attributes(o)...)
		if r.Err != nil {
			items = append(items, item{Name: "__dict__", Value: missing(r.Err)})
		}
		return items
	}
	if isContainer {
		v.Parts = h.printer(s.style).Variable("", made("", withAttributes(*v, attributes()))).Parts
		return
	}
	v.Cut = v.Cut || o.kind() == kindObject && v.Text != ""
	v.Pointee = func() value { return made("", listed(variable.Record, "", "", attributes()...)) }
}

func withAttributes(container view, attributes []item) view {
	whole := container
	whole.Len, whole.At = container.Len+uint64(len(attributes)), nil
	whole.Walk = func(start uint64, yield func(item) bool) {
		if start < container.Len {
			for next := range container.Items(start) {
				if !yield(next) {
					return
				}
			}
		}
		for _, next := range attributes[max(start, container.Len)-container.Len:] {
			if container.Shape != variable.Record && container.Shape != variable.Tuple {
				next.Name = "." + next.Name
			}
			if !yield(next) {
				return
			}
		}
	}
	return whole
}

// computed lists the attributes that C code works out, where what it would give is plain.
func (r *reader) computed(o object) (items []item) {
	switch o.kind() {
	case kindException:
		for _, name := range []string{"args", "__traceback__", "__cause__", "__context__"} {
			if addr := r.At(o.addr, "PyBaseExceptionObject").Pointer(strings.Trim(name, "_")); addr != 0 {
				items = append(items, item{Name: name, Value: value{addr: addr}})
			}
		}
	case kindGenerator, kindFrame:
		if f, found := r.frameOf(o); found {
			parameters, locals := r.variables(f)
			items = append(items, item{Name: "(place)", Value: phrase("", f.where())})
			items = slices.Concat(items, parameters, locals)
		} else {
			items = append(items, item{Name: "(place)", Value: phrase("", "finished")})
		}
	}
	return items
}

func (s subject) anonymous() view {
	return view{Shape: variable.Record, Text: fmt.Sprintf("<%s object at %v>", s.detailsOf(s.self.class).fullName(), s.self.addr)}
}
