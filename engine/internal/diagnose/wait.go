package diagnose

import (
	"debug/elf"
	"fmt"
	"slices"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/names"
)

// The futex operations that wait, and the part of a lock word that is its owner's ID (futex(2)).
const (
	futexWait, futexLockPI, futexWaitBitset, futexLockPI2 = 0, 6, 9, 13
	futexOperation                                        = 0x7f
	futexOwner, futexWaiters                              = 0x3fffffff, 0x80000000
)

// muslBusy is what musl writes into a plain mutex where other kinds have their owner's ID.
const muslBusy = 16

// wait is a thread asleep on a futex.
type wait struct {
	Thread
	word     arch.Addr
	expected uint64
	timed    bool
	onPI     bool
}

// blockage is what a waiting thread needs from another.
type blockage struct {
	lock  arch.Addr // Zero for a join.
	noun  string
	owner uint64
}

// syscallOf gives the system call that a thread was in, with its first arguments.
func (c *Case) syscallOf(t Thread) (name string, arguments [4]uint64) {
	a, registers := c.Memory.Arch, t.Registers()
	general := binread.New(registers.Set(elf.NT_PRSTATUS), a.Format)
	number, passedIn := int64(-1), []string{}
	switch a {
	case arch.AMD64:
		general.Skip(15 * 8) // To orig_rax.
		number, passedIn = general.Int(8), []string{"rdi", "rsi", "rdx", "r10"}
	case arch.I386:
		general.Skip(11 * 4) // To orig_eax.
		number, passedIn = general.Int(4), []string{"ebx", "ecx", "edx", "esi"}
	case arch.ARM64: // The kernel moves an interrupted thread back onto its svc, with its arguments restored.
		const svc = 0xd4000001
		pc, _ := registers.Word(a.PC)
		if code, _ := c.Memory.Uint(arch.Addr(pc), 4); code == svc {
			general.Skip(8 * 8)
			number, passedIn = general.Int(8), []string{"x0", "x1", "x2", "x3"}
		}
	}
	if number < 0 || general.Err() != nil {
		return "", arguments
	}
	for i, register := range passedIn {
		arguments[i], _ = registers.Word(a.RegisterNamed(register).Number)
	}
	return c.SyscallName(int(number)), arguments
}

func (c *Case) waitOf(t Thread) (w wait, waiting bool) {
	name, arguments := c.syscallOf(t)
	operation := arguments[1] & futexOperation
	w = wait{t, arch.Addr(arguments[0]), arguments[2] & 0xffffffff, arguments[3] != 0, operation == futexLockPI || operation == futexLockPI2}
	isFutex := name == "futex" || name == "futex_time64" // futex_waitv and its kin take other arguments.
	return w, isFutex && (w.onPI || operation == futexWait || operation == futexWaitBitset)
}

// suspected reads from memory alone whose lock or exit a thread may be waiting for, by glibc's layouts.
func (c *Case) suspected(w wait) (b blockage, found bool) {
	field := func(addr arch.Addr) uint64 { value, _ := c.Memory.Uint(addr, 4); return value }
	now := field(w.word)
	switch rwlock := w.word&^7 - 8; {
	case !w.onPI && now == futexWaiters|muslBusy:
	case w.onPI || (now == w.expected && now&futexWaiters != 0):
		b = blockage{w.word, "mutex", now & futexOwner}
	case now != w.expected:
		return b, false
	case now > 3 && c.thread(now) != nil:
		b = blockage{0, "", now}
	case now == 2 && field(w.word+8) != 0 && c.thread(field(w.word+8)) != nil:
		b = blockage{w.word, "mutex", field(w.word + 8)}
	case now == 3 && c.Memory.Arch.WordSize == 8 && c.thread(field(rwlock+24)) != nil:
		b = blockage{rwlock, "read-write lock", field(rwlock + 24)}
	case now == 2:
		b = blockage{w.word, "mutex", field(w.word + 8)}
	}
	return b, b.owner != 0
}

// confirmed reports whether a thread's frames agree with what its memory suggests. A stripped C library hides some of their names.
func (c *Case) confirmed(w wait, b blockage) bool {
	_, condition := within(w, 0, "pthread_cond", "sem_", "barrier", "_private")
	_, locking := within(w, 0, "mutex_lock", "mutex_timedlock", "mutex_clocklock", "lll_lock_wait", "lll_clocklock")
	_, reading := within(w, 0, "pthread_rwlock")
	switch {
	case b.noun == "read-write lock":
		return reading
	case b.lock == 0:
		return !condition && !locking && !reading && w.Len() > 0 && w.Frame(0).Function != "syscall"
	}
	_, private := within(w, 0, "_private")
	return (locking && !private) || w.onPI || (w.expected&futexWaiters != 0 && !condition && c.thread(b.owner) != nil)
}

// Waiting says what a thread waits for, or "".
func (c *Case) Waiting(t Thread) string {
	w, waiting := c.waitOf(t)
	if !waiting {
		if name, _ := c.syscallOf(t); name != "" && name != "restart_syscall" {
			return "in " + name
		}
		return ""
	}
	if b, found := c.suspected(w); found && c.confirmed(w, b) {
		return "waiting " + c.describe(w, b, c.lockName(w, b))
	}
	for _, known := range [][2]string{{"pthread_cond", "on a condition"}, {"sem_", "on a semaphore"}, {"barrier", "at a barrier"}, {"pthread_rwlock", "for a read-write lock"}, {"lock_wait", "for a lock"}, {"pthread_mutex", "for a lock"}} {
		if _, found := within(t, 0, known[0]); found {
			return "waiting " + known[1]
		}
	}
	return "waiting on a futex"
}

// describe says what a thread waits for. name is that of the lock, if it is one.
func (c *Case) describe(w wait, b blockage, name string) string {
	holder := fmt.Sprintf("held by thread %d", b.owner)
	switch {
	case b.lock == 0:
		return fmt.Sprintf("for thread %d to end", b.owner)
	case int(b.owner) == w.ID():
		holder = "which it holds itself"
	case c.thread(b.owner) == nil:
		holder += ", which is not among these"
	}
	return "for " + name + ", " + holder
}

// lockName finds what the waiting thread's own code calls a lock.
func (c *Case) lockName(w wait, b blockage) string {
	const framesSearched = 4
	if b.lock == 0 {
		return ""
	}
	isLock := func(t *dwarf.Type) bool {
		name := strings.ToLower(names.Template(t.QualifiedName()))
		return t.Kind == dwarf.Union || (strings.HasPrefix(name, "std::") && strings.HasSuffix(name, "mutex"))
	}
	own := ownFrame(w, 0)
	for i := own; i < min(own+framesSearched, w.Len()); i++ {
		if object, found := c.objectAt(w.Frame(i), b.lock, nil, isLock); found {
			return "the " + b.noun + " " + object.name
		}
	}
	if symbol, offset, found := c.Program.SymbolAt(b.lock); found && offset == 0 {
		return "the " + b.noun + " " + names.Demangle(symbol)
	} else if found {
		return fmt.Sprintf("the %s at %s+%d", b.noun, names.Demangle(symbol), offset)
	}
	return fmt.Sprintf("the %s at %v", b.noun, b.lock)
}

// Deadlocks finds the cycles of threads that wait for each other without a time limit. It reads the stacks of those threads only.
func (c *Case) Deadlocks() (findings []Finding) {
	type edge struct {
		wait
		blockage
	}
	edges := map[int]edge{}
	for _, t := range c.Threads {
		if w, waiting := c.waitOf(t); waiting && !w.timed {
			if b, found := c.suspected(w); found {
				edges[t.ID()] = edge{w, b}
			}
		}
	}
	for _, t := range c.Threads {
		var path []edge
		for e, found := edges[t.ID()]; found; e, found = edges[int(e.owner)] {
			path = append(path, e)
			delete(edges, e.ID())
		}
		start := slices.IndexFunc(path, func(e edge) bool { return e.ID() == int(path[len(path)-1].owner) })
		if start < 0 || slices.ContainsFunc(path[start:], func(e edge) bool { return !c.confirmed(e.wait, e.blockage) }) {
			continue
		}
		finding := Finding{Kind: Deadlock}
		var steps, locks []string
		uses := map[string]int{}
		for i, e := range path[start:] {
			locks = append(locks, c.lockName(e.wait, e.blockage))
			uses[locks[i]]++
		}
		for i, e := range path[start:] {
			if uses[locks[i]] > 1 { // Each thread has its own variable of that name.
				locks[i] += " at " + e.lock.String()
			}
			step, own := fmt.Sprintf("%d waits %s", e.ID(), c.describe(e.wait, e.blockage, locks[i])), ownFrame(e, 0)
			finding.Threads, steps = append(finding.Threads, e.Thread), append(steps, "thread "+step)
			finding.add(e.Thread, own, "Thread %s, in %s", step, e.Frame(own).where())
		}
		finding.Claim = "Deadlock: " + strings.Join(steps, "; ")
		findings = append(findings, finding)
	}
	return findings
}
