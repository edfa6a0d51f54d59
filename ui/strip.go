package ui

import (
	"image"

	"fyne.io/fyne/v2"

	"cairn/app/browse"
)

// chip is one item of a strip: a tab, a button or a label.
type chip struct {
	cell   browse.Cell
	tap    func()
	active bool
}

func label(tone browse.Style, text string) chip { return chip{cell: (tone | browse.Prose).Cell(text)} }

func button(text string, tap func()) chip {
	return chip{cell: (browse.Link | browse.Prose).Cell(text), tap: tap}
}

// tab is a choice among others, or a switch, underlined while it is on.
func tab(text string, active bool, tap func()) chip {
	c := label(browse.Dim, text)
	if active {
		c = label(browse.Plain, text)
	}
	c.tap, c.active = tap, active
	return c
}

// strip is one line of chips: a pane's header, the tabs, or the status bar.
type strip struct {
	surface
	left, right []chip
	focused     bool
	progress    float32 // From 0 to 1.
}

func newStrip(w *window) *strip {
	s := &strip{}
	s.init(s, w, s.paintChips)
	return s
}

func (s *strip) set(left, right []chip) {
	s.left, s.right = left, right
	s.raster.Refresh()
}

// Tapped implements fyne.Tappable.
func (s *strip) Tapped(event *fyne.PointEvent) {
	if !s.follow(event.Position) {
		s.window.refresh() // Fyne has dropped the focus.
	}
}

func (s *strip) paintChips(p *painter) {
	bounds, pad := p.canvas.Rect, p.px(margin)
	p.fill(bounds, p.header)
	edge := p.lowest(bounds, 1)
	p.fill(edge, p.border)
	p.fill(edge.Sub(edge.Min), p.border)
	done := p.lowest(bounds, 3)
	done.Max.X = int(float32(done.Dx()) * s.progress)
	p.fill(done, p.tones[browse.Link])

	widths := func(chips []chip) (each []int, total int) {
		for _, c := range chips {
			each = append(each, p.width(c.cell)+2*pad)
			total += each[len(each)-1]
		}
		return each, total
	}
	left, leftTotal := widths(s.left)
	right, rightTotal := widths(s.right)
	// The widest chips give way first, so a long caption never hides a tab or a button.
	for most := bounds.Dx(); leftTotal+rightTotal > bounds.Dx() && most > 4*pad; most -= pad / 2 {
		leftTotal, rightTotal = limit(left, most), limit(right, most)
	}
	s.paintRun(p, s.left, left, 0)
	s.paintRun(p, s.right, right, max(leftTotal, bounds.Dx()-rightTotal))
}

// limit lowers each width to at most so much, and gives their sum.
func limit(widths []int, most int) (total int) {
	for i := range widths {
		widths[i] = min(widths[i], most)
		total += widths[i]
	}
	return total
}

func (s *strip) paintRun(p *painter, chips []chip, widths []int, x int) {
	pad := p.px(margin)
	for i, c := range chips {
		area := image.Rect(x, p.px(1), x+widths[i], p.canvas.Rect.Dy()-p.px(1))
		if c.tap != nil && p.mouse.In(area) {
			p.fill(area, p.idle)
		}
		p.write(p.shorten(c.cell, widths[i]-2*pad, false), x+pad, area)
		p.link(area, c.tap)
		if c.active {
			line := p.thumb
			if s.focused {
				line = p.tones[browse.Link]
			}
			p.fill(p.lowest(image.Rect(x+pad/2, 0, area.Max.X-pad/2, area.Max.Y), 2), line)
		}
		x += widths[i]
	}
}
