package ui

import (
	"fyne.io/fyne/v2"

	"cairn/app/browse"
	"cairn/app/browse/panes"
)

// watchEditor is a field over the row of a watch, with its value and completions beneath it. It keeps within its column of the window.
type watchEditor struct {
	field     *field
	choices   *list
	variables *list
}

func newWatchEditor(w *window, variables *list) *watchEditor {
	e := &watchEditor{variables: variables, choices: newList(w, format{framed: true, ground: raised, columns: valueColumns})}
	with := func(do func(*panes.WatchEditor)) func() {
		return func() {
			if s := w.model.Session(); s != nil && s.Variables.Editor != nil {
				do(s.Variables.Editor)
			}
		}
	}
	e.field = newField(w, e.choices, func(text string) { with(func(m *panes.WatchEditor) { m.Type(text, e.field.caret()) })() })
	accept := with((*panes.WatchEditor).Accept)
	e.field.keys = map[fyne.KeyName]func(){
		fyne.KeyEscape: with((*panes.WatchEditor).Cancel), fyne.KeyReturn: accept, fyne.KeyEnter: accept,
		fyne.KeyTab: with((*panes.WatchEditor).Complete),
	}
	return e
}

// bind shows the session's editor, if it has one. The corner of Variables is at origin, within some bounds.
func (e *watchEditor) bind(s *browse.Session, origin fyne.Position, bounds fyne.Size) {
	const tallest = 240
	if s != nil && s.Variables.Editor != nil && s.Focus != panes.Variables {
		s.Variables.Editor.Commit()
	}
	if s == nil || s.Variables.Editor == nil {
		e.choices.bind(nil)
		room{}.give(e.field)
		room{}.give(e.choices)
		return
	}
	model, l := s.Variables.Editor, e.variables
	e.field.bindAt(model.Text, model.Caret, "An expression")
	e.choices.bind(&model.List)
	e.choices.focused = true // The field passes it the keys.

	l.paintNow()
	row, _ := l.rowAt(l.model.Cursor)
	line, height := l.roomOf(row.area, origin), e.field.MinSize().Height
	line.at.Y = max(origin.Y, line.at.Y-whole((height-line.size.Height)/2))
	line.size = fyne.NewSize(l.Size().Width, height)
	line.give(e.field)
	size := fyne.NewSize(line.size.Width, e.choices.heightFor(line.size.Width, l.window.look.zoomed(tallest)))
	line.beside(size, bounds).give(e.choices)
}
