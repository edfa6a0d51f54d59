package ui

import (
	"cmp"
	"fmt"
	"image/color"
	"path/filepath"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"cairn/app/browse"
	"cairn/app/browse/panes"
	"cairn/app/browse/view"
)

// dock is one place in the window, with a header, and the panes that take turns in it.
type dock struct {
	*fyne.Container
	window  *window
	panes   []panes.ID
	current panes.ID
	header  *strip
	tools   *strip // Beside the field, or in its place the heading of some code.
	field   *field
	notice  *list
	list    *list
	graph   *graph
	asked   bool   // The filter was brought up, and has not been left yet.
	sought  string // What the field last found in code.
}

func newDock(w *window, ids ...panes.ID) *dock {
	d := &dock{window: w, panes: ids, current: ids[0], header: newStrip(w), tools: newStrip(w), list: newList(w, format{}), graph: newGraph(w)}
	d.notice = newList(w, format{ground: func(p *palette) color.RGBA { return p.current }})
	d.field = newField(w, d.list, func(text string) { w.withSession(func(s *browse.Session) { s.Panes[d.current].Type(text) }) })
	d.field.keys = map[fyne.KeyName]func(){fyne.KeyEscape: d.escape, fyne.KeyReturn: d.enter, fyne.KeyEnter: d.enter}
	d.tools.plain = true
	d.list.onRune = d.startTyping
	d.list.onEscape = d.leaveField
	focus := func() { w.focusMoved(d.current) }
	d.list.onFocus, d.graph.onFocus, d.field.onFocus, d.notice.onFocus = focus, focus, focus, focus
	d.Container = container.New(arrangement(d.arrange), d.header, d.field, d.tools, d.notice, d.list, d.graph)
	return d
}

func (d *dock) arrange(size fyne.Size) {
	r, spec := room{size: size}, describe(d.current)
	r.top(d.window.look.zoomed(stripHeight)).give(d.header)
	line := r.top(lengthIf(spec.code || d.showsField(), d.field.MinSize().Height))
	line.left(lengthIf(d.showsField(), size.Width-d.tools.width())).give(d.field)
	line.give(d.tools)
	r.top(lengthIf(d.notice.model.Len() > 0, d.notice.heightFor(size.Width, size.Height/3))).give(d.notice)
	r.top(lengthIf(d.current == panes.Graph, r.size.Height)).give(d.graph)
	r.give(d.list)
}

func (d *dock) showsField() bool {
	spec := describe(d.current)
	return spec.asks || spec.filters || d.asked || d.field.Text != ""
}

// body is the widget that shows the current pane's rows.
func (d *dock) body() *list {
	if d.current == panes.Graph {
		return &d.graph.list
	}
	return d.list
}

func (d *dock) bind(s *browse.Session) {
	d.current = d.panes[slices.IndexFunc(d.panes, s.Shows)]
	spec, model := describe(d.current), &s.Panes[d.current].List
	d.list.format, d.graph.picture = spec.format, s.Graph.Picture
	d.body().bind(model)
	d.notice.bind(model.Notice)
	d.field.bind(s.Panes[d.current].Input, spec.hint)
	d.asked = d.asked && spec.hint != "" && s.Focus == d.current

	d.header.focused = s.Focus == d.current
	d.bindStrips(s, spec, model)
	d.arrange(d.Size())
}

func (d *dock) bindStrips(s *browse.Session, spec pane, model *view.List) {
	var tabs, buttons []chip
	for _, which := range d.panes {
		tabs = append(tabs, tab(describe(which).title, which == d.current, func() { d.window.visit(which) }))
	}
	if len(d.panes) == 1 { // Tabs leave no room, and the status bar has the centre's.
		tabs = append(tabs, label(view.Dim, model.Caption))
	}
	if spec.buttons != nil {
		buttons = spec.buttons(d.window, s)
	}
	switch {
	case spec.code && d.showsField():
		d.tools.set(nil, []chip{
			label(view.Dim, fmt.Sprintf("%12s", model.Found)), button("↑", func() { d.findNext(-1) }).hinted("The match before   Shift+F3"),
			button("↓", func() { d.findNext(1) }).hinted("The next match   F3"), button("×", d.leaveField).hinted("Close   Esc"),
		})
		buttons = nil
	case spec.code:
		heading := []chip{{cell: view.Plain.ProseCell(model.Caption), kind: nameText}}
		if folder, file := filepath.Split(model.Caption); d.current == panes.Source && s.Source.ShowsFile() {
			heading = []chip{{cell: view.Bold.Cell(file), kind: pathText}, {cell: view.Dim.ProseCell(folder), kind: pathText}}
		}
		d.tools.set(heading, append([]chip{button("Find", d.find).hinted("Ctrl+F")}, buttons...))
		buttons = nil
	case spec.asks || spec.filters:
		d.tools.set(nil, buttons)
		buttons = nil
	case spec.hint != "":
		d.tools.set(nil, []chip{button("×", d.leaveField).hinted("Show all again   Esc")})
		buttons = append(buttons, button("Filter", d.focusField))
	}
	d.header.set(tabs, buttons)
}

// release lets go of a session that is no longer shown.
func (d *dock) release() {
	d.list.bind(nil)
	d.notice.bind(nil)
	d.graph.show(nil)
	d.header.set(nil, nil)
	d.tools.set(nil, nil)
}

func (d *dock) focusField() {
	d.asked = true
	d.arrange(d.Size())
	d.window.Canvas().Focus(d.field)
}

// find goes to the field with its text selected. In code it begins with the selection, or with what was last found.
func (d *dock) find() {
	if from, to := d.list.model.Selected(); describe(d.current).code && from != to && from.Row == to.Row {
		d.list.model.FindFromHere()
		d.field.SetText(d.list.model.SelectedText())
	} else if describe(d.current).code && d.field.Text == "" {
		d.field.SetText(d.sought)
	}
	d.focusField()
	d.field.TypedShortcut(&fyne.ShortcutSelectAll{})
}

// findNext goes to the next match, for 1, or the one before, for -1.
func (d *dock) findNext(by int) {
	if !describe(d.current).code {
		return
	}
	if d.field.Text == "" {
		d.field.SetText(d.sought)
	}
	d.list.model.FindNext(by)
}

func (d *dock) startTyping(char rune) {
	if describe(d.current).hint == "" {
		return
	}
	d.focusField()
	d.field.SetText("")
	if char != '/' {
		d.field.TypedRune(char)
	}
}

// escape leaves the field, and stops any search that it has begun.
func (d *dock) escape() {
	if describe(d.current).asks && d.list.model.Loading.Running() {
		d.window.model.Cancel()
	}
	d.leaveField()
}

// leaveField goes back to the rows, and takes away a filter.
func (d *dock) leaveField() {
	d.asked = false
	if describe(d.current).code {
		d.sought = cmp.Or(d.field.Text, d.sought)
	}
	if !describe(d.current).asks {
		d.field.SetText("")
	}
	d.window.Canvas().Focus(d.list)
}

func (d *dock) enter() {
	if describe(d.current).code {
		d.findNext(d.window.direction())
		return
	}
	d.asked = false
	d.window.Canvas().Focus(d.list)
	if d.current == panes.Memory {
		d.window.withSession(func(s *browse.Session) { s.Memory.GoToTyped() })
	} else {
		d.list.model.Enter()
	}
}
