package ui

import (
	"image"
	"time"

	"fyne.io/fyne/v2"

	"cairn/app/browse/view"
)

// tip is the whole of a text that was shortened in an area, or what a button there does.
type tip struct {
	area image.Rectangle
	text view.Cell
}

// timer does one thing after the pointer has rested. Each new wait replaces the last.
type timer struct {
	window *window
	waits  int
}

const restTime = 350 * time.Millisecond

func (t *timer) stop() { t.waits++ }

func (t *timer) start(then func()) {
	t.stop()
	wait := t.waits
	t.window.after(restTime, func() {
		if wait == t.waits {
			then()
		}
	})
}

// tips shows a tip beside the pointer. It has a picture in the window and one over the prompt, which covers that.
type tips struct {
	timer
	inWindow, inPrompt *surface
	over               *surface // Which has offered the tip that shows, or is about to.
	offered            tip
	lines              []view.Cell
}

func newTips(w *window) *tips {
	t := &tips{timer: timer{window: w}, inWindow: &surface{}, inPrompt: &surface{}}
	t.inWindow.init(t.inWindow, w, t.paint)
	t.inPrompt.init(t.inPrompt, w, t.paint)
	t.hide()
	return t
}

func (t *tips) hide() {
	t.stop()
	t.over, t.offered, t.lines = nil, tip{}, nil
	room{}.give(t.inWindow)
	room{}.give(t.inPrompt)
}

// isStale reports whether a surface has offered a tip that is no longer the one under the pointer.
func (t *tips) isStale(s *surface) bool {
	under := s.tipAt(s.painter.mouse)
	return t.over == s && (under.area != t.offered.area || under.text.String() != t.offered.text.String())
}

// offer shows the tip under the pointer by a place on the canvas, once the pointer has rested there.
func (t *tips) offer(s *surface, at fyne.Position) {
	const widest, mostLines = 760, 16
	if t.over == s && t.lines != nil && !t.isStale(s) {
		return
	}
	t.hide()
	offered := s.tipAt(s.painter.mouse)
	if offered.text == nil {
		return
	}
	t.over, t.offered = s, offered
	t.start(func() {
		w, picture, bounds := t.window, t.inPrompt, t.window.Canvas().Size()
		if w.model.Prompt == nil {
			picture, bounds, at = t.inWindow, w.Content().Size(), at.Subtract(w.Content().Position())
		}
		p, width := picture.measurer(), 0
		t.lines = p.wrap(offered.text, int(min(w.look.zoomed(widest), bounds.Width-4*margin)*picture.density)-2*p.px(margin))
		if len(t.lines) > mostLines {
			t.lines = append(t.lines[:mostLines-1], ellipsis)
		}
		for _, line := range t.lines {
			width = max(width, p.width(line))
		}
		size := fyne.NewSize(picture.units(width+2*p.px(margin)+1), picture.units(len(t.lines)*p.px(wrappedHeight)+p.px(margin)))
		pointer := room{at.SubtractXY(margin, margin), fyne.NewSize(1, w.look.zoomed(stripHeight))}
		pointer.beside(size, bounds).give(picture)
		picture.Refresh()
	})
}

func (t *tips) paint(p *painter) {
	p.outline(p.canvas.Rect, p.raised, p.faint)
	line := image.Rect(p.px(margin), p.px(margin/2), p.canvas.Rect.Max.X, p.px(margin/2)+p.px(wrappedHeight))
	for _, text := range t.lines {
		p.write(text, line.Min.X, line)
		line = line.Add(image.Pt(0, line.Dy()))
	}
}
