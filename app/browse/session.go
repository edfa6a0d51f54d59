package browse

import (
	"context"
	"time"

	"cairn/app/browse/panes"
	"cairn/app/browse/work"
	"cairn/app/report"
	"cairn/engine"
)

// Session is one core or process being browsed. It owns the snapshots that its panes show.
type Session struct {
	*panes.Set
	Files     *Files
	Taken     time.Time // Of a live snapshot.
	workspace *Workspace
	jobs      *work.Group // All that reads the snapshot.
	renewal   *work.Task
	identity  string // Under which its work is remembered, or "".
}

func (w *Workspace) addSession(snapshot *engine.Snapshot) {
	s := &Session{workspace: w, jobs: w.Jobs.Sibling(), identity: identify(snapshot)}
	earlier := earlierWork(w.Settings.Work, snapshot)
	s.Files = &Files{
		session: s, workspace: w, options: snapshot.Options(), picked: earlier.Files, agreed: w.mayDownload, asked: map[string]bool{},
	}
	s.Set = panes.New(snapshot, earlier, panes.Services{
		Jobs: s.jobs, Dialogs: w.Manager, Files: s.Files, Settings: &w.Settings,
		Progress: w.progress.Report, Edit: w.edit, AskFull: s.AskFull, OnWork: s.remember,
	})
	s.Taken = time.Now()
	s.Files.watchNatvis()
	w.addTab(&Tab{session: s})
}

func (s *Session) close(release func(closer)) {
	s.remember()
	s.Files.downloading.Stop()
	s.Files.stopWatching()
	s.jobs.Stop()
	release(s.Snapshot)
	if s.Baseline != nil {
		release(s.Baseline)
	}
}

// CopyReport copies the findings, the stacks and the build IDs as Markdown. Values, which may be secret, go in only if asked for.
func (s *Session) CopyReport(withValues bool) {
	snapshot, what := s.Snapshot, "a bug report, without values or messages"
	if withValues {
		what = "a bug report, with values that may be secret"
	}
	s.workspace.CopyLater(s.jobs, what, func(ctx context.Context) string { return report.Markdown(ctx, snapshot, withValues) })
}

// Adopt makes a snapshot the one shown.
func (s *Session) Adopt(snapshot *engine.Snapshot) {
	s.Files.watched.Store(snapshot)
	s.Set.Adopt(snapshot)
}
