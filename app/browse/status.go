package browse

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"cairn/engine"
)

// Status is what the status bar says.
type Status struct {
	Text string
	Busy bool    // There is slow work, which Cancel stops.
	Done float32 // How much of it, from 0 to 1, where that is known.
}

// progress is what the engine has reported of its unfinished work, from any goroutine.
type progress struct {
	lock    sync.Mutex
	reports []engine.Progress
	posted  atomic.Bool // The model has been told, and has not looked yet.
}

// report notes the engine's progress, and has the status bar drawn again soon.
func (w *Workspace) report(report engine.Progress) {
	p := &w.progress
	p.update(report)
	if !p.posted.Swap(true) {
		time.AfterFunc(patience, func() { w.host.Dispatch(func() { p.posted.Store(false) }) })
	}
}

func (p *progress) update(report engine.Progress) {
	p.lock.Lock()
	defer p.lock.Unlock()
	at := slices.IndexFunc(p.reports, func(other engine.Progress) bool { return other.Task == report.Task })
	switch {
	case at >= 0 && report.Finished:
		p.reports = slices.Delete(p.reports, at, at+1)
	case at >= 0:
		p.reports[at] = report
	case !report.Finished:
		p.reports = append(p.reports, report)
	}
}

func (w *Workspace) awaited() []*task {
	tasks := w.crew.awaited()
	if s := w.Session(); s != nil {
		tasks = append(tasks, s.crew.awaited()...)
	}
	return tasks
}

// Status says what is being waited for, or else what was last done, or else more of what is selected.
func (w *Workspace) Status() Status {
	tasks := slices.DeleteFunc(w.awaited(), func(t *task) bool { return !t.slow })
	switch s := w.Session(); {
	case len(tasks) > 0:
		return w.progress.status(tasks[0].label)
	case s != nil && w.Message == "":
		return Status{Text: s.aside()}
	}
	return Status{Text: w.Message}
}

// status tells of the engine's oldest work, or where it has reported none, of the task that waits for it.
func (p *progress) status(label string) Status {
	p.lock.Lock()
	defer p.lock.Unlock()
	if len(p.reports) == 0 {
		return Status{Text: label + "…", Busy: true}
	}
	oldest := p.reports[0]
	status := Status{Text: oldest.Task + "…", Busy: true}
	if oldest.Total > 0 {
		status.Done = float32(oldest.Done) / float32(oldest.Total)
		status.Text += fmt.Sprintf(" %d%%", int(100*status.Done))
	}
	if len(p.reports) > 1 {
		status.Text += "  and " + grouped(len(p.reports)-1) + " more"
	}
	return status
}

// aside gives in full the row that a narrow pane may have shortened, or else what the centre shows.
func (s *Session) aside() string {
	if row := s.Lists[s.Focus].Current(); s.Focus != s.Centre && len(row.Cells) > 1 {
		return clip(row.String(), longestRow)
	}
	return s.Lists[s.Centre].Caption
}

// Cancel stops the work that the user is waiting for.
func (w *Workspace) Cancel() {
	w.Message = ""
	for _, t := range w.awaited() {
		t.cancel()
		call(t.onStopped)
		w.Message = "Cancelled: " + t.label + "."
	}
}
