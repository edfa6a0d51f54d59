package ui

import (
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"cairn/app/browse/view"
	"cairn/app/browse/work"
)

// TypedRune implements fyne.Focusable.
func (l *list) TypedRune(char rune) {
	if l.onRune != nil && char != ' ' {
		l.window.act(func() { l.onRune(char) })
	}
}

// TypedKey implements fyne.Focusable.
func (l *list) TypedKey(event *fyne.KeyEvent) {
	l.window.act(func() {
		l.window.closeFloating(l)
		if !l.navigate(event.Name, l.window.held()&fyne.KeyModifierShift) {
			l.press(event.Name)
		}
	})
}

// TypedShortcut implements fyne.Shortcutable.
func (l *list) TypedShortcut(shortcut fyne.Shortcut) {
	switch s := shortcut.(type) {
	case *fyne.ShortcutCopy:
		l.window.act(l.copySelection)
	case *fyne.ShortcutSelectAll:
		l.window.act(l.model.SelectAll)
	case *desktop.CustomShortcut:
		l.window.act(func() { l.navigate(s.KeyName, s.Modifier) })
	}
}

// navigate moves the cursor or the caret, and with Shift selects on the way. It reports whether the key is one that does.
func (l *list) navigate(key fyne.KeyName, held fyne.KeyModifier) bool {
	m, extend, ctrl := l.model, held&fyne.KeyModifierShift != 0, held&fyne.KeyModifierControl != 0
	if l.hasText() {
		if to, moves := l.alongLine(key, ctrl); moves {
			m.Place(to, extend)
			return true
		}
	}
	from, page := m.Cursor, max(1, len(l.rows)-2)
	if from < 0 {
		from = m.Top - 1
	}
	row, moves := map[fyne.KeyName]int{
		fyne.KeyUp: from - 1, fyne.KeyDown: from + 1, fyne.KeyPageUp: from - page, fyne.KeyPageDown: from + page,
		fyne.KeyHome: 0, fyne.KeyEnd: m.Len() - 1,
	}[key]
	if !moves {
		return false
	}
	column := m.Column(m.Here())
	switch key {
	case fyne.KeyHome:
		column = 0
	case fyne.KeyEnd:
		column = longestLine
	}
	if extend {
		m.Place(m.At(max(0, min(row, m.Len()-1)), column), true)
	} else {
		m.Move(row)
		m.Caret = m.At(m.Cursor, column).Offset
	}
	return true
}

// alongLine gives where a key takes the caret within its line, or over the end of it.
func (l *list) alongLine(key fyne.KeyName, ctrl bool) (to view.Position, moves bool) {
	to = l.model.Here()
	line := l.model.Line(to.Row)
	switch indent := len(line) - len(strings.TrimLeft(line, " \t")); {
	case key == fyne.KeyLeft:
		to = l.model.Step(to, -1, ctrl)
	case key == fyne.KeyRight:
		to = l.model.Step(to, 1, ctrl)
	case ctrl:
		return to, false
	case key == fyne.KeyHome && to.Offset == indent:
		to.Offset = 0
	case key == fyne.KeyHome:
		to.Offset = indent
	case key == fyne.KeyEnd:
		to.Offset = len(line)
	default:
		return to, false
	}
	return to, true
}

func (l *list) press(key fyne.KeyName) {
	m := l.model
	switch key {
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
		m.Deselect()
		if l.window.model.Prompt == nil && l.window.model.Status().Busy || !work.Call(l.onEscape) {
			l.window.model.Cancel()
		}
	case fyne.KeyDelete:
		work.Call(m.Current().Remove)
	case fyne.KeyF2:
		work.Call(m.Current().Edit)
	case fyne.KeySpace:
		if l.buttons || m.Current().Button {
			m.Activate()
		} else if !work.Call(l.onSpace) {
			l.showWhole()
		}
	case desktop.KeyMenu:
		l.showActions()
	default:
		l.window.pressed(key)
	}
}
