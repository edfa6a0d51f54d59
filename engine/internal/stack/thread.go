package stack

import (
	"cmp"
	"errors"
	"slices"

	"cairn/engine/arch"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/capture/syscalls"
	"cairn/engine/internal/capture/target"
	"cairn/engine/unwind"
)

// Thread is anything that has a stack: one of the kernel's threads, or a runtime's task.
type Thread struct {
	ID                   int
	Name, State, Syscall string
	Note                 string // Of a kernel's thread, from an Annotator.
	Crashed              bool
	Registers            arch.Registers // A task has its Host's, or none.
	Task                 *Task          // Nil for the kernel's threads.
	Public               lazy.Value[any]

	target  *Target
	missing string // Why it has no registers.
	stack   lazy.Value[*Stack]
}

// Task is what a runtime says of one of its tasks. The stack is its Host's, else that which Resume leads to, else its Frames.
type Task struct {
	Runtime string // Such as "asyncio".
	Noun    string // What the language calls one.
	Note    string
	Creator string  // The part of Note that says where it was started, or "".
	Host    *Thread // The kernel's thread that is running it.
	Resume  func(*unwind.Cursor) error
	Frames  func() []Logical
	Record  any // The runtime's own.
}

func (t *Target) newThread(from *target.Thread) *Thread {
	thread := &Thread{ID: from.ID, Name: from.Name, State: from.State, Syscall: from.Syscall, Registers: from.Registers, target: t, missing: from.Missing}
	thread.Registers.Arch = t.Arch
	if thread.Name == "" && thread.ID == t.Process.PID {
		thread.Name = t.Process.Name
	}
	if thread.Syscall == syscalls.Restart { // After an earlier stop, the kernel knows a call only as one that it has resumed.
		thread.Syscall = cmp.Or(syscalls.InProgress(from.Registers, t.Memory).Name, thread.Syscall)
	}
	return thread
}

// NewTask makes a task for a Scheduler.
func (t *Target) NewTask(id int, name, state string, task Task) *Thread {
	thread := &Thread{ID: id, Name: name, State: state, Task: &task, Registers: arch.Registers{Arch: t.Arch}, target: t}
	if host := task.Host; host != nil {
		thread.Crashed, thread.Syscall, thread.Registers = host.Crashed, host.Syscall, host.Registers
	}
	return thread
}

type tasks struct {
	list []*Thread
	err  error
}

// AllTasks lists the tasks of all runtimes, the crashed one first. With an error, they are those that could be read.
func (t *Target) AllTasks() ([]*Thread, error) {
	all := t.tasks.Get(func() (all tasks) {
		for scheduler := range Having[Scheduler](t) {
			list, err := scheduler.Tasks()
			slices.SortFunc(list, func(a, b *Thread) int { return cmp.Compare(a.ID, b.ID) })
			all = tasks{append(all.list, list...), errors.Join(all.err, err)}
		}
		if i := slices.IndexFunc(all.list, func(task *Thread) bool { return task.Crashed }); i > 0 {
			all.list = slices.Concat(all.list[i:i+1], all.list[:i], all.list[i+1:])
		}
		return all
	})
	return all.list, all.err
}

// Noun is "thread", or what a task's language calls it.
func (t *Thread) Noun() string {
	if t.Task == nil {
		return "thread"
	}
	return t.Task.Noun
}

// Len counts the frames of the thread's stack.
func (t *Thread) Len() int { return t.Stack().Len() }

// Frame gives a frame of the thread's stack.
func (t *Thread) Frame(index int) Frame { return t.Stack().Frame(index) }

// Stack gives the thread's frames. The first call reads the debug information that they need.
func (t *Thread) Stack() *Stack {
	return t.stack.Get(func() *Stack {
		if t.Crashed { // It is what the reader waits for.
			t.target.Prepare(t.target.Program.Context, []*Thread{t})
		}
		cursor, task := t.Start(), t.Task
		switch {
		case t.missing != "":
			return &Stack{Thread: t, StoppedEarly: t.missing}
		case task == nil || task.Host != nil:
		case task.Resume == nil:
			return t.suspended(task.Frames())
		default:
			if err := task.Resume(&cursor); err != nil {
				return &Stack{Thread: t, StoppedEarly: err.Error()}
			}
		}
		return t.walk(&cursor)
	})
}

// Start gives a cursor with the thread's registers.
func (t *Thread) Start() unwind.Cursor { return t.target.Space.Start(t.Registers) }
