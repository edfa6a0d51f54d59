// Package panes turns a snapshot into rows, with a type for each pane. They share a Layout, which says what is in view,
// and a Selection, which says what is looked at. Set joins them.
package panes

import (
	"cairn/app/browse/dialog"
	"cairn/app/browse/settings"
	"cairn/app/browse/view"
	"cairn/app/browse/work"
	"cairn/engine"
)

// Files is what panes can do about a missing file.
type Files interface {
	AskSymbols()
	AskSource(file string)
	AskNatvis()
	NatvisActions(path string) []view.Action
	OfferDownload(text string) []view.Row
	Download()
	DownloadSource(*engine.Place)
}

// Services is what panes need from outside.
type Services struct {
	Jobs     *work.Group
	Dialogs  *dialog.Manager
	Files    Files
	Settings *settings.Settings
	OnWork   func() // There is more to remember.
	Progress func(engine.Progress)
	Edit     func(path string, line int)
	AskFull  func()
}

// Set is all the panes of one snapshot.
type Set struct {
	Layout
	Selection
	Survey    Survey
	Banner    BannerPane
	Frames    FramesPane
	Source    SourcePane
	Memory    MemoryPane
	Heap      HeapPane
	Graph     GraphPane
	Variables VariablesPane
	threads   threadsPane
	search    searchPane
	jobs      *work.Group

	ShowNatvis func() // Goes to the list of natvis entries.
}

// New gives the panes of a snapshot as some earlier work left them, and starts to fill them.
func New(snapshot *engine.Snapshot, earlier settings.Work, use Services) *Set {
	s := &Set{jobs: use.Jobs, Layout: Layout{Focus: Frames, Centre: Source, Side: CallSites, dialogs: use.Dialogs}}
	s.Selection = Selection{history: []spot{{frame: OwnFrame}}, dialogs: use.Dialogs, show: s.Frames.show}
	for id := range s.Panes {
		list := view.List{Jobs: use.Jobs, Cursor: -1}
		s.Panes[id] = Pane{List: list, id: ID(id), layout: &s.Layout, selection: &s.Selection, dialogs: use.Dialogs, settings: use.Settings}
	}
	p, tree := &s.Panes, func(id ID) *view.Tree { return view.NewTree(&s.Panes[id].List) }
	values := &valueRows{use.Jobs, use.Dialogs, &s.Variables, &s.Memory, &s.Heap, &s.search}
	modules := &modulesPane{&p[Modules], tree(Modules), use.Files, &s.Memory, use.Edit}
	s.ShowNatvis = func() { modules.show(natvisSection) }
	s.Survey = Survey{jobs: use.Jobs, layout: &s.Layout, selection: &s.Selection, onDone: func() {
		if s.Survey.isHang() && s.untouched() { // A hang opens on what explains it.
			s.Banner.NextEvidence()
			s.history, s.step = s.history[s.step:], 0 // There is nothing to go back to.
		}
		use.OnWork()
		use.Files.Download()
		s.walkHeap()
	}}
	s.Banner = BannerPane{&p[Banner], &s.Survey, &s.Heap, use.Files, use.AskFull, nil}
	s.Frames = FramesPane{Pane: &p[Frames], source: &s.Source, survey: &s.Survey, onShown: s.follow}
	s.Source = SourcePane{Pane: &p[Source], files: use.Files, edit: use.Edit, modules: modules, values: values}
	s.Source.disassembly = disassemblyPane{&p[Source], &s.Memory, map[listingKey][]view.Row{}}
	s.Memory = MemoryPane{Pane: &p[Memory], heap: &s.Heap}
	s.Heap = HeapPane{&p[Heap], tree(Heap), values, &s.Memory, use.AskFull}
	s.Graph = GraphPane{&p[Graph], &Picture{List: &p[Graph].List}}
	s.Variables = VariablesPane{Pane: &p[Variables], tree: tree(Variables), values: values, onWatches: use.OnWork}
	s.search = searchPane{&p[Search], values, use.Progress}
	s.threads = threadsPane{&p[Threads], tree(Threads), &s.Survey, &s.Frames}
	s.threads.tree.OnShown = s.threads.pointAtSelection

	p[Banner].fill, p[Threads].fill, p[Memory].fill = s.Banner.load, s.threads.load, s.Memory.load
	p[Graph].fill, p[Search].fill, p[Modules].fill = s.Graph.load, s.search.load, modules.load
	p[Heap].fill = s.Heap.load
	p[Descriptors].fill = descriptorsPane{&p[Descriptors], tree(Descriptors)}.load
	p[Source].follow(s.Source.load)
	p[Variables].follow(s.Variables.load)
	p[Disassembly].follow(disassemblyPane{&p[Disassembly], &s.Memory, nil}.load)
	p[CallSites].follow(callSitesPane{tree(CallSites), &s.Source, values}.load)
	p[Registers].follow(factsPane{&p[Registers], &s.Memory, &s.Frames}.loadRegisters)
	p[Frame].follow(factsPane{&p[Frame], &s.Memory, &s.Frames}.loadDetails)
	s.restore(earlier)
	s.Adopt(snapshot)
	s.Survey.showSoFar()
	return s
}

// Adopt makes a snapshot the one shown, and keeps what it can of the selection. The rows in view stay until new ones replace them.
func (s *Set) Adopt(snapshot *engine.Snapshot) {
	s.jobs.Stop()
	s.Source.Peek.Close()
	clear(s.Source.disassembly.kept)
	s.Snapshot, s.thread, s.stack = snapshot, nil, nil
	s.Survey.surveyed, s.Source.sourceState = surveyed{}, sourceState{}
	for id := Source; id < count; id++ {
		s.Panes[id].stale = true
	}
	s.Frames.show(s.here())
}

// follow has the other panes show a newly selected frame.
func (s *Set) follow() {
	s.Source.detour = nil
	s.threads.pointAtSelection()
	s.Graph.pointAtSelection()
	s.Refresh(followers...)
	s.Memory.stale = s.Memory.stale || s.Memory.showsStack()
	s.Panes[Modules].stale = s.Panes[Modules].stale || !s.Shows(Modules) // Browsing reads more of them.
	for _, id := range []ID{Memory, Heap, Graph, Search, Descriptors, Modules} {
		if s.Panes[id].stale {
			s.Refresh(id)
		}
	}
}

// walkHeap walks a large heap in the background, and then shows anew the values, whose pointers know their blocks.
func (s *Set) walkHeap() {
	snapshot := s.Snapshot
	s.jobs.Start(nil, "", func(t *work.Task) func() {
		if large, _ := snapshot.WalkHeap(t); !large {
			return nil
		}
		return func() {
			s.Frames.forgetArguments()
			s.Refresh(Variables, CallSites, Source, Memory)
		}
	})
}

// Toggle switches one of the fields of Style, and shows the values anew.
func (s *Set) Toggle(option *bool) {
	*option = !*option
	s.Restyle()
}

// Restyle shows anew all that the style of values or the settings bear on.
func (s *Set) Restyle() {
	s.Frames.forgetArguments()
	s.Refresh(Variables, CallSites, Source, Disassembly, Heap)
}

// Retrace goes back, for -1, or forward, for 1, among the selections made.
func (s *Set) Retrace(by int) {
	if address, source := s.here().address, s.here().source; s.CanRetrace(by) {
		s.step += by
		if s.here().source != source {
			s.reveal(Source)
		}
		s.Frames.show(s.here())
		if s.here().address != address {
			s.Memory.mode = memoryMode{}
			s.Refresh(Memory)
		}
	}
}
