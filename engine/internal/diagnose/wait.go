package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"cairn/engine/internal/capture/syscalls"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/image/glibc"
	"cairn/engine/internal/stack"
)

// wait is a thread that sleeps on a futex.
type wait struct {
	*stack.Thread
	glibc.Wait
}

// Blocker is the part of a stack.Runtime whose locks can be part of a deadlock, with each other or with native ones.
type Blocker interface {
	// Blocked gives the thread without whose act t cannot go on, or nil. what is such as "for the GIL, held by thread 7".
	Blocked(t *stack.Thread) (by *stack.Thread, what string)
}

// TaskBlocker is a Blocker whose tasks take its locks too. Blocked is then asked of them, and may give one.
type TaskBlocker interface {
	// BlockedTasks lists those that wait for a lock.
	BlockedTasks() []*stack.Thread
}

func (c *Case) blocked(t *stack.Thread) (by *stack.Thread, what string) {
	for blocker := range stack.Having[Blocker](c.Target) {
		if by, what = blocker.Blocked(t); by != nil {
			break
		}
	}
	return by, what
}

// sleeps are the words for waits that name no other thread.
var sleeps = map[glibc.Object]string{
	glibc.Unknown: "on a futex", glibc.Lock: "for a lock", glibc.RWLock: "for a read-write lock",
	glibc.Condition: "on a condition", glibc.Semaphore: "on a semaphore", glibc.Barrier: "at a barrier",
}

var lockNouns = map[glibc.Object]string{glibc.Mutex: "mutex", glibc.RWLock: "read-write lock"}

func (c *Case) callOf(t *stack.Thread) syscalls.Call {
	return syscalls.InProgress(t.Registers, c.Memory)
}

// confirmed says what a sleep is for, by the thread's frames as well as its memory.
func (c *Case) confirmed(t *stack.Thread, futex syscalls.Futex) wait {
	var functions []string
	for _, frame := range plumbing(t, 0) {
		functions = append(functions, frame.Function)
	}
	return wait{t, c.libc().Confirm(futex, c.roster(), functions)}
}

// Waiting says what a thread waits for, or "".
func (c *Case) Waiting(t *stack.Thread) string {
	for namer := range stack.Having[stack.Namer](c.Target) {
		if waiting := namer.Waiting(t); waiting != "" {
			return waiting
		}
	}
	if t.Task != nil || t.Crashed && c.Process.Signal.IsFault() {
		return ""
	}
	call := c.callOf(t)
	futex, asleep := call.Futex()
	switch {
	case call.Name == "" || call.Name == syscalls.Restart:
		return ""
	case !asleep:
		return "in " + call.Name
	}
	w := c.confirmed(t, futex)
	if w.Owner == 0 {
		return "waiting " + sleeps[w.Object]
	}
	return "waiting " + c.describe(w, c.lockName(w))
}

// describe says what a thread waits for. name is that of the lock, if it is one.
func (c *Case) describe(w wait, name string) string {
	switch owner := c.roster().byID()[w.Owner]; {
	case owner == nil:
		return fmt.Sprintf("for %s, whose owner, %d, is no thread of this process", name, w.Owner)
	case w.Object == glibc.Join:
		return fmt.Sprintf("for thread %d to end", owner.ID)
	case owner.ID == w.ID:
		return "for " + name + ", which it holds itself"
	default:
		return fmt.Sprintf("for %s, held by thread %d", name, owner.ID)
	}
}

// lockName finds what the waiting thread's own code calls a lock.
func (c *Case) lockName(w wait) string {
	const framesSearched = 4
	if w.Addr == 0 {
		return ""
	}
	isLock := func(t *dwarf.Type) bool {
		name := strings.ToLower(names.Template(t.QualifiedName()))
		return t.Kind == dwarf.Union || (strings.HasPrefix(name, "std::") && strings.HasSuffix(name, "mutex"))
	}
	own, noun := OwnFrame(w.Thread, 0), lockNouns[w.Object]
	for i := own; i < min(own+framesSearched, w.Len()); i++ {
		if object, found := c.objectAt(w.Frame(i), w.Addr, nil, isLock); found {
			return "the " + noun + " " + object.name
		}
	}
	if symbol, offset, found := c.Program.SymbolAt(w.Addr); found && offset == 0 {
		return "the " + noun + " " + names.Demangle(symbol)
	} else if found {
		return fmt.Sprintf("the %s at %s+%d", noun, names.Demangle(symbol), offset)
	}
	return fmt.Sprintf("the %s at %v", noun, w.Addr)
}

// deadlocks finds the cycles of threads that wait for each other without a time limit. It reads the stacks of those threads only.
func (c *Case) deadlocks() (findings []Finding) {
	awaited, threads := map[*stack.Thread]*stack.Thread{}, c.Threads
	for blocker := range stack.Having[TaskBlocker](c.Target) {
		threads = slices.Concat(threads, blocker.BlockedTasks())
	}
	for _, t := range threads {
		if by, _ := c.blocked(t); by != nil {
			awaited[t] = by
		} else if futex, asleep := c.callOf(t).Futex(); asleep && !futex.Timed {
			if owner := c.libc().Suspect(futex, c.roster()).Owner; owner != 0 {
				awaited[t] = c.roster().byID()[owner]
			}
		}
	}
	for _, t := range threads {
		var path []*stack.Thread
		for awaited[t] != nil {
			path = append(path, t)
			next := awaited[t]
			delete(awaited, t)
			t = next
		}
		if start := slices.Index(path, t); start >= 0 {
			if finding, proved := c.deadlock(path[start:]); proved {
				findings = append(findings, finding)
			}
		}
	}
	return findings
}

// deadlock describes a cycle that memory suggests, if its threads' frames agree.
func (c *Case) deadlock(cycle []*stack.Thread) (Finding, bool) {
	var waits []wait
	var steps, locks []string
	uses := map[string]int{}
	for i, t := range cycle {
		futex, _ := c.callOf(t).Futex()
		w := c.confirmed(t, futex)
		if by, _ := c.blocked(t); by == nil && w.Owner == 0 {
			return Finding{}, false
		}
		waits, locks = append(waits, w), append(locks, c.lockName(w))
		uses[locks[i]]++
	}
	finding := Finding{Kind: Deadlock, Threads: cycle}
	for i, w := range waits {
		if uses[locks[i]] > 1 { // Each thread has its own variable of that name.
			locks[i] += " at " + w.Addr.String()
		}
		by, what := c.blocked(w.Thread)
		if by == nil {
			what = c.describe(w, locks[i])
		}
		step, own := fmt.Sprintf("%s %d waits %s", w.Noun(), w.ID, what), OwnFrame(w.Thread, 0)
		steps = append(steps, step)
		finding.Add(w.Thread, own, "%s, in %s", strings.ToUpper(step[:1])+step[1:], Where(w.Frame(own)))
	}
	finding.Claim = "Deadlock: " + strings.Join(steps, "; ")
	finding.nameScript()
	return finding, true
}
