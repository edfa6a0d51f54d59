package browse

import (
	"context"
	"slices"
	"time"

	"cairn/engine"
)

// Dispatcher runs a function, later, on the one goroutine that uses the model.
type Dispatcher func(func())

// patience is how long work may take before the user is told of it.
const patience = 120 * time.Millisecond

// task is one piece of background work.
type task struct {
	context.Context
	cancel    context.CancelFunc
	crew      *crew
	label     string
	slow      bool
	then      func() // Follows its answer.
	onSlow    func() // It has outlasted patience.
	onStopped func() // The user has cancelled it.
	onDropped func() // Its answer is not wanted, and holds something to release. The work sets it.
}

// post hands the model part of an answer, unless the task has been cancelled by then.
func (t *task) post(apply func()) {
	t.crew.dispatch(func() {
		if t.Err() == nil {
			apply()
		}
	})
}

func (t *task) running() bool { return t != nil && t.Err() == nil }

func (t *task) stop() {
	if t != nil {
		t.cancel()
	}
}

// crew is the background work that ends together, such as all on one snapshot.
type crew struct {
	dispatch Dispatcher
	pending  *int // Tasks that have not reported back, of every crew.
	tasks    []*task
}

// work runs in the background, and gives what is then to be done to the model, or nil.
type work func(*task) (apply func())

// start cancels the task in a slot and begins another, so that a late answer never lands on a newer question.
func (c *crew) start(slot **task, label string, do work) *task {
	t := &task{crew: c, label: label}
	t.Context, t.cancel = context.WithCancel(context.Background())
	if slot != nil {
		(*slot).stop()
		*slot = t
	}
	c.tasks = append(c.tasks, t)
	*c.pending++
	timer := time.AfterFunc(patience, func() {
		t.post(func() {
			t.slow = true
			call(t.onSlow)
		})
	})
	go func() {
		apply := do(t)
		timer.Stop()
		c.dispatch(func() {
			*c.pending--
			c.tasks = without(c.tasks, t)
			wanted := t.Err() == nil
			t.cancel()
			if wanted {
				call(apply)
				call(t.then)
			} else {
				call(t.onDropped)
			}
			t.then, t.onSlow, t.onStopped, t.onDropped = nil, nil, nil, nil
		})
	}()
	return t
}

// fill starts the work that replaces a list's rows. The old rows stay only for a moment.
func (c *crew) fill(list *List, label string, do work) *task {
	t := c.start(&list.work, label, do)
	t.onSlow = func() { list.showRows(note(Dim, label+"…")) }
	t.onStopped = func() { list.showRows(cancelled(func() { c.fill(list, label, do) })) }
	return t
}

func cancelled(retry func()) Row { return offer(Dim, "Cancelled.", Action{"Try again", retry}) }

// awaited gives the tasks that the user may be waiting for: those with a label.
func (c *crew) awaited() []*task {
	return slices.DeleteFunc(slices.Clone(c.tasks), func(t *task) bool { return t.label == "" || !t.running() })
}

// dismiss cancels every task.
func (c *crew) dismiss() {
	for _, t := range c.tasks {
		t.cancel()
	}
}

// release closes snapshots in the background, as unmapping a large one takes a while.
func (c *crew) release(snapshots ...*engine.Snapshot) {
	c.start(nil, "", func(*task) func() {
		for _, snapshot := range snapshots {
			if snapshot != nil {
				snapshot.Close()
			}
		}
		return nil
	})
}
