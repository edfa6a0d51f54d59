package ui

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"cairn/app/browse/settings"
)

// divider is the unseen handle over the border between panes.
type divider struct {
	surface
	upright bool
	drag    func(splits *settings.Splits, by fyne.Delta)
}

const dividerGrip = 6

func newDivider(w *window, upright bool, drag func(*settings.Splits, fyne.Delta)) *divider {
	d := &divider{upright: upright, drag: drag}
	d.init(d, w, func(p *painter) {
		if upright { // The header below a level one is its line.
			line := p.canvas.Rect
			line.Min.X = line.Dx()/2 - p.px(1)
			line.Max.X = line.Min.X + p.px(1)
			p.fill(line, p.border)
		}
	})
	return d
}

// along lays the divider over the left or top edge of a room.
func (d *divider) along(r room) {
	if d.upright {
		r.at.X -= dividerGrip / 2
		r.left(dividerGrip).give(d)
	} else {
		r.at.Y -= dividerGrip / 2
		r.top(dividerGrip).give(d)
	}
}

// Cursor implements desktop.Cursorable.
func (d *divider) Cursor() desktop.Cursor {
	if d.upright {
		return desktop.HResizeCursor
	}
	return desktop.VResizeCursor
}

// Dragged implements fyne.Draggable.
func (d *divider) Dragged(event *fyne.DragEvent) {
	d.window.act(func() { d.window.model.Adjust(func(s *settings.Settings) { d.drag(&s.Splits, event.Dragged) }) })
}

// DragEnd implements fyne.Draggable.
func (d *divider) DragEnd() {}
