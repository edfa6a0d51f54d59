package ui

import (
	"image/color"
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
	tools   *strip // Beside a field that always shows.
	field   *field
	notice  *list
	list    *list
	graph   *graph
	asked   bool // The filter was brought up, and has not been left yet.
}

const toolsWidth = 116

func newDock(w *window, ids ...panes.ID) *dock {
	d := &dock{window: w, panes: ids, current: ids[0], header: newStrip(w), tools: newStrip(w), list: newList(w, format{}), graph: newGraph(w)}
	d.notice = newList(w, format{ground: func(p *palette) color.RGBA { return p.current }})
	d.field = newField(w, d.list, func(text string) { w.withSession(func(s *browse.Session) { s.Panes[d.current].Type(text) }) })
	d.field.keys = map[fyne.KeyName]func(){fyne.KeyEscape: d.leaveField, fyne.KeyReturn: d.enter, fyne.KeyEnter: d.enter}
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
	line := r.top(lengthIf(spec.asks || d.asked || d.field.Text != "", d.field.MinSize().Height))
	line.left(size.Width - lengthIf(spec.asks && spec.buttons != nil, d.window.look.zoomed(toolsWidth))).give(d.field)
	line.give(d.tools)
	r.top(lengthIf(d.notice.model.Len() > 0, d.notice.heightFor(size.Width, size.Height/3))).give(d.notice)
	r.top(lengthIf(d.current == panes.Graph, r.size.Height)).give(d.graph)
	r.give(d.list)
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
	d.list.format, d.graph.picture = spec.format, &s.Graph.Picture
	d.body().bind(model)
	d.notice.bind(model.Notice)
	d.field.bind(s.Panes[d.current].Input, spec.hint)
	d.asked = d.asked && spec.hint != "" && s.Focus == d.current

	var left, right []chip
	for _, which := range d.panes {
		left = append(left, tab(describe(which).title, which == d.current, func() { d.window.visit(which) }))
	}
	if len(d.panes) == 1 { // Tabs leave no room, and the status bar has the centre's.
		left = append(left, label(view.Dim, model.Caption))
	}
	if spec.buttons != nil {
		right = spec.buttons(s)
	}
	if spec.asks {
		d.tools.set(nil, right)
		right = nil
	}
	if spec.hint != "" && !spec.asks {
		right = append(right, button("Filter", d.focusField))
	}
	d.header.focused = s.Focus == d.current
	d.header.set(left, right)
	d.arrange(d.Size())
}

// release lets go of a session that is no longer shown.
func (d *dock) release() {
	d.list.bind(nil)
	d.notice.bind(nil)
	d.graph.bind(nil)
	d.graph.picture = &panes.Picture{}
	d.header.set(nil, nil)
	d.tools.set(nil, nil)
}

func (d *dock) focusField() {
	d.asked = true
	d.arrange(d.Size())
	d.window.Canvas().Focus(d.field)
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

// leaveField goes back to the rows, and takes away a filter.
func (d *dock) leaveField() {
	d.asked = false
	if !describe(d.current).asks {
		d.field.SetText("")
	}
	d.window.Canvas().Focus(d.list)
}

func (d *dock) enter() {
	d.asked = false
	d.window.Canvas().Focus(d.list)
	if d.current == panes.Memory {
		d.window.withSession(func(s *browse.Session) { s.Memory.GoToTyped() })
	} else {
		d.list.model.Enter()
	}
}
