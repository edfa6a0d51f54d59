package browse

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"slices"

	"cairn/app/browse/settings"
	"cairn/app/target"
	"cairn/engine"
)

// identify tells one core from all others, even when it has been moved or compressed. All of a process's snapshots are one.
func identify(snapshot *engine.Snapshot) string {
	hash := sha256.New()
	fmt.Fprintln(hash, snapshot.Live, snapshot.PID)
	if snapshot.Live {
		fmt.Fprintln(hash, snapshot.Executable)
	} else {
		for _, region := range snapshot.Regions() {
			fmt.Fprintln(hash, region.Start, region.End)
		}
		for _, thread := range snapshot.Threads() {
			fmt.Fprintln(hash, thread.ID)
		}
	}
	return hex.EncodeToString(hash.Sum(nil)[:12])
}

// earlierWork finds the work on a core. A new core of a program, or a process, has only the watches of the last.
func earlierWork(all []settings.Work, snapshot *engine.Snapshot) settings.Work {
	identity := identify(snapshot)
	if at := slices.IndexFunc(all, func(w settings.Work) bool { return w.Identity == identity }); at >= 0 && !snapshot.Live {
		return all[at]
	}
	sameProgram := func(w settings.Work) bool { return w.Executable == snapshot.Executable && w.Executable != "" }
	if at := slices.IndexFunc(all, sameProgram); at >= 0 {
		return settings.Work{Watches: all[at].Watches}
	}
	return settings.Work{}
}

// withPickedFiles gives the means to open a core with the files that were picked for it before.
func (w *Workspace) withPickedFiles(core target.Target) func(context.Context) (*engine.Snapshot, error) {
	all := w.Settings.Work
	return func(ctx context.Context) (*engine.Snapshot, error) {
		snapshot, err := core.Open(ctx)
		if err != nil {
			return nil, err
		}
		picked := slices.DeleteFunc(slices.Clone(earlierWork(all, snapshot).Files), func(path string) bool {
			_, err := os.Stat(path)
			return err != nil
		})
		if len(picked) == 0 {
			return snapshot, nil
		}
		defer snapshot.Close()
		options := snapshot.Options()
		options.Files = slices.Concat(options.Files, picked)
		return snapshot.Reload(options)
	}
}

// remember stores the session's work. The demo is opened afresh each time.
func (s *Session) remember() {
	if s.identity == "" {
		return
	}
	work := s.Work()
	work.Identity, work.Path, work.Executable, work.Files = s.identity, s.Snapshot.Path, s.Snapshot.Executable, s.Files.picked
	if s.Snapshot.Live {
		work.Frame, work.OpenRows = nil, nil
	}
	s.workspace.Remember(func(stored *settings.Settings) { stored.Keep(work) })
}

// Configure changes a setting that bears on what the panes show.
func (w *Workspace) Configure(change func(*settings.Settings)) {
	w.Remember(change)
	for _, tab := range w.Tabs {
		if tab.session != nil {
			tab.session.Restyle()
		}
	}
}
