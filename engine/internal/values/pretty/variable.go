package pretty

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/base/printable"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/values/value"
	"cairn/engine/internal/values/variable"
)

// Style is how values are shown.
type Style = variable.Style

// Printer shows values in a style.
type Printer struct {
	Style
	Recent *Recent // It may be nil.
}

// Variable makes a value ready to be shown.
func (p Printer) Variable(name string, v value.Value) variable.Variable {
	shown := variable.Variable{Name: printable.String(name), Type: printable.String(v.Type.Name())}
	object := v.Referent()
	s := p.Recent.summary(p.Style, v, object)
	if shown.Unavailable = s.unavailable; s.unavailable != "" {
		return shown
	}
	shown.Text, shown.Number, shown.Origin = s.text, s.number, v.Origin()
	if addr, inMemory := object.Address(); inMemory {
		shown.Address = v.Memory.Arch.Untagged(addr)
	}
	if s.opens || s.isText {
		inside := &contents{Printer: p, value: v, name: name}
		if s.opens {
			shown.Parts = inside
		}
		if s.isText {
			shown.WholeText = inside.wholeText
		}
	}
	return shown
}

// summary is a value's one line, and what more there is to it.
type summary struct {
	text, number, unavailable string
	opens, isText             bool
}

func summarise(s Style, v value.Value) summary {
	inner, view := unwrap(v, s.Raw)
	if v.Type.Plain().Kind == dwarf.Reference && view.Shape == Record && !sameClass(v.Type.Plain().Elem(), inner.Type) {
		view.Note = inner.Type.Name()
	}
	l := newLine(s)
	defer l.release()
	if err := l.view(inner, &view, 0); err != nil {
		return summary{unavailable: printable.String(err.Error())}
	}
	text, isString := view.characters()
	shown := summary{text: printable.String(l.String()), number: l.number, isText: isString && text.source.Err == nil}
	shown.opens = view.Len > 0 && (!isString || text.goesOn())
	if view.Shape == Pointer {
		shown.opens = opens(inner.Deref()) && (!isString || s.Raw)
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

// contents are a value's parts or its text. Their view is made only when asked for, as a pointee's type may have to be searched for.
type contents struct {
	Printer
	value value.Value
	name  string
	found lazy.Value[*View]
}

func (c *contents) view() *View {
	return c.found.Get(func() *View {
		inner, view := unwrap(c.value, c.Raw)
		if view.Shape == Pointer {
			pointee := inner.Deref().Actual()
			if _, view = unwrap(pointee, c.Raw); view.Err != nil || view.Len == 0 || view.Shape == String {
				view = listed(Pointer, "*"+strings.TrimSpace(c.name), pointee)
			}
		}
		return &view
	})
}

func (c *contents) wholeText(limit int) (string, error) {
	_, view := unwrap(c.value, c.Raw)
	source, _ := view.characters()
	if source.goesOn() {
		source = source.unpadded()
	}
	text, _, err := source.read(uint64(max(limit, 0)))
	return string(text), err
}

func (c *contents) Len() int { return int(min(c.view().Len, math.MaxInt)) }

func (c *contents) Page(start, count int) (page []variable.Variable) {
	view := c.view()
	if start < 0 || count <= 0 {
		return nil
	}
	page = make([]variable.Variable, 0, min(count, c.Len(), 1024))
	for item := range view.Items(uint64(start)) {
		name := item.Name
		switch {
		case view.Shape == Pointer:
			name = view.Label
		case item.Key != nil:
			l := newLine(c.Style)
			l.value(*item.Key, 1)
			name = "[" + l.String() + "]"
			l.release()
		case name == "" && view.Shape != Record:
			name = elementName(view.First + int64(start+len(page)))
		}
		if page = append(page, c.Variable(name, item.Value)); len(page) == count {
			break
		}
	}
	return page
}

// Unwrapped gives what a value stands for, such as a smart pointer's pointer, and its view.
func Unwrapped(v value.Value) (value.Value, View) { return unwrap(v, false) }

// Text gives a string of any kind, and reports whether the value is one. It fails if the string is longer than limit.
func Text(v value.Value, limit uint64) (text string, isString bool, err error) {
	_, view := unwrap(v, false)
	source, isString := view.characters()
	if !isString || view.Err != nil {
		return "", isString, view.Err
	}
	data, whole, err := source.read(limit)
	if err == nil && !whole {
		err = fmt.Errorf("the string is longer than %d characters", limit)
	}
	return string(data), true, err
}
