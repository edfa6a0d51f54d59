package ui

import (
	"unicode/utf8"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"

	"cairn/app/browse/work"
)

// field is a line of text that narrows or fills a list, and passes on to the list the keys that move in it.
type field struct {
	widget.Entry
	window   *window
	list     *list
	keys     map[fyne.KeyName]func()
	onFocus  func()
	updating bool
}

func newField(w *window, l *list, typed func(string)) *field {
	f := &field{window: w, list: l}
	f.ExtendBaseWidget(f)
	f.Scroll = fyne.ScrollHorizontalOnly // It is not monospace, as Fyne cuts off that font's underscores.
	f.MinSize()                          // Fyne's Entry takes no key until it has been measured, which a hidden one is not.
	f.OnChanged = func(text string) {
		if !f.updating {
			w.act(func() { typed(text) })
		}
	}
	return f
}

// bind shows the model's text, with the caret at its end if that is not what was typed.
func (f *field) bind(text, hint string) { f.bindAt(text, len(text), hint) }

// bindAt is bind with the caret at a byte of the text.
func (f *field) bindAt(text string, caret int, hint string) {
	if hint != f.PlaceHolder {
		f.SetPlaceHolder(hint)
	}
	if text != f.Text {
		f.updating = true
		f.Entry.TypedKey(&fyne.KeyEvent{Name: fyne.KeyEnd}) // It drops any selection.
		f.SetText(text)
		f.CursorColumn = utf8.RuneCountInString(text[:caret])
		f.Refresh()
		f.updating = false
	}
}

// caret gives the byte of the text at which the caret stands.
func (f *field) caret() int {
	chars := []rune(f.Text)
	return min(len(string(chars[:min(f.CursorColumn, len(chars))])), len(f.Text))
}

// AcceptsTab implements fyne.Tabbable.
func (f *field) AcceptsTab() bool { return f.keys[fyne.KeyTab] != nil }

// FocusGained implements fyne.Focusable.
func (f *field) FocusGained() {
	f.Entry.FocusGained()
	work.Call(f.onFocus)
}

// TypedKey implements fyne.Focusable.
func (f *field) TypedKey(event *fyne.KeyEvent) {
	switch key := event.Name; {
	case f.keys[key] != nil:
		f.window.act(f.keys[key])
	case key == fyne.KeyUp || key == fyne.KeyDown || key == fyne.KeyPageUp || key == fyne.KeyPageDown || len(key) > 1 && key[0] == 'F':
		f.list.TypedKey(event)
	default:
		f.Entry.TypedKey(event)
	}
}
