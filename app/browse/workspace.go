// Package browse is the model behind the window, with no widgets. A Workspace holds tabs, and a Session joins one snapshot
// to its panes. One goroutine uses it all, and the answers of background work reach that through a dispatcher.
package browse

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"cairn/app/browse/dialog"
	"cairn/app/browse/panes"
	"cairn/app/browse/settings"
	"cairn/app/browse/view"
	"cairn/app/browse/work"
	"cairn/app/prose"
	"cairn/engine"
)

// Workspace is everything that one window has open.
type Workspace struct {
	*dialog.Manager
	*settings.Store
	Tabs    []*Tab
	Current *Tab // Nil for the start page.

	options       engine.Options // From the command line.
	mayDownload   bool           // The command line says so.
	progress      work.Progress
	start         Page
	lastHost      string
	processFilter string // What was last typed over the list of processes.
}

// Tab is a snapshot, or a page: a folder of cores, or a family of processes.
type Tab struct {
	session *Session
	page    *Page
	family  *Family
}

// Page is rows under a title, filling the window.
type Page struct {
	view.List
	Title string
	Tree  bool
	Graph *panes.Picture // If not nil, it is beside the rows.
}

// newTree gives the tree of a page's rows, whose cursor begins on the first.
func (p *Page) newTree(jobs *work.Group) *view.Tree {
	p.Jobs, p.Tree = jobs, true
	tree := view.NewTree(&p.List)
	tree.OnShown = func() {
		if p.Cursor < 0 {
			p.PointAtFirst()
		}
	}
	return tree
}

// close stops the tab's work, and hands what it has open to release.
func (t *Tab) close(release func(closer)) {
	if t.session != nil {
		t.session.close(release)
		return
	}
	t.page.Loading.Stop()
	if f := t.family; f != nil {
		f.taking.Stop()
		release(f.Family)
		f.taken = taken{}
	}
}

// Title names what the tab holds: a folder, or the program and what became of it.
func (t *Tab) Title() string {
	if t.session == nil {
		return t.page.Title
	}
	s := t.session.Snapshot
	fate := fmt.Sprint("process ", s.PID)
	if s.Crash != nil && !s.Live {
		fate = s.Crash.Signal
	}
	return engine.Printable(filepath.Base(cmp.Or(s.Executable, s.Path, "unknown"))+": "+fate) + onHost(s.Options())
}

// Label names the tab: a folder, or the program with the kind of its failure and the function, once those are known.
func (t *Tab) Label() string {
	if t.session == nil || t.session.Survey.Failure == "" {
		return t.Title()
	}
	return describeWork(t.session.Snapshot.Executable, t.session.Survey.Failure, t.session.Survey.Function) + onHost(t.session.Snapshot.Options())
}

func describeWork(executable, failure, function string) string {
	const longestFunction = 36
	text := engine.Printable(filepath.Base(cmp.Or(executable, "unknown")))
	if failure != "" {
		text += ": " + failure
	}
	for shorter := range prose.Shorter(function) {
		function = shorter
		if len(shorter) <= longestFunction {
			break
		}
	}
	if function != "" {
		text += " in " + function
	}
	return text
}

// New gives a workspace with nothing open. Without a path for its settings, nothing is remembered.
func New(dispatch work.Dispatcher, clipboard func(text string), settingsPath string) *Workspace {
	w := &Workspace{Manager: &dialog.Manager{Jobs: work.NewGroup(dispatch), Clipboard: clipboard}}
	w.Store = settings.Open(settingsPath, func(warning string) { w.Message = warning })
	w.progress.Dispatch = dispatch
	w.Folder = func() string {
		if w.Settings.Folder == "" && len(w.Settings.Recent) > 0 {
			return filepath.Dir(w.Settings.Recent[0])
		}
		return w.Settings.Folder
	}
	w.OnChosen = func(folder string) { w.Remember(func(s *settings.Settings) { s.Folder = folder }) }
	return w
}

// Session gives the snapshot being browsed, or nil.
func (w *Workspace) Session() *Session {
	if w.Current == nil {
		return nil
	}
	return w.Current.session
}

// Family gives the processes whose page is showing, or nil.
func (w *Workspace) Family() *Family {
	if w.Current == nil {
		return nil
	}
	return w.Current.family
}

// Renew takes new snapshots of whatever is showing.
func (w *Workspace) Renew() {
	if f := w.Family(); f != nil {
		f.Renew()
	} else if s := w.Session(); s != nil {
		s.Renew()
	}
}

// Page gives what is shown when no snapshot is.
func (w *Workspace) Page() *Page {
	if w.Current != nil && w.Current.page != nil {
		return w.Current.page
	}
	return &w.start
}

// Title is the window's. It names the program once its stack is showing.
func (w *Workspace) Title() string {
	if s := w.Session(); w.Current == nil || s != nil && s.AwaitsFirstStack() {
		return "Cairn"
	}
	return w.Current.Title() + " - Cairn"
}

// Show turns to a tab, or for nil to the start page.
func (w *Workspace) Show(tab *Tab) {
	w.Dismiss()
	w.Current = tab
	if tab == nil {
		w.fillStart()
	}
}

func (w *Workspace) addTab(tab *Tab) {
	w.Tabs = append(w.Tabs, tab)
	w.Current = tab
}

// StepTab turns to the next tab, for 1, or the one before, for -1. From the start page those are the first and the last.
func (w *Workspace) StepTab(by int) {
	if count := len(w.Tabs); count > 0 {
		at := max(slices.Index(w.Tabs, w.Current)+by, -1)
		w.Show(w.Tabs[(at+count)%count])
	}
}

// CloseTab closes a tab. The start page, which is nil, gives way to a tab if there is one.
func (w *Workspace) CloseTab(tab *Tab) {
	at := slices.Index(w.Tabs, tab)
	if at < 0 {
		w.StepTab(-1)
		return
	}
	w.Dismiss()
	w.Tabs = slices.Delete(w.Tabs, at, at+1)
	tab.close(w.release)
	if len(w.Tabs) == 0 {
		w.Show(nil)
	} else if tab == w.Current {
		w.Show(w.Tabs[max(at-1, 0)])
	}
}

// Close releases what is open, before the program ends.
func (w *Workspace) Close() {
	w.Jobs.Stop()
	for _, tab := range w.Tabs {
		tab.close(closer.Close)
	}
}

// Status is what the status bar says.
type Status struct {
	Text string
	Busy bool    // There is slow work, which Cancel stops.
	Done float32 // How much of it, from 0 to 1, where that is known.
}

func (w *Workspace) awaited() []*work.Task {
	if s := w.Session(); s != nil {
		return append(w.Jobs.Awaited(), s.jobs.Awaited()...)
	}
	return w.Jobs.Awaited()
}

// Status tells of the engine's oldest work, or else of a slow task, of what was last done, or of what is selected.
func (w *Workspace) Status() Status {
	tasks, reports := slices.DeleteFunc(w.awaited(), func(t *work.Task) bool { return !t.Slow }), w.progress.Unfinished()
	switch s := w.Session(); {
	case len(tasks) == 0 && s != nil && w.Message == "":
		return Status{Text: s.Detail()}
	case len(tasks) == 0:
		return Status{Text: w.Message}
	case len(reports) == 0:
		return Status{Text: tasks[0].Label + "…", Busy: true}
	}
	status := Status{Text: reports[0].Task + "…", Busy: true}
	if reports[0].Total > 0 {
		status.Done = float32(reports[0].Done) / float32(reports[0].Total)
		status.Text += fmt.Sprintf(" %d%%", int(100*status.Done))
	}
	if len(reports) > 1 {
		status.Text += "  and " + prose.Grouped(len(reports)-1) + " more"
	}
	return status
}

// Cancel stops the work that the user is waiting for. A core that has shown no stack yet is closed, as there is nothing in it to look at.
func (w *Workspace) Cancel() {
	w.Message = ""
	for _, t := range w.awaited() {
		t.Stop()
		work.Call(t.OnCancel)
		w.Message = "Cancelled: " + t.Label + "."
	}
	if s := w.Session(); s != nil && s.AwaitsFirstStack() && !s.Snapshot.Live {
		w.CloseTab(w.Current)
	} else if s != nil {
		s.jobs.GiveUp()
	}
}
