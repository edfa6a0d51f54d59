package browse

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"cairn/app/browse/dialog"
	"cairn/app/browse/settings"
	"cairn/app/browse/view"
)

// natvisInterval is how often the natvis files are looked at. An editor that saves by renaming would defeat a watch on the file.
const natvisInterval = time.Second

// AskNatvis asks for a natvis file or a folder of them.
func (f *Files) AskNatvis() {
	use := dialog.PathUse{Verb: "Use", Folder: "Use the natvis files in this folder"}
	f.workspace.AskPath("Choose a natvis file", "", use, f.workspace.useNatvis)
}

// useNatvis shows the types in every tab as a file, or those in a folder, say from now on.
func (w *Workspace) useNatvis(path string) {
	path = absolute(path)
	w.changeNatvis(func(used []string) []string { return settings.ToFront(used, path) })
	w.Message = "Using " + path + " for the types that it names."
}

func (w *Workspace) changeNatvis(change func(used []string) []string) {
	w.Remember(func(s *settings.Settings) { s.Natvis = change(s.Natvis) })
	for _, tab := range w.Tabs {
		if s := tab.session; s != nil {
			s.Files.options.Natvis = change(s.Files.options.Natvis)
			s.Files.reload()
		}
	}
	w.Message = ""
}

// NatvisActions offers to forget a file that the user has picked, alone or with its folder.
func (f *Files) NatvisActions(path string) []view.Action {
	for _, picked := range []string{path, filepath.Dir(path)} {
		if slices.Contains(f.workspace.Settings.Natvis, picked) {
			forget := func(used []string) []string { return settings.Without(used, picked) }
			return []view.Action{view.Do("Stop using "+filepath.Base(picked), func() { f.workspace.changeNatvis(forget) })}
		}
	}
	return nil
}

// watchNatvis reloads the snapshot whenever one of its natvis files changes, until stopWatching.
func (f *Files) watchNatvis() {
	ctx, stop := context.WithCancel(context.Background())
	f.stopWatching = stop
	f.watched.Store(f.session.Snapshot)
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(natvisInterval):
				f.checkNatvis(ctx)
			}
		}
	}()
}

// checkNatvis runs in the background.
func (f *Files) checkNatvis(ctx context.Context) {
	snapshot := f.watched.Load()
	if snapshot == nil || !snapshot.NatvisChanged() {
		return
	}
	f.workspace.progress.Dispatch(func() {
		if ctx.Err() == nil && snapshot == f.session.Snapshot && !f.reloading.Running() {
			f.watched.Store(nil) // Should the reload fail, it is not tried every second.
			f.reload()
		}
	})
}
