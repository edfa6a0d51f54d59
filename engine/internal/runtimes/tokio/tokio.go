// Package tokio lists the suspended tasks of Rust's tokio, each with its chain of awaits.
// All layouts come from the program's debug information, in which rustc describes an async function's state as an enum.
package tokio

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/stack"
	"cairn/engine/internal/values/value"
)

// Runtime is tokio, as it may be in one target.
type Runtime struct {
	*stack.Target

	cells   lazy.Map[arch.Addr, *cellLayout] // By virtual table.
	futures lazy.Map[*dwarf.Type, *futureType]
}

// Open reads nothing yet.
func Open(t *stack.Target) stack.Runtime { return &Runtime{Target: t} }

// Problems has none: Tasks says what its list lacks.
func (*Runtime) Problems() []string { return nil }

// Role keeps tokio's frames from being taken for the program's own.
func (*Runtime) Role(p *stack.Place) stack.Role {
	if isTokio(p.Function) || strings.HasPrefix(strings.TrimPrefix(p.Function, "<"), "parking_lot") { // Its idle threads sleep there.
		return stack.Library
	}
	return stack.Foreign
}

func isTokio(name string) bool {
	name = strings.TrimPrefix(name, "<")
	return strings.HasPrefix(name, "tokio::") || strings.HasPrefix(name, "mio::sys::") || strings.HasPrefix(name, "mio::poll::")
}

// entry is one line of the list: a task, the future that a thread is blocked on, or a further branch of either.
type entry struct {
	id                int // Zero where tokio gives it none.
	name, state, note string
	parent            *entry // Of a branch.
	chain             *chain
}

// Tasks lists the tasks that no thread is polling.
func (r *Runtime) Tasks() ([]*stack.Thread, error) {
	contexts, err := r.contexts()
	if len(contexts) == 0 {
		return nil, err
	}
	l := &lister{Runtime: r, seen: map[arch.Addr]bool{}, err: err}
	for _, thread := range r.Threads {
		for _, context := range contexts {
			l.addOwners(context.of(r, thread))
		}
		l.addBlockedOn(thread)
	}
	for ; len(l.sets) > 0; l.sets = l.sets[1:] { // One set's tasks may run another.
		l.addOwners(l.sets[0])
	}
	if l.err != nil && err == nil {
		err = fmt.Errorf("some of tokio's tasks cannot be read: %w", l.err)
	}
	return l.threads(), err
}

// lister gathers the entries of all runtimes in the process.
type lister struct {
	*Runtime
	entries []*entry
	sets    []value.Value      // The LocalSets that futures are running.
	seen    map[arch.Addr]bool // Handles and tasks.
	lastID  int
	err     error
}

func (l *lister) fail(err error) { l.err = cmp.Or(l.err, err) }

func (l *lister) add(e *entry, w *walk) {
	l.entries, l.sets = append(l.entries, e), append(l.sets, w.sets...)
	for _, branch := range w.branches {
		l.entries = append(l.entries, &entry{state: e.state, parent: e, chain: branch})
	}
}

// threads numbers the entries that have no ID of tokio's behind those that have.
func (l *lister) threads() (threads []*stack.Thread) {
	order := func(e *entry) int { return cmp.Or(e.parent, e).id }
	slices.SortStableFunc(l.entries, func(a, b *entry) int { return cmp.Compare(order(a), order(b)) })
	for _, e := range l.entries {
		if e.id == 0 {
			l.lastID++
			e.id = l.lastID
		}
		if e.parent != nil {
			e.name, e.note = fmt.Sprint("branch of ", e.parent.id), "awaited among others by "+e.chain.fork
		}
		task := stack.Task{Runtime: "tokio", Noun: "task", Note: e.note, Frames: e.chain.logical, Record: e.chain}
		threads = append(threads, l.NewTask(e.id, e.name, e.state, task))
	}
	return threads
}

// Waiting says what a task's innermost await is for.
func (r *Runtime) Waiting(t *stack.Thread) string {
	if t.Task == nil || t.State != suspended {
		return ""
	}
	if c, isOurs := t.Task.Record.(*chain); isOurs {
		return r.waiting(c)
	}
	return ""
}
