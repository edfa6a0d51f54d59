package browse

import (
	"slices"
	"strconv"
	"sync"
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
	posted  bool // The model has been told, and has not looked yet.
}

func (w *Workspace) report(report engine.Progress) {
	p := &w.progress
	p.lock.Lock()
	at := slices.IndexFunc(p.reports, func(other engine.Progress) bool { return other.Task == report.Task })
	switch {
	case at >= 0 && report.Finished:
		p.reports = slices.Delete(p.reports, at, at+1)
	case at >= 0:
		p.reports[at] = report
	case !report.Finished:
		p.reports = append(p.reports, report)
	}
	post := !p.posted
	p.posted = true
	p.lock.Unlock()
	if post {
		time.AfterFunc(patience, func() {
			w.host.Dispatch(func() {
				p.lock.Lock()
				defer p.lock.Unlock()
				p.posted = false
			})
		})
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
	if s := w.Session(); len(tasks) == 0 && s != nil && w.Message == "" {
		return Status{Text: s.aside()}
	} else if len(tasks) == 0 {
		return Status{Text: w.Message}
	}
	status := Status{Text: tasks[0].label + "…", Busy: true}
	w.progress.lock.Lock()
	defer w.progress.lock.Unlock()
	if reports := w.progress.reports; len(reports) > 0 {
		if status.Text = reports[0].Task + "…"; reports[0].Total > 0 {
			status.Done = float32(reports[0].Done) / float32(reports[0].Total)
			status.Text += " " + strconv.Itoa(int(100*status.Done)) + "%"
		}
		if len(reports) > 1 {
			status.Text += "  and " + grouped(len(reports)-1) + " more"
		}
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
