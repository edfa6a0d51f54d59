package ui

import (
	"image"
	"slices"
	"strings"

	"cairn/app/browse/view"
	"cairn/app/prose"
)

// textKind says what a text gives up first when it does not fit.
type textKind int

const (
	anyText  textKind = iota // Its end.
	nameText                 // Templates' arguments, then namespaces.
	typeText                 // Namespaces, then templates' arguments.
	pathText                 // Its middle.
)

// essential gives a cell without its spare spans.
func essential(cell view.Cell) view.Cell {
	if at := slices.IndexFunc(cell, func(span view.Span) bool { return span.Style&view.Spare != 0 }); at >= 0 {
		return cell[:at]
	}
	return cell
}

// isPath tells a file, a line of one or a library from the names that share a column with them.
func isPath(text string) bool {
	beforeLine := strings.TrimRight(text, "0123456789")
	return strings.HasPrefix(text, "/") || strings.Contains(text, ".so") || beforeLine != text && strings.HasSuffix(beforeLine, ":")
}

// shorten makes a cell fit a width. A name is its first span that is code and has a letter.
func (p *painter) shorten(cell view.Cell, width int, kind textKind) view.Cell {
	at := slices.IndexFunc(cell, func(span view.Span) bool { return strings.ContainsFunc(span.Text, prose.InWord) })
	if kind != anyText && at >= 0 && p.width(essential(cell)) > width {
		cell = slices.Clone(cell)
		shorter := prose.Shorter(cell[at].Text)
		switch {
		case kind == pathText || kind == nameText && isPath(cell[at].Text):
			return p.cutMiddle(cell, width)
		case kind == typeText:
			shorter = prose.ShorterType(cell[at].Text)
		}
		longer := ""
		for form := range shorter {
			cell[at].Text = form
			if spare := width - p.width(essential(cell)); spare >= 0 {
				cell[at].Text = p.withStartOfClass(cell[at], longer, spare)
				break
			}
			longer = form
		}
	}
	cell, _ = p.trim(cell, 0, 0, width)
	return cell
}

// withStartOfClass gives a method that has just lost its class as much of that as fits: BlueRocksWri…::Sync says more than …Sync.
func (p *painter) withStartOfClass(method view.Span, longer string, spare int) string {
	const fewest = 4
	name, cut := strings.CutPrefix(method.Text, "…")
	class, found := strings.CutSuffix(strings.TrimPrefix(longer, "…"), name)
	if !cut || !found || strings.ContainsAny(name, ":.") {
		return method.Text
	}
	separator := class[len(strings.TrimRight(class, ":./")):]
	head, _ := p.cut(method.Style.Cell(class), spare-p.width(method.Style.Cell(separator)))
	if length(head) < fewest {
		return method.Text
	}
	return head.String() + "…" + separator + name
}

func (p *painter) cutMiddle(cell view.Cell, width int) view.Cell {
	room := width - p.width(ellipsis)
	headRoom := room / 2
	if strings.HasPrefix(cell.String(), "/") { // The file says more than its folders.
		headRoom = room / 5
	}
	head, _ := p.cut(cell, headRoom)
	_, tail := p.cut(cell, p.width(cell)-(room-p.width(head))+p.width(ellipsis)-1)
	return slices.Concat(head, ellipsis, tail)
}

// put writes a cell in a column's area. If that shortens it, resting the pointer there shows it whole.
func (p *painter) put(cell view.Cell, area image.Rectangle, spec column) {
	shown, x := p.shorten(cell, area.Dx(), spec.kind), area.Min.X
	if spec.right {
		x = area.Max.X - p.width(shown)
	}
	p.write(shown, x, area)
	if whole := cell.Whole(); shown.String() != whole.String() {
		p.tips = append(p.tips, tip{area, whole})
	}
}
