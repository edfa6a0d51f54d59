package ui

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"

	"cairn/app/browse/view"
)

// actions gives what can be done with the cursor's row.
func (l *list) actions() (actions []view.Action) {
	row := l.model.Current()
	if row.Inert {
		return nil
	}
	if row.Actions != nil {
		actions = row.Actions()
	}
	return append(actions, view.Do("Copy the row", l.copyRow), view.Do("Show the whole row", l.showWhole))
}

// showActions offers the row's actions to the keyboard.
func (l *list) showActions() {
	if actions := l.actions(); actions != nil {
		l.window.model.Pick(l.model.Current().String(), actions)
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
		items = append(items, fyne.NewMenuItem(action.Label, func() { w.act(action.Do) }))
	}
	widget.ShowPopUpMenuAtPosition(fyne.NewMenu("", items...), w.Canvas(), at)
}

func (l *list) copyRow() { l.window.model.Copy("the row", l.model.Current().String()) }

func (l *list) showWhole() { l.window.model.ShowText("The whole row", l.model.Current().String()) }
