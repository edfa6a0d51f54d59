package python

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/base/number"
	"cairn/engine/internal/values/render"
	"cairn/engine/internal/values/variable"
)

// element is a NumPy dtype.
type element struct {
	name    string
	kind    byte // As dtype.kind has it.
	size    uint64
	swapped bool
}

// scalarElement gives the dtype of one of NumPy's scalar types that holds a number, by the type's name.
func scalarElement(typeName string) (e element, known bool) {
	name, isNumPy := strings.CutPrefix(typeName, "numpy.")
	if !isNumPy {
		return e, false
	}
	if name == "bool" || name == "bool_" {
		return element{name: "bool", kind: 'b', size: 1}, true
	}
	name = strings.Replace(name, "longlong", "int64", 1)
	family := strings.TrimRight(name, "0123456789")
	bits, _ := strconv.ParseUint(name[len(family):], 10, 8)
	known = slices.Contains([]string{"int", "uint", "float", "complex"}, family) && bits >= 8 && (bits <= 64 || name == "complex128")
	return element{name: name, kind: name[0], size: bits / 8}, known
}

// dtype reads a PyArray_Descr, which begins with its scalar type and three characters: its kind, its code and its byte order.
func (r *reader) dtype(addr arch.Addr) element {
	at := addr + arch.Addr(r.SizeOf("PyObject"))
	scalar, letters := r.classAt(r.Pointer(at)), r.Bytes(at+word, 3)
	if r.object(addr).class == nil || scalar.err != nil {
		r.Fail(errCorrupt)
		return element{}
	}
	e, isNumber := scalarElement(scalar.name)
	e.swapped = letters[2] == '>'
	if isNumber {
		return e
	}
	e.name, e.kind = strings.TrimSuffix(scalar.bareName(), "_"), '?'
	switch letters[0] {
	case 'O':
		e.kind, e.size = 'O', word
	case 'S', 'U':
		// NumPy 1 has a size and an alignment of four bytes each. NumPy 2 has flags there, which never fill the second, and then the size.
		e.kind, e.size = letters[0], r.Uint(at+2*word, 4)
		if alignment := r.Uint(at+2*word+4, 4); alignment == 0 {
			e.size = r.Uint(at+3*word, word)
		}
		e.name = fmt.Sprintf("'|S%d'", e.size)
		if e.kind == 'U' {
			e.name = strings.Replace(fmt.Sprintf("'%cU%d'", letters[2], e.size/4), "=", "<", 1)
		}
	}
	return e
}

// element describes one that lies at addr.
func (h *heap) element(e element, addr arch.Addr, style variable.Style, depth int) (v view) {
	r := h.reader()
	format := binread.Format{WordSize: word, BigEndian: e.swapped}
	float := func(at arch.Addr, size uint64) float64 {
		switch bits := format.Uint(r.Bytes(at, size)); size {
		case 2:
			half, _ := strconv.ParseFloat(number.Half.Text(number.Bits{Low: bits}), 64)
			return half
		case 4:
			return float64(math.Float32frombits(uint32(bits)))
		default:
			return math.Float64frombits(bits)
		}
	}
	v.Shape = variable.Number
	switch unused := 64 - 8*e.size; {
	case e.kind == 'b':
		v = truth(r.Uint(addr, 1) != 0)
	case e.kind == 'i':
		v.Number = strconv.FormatInt(int64(format.Uint(r.Bytes(addr, e.size))<<unused)>>unused, 10)
	case e.kind == 'u':
		v.Number = strconv.FormatUint(format.Uint(r.Bytes(addr, e.size)), 10)
	case e.kind == 'f':
		v.Text = floatText(float(addr, e.size), int(max(8*e.size, 32)))
	case e.kind == 'c':
		v.Text = complexText(float(addr, e.size/2), float(addr+arch.Addr(e.size/2), e.size/2), int(max(4*e.size, 32)))
	case e.kind == 'O':
		if held := r.Pointer(addr); r.Err == nil {
			return h.describe(value{addr: held}, style, depth)
		}
	case (e.kind == 'S' || e.kind == 'U' && !e.swapped) && e.size <= 1<<20:
		t := text{data: addr, width: 1, binary: true}
		if e.kind == 'U' {
			t.width, t.binary = 4, false
		}
		t.length = (uint64(len(strings.TrimRight(string(r.Bytes(addr, e.size)), "\x00"))) + t.width - 1) / t.width
		v = r.textView(t, "", "", depth)
	default:
		r.Fail(fmt.Errorf("elements of the dtype %s are not read", e.name))
	}
	v.Object, v.Err = render.Object{Type: strings.Trim(e.name, "'"), Address: addr, Origin: variable.Memory}, r.Err
	return v
}

func (s subject) arrayScalar() view {
	for _, ancestor := range s.detailsOf(s.self.class).ancestors {
		if e, known := scalarElement(ancestor.name); known {
			v := s.element(e, s.At(s.self.addr, "wrapper").Place("wrapped"), s.style, s.depth)
			s.Fail(v.Err)
			return v
		}
	}
	return s.anonymous()
}

// ndarray is an array, or the part of one that some subscripts select.
type ndarray struct {
	data           arch.Addr
	shape, strides []arch.Addr
	element        element
}

func (r *reader) ndarray(o object) ndarray {
	const mostDimensions = 64
	record := r.At(o.addr, "ndarray")
	dimensions := uint64(uint32(record.Uint("nd")))
	if dimensions > mostDimensions {
		r.Fail(errCorrupt)
	}
	a := ndarray{data: record.Pointer("data"), element: r.dtype(record.Pointer("descr"))}
	a.shape, a.strides = r.words(record.Pointer("dimensions"), dimensions), r.words(record.Pointer("strides"), dimensions)
	if r.Err != nil {
		return ndarray{}
	}
	return a
}

func (a ndarray) shapeText() string {
	var sizes []string
	for _, size := range a.shape {
		sizes = append(sizes, strconv.FormatUint(uint64(size), 10))
	}
	if len(sizes) == 1 {
		return "(" + sizes[0] + ",)"
	}
	return "(" + strings.Join(sizes, ", ") + ")"
}

// rows gives an array's rows or elements, or its only element if it has no dimensions.
func (h *heap) rows(a ndarray, style variable.Style) value {
	return value{make: func(depth int) view {
		if len(a.shape) == 0 {
			return h.element(a.element, a.data, style, depth)
		}
		v := view{Shape: variable.Sequence, Notation: notation("[", "]"), Len: uint64(a.shape[0])}
		v.Object = render.Object{Type: "ndarray", Address: a.data, Origin: variable.Memory}
		v.At = func(index uint64) item {
			return item{Value: h.rows(ndarray{a.data + arch.Addr(index)*a.strides[0], a.shape[1:], a.strides[1:], a.element}, style)}
		}
		return v
	}}
}

func (s subject) array() view {
	a := s.ndarray(s.self)
	rows, closing := s.rows(a, s.style), ", shape="+a.shapeText()+", dtype="+a.element.name+")"
	if len(a.shape) == 0 {
		return listed(variable.Tuple, "array(", closing, item{Value: rows})
	}
	v := rows.make(s.depth)
	v.Notation = notation("array([", "]"+closing)
	return v
}
