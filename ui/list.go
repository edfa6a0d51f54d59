package ui

import (
	"image"
	"slices"
	"time"

	"cairn/app/browse/view"
	"cairn/app/browse/work"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
)

// list shows a view.List, however long, by painting only the rows in view. Every pane is one.
type list struct {
	surface
	format
	model             *view.List
	onFocus           func()
	onRune            func(rune)
	onEnter, onEscape func()

	empty     view.List
	focused   bool
	drawn     listState
	rows      []paintedRow
	widths    []int           // Of the columns. They only grow while the rows stay, so that scrolling is calm.
	shift     int             // How far the last column is scrolled sideways.
	cutOff    bool            // It goes on past the right edge.
	bar       image.Rectangle // The scroll bar's thumb, as last painted.
	wheel     float32         // The part of a row that has been scrolled.
	dragging  bool            // The scroll bar is being dragged.
	lastClick time.Time
}

// listState is what makes a list look different.
type listState struct {
	model           *view.List
	version, cursor int
}

type paintedRow struct {
	index  int
	area   image.Rectangle
	twisty image.Rectangle
}

const (
	doubleClick = 400 * time.Millisecond
	wheelRows   = 3  // For one notch,
	wheelNotch  = 25 // which Fyne reports as this far.
	sideStep    = 56
)

func newList(w *window, f format) *list {
	l := &list{format: f}
	l.model = &l.empty
	l.init(l, w, l.paintRows)
	return l
}

// bind shows a model, and repaints if it has changed.
func (l *list) bind(model *view.List) {
	if model == nil {
		model = &l.empty
	}
	state := listState{model, model.Version, model.Cursor}
	if state == l.drawn && model.Reveal == view.Stay {
		return
	}
	if model != l.model || model.Version != l.drawn.version {
		// Until the next painting, a click must not reach what the old rows led to.
		l.widths, l.shift, l.rows, l.painter.links = nil, 0, nil, nil
	}
	l.model, l.drawn = model, state
	l.Refresh()
}

// focusable gives the widget that the list is part of.
func (l *list) focusable() fyne.Focusable { return l.self.(fyne.Focusable) }

// FocusGained implements fyne.Focusable.
func (l *list) FocusGained() {
	l.focused = true
	l.Refresh()
	work.Call(l.onFocus)
}

// FocusLost implements fyne.Focusable.
func (l *list) FocusLost() {
	l.focused = false
	l.Refresh()
}

// TypedRune implements fyne.Focusable.
func (l *list) TypedRune(char rune) {
	if l.onRune != nil && char != ' ' {
		l.window.act(func() { l.onRune(char) })
	}
}

// TypedKey implements fyne.Focusable.
func (l *list) TypedKey(event *fyne.KeyEvent) { l.window.act(func() { l.press(event.Name) }) }

// TypedShortcut implements fyne.Shortcutable.
func (l *list) TypedShortcut(shortcut fyne.Shortcut) {
	if _, isCopy := shortcut.(*fyne.ShortcutCopy); isCopy {
		l.window.act(l.copyRow)
	}
}

func (l *list) press(key fyne.KeyName) {
	m := l.model
	from, page := m.Cursor, max(1, len(l.rows)-2)
	if from < 0 {
		from = m.Top - 1
	}
	switch key {
	case fyne.KeyUp:
		m.Move(from - 1)
	case fyne.KeyDown:
		m.Move(from + 1)
	case fyne.KeyPageUp:
		m.Move(from - page)
	case fyne.KeyPageDown:
		m.Move(from + page)
	case fyne.KeyHome:
		m.Move(0)
	case fyne.KeyEnd:
		m.Move(m.Len() - 1)
	case fyne.KeyLeft:
		l.scrollSideways(-sideStep)
		m.Collapse()
	case fyne.KeyRight:
		l.scrollSideways(sideStep)
		m.Expand()
	case fyne.KeyReturn, fyne.KeyEnter:
		if !work.Call(l.onEnter) {
			m.Activate()
		}
	case fyne.KeyEscape:
		if l.window.model.Prompt == nil && l.window.model.Status().Busy || !work.Call(l.onEscape) {
			l.window.model.Cancel()
		}
	case fyne.KeyDelete:
		work.Call(m.Current().Remove)
	case fyne.KeySpace:
		if l.buttons {
			m.Activate()
		} else {
			l.showWhole()
		}
	case desktop.KeyMenu:
		l.showActions()
	default:
		l.window.pressed(key)
	}
}

func (l *list) scrollSideways(by float32) {
	if l.wide && (by < 0 || l.cutOff) {
		l.shift = max(0, l.shift+int(by*l.painter.scale))
		l.Refresh()
	}
}

// Scrolled implements fyne.Scrollable.
func (l *list) Scrolled(event *fyne.ScrollEvent) {
	l.scrollSideways(-event.Scrolled.DX)
	l.wheel -= event.Scrolled.DY * wheelRows / wheelNotch
	rows := int(l.wheel)
	l.wheel -= float32(rows)
	l.scrollTo(l.model.Top + rows)
}

func (l *list) scrollTo(top int) {
	l.model.Top = max(0, min(top, l.model.Len()-1))
	l.Refresh()
}

// Dragged implements fyne.Draggable.
func (l *list) Dragged(event *fyne.DragEvent) {
	if l.dragging {
		l.dragBarTo(event.Position)
	}
}

// DragEnd implements fyne.Draggable.
func (l *list) DragEnd() {}

// dragBarTo puts the middle of the scroll bar's thumb at a position.
func (l *list) dragBarTo(at fyne.Position) {
	thumb := l.bar.Dy()
	share := float64(l.pixel(at).Y-thumb/2) / float64(max(1, l.painter.canvas.Rect.Dy()-thumb))
	l.scrollTo(int(share * float64(l.model.Len()-len(l.rows)+1)))
}

// MouseUp implements desktop.Mouseable.
func (l *list) MouseUp(*desktop.MouseEvent) {}

// MouseDown implements desktop.Mouseable.
func (l *list) MouseDown(event *desktop.MouseEvent) {
	l.window.focus(l.focusable())
	at := l.pixel(event.Position)
	l.dragging = !l.bar.Empty() && at.X >= l.bar.Min.X-l.bar.Dx()
	if l.dragging {
		l.dragBarTo(event.Position)
		return
	}
	if event.Button == desktop.MouseButtonPrimary && l.follow(event.Position) {
		return
	}
	if i := slices.IndexFunc(l.rows, func(row paintedRow) bool { return at.In(row.area) }); i >= 0 {
		painted := l.rows[i]
		l.window.act(func() { l.click(painted, event) })
	}
}

// click tells a double click itself, as Fyne would delay every single one.
func (l *list) click(painted paintedRow, event *desktop.MouseEvent) {
	row := l.model.Row(painted.index)
	if row.Inert {
		return
	}
	again := painted.index == l.model.Cursor && time.Since(l.lastClick) < doubleClick
	l.lastClick = time.Now()
	l.model.Move(painted.index)
	switch {
	case event.Button != desktop.MouseButtonPrimary:
		l.showMenu(event.AbsolutePosition)
	case l.pixel(event.Position).In(painted.twisty):
		row.Toggle()
	case again || l.buttons:
		l.lastClick = time.Time{}
		if !l.model.Activate() && again {
			l.showWhole()
		}
	}
}
