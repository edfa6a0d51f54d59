// Package browse is the model behind the window: what is open, what is selected, and the rows of every pane.
// It has no widgets. One goroutine uses it, and the answers of background work reach that through a Dispatcher.
package browse

import (
	"slices"

	"cairn/engine"
)

// Host is what the model needs from whatever shows it.
type Host struct {
	Dispatch     Dispatcher
	Clipboard    func(text string)
	SettingsPath string // Without one, nothing is remembered.
	Version      string
}

// Workspace is everything that one window has open.
type Workspace struct {
	Settings Settings
	Tabs     []*Tab
	Current  *Tab // Nil for the start page.
	Prompt   *Prompt
	Message  string // For the status bar, until the next thing is done.

	host        Host
	options     engine.Options // From the command line.
	mayDownload bool           // The command line says so.
	crew        crew
	pending     int
	progress    progress
	start       Page
}

// Tab is a snapshot or a folder of cores.
type Tab struct {
	session *Session
	folder  *Page
}

// Page is rows under a title, filling the window.
type Page struct {
	List
	Title string
	Tree  bool
}

// Title names what the tab holds.
func (t *Tab) Title() string {
	if t.session != nil {
		return t.session.title()
	}
	return t.folder.Title
}

func (t *Tab) close() {
	if t.session != nil {
		t.session.close()
	} else {
		t.folder.work.stop()
	}
}

// New gives a workspace with nothing open.
func New(host Host) *Workspace {
	w := &Workspace{host: host}
	w.Settings, _ = loadSettings(host.SettingsPath) // Saving them says what is wrong.
	w.crew = w.newCrew()
	return w
}

func (w *Workspace) newCrew() crew { return crew{dispatch: w.host.Dispatch, pending: &w.pending} }

// Idle reports whether all background work has ended.
func (w *Workspace) Idle() bool { return w.pending == 0 }

// Session gives the snapshot being browsed, or nil.
func (w *Workspace) Session() *Session {
	if w.Current == nil {
		return nil
	}
	return w.Current.session
}

// Page gives what is shown when no snapshot is.
func (w *Workspace) Page() *Page {
	if w.Current != nil && w.Current.folder != nil {
		return w.Current.folder
	}
	return &w.start
}

// Title is the window's. It names the program once its stack is showing.
func (w *Workspace) Title() string {
	if s := w.Session(); w.Current == nil || s != nil && s.awaitsFirstStack() {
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
	w.Tabs = slices.Delete(w.Tabs, at, at+1)
	tab.close()
	if len(w.Tabs) == 0 {
		w.Show(nil)
	} else if tab == w.Current {
		w.Show(w.Tabs[max(at-1, 0)])
	}
}

// Close releases what is open, before the program ends.
func (w *Workspace) Close() {
	w.crew.dismiss()
	for _, tab := range w.Tabs {
		if s := tab.session; s != nil {
			s.crew.dismiss()
			s.snapshot.Close()
		}
	}
}

func (w *Workspace) addTab(tab *Tab) {
	w.Tabs, w.Current = append(w.Tabs, tab), tab
}

// About says what Cairn is.
func (w *Workspace) About() {
	w.confirm("Cairn "+w.host.Version, "A stack browser for Linux cores and live processes. It only reads: "+
		"it never writes to a target, and runs nothing found in one.")
}
