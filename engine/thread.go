package engine

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/stack"
	"cairn/engine/unwind"
)

// Thread is anything that has a stack: one of the kernel's threads, or a runtime's task, such as a goroutine.
type Thread struct {
	ID        int
	Name      string
	State     string // Of a live thread or a task.
	Syscall   string // The system call that a live thread is in.
	Note      string // More from its runtime, such as a task's creator and labels, or the exception that a thread is handling.
	Creator   string // The part of a task's Note that says where it was started.
	Runtime   string // Of a task, such as "go". It is "" for the kernel's threads.
	Goroutine bool
	Crashed   bool

	snapshot *Snapshot
	inner    *stack.Thread
	stack    lazy.Value[*Stack]
	waiting  lazy.Value[string]
}

func (s *Snapshot) threadOf(from *stack.Thread) *Thread {
	return from.Public.Get(func() any {
		t := &Thread{ID: from.ID, Name: Printable(from.Name), State: from.State, Syscall: from.Syscall, Crashed: from.Crashed, snapshot: s, inner: from}
		t.Note = Printable(from.Note)
		if task := from.Task; task != nil {
			t.Note, t.Runtime, t.Goroutine = Printable(task.Note), task.Runtime, task.Noun == "goroutine"
			t.Creator = Printable(task.Creator)
		}
		return t
	}).(*Thread)
}

// Threads lists the kernel's threads, the crashed one first.
func (s *Snapshot) Threads() []*Thread { return slices.Clip(s.threads) }

// Tasks lists the work that the program's runtimes schedule themselves, the crashed task first.
// With an error, the list is those that could be read. Problems has the error too.
func (s *Snapshot) Tasks() ([]*Thread, error) {
	return trying(s, func() ([]*Thread, error) {
		all, err := s.target.AllTasks()
		return slices.Clip(s.tasks.Get(func() []*Thread { return each(all, s.threadOf) })), err
	})
}

// Goroutines is those of Tasks that are a Go program's.
func (s *Snapshot) Goroutines() ([]*Thread, error) {
	tasks, err := s.Tasks()
	return slices.DeleteFunc(slices.Clone(tasks), func(t *Thread) bool { return !t.Goroutine }), err
}

// Noun is "thread", or what a task's language calls it: "goroutine" or "task".
func (t *Thread) Noun() string { return t.inner.Noun() }

// Title names the thread within a sentence: thread 4211 "web".
func (t *Thread) Title() string {
	title := t.Noun() + " " + strconv.Itoa(t.ID)
	if t.Name != "" {
		title += ` "` + t.Name + `"`
	}
	return title
}

// KernelThread gives the kernel's thread that is running a task, or nil. Any other thread is its own.
func (t *Thread) KernelThread() *Thread {
	switch task := t.inner.Task; {
	case task == nil:
		return t
	case task.Host != nil:
		return t.snapshot.threadOf(task.Host)
	}
	return nil
}

// Waiting says what a thread waits for: a lock and its owner, another thread's end, a condition or a system call. It may be "".
func (t *Thread) Waiting() string {
	return t.waiting.Get(func() string {
		waiting, _ := reading(t.snapshot, func() string { return t.snapshot.diagnosis.Waiting(t.inner) })
		return Printable(waiting)
	})
}

// Stack gives the thread's frames. The first call reads the debug information that they need.
func (t *Thread) Stack() *Stack {
	return t.stack.Get(func() *Stack { return t.stackOf(t.inner.Stack) })
}

func (t *Thread) stackOf(walk func() *stack.Stack) *Stack {
	inner, err := reading(t.snapshot, walk)
	if err != nil {
		inner = &stack.Stack{Thread: t.inner, StoppedEarly: err.Error()}
	}
	return &Stack{Thread: t, StoppedEarly: inner.StoppedEarly, inner: inner}
}

// Prepare reads the debug information that some threads' stacks need, in the best order and side by side.
// It changes no result: it only makes reading those stacks one by one quicker.
func (s *Snapshot) Prepare(threads []*Thread) { s.PrepareContext(s.life, threads) }

// PrepareContext is Prepare, but gives up when ctx ends. It does what is slow about a stack, which Thread.Stack cannot be stopped in.
func (s *Snapshot) PrepareContext(ctx context.Context, threads []*Thread) {
	ctx, release := s.untilClosed(ctx)
	defer release()
	_ = s.read(func() { s.target.Prepare(ctx, each(threads, func(t *Thread) *stack.Thread { return t.inner })) })
}

// Unwind calls walk with a cursor on the thread's innermost frame, and gives its error.
// The cursor and its copies read the snapshot's files, so they must not be used after walk returns, nor by other goroutines.
func (t *Thread) Unwind(walk func(unwind.Cursor) error) error {
	return t.snapshot.try(func() error {
		switch {
		case t.Runtime == "":
			return walk(t.inner.Start())
		case t.inner.Len() == 0:
			return errors.New(t.inner.Stack().StoppedEarly)
		}
		return walk(t.inner.Frame(0).Cursor())
	})
}

// UnwindFrom walks the thread's stack from a frame that the user supplies, to see past a damaged one.
// All its frames are marked as guesses. The snapshot and the thread's own Stack stay as they are.
func (t *Thread) UnwindFrom(pc, sp Addr) *Stack {
	return t.stackOf(func() *stack.Stack { return t.inner.WalkFrom(pc, sp) })
}

// Candidate is a frame that may be on a stack: an address behind a call, and the SP that the frame would have.
type Candidate struct {
	*Place
	SP Addr
}

// MaxCandidates is the most that Candidates lists.
const MaxCandidates = 500

// Candidates lists frames for UnwindFrom, innermost first: those above where the walk stopped early, or else above the thread's SP.
// Many are left over from calls that have returned.
func (t *Thread) Candidates() []Candidate {
	candidates, _ := reading(t.snapshot, func() (candidates []Candidate) {
		for place, sp := range t.inner.Stack().Candidates {
			candidates = append(candidates, Candidate{t.snapshot.placeOf(place), sp})
			if len(candidates) == MaxCandidates {
				break
			}
		}
		return candidates
	})
	return candidates
}
