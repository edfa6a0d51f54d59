// Package browse is the model behind the window: what is open, what is selected, and the rows of every pane.
// It has no widgets. One goroutine uses it, and the answers of background work reach that through a Dispatcher.
package browse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"cairn/app"
	"cairn/engine"
)

// Host is what the model needs from whatever shows it.
type Host struct {
	Dispatch     Dispatcher
	Clipboard    func(text string)
	SettingsPath string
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
		return t.session.Title()
	}
	return t.folder.Title
}

// New gives a workspace with nothing open.
func New(host Host) *Workspace {
	w := &Workspace{host: host, Settings: loadSettings(host.SettingsPath)}
	w.crew = w.newCrew()
	return w
}

func (w *Workspace) newCrew() crew { return crew{dispatch: w.host.Dispatch, pending: &w.pending} }

// Launch opens what the command line names, or else the start page.
func (w *Workspace) Launch(launch app.Launch) {
	// The window downloads after the stacks show, where the engine would do it before.
	w.mayDownload, launch.Options.Debuginfod = launch.Options.Debuginfod, false
	w.options = launch.Options
	w.options.Executable, w.options.Full = "", false // These are for that target only.
	options := w.withSettings(launch.Options)
	w.Show(nil)
	switch {
	case launch.Demo:
		w.OpenDemo()
	case launch.PID != 0:
		w.attach(launch.PID, options)
	case launch.Path != "":
		w.openPath(launch.Path, options)
	}
}

func (w *Workspace) withSettings(options engine.Options) engine.Options {
	options.SourceMap = slices.Concat(options.SourceMap, w.Settings.SourceMap)
	options.Progress = w.report
	return options
}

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
	if s := w.Session(); w.Current == nil || s != nil && s.here().title == "" && s.thread == nil {
		return "Cairn"
	}
	return w.Current.Title() + " - Cairn"
}

// Show turns to a tab, or for nil to the start page.
func (w *Workspace) Show(tab *Tab) {
	w.Dismiss()
	if w.Current = tab; tab == nil {
		w.fillStart()
	}
}

// StepTab turns to the next tab, for 1, or the one before, for -1.
func (w *Workspace) StepTab(by int) {
	at := slices.Index(w.Tabs, w.Current) + by
	if w.Current == nil && by < 0 {
		at = -1
	}
	if len(w.Tabs) > 0 {
		w.Show(w.Tabs[(at+len(w.Tabs))%len(w.Tabs)])
	}
}

// CloseTab closes a tab.
func (w *Workspace) CloseTab(tab *Tab) {
	at := slices.Index(w.Tabs, tab)
	if at < 0 {
		w.StepTab(-1) // The start page gives way to a tab, if there is one.
		return
	}
	if w.Tabs = slices.Delete(w.Tabs, at, at+1); tab.session != nil {
		tab.session.close()
	} else {
		tab.folder.work.stop()
	}
	if tab == w.Current && len(w.Tabs) > 0 {
		w.Show(w.Tabs[max(at-1, 0)])
	} else if tab == w.Current {
		w.Show(nil)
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

// AskOpen asks for a core, or a folder of them.
func (w *Workspace) AskOpen() {
	folder := ""
	if len(w.Settings.Recent) > 0 {
		folder, _ = filepath.Split(w.Settings.Recent[0])
	}
	kind := picking{verb: "Open", folder: "Group the cores in this folder by cause"}
	w.askPath("Open a core or a folder", folder, kind, func(path string) { w.Open(path) })
}

// Open opens cores and folders, each in a tab. A program is taken for a file of the core that comes with it, or is open.
func (w *Workspace) Open(paths ...string) {
	options := w.withSettings(w.options)
	if s := w.Session(); s != nil && len(paths) == 1 && engine.IsExecutable(paths[0]) {
		s.useFile(paths[0])
		return
	}
	if len(paths) == 2 {
		if core, program, paired := app.PairCore(paths[0], paths[1]); paired {
			paths, options.Executable = []string{core}, program
		}
	}
	for _, path := range paths {
		w.openPath(path, options)
	}
}

func (w *Workspace) openPath(path string, options engine.Options) {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	remember := func() { w.Remember(func(s *Settings) { s.Recent = first(path, s.Recent, mostRecent) }) }
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		remember()
		w.openFolder(path, options)
		return
	}
	open := func(ctx context.Context) (*engine.Snapshot, error) { return engine.Open(ctx, path, options) }
	w.acquire(&w.crew, nil, "Opening "+filepath.Base(path), open, Action{"Open another file…", w.AskOpen}, func(snapshot *engine.Snapshot) {
		remember()
		w.addSession(snapshot)
	})
}

// OpenDemo opens the built-in crash.
func (w *Workspace) OpenDemo() {
	w.acquire(&w.crew, nil, "Opening the demo", app.OpenDemo, Action{}, w.addSession)
}

func (w *Workspace) addSession(snapshot *engine.Snapshot) {
	w.addTab(&Tab{session: w.newSession(snapshot)})
}

func (w *Workspace) addTab(tab *Tab) {
	w.Tabs, w.Current = append(w.Tabs, tab), tab
}

// acquire gets a snapshot in the background. If that fails it says why, and what was open stays open.
func (w *Workspace) acquire(c *crew, slot **task, label string, get func(context.Context) (*engine.Snapshot, error), next Action, use func(*engine.Snapshot)) {
	w.Message = ""
	c.start(slot, label, func(t *task) func() {
		snapshot, err := get(t)
		if err != nil {
			return func() { w.fail(label, err, next) }
		}
		t.onDropped = func() { c.release(snapshot) }
		return func() { use(snapshot) }
	})
}

// fail says why something could not be done, and offers a next step if there is one.
func (w *Workspace) fail(doing string, err error, next Action) {
	if errors.Is(err, context.Canceled) {
		return
	}
	next.Label = cmp.Or(next.Label, "Close")
	w.confirm(doing+" failed", sentenceOf(err), next)
}

// Copy puts text on the clipboard, and says so.
func (w *Workspace) Copy(what, text string) {
	if text != "" {
		w.host.Clipboard(text)
		w.Message = fmt.Sprintf("Copied %s.", what)
	}
}

// About says what Cairn is.
func (w *Workspace) About() {
	w.confirm("Cairn "+app.Version(), "A stack browser for Linux cores and live processes. It only reads: "+
		"it never writes to a target, and runs nothing found in one.", Action{Label: "Close"})
}
