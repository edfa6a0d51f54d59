package ui

import (
	"image"
	"image/color"
	"unicode/utf8"

	"cairn/app/browse/view"
)

// textLine is a row's selectable text, or one line of it if it wraps.
type textLine struct {
	cell   view.Cell
	column int             // Of its first character, in the row.
	x      int             // Where that is written, which may be out of view.
	area   image.Rectangle // What is in view.
}

func length(cell view.Cell) int { return utf8.RuneCountInString(cell.String()) }

// xOf gives where a column of the row starts. Those past the end are as wide as a space.
func (t textLine) xOf(p *painter, column int) int {
	left := max(0, column-t.column)
	for i, span := range t.cell {
		for at := range span.Text {
			if left == 0 {
				head, _ := splitCell(t.cell, i, at)
				return t.x + p.width(head)
			}
			left--
		}
	}
	return t.x + p.width(t.cell) + min(left, 1)*p.width(view.Plain.Cell(" "))
}

// positionAt gives the character at a point, or the nearest gap between two, and reports whether there is text there.
func (l *list) positionAt(at image.Point, gap bool) (position view.Position, onText bool) {
	row, p := l.rowNear(at), &l.painter
	painted, _ := l.rowAt(row)
	if len(painted.text) == 0 {
		return view.Position{Row: row}, false
	}
	line := painted.text[0]
	for _, next := range painted.text {
		if at.Y >= next.area.Min.Y {
			line = next
		}
	}
	width := at.X - line.x
	if gap {
		width += p.width(view.Plain.Cell("0")) / 2
	}
	head, tail := p.cut(line.cell, width)
	return l.model.At(row, line.column+length(head)), tail != nil && at.In(line.area)
}

func (l *list) inGutter(row int, at image.Point) bool {
	painted, _ := l.rowAt(row)
	return l.wide && len(painted.text) > 0 && at.X < painted.text[0].area.Min.X-l.painter.px(columnGap/2)
}

// areaOf gives where some text of one row is painted, or nothing if it is out of view.
func (l *list) areaOf(from, to view.Position) image.Rectangle {
	painted, _ := l.rowAt(from.Row)
	if len(painted.text) == 0 {
		return image.Rectangle{}
	}
	return l.stretch(painted.text[0], from, to)
}

func (l *list) stretch(line textLine, from, to view.Position) image.Rectangle {
	area := line.area
	area.Min.X, area.Max.X = line.xOf(&l.painter, l.model.Column(from)), line.xOf(&l.painter, l.model.Column(to))
	return area.Intersect(line.area)
}

// writeText writes a line that may be selectable, over what marks its matches and its selection, and under the caret.
func (l *list) writeText(p *painter, painted *paintedRow, line textLine) {
	if !l.hasText() {
		p.write(line.cell, line.x, line.area)
		return
	}
	m, row := l.model, painted.index
	painted.text = append(painted.text, line)
	mark := func(start, end int, colour color.RGBA, edge color.RGBA) {
		from, to := view.Position{Row: row, Offset: start}, view.Position{Row: row, Offset: end}
		if start < end && m.Column(from) <= line.column+length(line.cell) {
			p.outline(l.stretch(line, from, to), colour, edge)
		}
	}
	for _, match := range m.Matches(row) {
		mark(match[0], match[1], p.found, p.tones[view.Warning])
	}
	start, end := m.SelectedIn(row)
	mark(start, end, p.chosen, p.chosen)
	p.write(line.cell, line.x, line.area)
	if column := m.Column(m.Here()); row == m.Cursor && l.focused && column >= line.column && column <= line.column+length(line.cell) {
		caret := line.area.Inset(p.px(2))
		caret.Min.X = line.xOf(p, column)
		caret.Max.X = caret.Min.X + p.px(1)
		p.fill(caret.Intersect(line.area), p.tones[view.Plain])
	}
}

// revealCaret scrolls sideways until the caret is in view, in a line that starts at x.
func (l *list) revealCaret(p *painter, x int) {
	cells := l.model.Current().Cells
	if !l.wide || !l.hasText() || len(cells) == 0 {
		return
	}
	const spare = 32
	caret := textLine{cell: cells[len(cells)-1]}.xOf(p, l.model.Column(l.model.Here()))
	if room := p.canvas.Rect.Dx() - x - p.px(margin+barWidth); caret > l.shift+room {
		l.shift = caret - room + p.px(spare)
	} else if caret < l.shift {
		l.shift = max(0, caret-p.px(spare))
	}
	l.widest = max(l.widest, l.shift)
}
