package ui

import (
	"image"

	"fyne.io/fyne/v2"

	"cairn/app/browse/view"
	"cairn/app/browse/work"
)

// list shows a view.List, however long, by painting only the rows in view. Every pane is one.
type list struct {
	surface
	format
	hooks
	model *view.List

	empty   view.List
	focused bool
	drawn   listState
	rows    []paintedRow
	widths  []int // Of the columns. They only grow while the rows stay, so that scrolling is calm.
	rules   []int // Where the columns that can be dragged begin.
	corner  chip  // At the lower right, if it has any text.
	scrolling
	pointer
}

// hooks are what a list's owner adds to it. Each may be nil.
type hooks struct {
	onFocus                    func()
	onRune                     func(rune)
	onEnter, onEscape, onSpace func()
	onPoint                    func(at view.Position, onText bool) // The pointer has moved, or left.
	onFollow                   func()                              // A click with Ctrl, after it has moved the caret.
	canFollow                  func(view.Position) bool
}

// listState is what makes a list look different.
type listState struct {
	model                    *view.List
	version, touches, cursor int
}

type paintedRow struct {
	index  int
	area   image.Rectangle
	twisty image.Rectangle
	text   []textLine // Where its text can be selected.
}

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
	state := listState{model, model.Version, model.Touches, model.Cursor}
	if state == l.drawn && model.Reveal == view.Stay {
		return
	}
	if model != l.model || model.Version != l.drawn.version {
		// Until the next painting, a click must not reach what the old rows led to.
		l.widths, l.shift, l.widest, l.rows, l.painter.links = nil, 0, 0, nil, nil
	}
	l.model, l.drawn = model, state
	l.Refresh()
}

// hasText reports whether it is text that is selected in the list, and not rows.
func (l *list) hasText() bool { return l.model.Lines != nil }

// rowAt gives the painted row with an index.
func (l *list) rowAt(index int) (paintedRow, bool) {
	for _, row := range l.rows {
		if row.index == index {
			return row, true
		}
	}
	return paintedRow{}, false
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
