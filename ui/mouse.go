package ui

import (
	"image"
	"slices"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"cairn/app/browse/settings"
	"cairn/app/browse/view"
	"cairn/app/browse/work"
)

// pointer is what the mouse is doing in a list.
type pointer struct {
	drag    func(to image.Point) // Nil where a drag does nothing.
	release func()               // Follows a press on a link that does not become a drag.
}

// clicks tells double and triple clicks from single ones, as Fyne would delay every single one to do so.
type clicks struct {
	at    fyne.Position
	count int
	spent bool // One of them has acted, and what now lies under the pointer is not what the user saw.
	press *int // Tells the last from those before it.
}

// countClick counts a press among those in quick succession at one place. It gives 0 for one that is to be ignored.
func (w *window) countClick(event *desktop.MouseEvent) int {
	const firstFrame, interval, slack = 50 * time.Millisecond, 350 * time.Millisecond, 4
	c, press := &w.clicks, new(int)
	moved := event.AbsolutePosition.Subtract(c.at)
	if max(moved.X, -moved.X, moved.Y, -moved.Y) > slack || event.Button != desktop.MouseButtonPrimary {
		*c = clicks{}
	}
	c.at, c.press = event.AbsolutePosition, press
	c.count++
	// Events carry no time, and the next waits while this one's answer is drawn. So the interval begins after that, however slow it is.
	w.after(firstFrame, func() {
		w.after(interval, func() {
			if c.press == press {
				*c = clicks{}
			}
		})
	})
	if c.spent {
		return 0
	}
	return c.count
}

// MouseDown implements desktop.Mouseable.
func (l *list) MouseDown(event *desktop.MouseEvent) {
	w, at := l.window, l.pixel(event.Position)
	l.pointer = pointer{}
	count := w.countClick(event)
	if count == 0 || event.Button != desktop.MouseButtonPrimary && event.Button != desktop.MouseButtonSecondary {
		return
	}
	// The rows are those that the user saw, so they are looked at before anything changes them.
	link, row := l.linkAt(at), slices.IndexFunc(l.rows, func(row paintedRow) bool { return at.In(row.area) })
	var painted paintedRow
	if row >= 0 {
		painted = l.rows[row]
	}
	w.act(func() {
		w.closeFloating(l)
		w.focus(l.focusable())
		primary := event.Button == desktop.MouseButtonPrimary
		switch {
		case primary && (l.grabBar(at) || l.grabRule(at, count)):
		case primary && link.follow != nil && !l.hasText():
			if row >= 0 && !l.model.Row(painted.index).Inert {
				l.model.Place(view.Position{Row: painted.index}, false)
			}
			l.release = link.follow
		case row >= 0 && l.hasText():
			l.clickText(painted.index, event, count)
			if primary && count == 1 && event.Modifier == 0 {
				l.release = link.follow
			}
		case row >= 0:
			l.clickRow(painted, event, count)
		}
	})
}

// MouseUp implements desktop.Mouseable.
func (l *list) MouseUp(*desktop.MouseEvent) {
	follow := l.release
	l.pointer = pointer{}
	if follow != nil {
		l.window.clicks.spent = true
		l.window.act(follow)
	}
}

// Dragged implements fyne.Draggable.
func (l *list) Dragged(event *fyne.DragEvent) {
	if l.drag != nil {
		l.release = nil
		l.drag(l.pixel(event.Position))
		l.bind(l.model)
	}
}

// DragEnd implements fyne.Draggable.
func (l *list) DragEnd() {}

func (l *list) clickRow(painted paintedRow, event *desktop.MouseEvent, count int) {
	m, row := l.model, l.model.Row(painted.index)
	switch {
	case row.Inert:
	case event.Button != desktop.MouseButtonPrimary:
		if !m.Marked(painted.index) {
			m.Move(painted.index)
		}
		l.showMenu(event.AbsolutePosition)
	case event.Modifier&fyne.KeyModifierShift != 0:
		m.Place(view.Position{Row: painted.index}, true)
	case event.Modifier&fyne.KeyModifierControl != 0:
		m.ToggleMark(painted.index)
	case l.pixel(event.Position).In(painted.twisty):
		m.Move(painted.index)
		work.Call(row.Toggle)
	case l.buttons || row.Button || count == 2 && painted.index == m.Cursor:
		m.Move(painted.index)
		l.window.clicks.spent = true
		if !m.Activate() && count == 2 {
			l.showWhole()
		}
	default:
		m.Move(painted.index)
		l.drag = func(to image.Point) {
			if row := l.rowNear(to); row != m.Cursor {
				m.Place(view.Position{Row: row}, true)
			}
		}
	}
}

func (l *list) clickText(row int, event *desktop.MouseEvent, count int) {
	m, pixel := l.model, l.pixel(event.Position)
	at, _ := l.positionAt(pixel, true)
	under, _ := l.positionAt(pixel, false)
	from, to := m.Selected()
	switch {
	case event.Button != desktop.MouseButtonPrimary:
		if at.Before(from) || to.Before(at) {
			m.Place(under, false)
		}
		l.showMenu(event.AbsolutePosition)
		return
	case event.Modifier&fyne.KeyModifierControl != 0 && l.onFollow != nil:
		m.Place(under, false)
		l.onFollow()
		return
	case count == 2:
		m.SelectWord(under)
	case count > 2 || l.inGutter(row, pixel):
		m.SelectLine(row)
	default:
		m.Place(at, event.Modifier&fyne.KeyModifierShift != 0)
		work.Call(m.Current().Select)
	}
	from, to = m.Selected()
	l.drag = func(pixel image.Point) {
		switch at, _ := l.positionAt(pixel, true); {
		case event.Modifier&fyne.KeyModifierShift != 0:
			m.Place(at, true)
		case at.Before(from): // The word or the line that the clicks took stays selected.
			m.Select(to, at)
		case at.Before(to):
			m.Select(from, to)
		default:
			m.Select(from, at)
		}
	}
}

// rowNear gives the row at a height. Above or below the list it is the next that is out of view, so that a drag scrolls.
func (l *list) rowNear(at image.Point) int {
	if len(l.rows) == 0 {
		return max(0, l.model.Cursor)
	}
	if at.Y < 0 {
		return max(0, l.rows[0].index-1)
	}
	for _, row := range l.rows {
		if at.Y < row.area.Max.Y {
			return row.index
		}
	}
	return min(l.rows[len(l.rows)-1].index+1, l.model.Len()-1)
}

// ruleAt gives the number of the line between columns that is at a point, or -1.
func (l *list) ruleAt(at image.Point) int {
	const reach = 3
	return slices.IndexFunc(l.rules, func(x int) bool { return max(at.X-x, x-at.X) <= l.painter.px(reach) })
}

// grabRule begins to drag the edge of a column. A double click fits it to its text again.
func (l *list) grabRule(at image.Point, count int) bool {
	const narrowest = 0.05
	rule, width := l.ruleAt(at), float32(l.painter.canvas.Rect.Dx())
	set := func(share float32) {
		l.window.model.Adjust(func(s *settings.Settings) { *[]*float32{&s.Columns.Name, &s.Columns.Type}[rule] = share })
		l.widths = nil
		l.Refresh()
	}
	switch {
	case rule >= 0 && count == 2:
		set(0)
	case rule == 0:
		l.drag = func(to image.Point) { set(max(narrowest, float32(to.X)/width)) }
	case rule == 1:
		l.drag = func(to image.Point) { set(max(narrowest, 1-float32(to.X)/width)) }
	}
	return rule >= 0
}

// MouseIn implements desktop.Hoverable.
func (l *list) MouseIn(event *desktop.MouseEvent) { l.MouseMoved(event) }

// MouseMoved implements desktop.Hoverable.
func (l *list) MouseMoved(event *desktop.MouseEvent) {
	l.surface.MouseMoved(event)
	if l.onPoint != nil {
		l.onPoint(l.positionAt(l.painter.mouse, false))
	}
}

// MouseOut implements desktop.Hoverable.
func (l *list) MouseOut() {
	l.surface.MouseOut()
	if l.onPoint != nil {
		l.onPoint(view.Position{Row: -1}, false)
	}
}

// Cursor implements desktop.Cursorable.
func (l *list) Cursor() desktop.Cursor {
	mouse := l.painter.mouse
	at, onText := l.positionAt(mouse, false)
	switch {
	case l.ruleAt(mouse) >= 0:
		return desktop.HResizeCursor
	case l.linkAt(mouse).follow != nil:
	case onText && l.canFollow != nil && l.window.held()&fyne.KeyModifierControl != 0 && l.canFollow(at):
		return desktop.PointerCursor
	case l.hasText() && !l.inGutter(at.Row, mouse) && l.barAt(mouse) == nil:
		return desktop.TextCursor
	}
	return l.surface.Cursor()
}
