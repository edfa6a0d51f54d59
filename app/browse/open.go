package browse

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"cairn/app/target"
	"cairn/engine"
)

// Launch opens what the command line names, or else the start page.
func (w *Workspace) Launch(launch target.Target) {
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
		if core, program, paired := target.PairCore(paths[0], paths[1]); paired {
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
	remember := func() { w.Remember(func(s *Settings) { s.Recent = toFront(s.Recent, path) }) }
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		remember()
		w.openFolder(path, options)
		return
	}
	open := func(ctx context.Context) (*engine.Snapshot, error) { return engine.Open(ctx, path, options) }
	show := func(snapshot *engine.Snapshot) {
		remember()
		w.addSession(snapshot)
	}
	w.acquire(&w.crew, nil, "Opening "+filepath.Base(path), open, show, Action{"Open another file…", w.AskOpen})
}

// OpenDemo opens the built-in crash.
func (w *Workspace) OpenDemo() {
	w.acquire(&w.crew, nil, "Opening the demo", target.Target{Demo: true}.Open, w.addSession)
}

func (w *Workspace) addSession(snapshot *engine.Snapshot) {
	w.addTab(&Tab{session: w.newSession(snapshot)})
}

type snapshotSource func(context.Context) (*engine.Snapshot, error)

// acquire gets a snapshot in the background. If that fails it says why and offers the next steps, and what was open stays open.
func (w *Workspace) acquire(c *crew, slot **task, label string, get snapshotSource, use func(*engine.Snapshot), next ...Action) {
	w.Message = ""
	c.start(slot, label, func(t *task) func() {
		snapshot, err := get(t)
		if err != nil {
			return func() { w.fail(label, err, next...) }
		}
		t.onDropped = func() { c.release(snapshot) }
		return func() { use(snapshot) }
	})
}

// fail says why something could not be done, and offers any next steps.
func (w *Workspace) fail(doing string, err error, next ...Action) {
	if !errors.Is(err, context.Canceled) {
		w.confirm(doing+" failed", sentenceOf(err), next...)
	}
}
