package ui

import (
	"image"
	"image/color"
	"image/draw"
	"slices"
	"strings"

	"cairn/app/browse/view"

	"golang.org/x/image/math/fixed"
)

// painter measures and draws styled text and boxes, in the screen's own pixels.
type painter struct {
	*palette
	look   *look
	scale  float32 // Pixels in a unit of length, with the zoom.
	canvas *image.RGBA
	mouse  image.Point
	links  []link
	tips   []tip
}

// link is a painted area that lights up under the mouse, and may answer a click.
type link struct {
	area   image.Rectangle
	follow func()
	middle func() // For the middle button.
}

// Lengths before zoom.
const (
	stripHeight = 27
	margin      = 8
)

// longestLine is more characters than a line of any screen holds. No more are measured.
const longestLine = 2000

func (p *painter) px(length float32) int { return max(1, int(length*p.scale+0.5)) }

func (p *painter) fill(area image.Rectangle, with color.RGBA) {
	draw.Draw(p.canvas, area, image.NewUniform(with), image.Point{}, draw.Src)
}

func (p *painter) outline(area image.Rectangle, inside, edge color.RGBA) {
	p.fill(area, edge)
	p.fill(area.Inset(p.px(1)), inside)
}

// frame draws a line along the inside of an area's edge.
func (p *painter) frame(area image.Rectangle, with color.RGBA) {
	inside := area.Inset(p.px(1))
	p.fill(image.Rect(area.Min.X, area.Min.Y, area.Max.X, inside.Min.Y), with)
	p.fill(image.Rect(area.Min.X, inside.Max.Y, area.Max.X, area.Max.Y), with)
	p.fill(image.Rect(area.Min.X, area.Min.Y, inside.Min.X, area.Max.Y), with)
	p.fill(image.Rect(inside.Max.X, area.Min.Y, area.Max.X, area.Max.Y), with)
}

// tint lights an area up, whatever its ground.
func (p *painter) tint(area image.Rectangle) {
	draw.Draw(p.canvas, area, image.NewUniform(p.hover), image.Point{}, draw.Over)
}

// lowest gives the bottom of an area, so many units thick.
func (p *painter) lowest(area image.Rectangle, thickness float32) image.Rectangle {
	area.Min.Y = area.Max.Y - p.px(thickness)
	return area
}

func (p *painter) face(span view.Span) *typeface { return p.look.typeface(span.Style, p.scale) }

func (p *painter) width(cell view.Cell) int {
	var width fixed.Int26_6
	for _, span := range cell {
		width += p.face(span).width(span.Text[:min(len(span.Text), longestLine)])
	}
	return width.Ceil()
}

// ellipsis stands where text was left out.
var ellipsis = view.Cell{{Text: "…", Style: view.Dim}}

// trim gives the part of a cell, written from x on, that lies between two edges, and where that starts.
// An ellipsis marks each cut, so that the rest of a number never reads as another.
func (p *painter) trim(cell view.Cell, x, left, right int) (view.Cell, int) {
	if x < left && p.width(cell) > 0 {
		// The mark takes the place of a character, so that the others keep their columns.
		hidden, rest := p.cut(cell, left-x+2*p.width(ellipsis)-1)
		cell, x = slices.Concat(ellipsis, rest), max(left, x+p.width(hidden)-p.width(ellipsis))
	}
	if _, rest := p.cut(cell, right-x); strings.TrimSpace(rest.String()) != "" {
		head, _ := p.cut(cell, right-x-p.width(ellipsis))
		cell = slices.Concat(head, ellipsis)
	}
	return cell, x
}

// write draws a cell on one line of an area, from x on. All text goes through it, so none is cut without a mark.
func (p *painter) write(cell view.Cell, x int, area image.Rectangle) {
	baseline := (area.Min.Y+area.Max.Y)/2 + p.px(4.4)
	clip := area.Intersect(p.canvas.Rect)
	cell, x = p.trim(cell, x, clip.Min.X, clip.Max.X)
	pen := fixed.I(x)
	for _, span := range cell {
		face, ink, start := p.face(span), image.NewUniform(p.tones[span.Style.Tone()]), pen.Floor()
		for _, char := range span.Text {
			if pen.Floor() >= clip.Max.X {
				break
			}
			g := face.glyph(char)
			if char != ' ' {
				at, mask := image.Pt(pen.Floor(), baseline), g.mask(char, pen)
				to := mask.Rect.Add(at).Intersect(clip)
				draw.DrawMask(p.canvas, to, ink, image.Point{}, mask, to.Min.Sub(at), draw.Over)
			}
			pen += g.advance
		}
		if covered := image.Rect(start, area.Min.Y, pen.Ceil(), area.Max.Y).Intersect(clip); p.link(covered, span.Link) {
			covered.Max.Y = baseline + p.px(3)
			p.fill(p.lowest(covered, 1), p.tones[span.Style.Tone()])
		}
	}
}

// link makes an area answer clicks, if there is anything to follow, and reports whether the mouse is on it.
func (p *painter) link(area image.Rectangle, follow func()) bool {
	if follow != nil {
		p.links = append(p.links, link{area: area, follow: follow})
	}
	return follow != nil && p.mouse.In(area)
}

// cut splits a cell after the last character that ends within a width.
func (p *painter) cut(cell view.Cell, width int) (head, tail view.Cell) {
	room := fixed.I(width)
	for i, span := range cell {
		face := p.face(span)
		for at, char := range span.Text {
			room -= face.glyph(char).advance
			if room < 0 {
				return splitCell(cell, i, at)
			}
		}
	}
	return cell, nil
}

func splitCell(cell view.Cell, span, at int) (head, tail view.Cell) {
	head, tail = slices.Clone(cell[:span+1]), slices.Clone(cell[span:])
	head[span].Text, tail[0].Text = cell[span].Text[:at], cell[span].Text[at:]
	return head, tail
}

// wrap breaks a cell into lines of a width, after spaces where it can.
func (p *painter) wrap(cell view.Cell, width int) (lines []view.Cell) {
	width = max(width, p.px(4*proseSize))
	for {
		head, tail := p.cut(cell, width)
		if tail == nil {
			return append(lines, head)
		}
		for i, span := range slices.Backward(head) {
			space := strings.LastIndexByte(span.Text, ' ')
			if comma := strings.LastIndex(span.Text, ", "); comma > 0 && span.Style&view.Prose == 0 { // Code breaks between its items.
				space = comma + 1
			}
			if space < 0 || span.Link != nil && p.width(cell[i:i+1]) < width/2 { // A short link stays whole.
				continue
			}
			if before, after := splitCell(cell, i, space+1); p.width(before) > width/3 {
				head, tail = before, after
			}
			break
		}
		lines = append(lines, head)
		cell = tail
	}
}
