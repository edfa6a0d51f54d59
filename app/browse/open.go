package browse

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"cairn/app/browse/dialog"
	"cairn/app/browse/settings"
	"cairn/app/browse/view"
	"cairn/app/browse/work"
	"cairn/app/prose"
	"cairn/app/target"
	"cairn/app/triage"
	"cairn/engine"
)

// Launch opens what the command line names, or else the start page.
func (w *Workspace) Launch(named target.Target) {
	w.mayDownload = named.Options.Debuginfod
	named.Options.Debuginfod = false // The window downloads after the stacks show, where the engine would do it before.
	w.options, w.lastHost = named.Options, named.Options.Host
	w.options.Executable, w.options.Full = "", false // These are for that target only.
	w.Show(nil)
	switch {
	case named.Demo:
		w.OpenDemo()
	case named.IsFamily():
		w.attachFamily(named)
	case named.PID != 0:
		w.attach(named.PID, named.Options)
	case named.Options.Host != "" && named.Path != "":
		w.openOnHost(named.Path, named.Options)
	case named.Options.Host != "":
		w.AskAttach()
	case named.Path != "":
		w.openPath(named.Path, named.Options)
	}
}

func (w *Workspace) withSettings(options engine.Options) engine.Options {
	options.SourceMap = slices.Concat(options.SourceMap, w.Settings.SourceMap)
	options.Natvis = slices.Concat(w.Settings.Natvis, options.Natvis)
	options.Progress = w.progress.Report
	return options
}

// AskOpen asks for a core. Without the desktop's dialog, a folder will do too.
func (w *Workspace) AskOpen() { w.askOpen("Open a core", false) }

// AskOpenFolder asks for a folder of cores.
func (w *Workspace) AskOpenFolder() { w.askOpen("Open a folder of cores", true) }

func (w *Workspace) askOpen(title string, folder bool) {
	kind := dialog.PathUse{Verb: "Open", Folder: "Group the cores in this folder by cause", OnlyFolder: folder}
	w.AskPath(title, "", kind, func(path string) { w.Open(path) })
}

// Open opens cores and folders, each in a tab. A program is taken for a file of the core that comes with it, or is open.
func (w *Workspace) Open(paths ...string) {
	for _, path := range paths {
		if engine.IsNatvis(path) {
			w.useNatvis(path)
		}
	}
	paths = slices.DeleteFunc(slices.Clone(paths), engine.IsNatvis)
	options := w.optionsOn("")
	if s := w.Session(); s != nil && len(paths) == 1 && engine.IsExecutable(paths[0]) {
		s.Files.use(paths[0])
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

// absolute gives a path as it is where the working folder is gone.
func absolute(path string) string {
	whole, _ := filepath.Abs(path)
	return cmp.Or(whole, path)
}

func (w *Workspace) openPath(path string, options engine.Options) {
	path = absolute(path)
	remember := func() { w.Remember(func(s *settings.Settings) { s.Recent = settings.ToFront(s.Recent, path) }) }
	if triage.Takes(path) {
		remember()
		w.openFolder(path, w.withSettings(options))
		return
	}
	core := target.Target{Path: path, Options: w.withSettings(options)}
	w.acquire(w.Jobs, nil, "Opening "+filepath.Base(path), w.withPickedFiles(core), func(snapshot *engine.Snapshot) {
		remember()
		w.addSession(snapshot)
		if options.Executable != "" {
			w.Session().Files.picked = settings.ToFront(w.Session().Files.picked, absolute(options.Executable))
		}
	}, view.Do("Open another file…", w.AskOpen))
}

// OpenDemo opens the built-in crash.
func (w *Workspace) OpenDemo() {
	w.acquire(w.Jobs, nil, "Opening the demo", target.Target{Demo: true}.Open, func(snapshot *engine.Snapshot) {
		w.addSession(snapshot)
		w.Session().identity = ""
	})
}

// AskAttach lists the processes of this machine, or of the one that the command line names.
func (w *Workspace) AskAttach() { w.askAttach(w.options.Host, false) }

// AskAttachTree is AskAttach for a process with its descendants.
func (w *Workspace) AskAttachTree() { w.askAttach(w.options.Host, true) }

// askAttach asks another machine first, so that a failure is told like any other.
func (w *Workspace) askAttach(host string, tree bool) {
	options := w.optionsOn(host)
	if host == "" {
		w.listProcesses(sync.OnceValue(engine.Processes), options, tree)
		return
	}
	label := "Listing the processes" + onHost(options)
	w.Jobs.Start(nil, label, func(t *work.Task) func() {
		processes, err := engine.ProcessesOn(t, host)
		if err != nil {
			return func() { w.Fail(label, err, view.Do("Choose another machine…", w.AskHost)) }
		}
		return func() { w.listProcesses(func() []engine.Process { return processes }, options, tree) }
	})
}

// listProcesses has the highest ID first, and those that cannot be attached last, each with the reason.
func (w *Workspace) listProcesses(processes func() []engine.Process, options engine.Options, tree bool) {
	title := "Attach to a process"
	if tree {
		title += " and its descendants"
	}
	p := &dialog.Prompt{Title: title + onHost(options), Hint: "Filter by PID, name, user or command line", Verb: "Attach", Columns: 5, Browse: true}
	p.Text, p.Selected = w.processFilter, true
	attach := func(pid int) {
		if tree {
			w.attachFamily(target.Target{PID: pid, Tree: true, Options: options})
		} else {
			w.attach(pid, options)
		}
	}
	p.Suggest("Listing processes", func(typed string) (string, []view.Row) {
		var ranked [3][]view.Row
		for _, process := range slices.Backward(processes()) {
			pid := strconv.Itoa(process.PID)
			if view.ParseQuery(typed).Matches(pid, process.Name, process.User, process.CommandLine) {
				rank := view.Rank(pid == typed, process.Obstacle == "")
				ranked[rank] = append(ranked[rank], w.processRow(process, attach))
			}
		}
		rows := slices.Concat(ranked[:]...)
		return fmt.Sprintf("%d of %d shown", len(rows), len(processes())), rows
	})
	list := p.OnEdit
	p.OnEdit = func() {
		w.processFilter = p.Text
		list()
	}
	w.Ask(p, w.Jobs)
}

func (w *Workspace) processRow(process engine.Process, attach func(pid int)) view.Row {
	name, detail := view.Plain.Cell(process.Name), view.Dim.Cell(process.CommandLine)
	if process.Obstacle != "" {
		name, detail = view.Dim.Cell(process.Name), view.Warning.ProseCell("⚠ "+process.Obstacle)
	}
	pid, threads := view.Number.Cell(strconv.Itoa(process.PID)), view.Dim.ProseCell(prose.Counted(process.Threads, "thread"))
	return w.Choice(func() { attach(process.PID) }, pid, name, view.Dim.Cell(process.User), detail, threads)
}

func (w *Workspace) attach(pid int, options engine.Options) {
	process := target.Target{PID: pid, Options: w.withSettings(options)}
	retry := view.Do("Choose another process…", func() { w.askAttach(options.Host, false) })
	w.acquire(w.Jobs, nil, fmt.Sprint("Attaching to process ", pid, onHost(options)), process.Open, w.addSession, retry)
}

// acquire gets a snapshot in the background. If that fails it says why and offers the next steps, and what was open stays open.
func (w *Workspace) acquire(jobs *work.Group, slot **work.Task, label string,
	get func(context.Context) (*engine.Snapshot, error), use func(*engine.Snapshot), next ...view.Action) {
	w.Message = ""
	jobs.Start(slot, label, func(t *work.Task) func() {
		snapshot, err := get(t)
		if err != nil {
			return func() { w.Fail(label, err, next...) }
		}
		t.OnDropped = func() { w.release(snapshot) }
		return func() { use(snapshot) }
	})
}

// closer is a snapshot, or a family of them.
type closer interface{ Close() }

// release closes in the background, as unmapping a large snapshot takes a while.
func (w *Workspace) release(open closer) {
	w.Jobs.Start(nil, "", func(*work.Task) func() {
		open.Close()
		return nil
	})
}
