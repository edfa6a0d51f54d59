package ui

import (
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"cairn/app/browse"
	"cairn/app/browse/view"
)

// menus is the menu bar, and the commands behind it.
type menus struct {
	window   *window
	bar      *fyne.MainMenu
	commands []command
	items    []*fyne.MenuItem // One for each command.
	have     need
}

// keyGap keeps a label from its key, which Fyne sets right against it.
const keyGap = "      "

func newMenus(w *window) *menus {
	m := &menus{window: w, bar: fyne.NewMainMenu()}
	for _, group := range w.commands() {
		m.bar.Items = append(m.bar.Items, m.menuOf(group))
	}
	return m
}

func (m *menus) menuOf(group command) *fyne.Menu {
	var items []*fyne.MenuItem
	for _, c := range group.more {
		item := fyne.NewMenuItemSeparator()
		if c.more != nil {
			item = &fyne.MenuItem{Label: c.label, ChildMenu: m.menuOf(c)}
		} else if c.do != nil {
			item = &fyne.MenuItem{Label: c.label + keyGap, Action: func() { m.run(c) }, Disabled: c.need > nothing, IsQuit: c.label == "Quit"}
			m.commands = append(m.commands, c)
			m.items = append(m.items, item)
		}
		if c.key.KeyName != "" {
			item.Shortcut = &c.key
		}
		items = append(items, item)
	}
	return fyne.NewMenu(group.label, items...)
}

func (m *menus) run(c command) {
	if c.need <= m.have {
		m.window.act(func() {
			m.window.model.Dismiss()
			m.window.closeFloating(m.window.focusedList())
			c.do()
		})
	}
}

// bind greys out the commands that need more than is open, and ticks those that are on.
func (m *menus) bind(s *browse.Session) {
	have := nothing
	if s != nil && s.Snapshot.Live {
		have = process
	} else if s != nil {
		have = snapshot
	} else if m.window.model.Family() != nil {
		have = snapshots
	}
	changed := have != m.have
	m.have = have
	for i, item := range m.items {
		c := m.commands[i]
		ticked := c.on != nil && c.on()
		changed = changed || ticked != item.Checked
		item.Disabled, item.Checked = c.need > have, ticked
	}
	if changed {
		m.window.SetMainMenu(m.bar)
	}
}

// pick offers every command by name.
func (m *menus) pick() {
	var actions []view.Action
	for _, c := range m.commands {
		if c.need <= m.have {
			actions = append(actions, view.Action{Label: c.label, Do: c.do, Key: keyText(c.key)})
		}
	}
	m.window.model.Pick("Commands", actions)
}

// keyText writes a shortcut as people do.
func keyText(key desktop.CustomShortcut) string {
	held := func(modifier fyne.KeyModifier, name string) string {
		if key.Modifier&modifier == 0 {
			return ""
		}
		return name + "+"
	}
	return held(fyne.KeyModifierControl, "Ctrl") + held(fyne.KeyModifierAlt, "Alt") + held(fyne.KeyModifierShift, "Shift") +
		strings.NewReplacer("Prior", "Page Up", "Next", "Page Down", "Return", "Enter").Replace(string(key.KeyName))
}

// pressed runs the command of a key with no modifier but Shift, which Fyne does not take for a shortcut.
func (w *window) pressed(key fyne.KeyName) {
	for _, c := range w.menus.commands {
		if c.key == (desktop.CustomShortcut{KeyName: key, Modifier: w.held() & fyne.KeyModifierShift}) && key != "" {
			w.menus.run(c)
		}
	}
}
