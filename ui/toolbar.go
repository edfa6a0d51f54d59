package ui

import (
	"time"

	"cairn/app/browse"
	"cairn/app/browse/panes"
	"cairn/app/browse/view"
)

// showToolbar shows the buttons, with the tabs between them.
func (w *window) showToolbar(s *browse.Session) {
	m := w.model
	retrace := func(text, hint string, by int) chip {
		c := chip{cell: view.Dim.ProseCell(text), hint: hint}
		if s != nil && s.CanRetrace(by) {
			c.cell, c.tap = view.Link.ProseCell(text), func() { s.Retrace(by) }
		}
		return c
	}
	left := []chip{
		retrace("← Back", "Alt+Left", -1), retrace("Forward →", "Alt+Right", 1),
		button("Open…", m.AskOpen).hinted("Open a core   Ctrl+O"),
	}
	for _, t := range m.Tabs {
		closeTab := func() { m.CloseTab(t) }
		title, closer := tab(t.Label(), t == m.Current, func() { m.Show(t) }), tab("×", false, closeTab).hinted("Close the tab   Ctrl+W")
		title.middle, title.ruled, closer.middle = closeTab, true, closeTab
		left = append(left, title, closer)
	}
	if len(m.Tabs) > 0 {
		start := tab("+", m.Current == nil, func() { m.Show(nil) }).hinted("Start page   Ctrl+T")
		start.ruled = true
		left = append(left, start)
	}
	var right []chip
	if s != nil && s.Snapshot.Live {
		right = []chip{
			label(view.Dim, "Snapshot of "+s.Taken.Format(time.TimeOnly)),
			button("Refresh", s.Renew).hinted("Take a new snapshot   F5"), button("Save…", s.AskSave).hinted("Save as a core   Ctrl+S"),
		}
	}
	if f := m.Family(); f != nil {
		right = []chip{label(view.Dim, "Snapshots of "+f.Taken.Format(time.TimeOnly)), button("Refresh", f.Renew).hinted("Take new snapshots   F5")}
	}
	w.toolbar.focused = true
	w.toolbar.set(left, right)
}

func (w *window) showStatus(s *browse.Session) {
	status := w.model.Status()
	if status.Text == "" && s != nil && s.Centre == panes.Source && s.Source.ShowsFile() {
		status.Text = "Point at a name for its value. Ctrl+click goes to its definition."
	}
	left := []chip{label(view.Dim, status.Text)}
	if status.Busy {
		left = append(left, button("Cancel", w.model.Cancel))
	}
	var right []chip
	if s != nil && s.Survey.Shortfall != "" {
		right = append(right, chip{cell: view.Warning.ProseCell(s.Survey.Shortfall), tap: func() { w.visit(panes.Modules) }})
	}
	w.status.progress = status.Done
	w.status.set(left, append(right, tab("Commands  F1", false, w.menus.pick)))
}
