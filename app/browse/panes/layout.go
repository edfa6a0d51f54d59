package panes

import (
	"cairn/app/browse/dialog"
	"cairn/app/browse/settings"
	"cairn/app/browse/view"
	"cairn/app/prose"
)

// ID names a pane.
type ID int

// The panes. Those from Source to Modules share the centre, and the last three share the side.
const (
	Banner ID = iota
	Threads
	Frames
	Source
	Disassembly
	Memory
	Heap
	Graph
	Search
	Descriptors
	Modules
	Variables
	CallSites
	Registers
	Frame
	count
)

// followers are the panes that show something of the selected frame.
var followers = []ID{Source, Disassembly, Variables, CallSites, Registers, Frame}

// Pane is what every pane has: rows, a field, a place in the layout, the selection, and a way to ask the user.
type Pane struct {
	view.List
	Input string // What has been typed in its field.

	id        ID
	layout    *Layout
	selection *Selection
	dialogs   *dialog.Manager
	settings  *settings.Settings
	fill      func()
	stale     bool // It is to be filled when next in view.
}

// follow has the pane filled from the selected frame, and empty while there is none.
func (p *Pane) follow(load func(frameRef)) {
	p.fill = func() {
		if ref, selected := p.selection.selected(); selected {
			load(ref)
		} else {
			p.Caption = ""
			p.Reset()
		}
	}
}

// Type sets the text of the pane's field.
func (p *Pane) Type(text string) {
	if text == p.Input {
		return
	}
	p.Input = text
	switch p.id {
	case Memory: // Its text waits for Enter.
	case Source, Disassembly:
		p.Find(text)
	default:
		p.layout.Refresh(p.id)
	}
}

// reopen goes to the pane, and fills it anew.
func (p *Pane) reopen() {
	p.stale = true
	p.layout.Visit(p.id)
}

// Layout says which panes are in view, and fills only those.
type Layout struct {
	Panes               [count]Pane
	Focus, Centre, Side ID
	dialogs             *dialog.Manager
}

// Shows reports whether a pane is in view.
func (l *Layout) Shows(id ID) bool {
	return id < Source || id == Variables || id == l.Centre || id == l.Side
}

// Visit brings a pane into view and gives it the keyboard.
func (l *Layout) Visit(id ID) {
	l.Focus, l.dialogs.Message = id, ""
	l.reveal(id)
}

// link gives the action of visiting a pane.
func (l *Layout) link(id ID) func() { return func() { l.Visit(id) } }

func (l *Layout) reveal(id ID) {
	if id >= Source && id <= Modules {
		l.Centre = id
	} else if id >= CallSites {
		l.Side = id
	}
	if !l.Shows(l.Focus) {
		l.Focus = id
	}
	if l.Panes[id].stale {
		l.Refresh(id)
	}
}

// Refresh fills panes anew: now if they are in view, and otherwise when they come into it.
func (l *Layout) Refresh(ids ...ID) {
	for _, id := range ids {
		p := &l.Panes[id]
		p.Loading.Stop()
		p.stale = !l.Shows(id)
		if p.stale {
			p.Reset()
		} else {
			p.fill()
		}
	}
}

// Detail gives in full the row that a narrow pane may have shortened, or else what the centre shows.
func (l *Layout) Detail() string {
	if row := l.Panes[l.Focus].Current(); l.Focus != l.Centre && len(row.Cells) > 1 {
		return prose.Clip(row.String(), view.LongestRow)
	}
	if l.Centre == Source || l.Centre == Disassembly { // Their headings say that.
		return ""
	}
	return l.Panes[l.Centre].Caption
}
