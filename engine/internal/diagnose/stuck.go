package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cairn/engine/internal/image/glibc"
	"cairn/engine/internal/stack"
)

// stuck makes the finding for all in a queue. what is such as "for the mutex m, whose owner has ended".
func stuck(queue []wait, cause, what string) Finding {
	const named = 4
	finding := Finding{Kind: Stuck, Cause: cause}
	for i, w := range queue {
		finding.Threads = append(finding.Threads, w.Thread)
		if i < named {
			own := OwnFrame(w.Thread, w.start)
			finding.Add(w.Thread, own, "Thread %d waits in %s", w.ID, Where(w.Frame(own)))
		}
	}
	finding.Claim = fmt.Sprintf("Stuck: thread %d waits %s", queue[0].ID, what)
	if others := len(queue) - 1; others > 0 {
		finding.Claim = fmt.Sprintf("Stuck: thread %d and %s wait %s", queue[0].ID, counted(others, "other"), what)
	}
	finding.nameScript()
	return finding
}

// abandoned finds the locks whose holders will never come back to them.
func (s *waitGraph) abandoned() (findings []Finding) {
	for _, queue := range s.queues {
		if s.awaited[queue[0].Thread] != nil || queue[0].futex.Shared { // Another process may hold that.
			continue
		}
		w := s.confirmed(queue[0])
		finding, found := s.orphaned(w, queue)
		if _, isInternal := within(w.Thread, w.start, "lock_wait_private"); !found && w.Object == glibc.Lock && isInternal {
			finding, found = s.internal(queue)
		}
		if found && s.threadTable().isWhole() {
			findings = append(findings, finding)
		}
	}
	return findings
}

// orphaned finds a mutex whose owner is no thread of the process.
func (s *waitGraph) orphaned(w wait, queue []wait) (Finding, bool) {
	if w.Owner == 0 || w.Object != glibc.Mutex && w.Object != glibc.RWLock {
		return Finding{}, false
	}
	owned := fmt.Sprintf("for %s, whose owner, thread %d,", s.lockName(w), w.Owner)
	first := slices.IndexFunc(s.Threads, func(t *stack.Thread) bool { return t.ID == s.Process.PID })
	switch {
	case !s.Process.Forked:
		return stuck(queue, "ended", owned+" has ended"), true
	case first < 0 || w.Owner > s.threadTable().innerID(first): // IDs may have wrapped round.
		return stuck(queue, "ended", owned+" has ended or was left behind by fork"), true
	}
	// The thread that forked lives on under a new ID, and may be the one that holds it.
	t := s.Threads[first]
	for steps := 0; t != nil && steps < len(s.Threads); t, steps = s.awaited[t], steps+1 {
		if s.sleeps[t].futex.Word == w.futex.Word {
			return stuck(queue, "fork", owned+" was left behind by fork"), true
		}
	}
	return Finding{}, false
}

// allocating are the functions that hold an arena's lock during their calls.
var allocating = []string{"malloc", "calloc", "realloc", "memalign", "aligned_alloc"}

// internal finds who has one of the C library's own locks. Those record no owner, but are only ever held inside the library.
func (s *waitGraph) internal(queue []wait) (Finding, bool) {
	lock, libc := queue[0].futex.Word, queue[0].Frame(queue[0].start)
	isLibc := func(p *stack.Place) bool { return p.Module == libc.Module && p.Library && p.Kind != stack.Signal }
	var suspects []libraryCall
	for i, w := range queue {
		calls := libraryCallsOf(w.Thread, w.start, isLibc)
		if len(calls) == 0 { // It sleeps on the same word from outside the library, so that is not the library's alone.
			return Finding{}, false
		}
		for _, call := range calls[1:] {
			suspects = append(suspects, call)
			if !call.interrupted() || !containsAny(call.name(), allocating) {
				continue
			}
			// Those take the arena, which begins with its lock, and are called only while that is held.
			callee := call.Frame(max(call.callee(), 0))
			if arena, known := callee.Argument(0); call.callee() >= 0 && known && arena == uint64(lock) && !strings.Contains(callee.Function, "lll_lock") {
				return reentered(queue, i, call), true
			}
		}
	}
	if len(suspects) > 1 || len(suspects) == 1 && !suspects[0].interrupted() || len(suspects) == 0 && !s.Process.Forked {
		return Finding{}, false
	}
	for _, t := range s.Threads {
		if t.Stack().StoppedEarly != "" {
			return Finding{}, false
		}
		calls := libraryCallsOf(t, 0, isLibc)
		if s.sleeps[t].futex.Word != lock && (len(calls) > 1 || len(calls) == 1 && !s.idles(calls[0])) {
			return Finding{}, false
		}
	}
	if len(suspects) == 1 {
		return reentered(queue, slices.IndexFunc(queue, func(w wait) bool { return w.Thread == suspects[0].Thread }), suspects[0]), true
	}
	const what = "in %s, for a lock of the C library's that no thread holds: it was left behind by fork, or by a jump out of a signal handler"
	return stuck(queue, "fork", fmt.Sprintf(what, Call(queue[0].Thread, queue[0].start))), true
}

func reentered(queue []wait, culprit int, call libraryCall) Finding {
	w := queue[culprit]
	queue = slices.Concat(queue[culprit:culprit+1], queue[:culprit], queue[culprit+1:])
	const what = "for a lock of the C library's that it holds itself: a signal interrupted %s, and the handler entered %s"
	finding := stuck(queue, "handler", fmt.Sprintf(what, call.name(), Call(w.Thread, w.start)))
	finding.Add(w.Thread, OwnFrame(w.Thread, call.inner), "The signal arrived in %s", Call(w.Thread, call.inner))
	return finding
}

// libraryCall is a run of the C library's frames in a stack.
type libraryCall struct {
	*stack.Thread
	inner, outer int
}

// libraryCallsOf lists those from a frame on, without the one that only started the thread.
func libraryCallsOf(t *stack.Thread, start int, isLibc func(*stack.Place) bool) (calls []libraryCall) {
	for i := start; i < t.Len(); i++ {
		if !isLibc(t.Stack().Place(i)) {
			continue
		}
		if last := len(calls) - 1; last >= 0 && calls[last].outer == i-1 {
			calls[last].outer = i
		} else {
			calls = append(calls, libraryCall{t, i, i})
		}
	}
	// Only _start can lie beyond that.
	if last := len(calls) - 1; last >= 0 && calls[last].outer >= t.Len()-2 && calls[last].inner > start && !calls[last].interrupted() {
		calls = calls[:last]
	}
	return calls
}

func (l libraryCall) name() string { return calledAs(l.Thread, l.outer) }

func (l libraryCall) interrupted() bool {
	return l.inner > 0 && l.Stack().Place(l.inner-1).Kind == stack.Signal
}

// callee gives the frame of the function that the entry called, or -1.
func (l libraryCall) callee() int {
	for i := l.outer - 1; i >= l.inner; i-- {
		if l.Stack().Place(i).Kind == stack.Normal {
			return i
		}
	}
	return -1
}

// sleepers are parts of the names of system calls that only wait, and of the functions that do nothing but make them.
var sleepers = []string{"sleep", "poll", "select", "pause", "wait", "suspend", "accept", "recv", "read"}

// idles reports whether a call of the library is one that waits and holds nothing.
func (s *waitGraph) idles(l libraryCall) bool {
	call := s.callOf(l.Thread)
	if futex, asleep := call.Futex(); asleep && l.inner == 0 {
		object := s.confirmed(wait{Thread: l.Thread, futex: futex}).Object
		return slices.Contains([]glibc.Object{glibc.Join, glibc.Condition, glibc.Semaphore, glibc.Barrier, glibc.Mutex}, object) || l.name() == "syscall"
	}
	return l.inner == 0 && containsAny(call.Name, sleepers) && containsAny(l.name(), sleepers)
}

// allAsleep finds a wait for a lock without a known holder, in a process where no thread can ever run again.
// A signal's handler may post to a semaphore or wake a bare futex, so those are not such sleeps.
func (s *waitGraph) allAsleep() []Finding {
	if len(s.sleeps) != len(s.Threads) {
		return nil
	}
	var queue []wait
	for _, t := range s.Threads {
		w := s.confirmed(s.sleeps[t])
		now, err := s.Memory.Uint(w.futex.Word, 4)
		isPrivate := !w.futex.Shared || w.Object == glibc.Join || w.Object == glibc.Guard
		if err != nil || now != w.futex.Expected || !isPrivate || w.Object == glibc.Unknown || w.Object == glibc.Semaphore {
			return nil
		}
		if w.holder.Thread == nil && w.Addr != 0 && (queue == nil || queue[0].Addr == w.Addr) {
			queue = append(queue, w)
		}
	}
	if queue == nil || !s.threadTable().isWhole() {
		return nil
	}
	w, why := queue[0], "every other thread sleeps without a time limit"
	what := s.describe(w, s.lockName(w))
	switch alone := len(s.Threads) == 1; {
	case alone && w.Object == glibc.RWLock && s.libc().Readers(w.Addr) > 0 && !s.Process.Forked:
		what, why = "to write "+s.lockName(w), "its own read lock is in the way, unless a thread ended with one"
	case alone:
		why = "there is no other thread"
	case w.Object == glibc.RWLock && s.libc().Readers(w.Addr) > 0:
		why += ", so it is probably upgrading its own read lock"
	}
	if w.Object == glibc.Lock && w.words.noun == "" {
		what = "for a lock in " + Call(w.Thread, w.start)
	}
	return []Finding{stuck(queue, cmp.Or(w.words.noun, "lock"), what+": "+why)}
}
