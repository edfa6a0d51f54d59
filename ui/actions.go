package ui

import (
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/widget"

	"cairn/app/browse/view"
	"cairn/app/prose"
)

// actions gives what can be done with the cursor's row, or with what is selected.
func (l *list) actions() []view.Action {
	row, marked := l.model.Current(), l.model.MarkedRows()
	var own []view.Action
	if row.Actions != nil {
		own = row.Actions()
	}
	copying := func(what string) view.Action { return view.Do("Copy"+what, l.copySelection).WithKey("Ctrl+C") }
	switch from, to := l.model.Selected(); {
	case l.hasText() && from == to:
		return view.Groups([]view.Action{copying(" the line"), view.Do("Select all", l.model.SelectAll).WithKey("Ctrl+A")}, own)
	case l.hasText():
		return view.Groups([]view.Action{copying(""), view.Do("Select all", l.model.SelectAll).WithKey("Ctrl+A")}, own)
	case len(marked) > 1:
		return []view.Action{copying(" " + prose.Counted(len(marked), "row"))}
	case row.Inert:
		return nil
	}
	return view.Groups(own, []view.Action{copying(" the row"), view.Do("Show the whole row", l.showWhole).WithKey("Space")})
}

// showActions offers the row's actions to the keyboard.
func (l *list) showActions() {
	if actions := l.actions(); actions != nil {
		l.window.model.Pick(prose.Clip(l.model.Current().String(), view.LongestRow), actions)
	}
}

// showMenu offers the row's actions to the mouse.
func (l *list) showMenu(at fyne.Position) {
	w := l.window
	if w.model.Prompt != nil {
		return
	}
	var items []*fyne.MenuItem
	for _, action := range l.actions() {
		item := fyne.NewMenuItemSeparator()
		if action.Do != nil {
			item = &fyne.MenuItem{Label: action.Label + keyGap, Action: func() { w.act(action.Do) }, Shortcut: shortcutOf(action.Key)}
		}
		items = append(items, item)
	}
	widget.ShowPopUpMenuAtPosition(fyne.NewMenu("", items...), w.Canvas(), at)
}

// shortcutOf reads a key as keyText writes it. It is nil for none.
func shortcutOf(text string) fyne.Shortcut {
	if text == "" {
		return nil
	}
	key := &desktop.CustomShortcut{KeyName: fyne.KeyName(text[strings.LastIndexByte(text, '+')+1:])}
	for name, modifier := range map[string]fyne.KeyModifier{"Ctrl+": fyne.KeyModifierControl, "Shift+": fyne.KeyModifierShift} {
		if strings.Contains(text, name) {
			key.Modifier |= modifier
		}
	}
	return key
}

// copySelection copies the selected text or rows, or else the cursor's line or row.
func (l *list) copySelection() {
	const mostRows = 20_000 // Rows are made on the drawing thread.
	m, dialogs := l.model, l.window.model
	from, to := m.Selected()
	switch rows := m.MarkedRows(); {
	case l.hasText() && from == to:
		line := *m
		line.SelectLine(from.Row)
		dialogs.Copy("the line", line.SelectedText())
	case l.hasText():
		dialogs.Copy("the selection", m.SelectedText())
	case len(rows) > mostRows:
		dialogs.Copy("the first "+prose.Counted(mostRows, "row")+" of "+prose.Grouped(len(rows)), m.RowsText(rows[:mostRows]))
	case len(rows) > 1:
		dialogs.Copy(prose.Counted(len(rows), "row"), m.RowsText(rows))
	default:
		dialogs.Copy("the row", m.RowsText(rows))
	}
}

func (l *list) showWhole() { l.window.model.ShowText("The whole row", l.model.Current().String()) }
