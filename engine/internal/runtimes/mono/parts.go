package mono

import (
	"cmp"
	"strconv"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/base/printable"
	"cairn/engine/internal/runtimes/mono/ecma"
	"cairn/engine/internal/values/variable"
)

// parts are the fields of an object or the elements of an array.
type parts struct {
	count int
	named bool
	at    func(index int) (name string, v value)
}

func (p parts) Len() int { return p.count }

func (p parts) Page(start, count int) (page []variable.Variable) {
	for i := max(start, 0); i < p.count && len(page) < count; i++ {
		name, v := p.at(i)
		page = append(page, v.variable(name))
	}
	return page
}

func (r *reader) renderParts(shown *variable.Variable, p parts, depth int) {
	if p.count > 0 {
		shown.Parts = p
	}
	var texts []string
	for i := range p.count {
		if i == maxShownParts>>depth || depth == maxShownDepth {
			texts = append(texts, "...")
			break
		}
		name, v := p.at(i)
		text := cmp.Or(v.show(name, depth+1).Text, "<unavailable>")
		if p.named {
			text = name + " = " + text
		}
		texts = append(texts, text)
	}
	shown.Text = "{" + strings.Join(texts, ", ") + "}"
}

func (r *reader) members(class record, object arch.Addr) parts {
	fields, view := r.fields(class), r.viewer
	return parts{len(fields), true, func(i int) (string, value) {
		name := fields[i].name
		if property, backs := strings.CutSuffix(name, ">k__BackingField"); backs {
			name = strings.TrimPrefix(property, "<")
		}
		return printable.String(name), value{viewer: view, t: fields[i].t, addr: object + fields[i].offset}
	}}
}

// elements gives up to limit elements of an array.
func (r *reader) elements(object arch.Addr, limit uint64) parts {
	array := r.at(object, "MonoArray")
	class := r.at(r.pointer(object), "MonoVTable").follow("klass", "MonoClass")
	element := class.follow("element_class", "MonoClass")
	t, first, size, view := r.classType(element, 0), array.place("vector"), class.pointer("sizes.element_size"), r.viewer
	if t.Element == ecma.Struct {
		t.Class = uint64(element.addr)
	}
	type dimension struct{ length, lower int }
	var dimensions []dimension
	for i := uint64(0); array.flag("bounds") && i < class.uint("rank"); i++ {
		bounds := r.at(array.pointer("bounds")+arch.Addr(i*r.sizeOf("MonoArrayBounds")), "MonoArrayBounds")
		dimensions = append(dimensions, dimension{max(int(bounds.uint("length")), 1), int(int32(bounds.uint("lower_bound")))})
	}
	return parts{int(min(array.uint("max_length"), limit)), false, func(i int) (string, value) {
		indexes := []string{strconv.Itoa(i)}
		if dimensions != nil {
			indexes = make([]string, len(dimensions))
		}
		for d, rest := len(dimensions)-1, i; d >= 0; d, rest = d-1, rest/dimensions[d].length {
			indexes[d] = strconv.Itoa(dimensions[d].lower + rest%dimensions[d].length)
		}
		return "[" + strings.Join(indexes, ",") + "]", value{viewer: view, t: t, addr: first + arch.Addr(i)*size}
	}}
}
