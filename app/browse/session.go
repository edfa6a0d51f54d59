package browse

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"cairn/engine"
)

// Pane names one view of a snapshot.
type Pane int

// The panes. Those from Source to Modules share the centre, and the last three share the side.
const (
	Banner Pane = iota
	Threads
	Frames
	Source
	Disassembly
	Memory
	Graph
	Search
	Modules
	Variables
	CallSites
	Registers
	Frame
	Panes // How many there are.
)

// followers are the panes that show something of the selected frame.
var followers = []Pane{Source, Disassembly, Variables, CallSites, Registers, Frame}

// Session is one snapshot being browsed.
type Session struct {
	Lists               [Panes]List
	Inputs              [Panes]string // What has been typed in each pane's field.
	Focus, Centre, Side Pane
	Style               engine.Style
	Shortfall           string // What is missing, in a few words.

	workspace *Workspace
	crew      crew
	snapshot  *engine.Snapshot
	options   engine.Options // The snapshot's, and what the user has added while the next is on its way.
	trees     [Panes]*tree
	stale     [Panes]bool // To be filled when next in view.

	baseline           *engine.Snapshot // The moment before, which changes are marked against.
	renewal, reloading *task
	downloads          downloads
	errand             *task // The last thing asked for that fills no pane.

	selection
	census
	frames  frameRows
	sources sourceView
	watches []string
	memory  memoryView
	Picture Picture
}

func (w *Workspace) newSession(snapshot *engine.Snapshot) *Session {
	s := &Session{workspace: w, crew: w.newCrew(), options: snapshot.Options(), Focus: Frames, Centre: Source, Side: CallSites}
	for pane := range s.trees {
		s.trees[pane] = newTree(&s.Lists[pane])
	}
	s.history = []spot{{frame: ownFrame}}
	s.trees[Threads].onShown = s.pointAtThread
	s.downloads = downloads{agreed: w.mayDownload, askedSource: map[string]bool{}}
	s.adopt(snapshot)
	s.showCensus()
	return s
}

// adopt makes a snapshot the one shown, and keeps what it can of the selection.
// The rows in view stay until new ones replace them.
func (s *Session) adopt(snapshot *engine.Snapshot) {
	s.crew.dismiss()
	s.snapshot = snapshot
	s.census, s.sources, s.thread, s.stack = census{}, sourceView{}, nil, nil
	for pane := Source; pane < Panes; pane++ {
		s.stale[pane] = true
	}
	s.travel(s.here())
}

func (s *Session) close() {
	if p := s.workspace.Prompt; p != nil && p.owner == s {
		s.workspace.Dismiss()
	}
	s.downloads.files.stop()
	s.crew.dismiss()
	s.crew.release(s.snapshot, s.baseline)
}

// title names the program and what became of it.
func (s *Session) title() string {
	program := filepath.Base(cmp.Or(s.snapshot.Executable, s.snapshot.Path, "unknown"))
	if crash := s.snapshot.Crash; crash != nil && !s.snapshot.Live {
		return engine.Printable(program + ": " + crash.Signal)
	}
	return engine.Printable(fmt.Sprintf("%s: process %d", program, s.snapshot.PID))
}

// Live reports whether the snapshot is of a running process.
func (s *Session) Live() bool { return s.snapshot.Live }

// Shows reports whether a pane is in view.
func (s *Session) Shows(pane Pane) bool {
	return pane < Source || pane == Variables || pane == s.Centre || pane == s.Side
}

// Visit brings a pane into view and gives it the keyboard.
func (s *Session) Visit(pane Pane) {
	s.Focus, s.workspace.Message = pane, ""
	s.reveal(pane)
}

func (s *Session) reveal(pane Pane) {
	switch {
	case pane >= Source && pane <= Modules:
		s.Centre = pane
	case pane >= CallSites:
		s.Side = pane
	}
	if !s.Shows(s.Focus) {
		s.Focus = pane
	}
	if s.stale[pane] {
		s.invalidate(pane)
	}
}

// Type sets the text of a pane's field.
func (s *Session) Type(pane Pane, text string) {
	if text == s.Inputs[pane] {
		return
	}
	s.Inputs[pane] = text
	if pane != Memory { // Its text waits for Enter.
		s.invalidate(pane)
	}
}

// ToggleHex switches whole numbers between decimal and hexadecimal.
func (s *Session) ToggleHex() { s.restyle(engine.Style{Hex: !s.Style.Hex, Raw: s.Style.Raw}) }

// ToggleRaw switches containers between their contents and their members.
func (s *Session) ToggleRaw() { s.restyle(engine.Style{Hex: s.Style.Hex, Raw: !s.Style.Raw}) }

func (s *Session) restyle(style engine.Style) {
	s.Style = style
	s.invalidate(Variables, CallSites, Source)
}

// invalidate fills panes anew: now if they are in view, and otherwise when they come into it.
func (s *Session) invalidate(panes ...Pane) {
	for _, pane := range panes {
		list := &s.Lists[pane]
		list.work.stop()
		s.stale[pane] = !s.Shows(pane)
		if s.stale[pane] {
			list.showRows()
		} else {
			s.fill(pane)
		}
	}
}

func (s *Session) fill(pane Pane) {
	ref, selected := s.selected()
	if !selected && slices.Contains(followers, pane) {
		s.Lists[pane].Caption = ""
		s.Lists[pane].showRows()
		return
	}
	switch pane {
	case Banner:
		s.fillBanner()
	case Threads:
		s.fillThreads()
	case Source:
		s.fillSource(ref)
	case Disassembly:
		s.fillDisassembly(ref)
	case Memory:
		s.fillMemory()
	case Graph:
		s.fillGraph()
	case Search:
		s.fillSearch()
	case Modules:
		s.fillModules()
	case Variables:
		s.fillVariables(ref)
	case CallSites:
		s.fillCallSites(ref)
	case Registers:
		s.fillRegisters(ref)
	case Frame:
		s.fillDetails(ref)
	}
}
