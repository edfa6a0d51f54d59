package ui

import (
	"image/color"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"cairn/app/browse"
	"cairn/app/browse/panes"
	"cairn/app/browse/settings"
)

// desk is the view of a session: the banner over three columns of docks. One desk serves every tab.
type desk struct {
	*fyne.Container
	window                                   *window
	banner                                   *list
	threads, frames, centre, variables, side *dock
	dividers                                 [5]*divider
	peek                                     *peek
	editor                                   *watchEditor
	unfolded                                 bool // The banner is as tall as its text.
	alone                                    bool // The focused pane fills the window.
}

func newDesk(w *window) *desk {
	d := &desk{
		window: w, threads: newDock(w, panes.Threads), frames: newDock(w, panes.Frames), variables: newDock(w, panes.Variables),
		centre: newDock(w, panes.Source, panes.Disassembly, panes.Memory, panes.Heap, panes.Graph, panes.Search, panes.Descriptors, panes.Modules),
		side:   newDock(w, panes.CallSites, panes.Registers, panes.Frame),
	}
	d.banner = newList(w, format{quiet: true, inset: 56, ground: func(p *palette) color.RGBA {
		if s := w.model.Session(); s != nil && s.Banner.Alarming() {
			return p.alarm
		}
		return p.panel
	}})
	d.banner.onFocus = func() { w.focusMoved(panes.Banner) }
	columnHeight := func() float32 { return d.centre.Size().Height }
	d.dividers = [...]*divider{
		newDivider(w, false, func(s *settings.Splits, by fyne.Delta) { s.Threads += by.DY / columnHeight() }),
		newDivider(w, false, func(s *settings.Splits, by fyne.Delta) { s.Variables += by.DY / columnHeight() }),
		newDivider(w, true, func(s *settings.Splits, by fyne.Delta) { s.Left += by.DX / d.Size().Width }),
		newDivider(w, true, func(s *settings.Splits, by fyne.Delta) { s.Right -= by.DX / d.Size().Width }),
		newDivider(w, false, func(s *settings.Splits, by fyne.Delta) { s.Banner += by.DY / w.look.zoomed(rowHeight) }),
	}
	d.peek, d.editor = newPeek(w, d.centre.list), newWatchEditor(w, d.variables.list)
	d.Container = container.New(arrangement(d.arrange), d.banner)
	for _, dock := range d.docks() {
		d.Objects = append(d.Objects, dock.Container)
	}
	for _, divider := range d.dividers {
		d.Objects = append(d.Objects, divider)
	}
	d.Objects = append(d.Objects, d.peek.list, d.editor.field, d.editor.choices)
	return d
}

// docks are in the order that Tab goes through them.
func (d *desk) docks() []*dock { return []*dock{d.threads, d.frames, d.centre, d.variables, d.side} }

// dockOf gives a pane's dock, or nil for the banner.
func (d *desk) dockOf(pane panes.ID) *dock {
	for _, dock := range d.docks() {
		if slices.Contains(dock.panes, pane) {
			return dock
		}
	}
	return nil
}

// fitBanner gives the banner's height. That is the user's whatever it says, so that the panes never jump, and it offers what does not fit.
func (d *desk) fitBanner(size fyne.Size) float32 {
	height := min(d.window.look.zoomed(whole(d.window.model.Settings.Splits.Banner)*rowHeight+2*topMargin), size.Height/2)
	needed, corner := d.banner.heightFor(size.Width, size.Height/2), chip{}
	if fold := func() { d.unfolded = !d.unfolded }; needed > height+topMargin && d.unfolded {
		height, corner = needed, button("Less ▴", fold)
	} else if needed > height+topMargin {
		corner = button("More ▾", fold)
	}
	if corner.cell.String() != d.banner.corner.cell.String() {
		d.banner.corner = corner
		d.banner.Refresh()
	}
	return height
}

// sourceHooks gives the centre's list what only a source file answers.
func (d *desk) sourceHooks(s *browse.Session) {
	l := d.centre.list
	l.onPoint, l.onSpace, l.onFollow, l.canFollow = nil, nil, nil, nil
	if s != nil && s.Centre == panes.Source && s.Source.ShowsFile() {
		l.onPoint, l.onSpace, l.onFollow, l.canFollow = d.peek.point, s.Source.PeekAtCaret, s.Source.GoToDefinition, s.Source.HasNameAt
	}
}

// bindFloating places what floats over the panes.
func (d *desk) bindFloating(s *browse.Session) {
	d.sourceHooks(s)
	d.peek.bind(s, d.centre.Position().Add(d.centre.list.Position()), d.Size())
	d.editor.bind(s, d.variables.Position().Add(d.variables.list.Position()), d.Size())
}

func (d *desk) arrange(size fyne.Size) {
	r, splits := room{size: size}, d.window.model.Settings.Splits
	r.top(d.fitBanner(size)).give(d.banner)
	d.dividers[4].along(r)
	if s := d.window.model.Session(); d.alone && s != nil && s.Focus != panes.Banner {
		for _, dock := range d.docks() {
			r.top(lengthIf(dock == d.dockOf(s.Focus), size.Height)).give(dock.Container)
		}
		for _, divider := range d.dividers[:4] {
			divider.along(r)
		}
		return
	}
	column := func(r room, upper, lower *dock, share float32, between *divider) {
		r.top(r.size.Height * share).give(upper.Container)
		r.give(lower.Container)
		between.along(r)
	}
	column(r.left(size.Width*splits.Left), d.threads, d.frames, splits.Threads, d.dividers[0])
	d.dividers[2].along(r)
	r.left(r.size.Width - size.Width*splits.Right).give(d.centre.Container)
	d.dividers[3].along(r)
	column(r, d.variables, d.side, splits.Variables, d.dividers[1])
}

func (d *desk) bind(s *browse.Session) {
	if s == nil {
		d.banner.bind(nil)
		for _, dock := range d.docks() {
			dock.release()
		}
		d.bindFloating(nil)
		return
	}
	d.banner.bind(&s.Banner.List)
	for _, dock := range d.docks() {
		dock.bind(s)
	}
	d.arrange(d.Size())
	d.bindFloating(s)
}
