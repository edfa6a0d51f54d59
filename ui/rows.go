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
	buttons bool // One click opens a row, and rows are taller.
	quiet   bool // Without the focus, the cursor is only a mark at the edge.
	ground  func(*palette) color.RGBA
}

// column is one column of a list. The one with no share takes the room that is left.
type column struct {
	share float32 // The most of the list's width that it takes from others.
	right bool    // Its text ends at its right edge.
	name  bool    // Its text shortens in the middle.
}

const (
	rowHeight     = 20
	buttonHeight  = 24
	wrappedHeight = 18 // Of each line of a row after its first.
	indent        = 13
	columnGap     = 12
	barWidth      = 6
	topMargin     = 3
)

// left gives where a row's text begins.
func (l *list) left(p *painter, row view.Row) int {
	depth := row.Depth
	if l.tree && (depth > 0 || !row.Wrap || row.Fold != view.Leaf) {
		depth++
	}
	return p.px(margin) + min(depth*p.px(indent), p.canvas.Rect.Dx()/2)
}

func (l *list) lines(p *painter, row view.Row, width int) []view.Cell {
	return p.wrap(row.Cells[0], width-l.left(p, row)-p.px(margin+barWidth))
}

func (l *list) height(p *painter, row view.Row, width int) int {
	if row.Wrap {
		return l.lineHeight(p) + (len(l.lines(p, row, width))-1)*p.px(wrappedHeight)
	}
	return l.lineHeight(p)
}

func (l *list) lineHeight(p *painter) int {
	if l.buttons {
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
	m, room := l.model, p.canvas.Rect.Dy()-p.px(topMargin)
	switch {
	case m.Cursor < 0:
	case m.Reveal == view.Nearest:
		above := m.Cursor
		for above > 0 && m.Row(above-1).Inert {
			above--
		}
		m.Top = max(min(m.Top, above), l.topFor(p, m.Cursor, room))
	case m.Reveal == view.Centred && (m.Top < l.topFor(p, m.Cursor, room*5/6) || m.Top > l.topFor(p, m.Cursor, room/6)):
		m.Top = l.topFor(p, m.Cursor, room/2)
	}
	m.Top, m.Reveal = min(m.Top, l.topFor(p, m.Len()-1, room)), view.Stay
}

func (l *list) paintRows(p *painter) {
	bounds, ground := p.canvas.Rect, p.panel
	if l.ground != nil {
		ground = l.ground(p.palette)
	}
	p.fill(bounds, ground)
	l.settleTop(p)
	l.rows, l.cutOff = nil, false
	var rows []view.Row
	for i, y := l.model.Top, p.px(topMargin); i < l.model.Len() && y < bounds.Max.Y; i++ {
		row := l.model.Row(i)
		area := image.Rect(0, y, bounds.Max.X, y+l.height(p, row, bounds.Dx()))
		rows = append(rows, row)
		l.rows = append(l.rows, paintedRow{index: i, area: area})
		y = area.Max.Y
	}
	l.widen(p, rows)
	for i, row := range rows {
		l.paintGround(p, row, l.rows[i])
		l.paintRow(p, row, &l.rows[i])
	}
	l.bar = l.thumb(p)
	p.fill(l.bar, p.thumb)
}

// columnsOf gives a row's columns. One that has too few cells has only a first and a last.
func (l *list) columnsOf(row view.Row) []column {
	if len(row.Cells) == len(l.columns) {
		return l.columns
	}
	columns := make([]column, len(row.Cells))
	if len(columns) > 1 && len(l.columns) > 0 {
		columns[len(columns)-1] = l.columns[len(l.columns)-1]
	}
	return columns
}

// widen makes the columns wide enough for some rows.
func (l *list) widen(p *painter, rows []view.Row) {
	if len(l.widths) != len(l.columns) {
		l.widths = make([]int, len(l.columns))
	}
	for _, row := range rows {
		for i := 0; len(row.Cells) == len(l.columns) && i < len(l.columns)-1; i++ {
			width := p.width(row.Cells[i])
			if i == 0 {
				width += l.left(p, row)
			}
			l.widths[i] = min(max(l.widths[i], width), int(l.columns[i].share*float32(p.canvas.Rect.Dx())))
		}
	}
}

func (l *list) paintGround(p *painter, row view.Row, painted paintedRow) {
	onCursor := painted.index == l.model.Cursor
	switch {
	case row.Current:
		p.fill(painted.area, p.current)
	case onCursor && l.focused:
		p.fill(painted.area, p.selected)
	case onCursor && !l.quiet:
		p.fill(painted.area, p.idle)
	case l.buttons && !row.Inert && p.mouse.In(painted.area):
		p.fill(painted.area, p.hover)
	}
	if onCursor && (l.focused || l.quiet) {
		edge := painted.area
		edge.Max.X = edge.Min.X + p.px(2)
		p.fill(edge, p.tones[view.Link])
	}
	if l.buttons {
		p.links = append(p.links, link{area: painted.area})
	}
}

func (l *list) paintRow(p *painter, row view.Row, painted *paintedRow) {
	line, x := painted.area, l.left(p, row)
	line.Max = image.Pt(line.Max.X-p.px(margin+barWidth/2), line.Min.Y+l.lineHeight(p))
	if row.Fold != view.Leaf {
		painted.twisty = image.Rect(x-p.px(indent+margin), line.Min.Y, x, line.Max.Y)
		mark := "▸"
		if row.Fold == view.Open {
			mark = "▾"
		}
		p.write(view.Dim.Cell(mark), x-p.px(indent-1), line)
	}
	if row.Wrap {
		lines := l.lines(p, row, painted.area.Dx())
		for i, text := range lines {
			next := line.Add(image.Pt(0, p.px(wrappedHeight)))
			if i+1 < len(lines) && next.Max.Y > p.canvas.Rect.Max.Y { // The rest lies below the edge.
				p.write(slices.Concat(text, ellipsis), x, line)
				return
			}
			p.write(text, x, line)
			line = next
		}
		return
	}
	gap, edge, columns := p.px(columnGap), 0, l.columnsOf(row)
	for i, cell := range row.Cells {
		spec := columns[i]
		area, last := line, i == len(row.Cells)-1
		area.Min.X = x
		switch {
		case last && l.wide && i > 0:
			p.write(cell, x-l.shift, area)
			l.cutOff = l.cutOff || p.width(cell)-l.shift > area.Dx()
			return
		case last:
		case spec.share > 0:
			area.Max.X = edge + l.widths[i]
		default: // It leaves the last cell its share, or what it has no use for itself.
			share, spare := int(columns[i+1].share*float32(line.Dx())), area.Dx()-p.width(cell)-gap
			if !spec.name && spare >= share/2 { // A value that nearly fits is worth more whole than its type is.
				share = 0
			}
			next := min(p.width(row.Cells[i+1]), max(share, spare))
			area.Max.X -= next + min(next, gap)
		}
		cell = p.shorten(cell, area.Dx(), spec.name)
		if spec.right {
			x = area.Max.X - p.width(cell)
		}
		p.write(cell, x, area)
		x, edge = area.Max.X+gap, area.Max.X+gap
	}
}

// thumb gives the scroll bar's thumb, which is empty when every row is in view.
func (l *list) thumb(p *painter) image.Rectangle {
	bounds, shown := p.canvas.Rect, len(l.rows)
	if shown > 1 && l.rows[shown-1].area.Max.Y > bounds.Max.Y {
		shown--
	}
	if shown == 0 || shown >= l.model.Len() {
		return image.Rectangle{}
	}
	length := max(p.px(24), bounds.Dy()*shown/l.model.Len())
	top := (bounds.Dy() - length) * l.model.Top / (l.model.Len() - shown)
	return image.Rect(bounds.Max.X-p.px(barWidth+2), top, bounds.Max.X-p.px(2), top+length)
}
