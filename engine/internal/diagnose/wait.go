package diagnose

import (
	"cmp"
	"fmt"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/syscalls"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/image/glibc"
	"cairn/engine/internal/stack"
)

// wait is a thread that sleeps on a futex.
type wait struct {
	*stack.Thread
	start int // The frame that sleeps. Only a crashed thread's handler comes before it.
	futex syscalls.Futex
	glibc.Wait
	words  words   // Where its language has its own.
	holder holding // Its Thread is nil where that is not known.
}

// holding is a thread that has a lock. For one that records no owner, a frame proves that.
type holding struct {
	*stack.Thread
	frame   int
	proof   string // Such as "holds the guard g".
	isGuess bool   // The frame may have given the lock away in a way that its code does not show.
}

// words are how a language speaks of a wait: the noun of a lock, or else a phrase.
type words struct{ noun, phrase string }

var libcWords = map[glibc.Object]words{
	glibc.Unknown: {phrase: "on a futex"}, glibc.Lock: {phrase: "for a lock"}, glibc.Condition: {phrase: "on a condition"},
	glibc.Semaphore: {phrase: "on a semaphore"}, glibc.Barrier: {phrase: "at a barrier"},
	glibc.Mutex: {noun: "mutex"}, glibc.RWLock: {"read-write lock", "for a read-write lock"}, glibc.Once: {noun: "one-time initialisation"},
}

func (c *Case) callOf(t *stack.Thread) syscalls.Call {
	return syscalls.InProgress(t.Registers, c.Memory)
}

// hasFaulted reports whether a thread stands at a fault, and so in no system call, whatever its registers say.
func (c *Case) hasFaulted(t *stack.Thread) bool { return t.Crashed && c.Process.Signal.IsFault() }

// sleepOf reads a thread's sleep from its registers. That of a thread which a watchdog's handler has crashed lies beneath the handler.
func (c *Case) sleepOf(t *stack.Thread) (w wait, asleep bool) {
	w.Thread = t
	if t.Task != nil || c.hasFaulted(t) {
		return w, false
	}
	w.futex, asleep = c.callOf(t).Futex()
	for i := 1; t.Crashed && !asleep && i < min(t.Len(), stack.MaxHandlerFrames); i++ {
		if frame := t.Frame(i); t.Stack().Place(i-1).Kind == stack.Signal {
			w.start = i
			w.futex, asleep = syscalls.Interrupted(frame.Register, frame.PC.Addr, c.Memory)
			break
		}
	}
	return w, asleep
}

// confirmed says what a sleep is for, by the thread's frames as well as its memory.
func (c *Case) confirmed(w wait) wait {
	functions := plumbingNames(w.Thread, w.start)
	if rust, found := c.rustWait(w, functions); found {
		return rust
	}
	w.Wait = c.libc().Confirm(w.futex, c.threadTable(), functions)
	if w.Owner != 0 {
		w.holder.Thread = c.threadTable().byID()[w.Owner]
	} else if initialiser, found := c.initialiserWait(w); found {
		w = initialiser
	}
	w.words = libcWords[w.Object]
	return w
}

// Waiting says what a thread waits for, or "".
func (c *Case) Waiting(t *stack.Thread) string {
	for waiter := range stack.Having[stack.Waiter](c.Target) {
		if waiting := waiter.Waiting(t); waiting != "" {
			return waiting
		}
	}
	if t.Task != nil || c.hasFaulted(t) {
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
	w := c.confirmed(wait{Thread: t, futex: futex})
	if w.Owner == 0 && w.words.phrase != "" && (w.words.noun == "" || w.Addr == 0) {
		return "waiting " + w.words.phrase
	}
	return "waiting " + c.describe(w, c.lockName(w))
}

// describe says what a thread waits for. name is that of the lock, if it is one.
func (c *Case) describe(w wait, name string) string {
	holder, text := w.holder, "for "+name
	switch running := w.Object == glibc.Once || w.Object == glibc.Guard; {
	case holder.Thread == nil && w.Owner != 0:
		return fmt.Sprintf("%s, whose owner, %d, is no thread of this process", text, w.Owner)
	case holder.Thread == nil && w.Object == glibc.RWLock && c.libc().Readers(w.Addr) > 0:
		return text + ", held by " + counted(c.libc().Readers(w.Addr), "reader")
	case holder.Thread == nil && running:
		return text
	case holder.Thread == nil:
		return text + ", which records no owner"
	case w.Object == glibc.Join:
		return fmt.Sprintf("for thread %d to end", holder.ID)
	case running && holder.Thread == w.Thread:
		return text + ", which it is running itself"
	case running:
		return fmt.Sprintf("%s, which thread %d is running", text, holder.ID)
	case holder.isGuess && holder.Thread == w.Thread:
		return text + ", which it probably holds itself"
	case holder.isGuess:
		return fmt.Sprintf("%s, probably held by thread %d", text, holder.ID)
	case holder.Thread == w.Thread:
		return text + ", which it holds itself"
	}
	return fmt.Sprintf("%s, held by thread %d", text, holder.ID)
}

func counted(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}

// lockName finds what the waiting thread's own code calls a lock.
func (c *Case) lockName(w wait) string {
	const framesSearched = 4
	symbol, _, _ := c.Program.SymbolAt(w.Addr)
	switch {
	case w.Addr == 0:
		return "a " + cmp.Or(w.words.noun, "lock")
	case w.Object == glibc.Stream:
		return "the lock of " + cmp.Or(c.libc().Stream(w.Addr), "the C library's at "+w.Addr.String())
	case w.Object == glibc.Guard:
		return "the initialisation of " + guardedName(symbol)
	case symbol == "_rtld_global" || symbol == "_rtld_local" || strings.HasPrefix(symbol, "_dl_load"):
		return "the loader's lock"
	}
	isLock := func(t *dwarf.Type) bool {
		name := strings.ToLower(names.Template(t.QualifiedName()))
		isStandard := strings.HasPrefix(name, "std::")
		return t.Kind == dwarf.Union || isStandard && (strings.HasSuffix(name, "mutex") || strings.HasSuffix(name, "rwlock")) ||
			w.Object == glibc.Once && (t.Kind != dwarf.Struct && t.Kind != dwarf.Array || isStandard)
	}
	own, noun := OwnFrame(w.Thread, w.start), "the "+cmp.Or(w.words.noun, "lock")+" "
	for i := own; i < min(own+framesSearched, w.Len()); i++ {
		if object, found := objectAt(w.Frame(i), w.Addr, nil, isLock); found {
			return noun + object.name
		}
	}
	return noun + GlobalAt(c.Target, w.Addr)
}

// GlobalAt names an object by its symbol, or else says where it is: "ledger", "at bank+8" or "at 0x5000".
func GlobalAt(target *stack.Target, addr arch.Addr) string {
	if symbol, offset, found := target.Program.SymbolAt(addr); found && offset == 0 {
		return names.Demangle(symbol)
	} else if found {
		return fmt.Sprintf("at %s+%d", names.Demangle(symbol), offset)
	}
	return "at " + addr.String()
}
