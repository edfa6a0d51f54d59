package ui

import (
	"image"
	"slices"

	"cairn/app/browse/view"
	"cairn/app/browse/work"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
)

// chip is one item of a strip: a tab, a button or a label.
type chip struct {
	cell   view.Cell
	tap    func()
	middle func() // For the middle button.
	hint   string // Shows when the pointer rests on it.
	kind   textKind
	active bool
	ruled  bool // A line parts it from the one before.
}

func (c chip) hinted(hint string) chip {
	c.hint = hint
	return c
}

func label(tone view.Style, text string) chip { return chip{cell: tone.ProseCell(text)} }

func button(text string, tap func()) chip {
	return chip{cell: view.Link.ProseCell(text), tap: tap}
}

// tab is a choice among others, or a switch, underlined while it is on.
func tab(text string, active bool, tap func()) chip {
	c := label(view.Dim, text)
	if active {
		c = label(view.Plain, text)
	}
	c.tap, c.active = tap, active
	return c
}

// strip is one line of chips: a pane's header, the tabs, or the status bar.
type strip struct {
	surface
	left, right []chip
	focused     bool
	plain       bool    // It is part of the pane beneath it.
	progress    float32 // From 0 to 1.
}

func newStrip(w *window) *strip {
	s := &strip{}
	s.init(s, w, s.paintChips)
	return s
}

func (s *strip) set(left, right []chip) {
	s.left, s.right = left, right
	s.Refresh()
}

// Tapped implements fyne.Tappable.
func (s *strip) Tapped(event *fyne.PointEvent) {
	follow := s.linkAt(s.pixel(event.Position)).follow
	s.window.act(func() { // Even with nothing to follow, as Fyne has dropped the focus.
		if !s.window.clicks.spent {
			s.window.closeFloating(nil)
			work.Call(follow)
		}
	})
}

// MouseDown implements desktop.Mouseable.
func (s *strip) MouseDown(event *desktop.MouseEvent) { s.window.countClick(event) }

// MouseUp implements desktop.Mouseable.
func (s *strip) MouseUp(event *desktop.MouseEvent) {
	if middle := s.linkAt(s.pixel(event.Position)).middle; event.Button == desktop.MouseButtonTertiary && middle != nil {
		s.window.act(middle)
	}
	if event.Button != desktop.MouseButtonPrimary {
		s.window.after(0, s.window.refresh) // Fyne is about to drop the focus.
	}
}

func (s *strip) paintChips(p *painter) {
	bounds := p.canvas.Rect
	p.fill(bounds, p.header)
	if s.plain {
		p.fill(bounds, p.paper)
	}
	edge := p.lowest(bounds, 1)
	p.fill(edge, p.border)
	if !s.plain {
		p.fill(edge.Sub(edge.Min), p.border)
	}
	done := p.lowest(bounds, 3)
	done.Max.X = int(float32(done.Dx()) * s.progress)
	p.fill(done, p.tones[view.Link])

	chips, widths := slices.Concat(s.left, s.right), []int{}
	for _, c := range chips {
		widths = append(widths, p.width(c.cell))
	}
	// The padding of a row of tabs gives way first, and then the widest texts, so a long caption never hides a tab or a button.
	pad := p.px(margin)
	overflows := func(most int) bool { return limit(widths, most)+2*pad*len(chips) > bounds.Dx() }
	if max(len(s.left), len(s.right)) > 2 && overflows(bounds.Dx()) {
		pad = p.px(margin / 2)
	}
	for most := bounds.Dx(); most > p.px(2*margin) && overflows(most); {
		most -= p.px(margin / 2)
	}
	x := 0
	for i, c := range chips {
		if i == len(s.left) {
			x = max(x, bounds.Dx()-limit(widths[i:], bounds.Dx())-2*pad*len(s.right))
		}
		area := image.Rect(x, p.px(1), x+widths[i]+2*pad, bounds.Dy()-p.px(1))
		paintChip(p, c, area, pad)
		s.underline(p, c, area, pad)
		x = area.Max.X
	}
}

// limit lowers each width to at most so much, and gives their sum.
func limit(widths []int, most int) (total int) {
	for i := range widths {
		widths[i] = min(widths[i], most)
		total += widths[i]
	}
	return total
}

func paintChip(p *painter, c chip, area image.Rectangle, pad int) {
	if c.tap != nil {
		p.links = append(p.links, link{area, c.tap, c.middle})
	}
	if c.tap != nil && p.mouse.In(area) {
		p.fill(area, p.idle)
	}
	if c.ruled {
		p.fill(image.Rect(area.Min.X, area.Min.Y, area.Min.X+p.px(1), area.Max.Y), p.border)
	}
	p.put(c.cell, image.Rect(area.Min.X+pad, area.Min.Y, area.Max.X-pad, area.Max.Y), column{kind: c.kind})
	if c.hint != "" {
		p.tips = append(p.tips, tip{area, view.Plain.ProseCell(c.hint)})
	}
}

func (s *strip) underline(p *painter, c chip, area image.Rectangle, pad int) {
	if c.active {
		line := p.thumb
		if s.focused {
			line = p.tones[view.Link]
		}
		p.fill(p.lowest(image.Rect(area.Min.X+pad/2, 0, area.Max.X-pad/2, area.Max.Y), 2), line)
	}
}

// width gives the width that the chips at the right need.
func (s *strip) width() float32 {
	p, total := s.measurer(), 0
	for _, c := range s.right {
		total += p.width(c.cell) + 2*p.px(margin)
	}
	return s.units(total)
}
