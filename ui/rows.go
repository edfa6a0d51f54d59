package ui

import (
	"image"
	"image/color"
	"slices"

	"cairn/app/browse/view"
)

// format is how a list lays out its rows.
type format struct {
	columns []column
	tree    bool // Rows start with room for a twisty.
	wide    bool // The last column scrolls sideways, and is never shortened.
	buttons bool // One click opens a row.
	tall    bool
	quiet   bool    // Without the focus, the cursor is only a mark at the edge.
	framed  bool    // It floats over the panes.
	ruled   bool    // Its first and last columns can be dragged.
	inset   float32 // Kept clear at the right.
	ground  func(*palette) color.RGBA
}

// column is one column of a list. The one with no share takes the room that is left.
type column struct {
	share float32 // The most of the list's width that it takes from others.
	right bool    // Its text ends at its right edge.
	kind  textKind
}

const (
	rowHeight     = 20
	buttonHeight  = 24
	wrappedHeight = 18 // Of each line of a row after its first.
	indent        = 13
	columnGap     = 12
	topMargin     = 3
)

// left gives where a row's text begins.
func (l *list) left(p *painter, row view.Row) int {
	depth := row.Depth
	if l.tree && (depth > 0 || !row.Wrap || row.Fold != view.Leaf) {
		depth++
	}
	return p.px(margin) + min(depth*p.px(indent), p.px(20*indent), max(p.canvas.Rect.Dx()/2, 2*p.px(indent)))
}

func (l *list) lines(p *painter, row view.Row, width int) []view.Cell {
	return p.wrap(row.Cells[0], width-l.left(p, row)-p.px(margin+barWidth+l.inset))
}

// noteLines gives the lines that the note of the frame's row takes beneath it, where it does not fit beside it.
func (l *list) noteLines(p *painter, row view.Row, width int) []view.Cell {
	const most = 4
	if !row.Current || row.Note == nil {
		return nil
	}
	room := width - l.left(p, row) - p.width(row.Cells[0]) - p.px(columnGap+margin+barWidth)
	if p.width(row.Cells[1])+p.px(noteGap)+p.width(row.Note) <= room {
		return nil
	}
	lines := p.wrap(row.Note, room)
	if len(lines) > most {
		lines = append(lines[:most-1], slices.Concat(lines[most-1:]...))
	}
	return lines
}

const noteGap = 24

func (l *list) height(p *painter, row view.Row, width int) int {
	more := len(l.noteLines(p, row, width))
	if row.Wrap {
		more = len(l.lines(p, row, width)) - 1
	}
	return l.lineHeight(p) + more*p.px(wrappedHeight)
}

func (l *list) lineHeight(p *painter) int {
	if l.tall {
		return p.px(buttonHeight)
	}
	return p.px(rowHeight)
}

// heightFor gives the height of all the rows at a width, or the most allowed.
func (l *list) heightFor(width, most float32) float32 {
	p := l.measurer()
	total := 2 * p.px(topMargin)
	for i := 0; i < l.model.Len() && l.units(total) < most; i++ {
		total += l.height(p, l.model.Row(i), int(width*l.density))
	}
	return min(l.units(total), most)
}

// widthFor gives the width at which the first rows are whole.
func (l *list) widthFor() float32 {
	const measured = 40
	p, widths := l.measurer(), make([]int, len(l.columns))
	for i := range min(l.model.Len(), measured) {
		row := l.model.Row(i)
		for at := 0; len(row.Cells) == len(widths) && at < len(widths); at++ {
			widths[at] = max(widths[at], p.width(row.Cells[at])+p.px(columnGap)+p.px(lengthIf(at == 0, float32(row.Depth+1)*indent)))
		}
	}
	return l.units(limit(widths, p.px(longestLine)) + p.px(2*margin+barWidth))
}

// topFor gives the first row in view when a row ends so far down.
func (l *list) topFor(p *painter, last, room int) int {
	top := last + 1
	for ; top > 0; top-- {
		room -= l.height(p, l.model.Row(top-1), p.canvas.Rect.Dx())
		if room < 0 {
			break
		}
	}
	return max(0, min(top, last))
}

// settleTop scrolls as the model has asked, and no further than its last row.
func (l *list) settleTop(p *painter) {
	m, room := l.model, p.canvas.Rect.Dy()-p.px(topMargin+lengthIf(l.wide, 2*barWidth))
	switch {
	case m.Cursor < 0:
	case m.Reveal == view.Nearest:
		above := m.Cursor
		for above > 0 && m.Row(above-1).Inert && !l.hasText() {
			above--
		}
		m.Top = max(min(m.Top, above), l.topFor(p, m.Cursor, room))
	case m.Reveal == view.Centred && (m.Top < l.topFor(p, m.Cursor, room*5/6) || m.Top > l.topFor(p, m.Cursor, room/6)):
		m.Top = l.topFor(p, m.Cursor, room/2)
	}
	m.Top = min(m.Top, l.topFor(p, m.Len()-1, room))
}

func (l *list) paintRows(p *painter) {
	bounds, ground := p.canvas.Rect, p.panel
	if l.ground != nil {
		ground = l.ground(p.palette)
	}
	p.fill(bounds, ground)
	l.settleTop(p)
	l.rows = nil
	var rows []view.Row
	for i, y := l.model.Top, p.px(topMargin); i < l.model.Len() && y < bounds.Max.Y; i++ {
		row := l.model.Row(i)
		area := image.Rect(0, y, bounds.Max.X, y+l.height(p, row, bounds.Dx()))
		rows = append(rows, row)
		l.rows = append(l.rows, paintedRow{index: i, area: area})
		y = area.Max.Y
	}
	l.widen(p, rows)
	if l.model.Reveal != view.Stay && len(l.widths) > 0 {
		l.revealCaret(p, l.widths[0]+p.px(columnGap))
	}
	l.model.Reveal = view.Stay
	for i, row := range rows {
		l.paintGround(p, row, l.rows[i])
		l.paintRow(p, row, &l.rows[i])
	}
	if l.widest > 0 { // Its bar lies over no text.
		p.fill(p.lowest(bounds, barWidth+4), ground)
	}
	l.paintBars(p)
	if l.corner.cell != nil {
		area := image.Rect(bounds.Max.X-p.px(l.inset+2*barWidth), bounds.Max.Y-p.px(rowHeight+topMargin), bounds.Max.X-p.px(2*barWidth), bounds.Max.Y)
		paintChip(p, l.corner, area, p.px(margin/2))
	}
	if l.framed {
		p.frame(bounds, p.faint)
	}
}

func (l *list) paintGround(p *painter, row view.Row, painted paintedRow) {
	onCursor := painted.index == l.model.Cursor
	marked := l.model.Marked(painted.index) || onCursor && !l.hasText()
	switch {
	case row.Current:
		p.fill(painted.area, p.current)
	case marked && l.focused:
		p.fill(painted.area, p.selected)
	case marked && !l.quiet:
		p.fill(painted.area, p.idle)
	case onCursor && l.hasText() && l.wide, !row.Inert && p.mouse.In(painted.area):
		p.tint(painted.area)
	}
	if onCursor && (l.focused || l.quiet) && !l.hasText() || l.model.Marked(painted.index) {
		edge := painted.area
		edge.Max.X = edge.Min.X + p.px(2)
		p.fill(edge, p.tones[view.Link])
	}
	p.links = append(p.links, link{area: painted.area})
}

func (l *list) paintRow(p *painter, row view.Row, painted *paintedRow) {
	line, x := painted.area, l.left(p, row)
	line.Min.X, line.Max = x, image.Pt(line.Max.X-p.px(margin+barWidth/2), line.Min.Y+l.lineHeight(p))
	if row.Fold != view.Leaf {
		painted.twisty = image.Rect(x-p.px(indent+margin), line.Min.Y, x, line.Max.Y)
		mark := "▸"
		if row.Fold == view.Open {
			mark = "▾"
		}
		p.write(view.Dim.Cell(mark), x-p.px(indent-1), painted.twisty)
	}
	if row.Pointed {
		p.write(view.Link.Cell("▶"), x-p.px(indent-1), image.Rect(0, line.Min.Y, x, line.Max.Y))
	}
	switch {
	case row.Wrap:
		l.paintSentence(p, row, painted, line)
	case l.wide && len(row.Cells) == 2:
		l.paintCode(p, row, painted, line)
	default:
		l.paintColumns(p, row, line)
	}
}

func (l *list) paintSentence(p *painter, row view.Row, painted *paintedRow, line image.Rectangle) {
	lines, column := l.lines(p, row, painted.area.Dx()), 0
	for i, text := range lines {
		next := line.Add(image.Pt(0, p.px(wrappedHeight)))
		if i+1 < len(lines) && next.Max.Y > p.canvas.Rect.Max.Y { // The rest lies below the edge.
			l.writeText(p, painted, textLine{slices.Concat(text, ellipsis), column, line.Min.X, line})
			p.tips = append(p.tips, tip{painted.area, row.Cells[0]})
			return
		}
		l.writeText(p, painted, textLine{text, column, line.Min.X, line})
		line, column = next, column+length(text)
	}
}

// paintCode paints a gutter, a line that scrolls sideways, and its note.
func (l *list) paintCode(p *painter, row view.Row, painted *paintedRow, line image.Rectangle) {
	gutter, code := line, row.Cells[1]
	gutter.Max.X, line.Min.X = l.widths[0], l.widths[0]+p.px(columnGap)
	p.put(row.Cells[0], gutter, column{kind: pathText})
	x, width := line.Min.X-l.shift, p.width(code)
	l.writeText(p, painted, textLine{code, 0, x, line})
	if lines := l.noteLines(p, row, painted.area.Dx()); lines != nil {
		for i, note := range lines {
			p.put(note, line.Add(image.Pt(0, (i+1)*p.px(wrappedHeight))), column{})
		}
	} else if row.Note != nil {
		width += p.px(noteGap)
		if beside := line; x+width < line.Max.X-p.px(noteGap) {
			beside.Min.X = max(x+width, line.Min.X)
			p.write(row.Note, x+width, beside)
			if x+width+p.width(row.Note) > line.Max.X {
				p.tips = append(p.tips, tip{beside, row.Note})
			}
		}
		width += p.width(row.Note)
	}
	l.widest = max(l.widest, width-line.Dx())
}
