package browse

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"cairn/app/browse/dialog"
	"cairn/app/browse/panes"
	"cairn/app/browse/settings"
	"cairn/app/browse/view"
	"cairn/app/browse/work"
	"cairn/app/prose"
	"cairn/engine"
)

// Files gets a session the files that its snapshot lacks: from the user, or from debuginfod.
type Files struct {
	session   *Session
	workspace *Workspace
	options   engine.Options // The snapshot's, and what the user has added while the next is on its way.
	picked    []string       // The files that the user has chosen for it.

	agreed, declined                          bool            // To download in this session, whatever the settings say.
	asked                                     map[string]bool // The sources that the servers have been asked for.
	reloading, downloading, downloadingSource *work.Task

	watched      atomic.Pointer[engine.Snapshot] // Whose natvis files are watched for changes.
	stopWatching func()
}

// AskSymbols asks for a binary or a debug file, and uses it for whichever module it fits.
func (f *Files) AskSymbols() { f.askSymbols("Choose a binary or a debug file", false) }

// AskSymbolFolder is AskSymbols for a folder of them.
func (f *Files) AskSymbolFolder() { f.askSymbols("Choose a folder of binaries or debug files", true) }

func (f *Files) askSymbols(title string, folder bool) {
	f.workspace.AskPath(title, "", dialog.PathUse{Verb: "Use", Folder: "Use the files in this folder", OnlyFolder: folder}, f.use)
}

// use tries a file or a folder, and says what came of it.
func (f *Files) use(path string) {
	s, w := f.session, f.workspace
	f.options.Files = settings.ToFront(f.options.Files, path)
	old, options := s.Snapshot, f.options
	var served, refusal string
	get := func(context.Context) (*engine.Snapshot, error) {
		snapshot, err := old.Reload(options)
		if err == nil {
			served, refusal = fate(snapshot, path)
		}
		return snapshot, err
	}
	w.acquire(s.jobs, &f.reloading, "Trying "+filepath.Base(path), get, func(snapshot *engine.Snapshot) {
		s.Adopt(snapshot)
		w.release(old)
		if info, err := os.Stat(path); served == "" && (err != nil || !info.IsDir()) {
			w.Confirm("The file does not match", path+" is not used: "+refusal+".", view.Do("Choose another file…", f.AskSymbols))
			return
		}
		f.picked = settings.ToFront(f.picked, path)
		w.Message = "Using " + path + " for " + cmp.Or(served, "any module that it fits") + "."
		s.remember()
	})
}

// fate names a module that a file or a folder serves, or says why the first that could have does not.
func fate(snapshot *engine.Snapshot, path string) (served, refusal string) {
	modules := snapshot.Modules()
	rank := func(m *engine.Module) int {
		return view.Rank(m.Name == filepath.Base(path), m.Path == snapshot.Executable)
	}
	slices.SortStableFunc(modules, func(a, b *engine.Module) int { return rank(a) - rank(b) })
	for _, module := range modules {
		for _, attempt := range module.Searched() {
			switch {
			case attempt.Path != path && !strings.HasPrefix(attempt.Path, path+"/"):
			case attempt.Used():
				return module.Name, ""
			case refusal == "":
				refusal = "it is not the " + module.Name + " that the process ran, nor any other of its modules (" + attempt.Outcome + ")"
			}
		}
	}
	return "", cmp.Or(refusal, "every module that it could be has its files already")
}

// AskSource asks where a source file is now, and remembers that for the files around it too.
func (f *Files) AskSource(file string) {
	f.workspace.AskPath("Locate "+file, "", dialog.PathUse{Verb: "Choose"}, func(path string) {
		mapping := engine.MappingFor(file, path)
		f.workspace.Remember(func(s *settings.Settings) { s.SourceMap = settings.ToFront(s.SourceMap, mapping) })
		f.options.SourceMap = settings.ToFront(f.options.SourceMap, mapping)
		f.reload()
	})
}

// reload looks for the files again, and keeps the selection.
func (f *Files) reload() {
	old, options := f.session.Snapshot, f.options
	get := func(context.Context) (*engine.Snapshot, error) { return old.Reload(options) }
	f.workspace.acquire(f.session.jobs, &f.reloading, "Looking for the files", get, func(snapshot *engine.Snapshot) {
		f.session.Adopt(snapshot)
		f.workspace.release(old)
	})
}

func servers() string { return strings.Join(engine.DebuginfodServers(), " ") }

func (f *Files) mayDownload() bool {
	return servers() != "" && !f.declined && (f.agreed || f.workspace.Settings.Debuginfod[servers()])
}

// OfferDownload gives a row that offers the servers' help, unless there are none or the user has answered.
func (f *Files) OfferDownload(text string) []view.Row {
	if _, answered := f.workspace.Settings.Debuginfod[servers()]; answered || servers() == "" || f.agreed || f.declined {
		return nil
	}
	return []view.Row{view.Offer(view.Dim, text, view.Do("Download…", f.AskDownload))}
}

// AskDownload asks whether the debuginfod servers may be used.
func (f *Files) AskDownload() {
	w, named := f.workspace, servers()
	if named == "" {
		w.Confirm("No debuginfod server is named", "Set DEBUGINFOD_URLS to your distribution's server, and start Cairn again.")
		return
	}
	answer := func(label string, agreed, always bool) view.Action {
		return view.Do(label, func() {
			f.agreed, f.declined = agreed, !agreed
			if always {
				w.Remember(func(s *settings.Settings) { s.Debuginfod[named] = agreed })
			}
			if !agreed {
				f.downloading.Stop()
			}
			f.session.Refresh(panes.Banner, panes.Source)
			f.Download()
		})
	}
	w.Confirm("Download from debuginfod?", "Cairn would ask "+named+" for missing programs, debug files and sources. "+
		"The servers learn the build IDs and the names of source files, and nothing from the program's memory.",
		answer("Download this time", true, false), answer("Always download from these servers", true, true),
		answer("Not this time", false, false), answer("Never", false, true))
}

// Download fetches what the stacks lack, if the user has agreed. Each arrival reloads the snapshot, which comes here again.
func (f *Files) Download() {
	if f.downloading.Running() {
		f.downloading.Then = f.Download
	} else if snapshot := f.session.Snapshot; f.mayDownload() {
		f.workspace.Jobs.Start(&f.downloading, "Downloading debug information", func(t *work.Task) func() {
			err := snapshot.Download(t, func() { t.Post(f.reload) })
			if err == nil || errors.Is(err, engine.ErrClosed) {
				return nil
			}
			return func() { f.workspace.Message = prose.SentenceOf(err) }
		})
		f.downloading.OnCancel = func() { f.declined = true }
	}
}

// DownloadSource fetches a place's source, once, if the user has agreed.
func (f *Files) DownloadSource(place *engine.Place) {
	if snapshot := f.session.Snapshot; f.mayDownload() && !f.asked[place.File] {
		f.session.jobs.Start(&f.downloadingSource, "Downloading "+filepath.Base(place.File), func(t *work.Task) func() {
			err := snapshot.DownloadSource(t, place)
			return func() {
				f.asked[place.File] = true
				if err != nil {
					f.workspace.Message = prose.SentenceOf(err)
				} else {
					f.session.Refresh(panes.Source)
				}
			}
		})
	}
}
