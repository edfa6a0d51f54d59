package ui

import (
	"image"
	"slices"

	"cairn/app/browse/view"
)

// columnsOf gives a row's columns. One that has too few cells has only a first and a last.
func (l *list) columnsOf(row view.Row) []column {
	if len(row.Cells) == len(l.columns) {
		return l.columns
	}
	columns := make([]column, len(row.Cells))
	if len(columns) > 1 && len(l.columns) > 0 {
		columns[0].kind, columns[len(columns)-1] = l.columns[0].kind, l.columns[len(l.columns)-1]
	}
	return columns
}

// widen makes the columns wide enough for some rows, or as wide as the user has dragged them.
func (l *list) widen(p *painter, rows []view.Row) {
	if len(l.widths) != len(l.columns) {
		l.widths = make([]int, len(l.columns))
	}
	share := func(of float32) int { return int(of * float32(p.canvas.Rect.Dx())) }
	for _, row := range rows {
		for i := 0; len(row.Cells) == len(l.columns) && i < len(l.columns); i++ {
			if l.columns[i].share == 0 {
				continue
			}
			width := p.width(row.Cells[i])
			if i == 0 && row.Loose {
				width = l.left(p, row)
			} else if i == 0 {
				width += l.left(p, row)
			}
			l.widths[i] = min(max(l.widths[i], width), share(l.columns[i].share))
		}
	}
	l.rules = nil
	if l.ruled && l.widths[0] > 0 {
		dragged, gap := l.window.model.Settings.Columns, p.px(columnGap/2)
		if dragged.Name > 0 {
			l.widths[0] = share(dragged.Name) - gap
		}
		if dragged.Type > 0 {
			l.widths[2] = share(dragged.Type) - gap - p.px(margin+barWidth/2)
		}
		l.rules = []int{l.widths[0] + gap, p.canvas.Rect.Dx() - p.px(margin+barWidth/2) - l.widths[2] - gap}
	}
}

func (l *list) paintColumns(p *painter, row view.Row, line image.Rectangle) {
	gap, edge, columns, area := p.px(columnGap), 0, l.columnsOf(row), line
	for i, cell := range row.Cells {
		area.Max.X = line.Max.X
		switch spec := columns[i]; {
		case i == len(row.Cells)-1:
		case i == 1 && spec.share > 0 && p.width(cell) == 0 && edge+l.widths[i]+gap+p.width(row.Cells[2]) > line.Max.X: // The next needs the room.
			continue
		case i == 0 && row.Loose:
			area.Max.X = max(l.widths[0], min(area.Min.X+p.width(cell), line.Max.X*3/5))
		case spec.share > 0:
			area.Max.X = edge + l.widths[i]
		default:
			aside := l.asideWidth(p, cell, spec, row.Cells[i+1], columns[i+1], area.Dx())
			area.Max.X -= aside + min(aside, gap)
			if aside == 0 && p.width(row.Cells[i+1]) > 0 { // Its tip takes the place of the cell that is left out.
				p.tips = append(p.tips, tip{area, slices.Concat(cell, view.Plain.Cell("   "), row.Cells[i+1])})
			}
		}
		if area.Dx() > 0 {
			p.put(cell, area, columns[i])
		}
		if i < len(l.rules) && len(row.Cells) == len(l.columns) && min(area.Max.X, area.Min.X+p.width(cell)) < l.rules[i] {
			p.fill(image.Rect(l.rules[i], line.Min.Y, l.rules[i]+p.px(1), line.Max.Y), p.idle)
		}
		area.Min.X, edge = area.Max.X+gap, area.Max.X+gap
	}
}

// asideWidth shares some room between the cell that takes what is left and the last one, and gives the last one's part.
func (l *list) asideWidth(p *painter, cell view.Cell, spec column, aside view.Cell, asideSpec column, room int) int {
	const keptOfValue, keptOfName, leastOfAside = 36, 28, 9 // In characters.
	if l.ruled && l.window.model.Settings.Columns.Type > 0 {
		return max(0, min(l.widths[2], room-p.px(columnGap)))
	}
	char, needed := p.width(view.Plain.Cell("0")), p.width(cell)
	share, spare := int(asideSpec.share*float32(p.canvas.Rect.Dx())), room-p.width(cell)-p.px(columnGap)
	kept := keptOfName * char // A name is worth more than its place, and a value than its type.
	if spec.kind == anyText {
		kept = keptOfValue * char
	}
	left := room - min(needed, kept) - p.px(columnGap)
	if l.ruled && left >= l.widths[2] {
		return l.widths[2]
	}
	share = min(share, left)
	if len(aside) > 1 && aside[0].Style.Tone() == view.Warning { // A mark such as "same stack" always shows.
		return min(p.width(aside), max(share, spare, p.width(aside[:1])+p.width(ellipsis)))
	}
	width := min(p.width(aside), max(share, spare))
	if width < min(p.width(aside), leastOfAside*char) {
		return 0
	}
	return p.width(p.shorten(aside, width, asideSpec.kind))
}
