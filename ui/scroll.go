package ui

import (
	"image"

	"fyne.io/fyne/v2"
)

// scrolling is how far a list is scrolled, beside its model's first row in view.
type scrolling struct {
	shift, widest int // How far the last column is scrolled sideways, and the most that it has been seen to need.
	bars          [2]bar
	wheel         float32 // The part of a row that has been scrolled.
}

// bar is a scroll bar as it was last painted. Its track is empty when all is in view.
type bar struct {
	track, thumb image.Rectangle
	level        bool
	scroll       func(share float64)
}

const (
	barWidth   = 6
	wheelRows  = 3  // For one notch,
	wheelNotch = 25 // which Fyne reports as this far.
	sideStep   = 56
)

// paintBar paints a bar for a view of some length that starts so far into a whole.
func paintBar(p *painter, level bool, start, shown, whole int, scroll func(start int)) bar {
	if shown <= 0 || shown >= whole {
		return bar{}
	}
	bounds, grip, thickness, edge := p.canvas.Rect, p.px(2*barWidth), p.px(barWidth), p.px(2)
	b := bar{level: level, scroll: func(share float64) { scroll(int(share*float64(whole-shown) + 0.5)) }}
	room := b.along(bounds.Max)
	length := max(p.px(24), room*shown/whole)
	from := (room - length) * min(start, whole-shown) / (whole - shown)
	if level {
		b.track = image.Rect(0, bounds.Max.Y-grip, bounds.Max.X, bounds.Max.Y)
		b.thumb = image.Rect(from, bounds.Max.Y-edge-thickness, from+length, bounds.Max.Y-edge)
	} else {
		b.track = image.Rect(bounds.Max.X-grip, 0, bounds.Max.X, bounds.Max.Y)
		b.thumb = image.Rect(bounds.Max.X-edge-thickness, from, bounds.Max.X-edge, from+length)
	}
	p.links = append(p.links, link{area: b.track})
	if p.mouse.In(b.track) {
		p.fill(b.thumb, p.faint)
	} else {
		p.fill(b.thumb, p.thumb)
	}
	return b
}

func (b bar) along(at image.Point) int {
	if b.level {
		return at.X
	}
	return at.Y
}

func (l *list) paintBars(p *painter) {
	bounds, shown := p.canvas.Rect, len(l.rows)
	if shown > 1 && l.rows[shown-1].area.Max.Y > bounds.Max.Y {
		shown--
	}
	l.bars[0] = paintBar(p, false, l.model.Top, shown, l.model.Len(), func(top int) {
		if top >= l.model.Len()-shown { // Rows of other heights may lie at the end.
			top = l.model.Len()
		}
		l.scrollTo(top)
	})
	l.bars[1] = paintBar(p, true, l.shift, bounds.Dx(), bounds.Dx()+l.widest, func(shift int) { l.shiftTo(shift) })
}

func (l *list) barAt(at image.Point) *bar {
	for i := range l.bars {
		if at.In(l.bars[i].track) {
			return &l.bars[i]
		}
	}
	return nil
}

// grabBar begins to drag a thumb by where it was taken. A press beside it first brings its middle there.
func (l *list) grabBar(at image.Point) bool {
	grabbed := l.barAt(at)
	if grabbed == nil {
		return false
	}
	b := *grabbed
	length, grip := b.along(b.thumb.Size()), b.along(at.Sub(b.thumb.Min))
	beside := grip < 0 || grip > length
	if beside {
		grip = length / 2
	}
	l.drag = func(to image.Point) {
		b.scroll(max(0, min(1, float64(b.along(to)-grip)/float64(max(1, b.along(b.track.Size())-length)))))
	}
	if beside {
		l.drag(at)
	}
	return true
}

// Scrolled implements fyne.Scrollable.
func (l *list) Scrolled(event *fyne.ScrollEvent) {
	l.window.closeFloating(l)
	l.scrollSideways(-event.Scrolled.DX * sideStep / wheelNotch)
	l.wheel -= event.Scrolled.DY * wheelRows / wheelNotch
	rows := int(l.wheel)
	l.wheel -= float32(rows)
	l.scrollTo(l.model.Top + rows)
}

func (l *list) scrollSideways(by float32) { l.shiftTo(l.shift + int(by*l.painter.scale)) }

func (l *list) shiftTo(shift int) {
	l.shift = max(0, min(shift, l.widest))
	l.Refresh()
}

func (l *list) scrollTo(top int) {
	l.model.Top = max(0, min(top, l.model.Len()-1))
	l.Refresh()
}
