// Package work runs slow work in the background, and hands its answers to the one goroutine that uses the model.
package work

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"cairn/engine"
)

// Dispatcher runs a function, later, on the one goroutine that uses the model.
type Dispatcher func(func())

// slowAfter is how long work may take before the user is told of it.
const slowAfter = 120 * time.Millisecond

// Func runs in the background, and gives what is then to be done to the model, or nil.
type Func func(*Task) (apply func())

// Task is one piece of background work.
type Task struct {
	context.Context
	Label     string
	Slow      bool
	Then      func() // Follows its answer.
	OnSlow    func()
	OnCancel  func() // The user has cancelled it.
	OnDropped func() // Its answer is not wanted, and holds something to release. The work sets it.

	cancel   context.CancelFunc
	dispatch Dispatcher
}

// Post hands the model part of an answer, unless the task has been stopped by then.
func (t *Task) Post(apply func()) {
	t.dispatch(func() {
		if t.Running() {
			apply()
		}
	})
}

// Running is false for a nil task too.
func (t *Task) Running() bool { return t != nil && t.Err() == nil }

// Stop drops the answer of a task, which may be nil.
func (t *Task) Stop() {
	if t != nil {
		t.cancel()
	}
}

// Group is the work that ends together, such as all on one snapshot.
type Group struct {
	dispatch Dispatcher
	pending  *int // Tasks that have not reported back, here and in related groups.
	tasks    []*Task
	request  *Task
	patience context.Context
	giveUp   context.CancelFunc
}

// NewGroup gives a group with no work.
func NewGroup(dispatch Dispatcher) *Group { return &Group{dispatch: dispatch, pending: new(int)} }

// Sibling gives a group that is stopped on its own, and counts with this one for Idle.
func (g *Group) Sibling() *Group { return &Group{dispatch: g.dispatch, pending: g.pending} }

// Idle reports whether all work has ended.
func (g *Group) Idle() bool { return *g.pending == 0 }

// Start stops the task in a slot, if any, and begins another, so that a late answer never lands on a newer question.
func (g *Group) Start(slot **Task, label string, do Func) *Task {
	t := &Task{dispatch: g.dispatch, Label: label}
	if g.patience == nil {
		g.patience, g.giveUp = context.WithCancel(context.Background())
	}
	t.Context, t.cancel = context.WithCancel(context.WithValue(context.Background(), patienceKey{}, g.patience))
	if slot != nil {
		(*slot).Stop()
		*slot = t
	}
	g.tasks = append(g.tasks, t)
	*g.pending++
	timer := time.AfterFunc(slowAfter, func() {
		t.Post(func() {
			t.Slow = true
			Call(t.OnSlow)
		})
	})
	go func() {
		apply := do(t)
		timer.Stop()
		g.dispatch(func() { g.finish(t, apply) })
	}()
	return t
}

func (g *Group) finish(t *Task, apply func()) {
	*g.pending--
	g.tasks = slices.DeleteFunc(g.tasks, func(other *Task) bool { return other == t })
	wanted := t.Running()
	t.cancel()
	if wanted {
		Call(apply)
		Call(t.Then)
	} else {
		Call(t.OnDropped)
	}
	t.Then, t.OnSlow, t.OnCancel, t.OnDropped = nil, nil, nil, nil
}

// Request starts work that fills no list, in place of the last such.
func (g *Group) Request(label string, do Func) { g.Start(&g.request, label, do) }

// Awaited gives the tasks that the user may be waiting for: those with a label.
func (g *Group) Awaited() []*Task {
	return slices.DeleteFunc(slices.Clone(g.tasks), func(t *Task) bool { return t.Label == "" || !t.Running() })
}

// Stop stops every task.
func (g *Group) Stop() {
	for _, t := range g.tasks {
		t.cancel()
	}
	g.GiveUp()
}

type patienceKey struct{}

// Patience gives a task the context for work that a later question will need too, such as an index.
// It outlasts a task that is replaced, and ends with GiveUp.
func Patience(task context.Context) context.Context {
	return task.Value(patienceKey{}).(context.Context)
}

// GiveUp ends the work that was begun with Patience.
func (g *Group) GiveUp() {
	Call(g.giveUp)
	g.patience = nil
}

// Call calls a function if there is one, and reports whether there is.
func Call(action func()) bool {
	if action != nil {
		action()
	}
	return action != nil
}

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
