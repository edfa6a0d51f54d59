package work

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"cairn/engine"
)

// Progress is what the engine has reported of its unfinished work, from any goroutine.
type Progress struct {
	Dispatch Dispatcher
	lock     sync.Mutex
	reports  []engine.Progress
	posted   atomic.Bool // The model has been told, and has not looked yet.
}

// Report notes the engine's progress, and has the model shown again soon.
func (p *Progress) Report(report engine.Progress) {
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
	if !p.posted.Swap(true) {
		time.AfterFunc(slowAfter, func() { p.Dispatch(func() { p.posted.Store(false) }) })
	}
}

// Unfinished gives the last report of each piece of work, the oldest first.
func (p *Progress) Unfinished() []engine.Progress {
	p.lock.Lock()
	defer p.lock.Unlock()
	return slices.Clone(p.reports)
}
