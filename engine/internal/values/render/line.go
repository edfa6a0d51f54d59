package render

import (
	"bytes"
	"strconv"
	"sync"

	"cairn/engine/internal/values/variable"
)

// Limits on a value's one line. Its parts and its whole text hold the rest.
const (
	// MaxDepth is the level at which an aggregate's items are left out.
	MaxDepth   = 3
	lineWidth  = 120
	lineString = 200
)

// StringLimit is how many characters of a string are shown at a depth.
func StringLimit(depth int) uint64 { return lineString >> min(depth, 2) }

// line is a value's text as it is written.
type line struct {
	bytes.Buffer
	cut bool
}

// lines spares a buffer for each of the millions of values that a report shows.
var lines = sync.Pool{New: func() any { return new(line) }}

func (l *line) release() {
	l.Reset()
	l.cut = false
	lines.Put(l)
}

func (l *line) elide() {
	l.WriteString("…")
	l.cut = true
}

var briefly = [...]string{variable.Unreadable: "<unavailable>", variable.OptimisedOut: "<optimised out>", variable.Corrupt: "<corrupt>"}

// Part gives the text that a value has at a depth within a line, and whether that leaves some of it out.
func (p Printer[V]) Part(v V, depth int) (text string, cut bool) {
	l := lines.Get().(*line)
	defer l.release()
	p.part(l, v, depth)
	return l.String(), l.cut
}

// part writes a value within a line, or briefly why it is missing.
func (p Printer[V]) part(l *line, v V, depth int) {
	var view View[V]
	p.describe(&view, v, depth)
	if view.Err != nil {
		l.WriteString(briefly[variable.AbsenceOf(view.Err)])
		return
	}
	p.write(l, &view, depth)
}

// describe reads a view, and gives a number or a string its text.
func (p Printer[V]) describe(view *View[V], v V, depth int) {
	*view = p.Read(v, p.Style, depth)
	if view.Formatted != nil && view.Err == nil && !p.Raw {
		object, target := view.Object, view.Target
		*view = view.Formatted()
		view.Object, view.Target = object, target
	}
	if view.Describe != nil && view.Err == nil {
		text, cut := view.Describe(p.Style, depth)
		view.Text, view.Cut = text, view.Cut || cut
	}
	switch {
	case view.Text != "" || view.Err != nil:
	case view.Shape == variable.Number:
		view.Text = Numeral(view.Number, view.Size, p.Hex)
	case view.Shape == variable.String:
		view.Text, view.Cut, view.Err = Quote(view.Read, view.Len, StringLimit(depth))
	}
}

func (p Printer[V]) write(l *line, view *View[V], depth int) {
	l.WriteString(view.Label)
	l.cut = l.cut || view.Cut
	switch {
	case view.Text != "":
		l.WriteString(view.Text)
	case view.Elements != nil:
		p.items(l, view.Elements, depth)
	case view.Shape.IsAggregate():
		p.items(l, view, depth)
	case view.Shape == variable.Pointer && depth < MaxDepth:
		p.part(l, view.Inner, depth+1)
	case view.Shape == variable.Wrapper && l.Len() < 2*lineWidth: // Its label ends a wrapper that holds itself.
		p.part(l, view.Inner, depth)
	default:
		l.elide()
	}
	if view.Note != "" {
		l.WriteString(" (" + view.Note + ")")
	}
}

func (p Printer[V]) items(l *line, view *View[V], depth int) {
	brackets := view.brackets()
	l.WriteString(brackets.Open)
	whole := view.Len == 0 || depth < MaxDepth
	list := list[V]{p, l, brackets, view.Shape == variable.Record, l.Len(), depth + 1}
	if whole && view.Walk != nil {
		whole = list.walk(view.Walk)
	}
	for i := uint64(0); whole && view.At != nil && i < view.Len; i++ {
		whole = list.add(view.At(i))
	}
	if !whole {
		l.elide()
	}
	l.WriteString(brackets.Close)
	if !whole && (view.Shape == variable.Sequence || view.Shape == variable.Map) {
		l.WriteString(" (" + strconv.FormatUint(view.Len, 10) + " in all)")
	}
}

// list is the items of an aggregate as they are written.
type list[V any] struct {
	Printer[V]
	*line
	*Brackets
	named        bool
	start, depth int
}

// walk is apart from the loop over At, which so need not allocate.
func (l list[V]) walk(walk func(uint64, func(Item[V]) bool)) bool {
	whole := true
	walk(0, func(item Item[V]) bool {
		whole = l.add(item)
		return whole
	})
	return whole
}

// add writes an item, or reports that the line has no room for it.
func (l list[V]) add(item Item[V]) bool {
	if item.Static {
		return true
	}
	if l.Len() > l.start {
		l.WriteString(", ")
	}
	switch {
	case l.Len() > lineWidth:
		return false
	case item.Key != nil:
		l.WriteString(l.BeforeKey)
		l.part(l.line, *item.Key, l.depth)
		l.WriteString(l.AfterKey)
	case l.named && !item.Base:
		l.WriteString(item.Name)
		l.WriteString(l.AfterKey)
	}
	l.part(l.line, item.Value, l.depth)
	l.WriteString(l.AfterValue)
	return true
}
