package pretty

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"cairn/engine/internal/dwarf"
	"cairn/engine/internal/lazy"
	"cairn/engine/internal/printable"
	"cairn/engine/internal/value"
	"cairn/engine/internal/variable"
)

// Style is how values are shown.
type Style struct {
	Hex bool // Whole numbers in hexadecimal.
	Raw bool // No formatters: every type as the debug information has it.
}

// Variable makes a value ready to be shown.
func (s Style) Variable(name string, v value.Value) variable.Variable {
	shown := variable.Variable{Name: printable.String(name), Type: printable.String(v.Type.Name())}
	inner, view := unwrap(v, s.Raw)
	l := line{Style: s}
	if v.Type.Plain().Kind == dwarf.Reference && view.Shape == Record && !sameClass(v.Type.Plain().Elem(), inner.Type) {
		view.Note = inner.Type.Name()
	}
	if err := l.view(inner, view, 0); err != nil {
		shown.Unavailable = printable.String(err.Error())
		return shown
	}
	shown.Text, shown.Number, shown.Origin = printable.String(l.String()), l.number, v.Origin()
	if addr, inMemory := v.Referent().Address(); inMemory {
		shown.Address = addr
	}
	text, isString := view.text, view.Shape == String
	if view.Shape == Pointer {
		text, isString = cString(inner)
		if pointee := inner.Deref(); opens(pointee) && (!isString || s.Raw) {
			shown.Parts = &pointed{Style: s, pointee: pointee, name: name}
		}
	} else if view.Len > 0 && !isString {
		shown.Parts = &parts{Style: s, View: view}
	}
	if isString && text.source.Err == nil {
		shown.WholeText = text.whole
	}
	return shown
}

func sameClass(a, b *dwarf.Type) bool { return a.Plain().Name() == b.Plain().Name() }

// opens reports whether there is anything to see behind a pointer.
func opens(pointee value.Value) bool {
	kind := pointee.Type.Plain().Kind
	addr, inMemory := pointee.Address()
	return !errors.Is(pointee.Err, value.ErrNull) && kind != dwarf.Void && kind != dwarf.Procedure && (!inMemory || pointee.Memory.RegionAt(addr) != nil)
}

// pointed is what lies behind a pointer. Its view is made only when asked for, as its type may have to be searched for.
type pointed struct {
	Style
	pointee value.Value
	name    string
	found   lazy.Value[*parts]
}

func (p *pointed) parts() *parts {
	return p.found.Get(func() *parts {
		actual := p.pointee.Actual()
		if _, view := unwrap(actual, p.Raw); view.Err == nil && view.Len > 0 && view.Shape != String {
			return &parts{Style: p.Style, View: view}
		}
		return &parts{Style: p.Style, View: listed(Pointer, "*"+strings.TrimSpace(p.name), actual)}
	})
}

func (p *pointed) Len() int                                  { return p.parts().Len() }
func (p *pointed) Page(start, count int) []variable.Variable { return p.parts().Page(start, count) }

// parts are a view's items.
type parts struct {
	Style
	View View
}

func (p *parts) Len() int { return int(min(p.View.Len, math.MaxInt)) }

func (p *parts) Page(start, count int) (page []variable.Variable) {
	view := &p.View
	if start < 0 || count <= 0 {
		return nil
	}
	page = make([]variable.Variable, 0, min(count, p.Len(), 1024))
	for item := range view.Items(uint64(start)) {
		name := item.Name
		switch {
		case view.Shape == Pointer:
			name = view.Label
		case item.Key != nil:
			l := line{Style: p.Style}
			l.value(*item.Key, 1)
			name = "[" + l.String() + "]"
		case name == "" && view.Shape != Record:
			name = elementName(uint64(start + len(page)))
		}
		if page = append(page, p.Variable(name, item.Value)); len(page) == count {
			break
		}
	}
	return page
}

// Unwrapped gives what a value stands for, such as a smart pointer's pointer, and its view.
func Unwrapped(v value.Value) (value.Value, View) { return unwrap(v, false) }

// Text gives a string of any kind, and reports whether the value is one. It fails if the string is longer than limit.
func Text(v value.Value, limit uint64) (text string, isString bool, err error) {
	v, view := unwrap(v, false)
	source, isString := view.text, view.Shape == String
	if view.Shape == Pointer {
		source, isString = cString(v)
	}
	if !isString || view.Err != nil {
		return "", isString, view.Err
	}
	data, whole, err := source.read(limit)
	if err == nil && !whole {
		err = fmt.Errorf("the string is longer than %d characters", limit)
	}
	return string(data), true, err
}
