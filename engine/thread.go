package engine

import (
	"strconv"

	"cairn/engine/arch"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/capture/target"
	"cairn/engine/unwind"
)

// Thread is one of the kernel's threads, or a goroutine.
type Thread struct {
	ID        int
	Name      string
	State     string // Of a live thread or a goroutine.
	Syscall   string // The system call that a live thread is in.
	Note      string // More about a goroutine: its creator and its labels.
	Goroutine bool
	Crashed   bool

	snapshot  *Snapshot
	host      *Thread        // The kernel's thread that is running a goroutine.
	registers arch.Registers // Of the kernel's thread, for its thread-locals.
	walk      func() *Stack  // It runs within read.
	stack     lazy.Value[*Stack]
}

func (s *Snapshot) newThread(from *target.Thread) *Thread {
	t := &Thread{ID: from.ID, Name: Printable(from.Name), State: from.State, Syscall: s.syscallOf(from), snapshot: s, registers: from.Registers}
	if t.registers.Arch = s.Arch; t.Name == "" && t.ID == s.PID {
		t.Name = Printable(s.process.Name)
	}
	t.walk = func() *Stack {
		if from.Missing != "" {
			return &Stack{Thread: t, StoppedEarly: from.Missing}
		}
		return t.stackFrom(s.space.Start(from.Registers), (*unwind.Cursor).Step)
	}
	return t
}

// Noun is "thread" or "goroutine".
func (t *Thread) Noun() string {
	if t.Goroutine {
		return "goroutine"
	}
	return "thread"
}

// Title names the thread within a sentence: thread 4211 "web".
func (t *Thread) Title() string {
	title := t.Noun() + " " + strconv.Itoa(t.ID)
	if t.Name != "" {
		title += ` "` + t.Name + `"`
	}
	return title
}

// Stack gives the thread's frames. The first call reads the debug information that they need.
func (t *Thread) Stack() *Stack {
	return t.stack.Get(func() *Stack {
		if t.Crashed { // It is what the reader waits for.
			t.snapshot.Prepare([]*Thread{t})
		}
		stack, err := reading(t.snapshot, t.walk)
		if err != nil {
			return &Stack{Thread: t, StoppedEarly: err.Error()}
		}
		return stack
	})
}
