package render

import (
	"bytes"
	"iter"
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
	whole := view.Len == 0 || (depth < MaxDepth && p.fit(l, view.Items(0), view.Shape == variable.Record, brackets, depth+1))
	if !whole {
		l.elide()
	}
	l.WriteString(brackets.Close)
	if !whole && (view.Shape == variable.Sequence || view.Shape == variable.Map) {
		l.WriteString(" (" + strconv.FormatUint(view.Len, 10) + " in all)")
	}
}

// fit writes items while the line has room, and reports whether it had for all.
func (p Printer[V]) fit(l *line, items iter.Seq[Item[V]], named bool, brackets *Brackets, depth int) bool {
	separator := ""
	for item := range items {
		if item.Static {
			continue
		}
		l.WriteString(separator)
		if l.Len() > lineWidth {
			return false
		}
		switch {
		case item.Key != nil:
			l.WriteString(brackets.BeforeKey)
			p.part(l, *item.Key, depth)
			l.WriteString(brackets.AfterKey)
		case named && !item.Base:
			l.WriteString(item.Name)
			l.WriteString(brackets.AfterKey)
		}
		p.part(l, item.Value, depth)
		separator = ", "
	}
	return true
}
