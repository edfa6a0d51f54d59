package golang

import (
	"fmt"
	"slices"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/code/effect"
	"cairn/engine/internal/code/instruction"
	"cairn/engine/internal/diagnose"
	"cairn/engine/internal/stack"
	"cairn/engine/internal/values/variable"
)

// lock is a sync.Mutex or a sync.RWMutex.
type lock struct {
	addr arch.Addr
	noun string
}

// locks is who waits for which lock, and who holds those. They record no owner, so only a deferred Unlock shows one.
type locks struct {
	waiters []*stack.Thread
	awaited map[*stack.Thread]lock
	holders map[arch.Addr][]holder
	names   lazy.Map[lockUse, string]
}

type holder struct {
	*stack.Thread
	reads bool
}

type lockUse struct {
	lock
	place *stack.Place
}

func (r *Runtime) allLocks() *locks {
	return r.locks.Get(func() *locks {
		l := &locks{awaited: map[*stack.Thread]lock{}, holders: map[arch.Addr][]holder{}}
		if r.module() == nil {
			return l
		}
		all, _ := r.target.AllTasks()
		all = slices.DeleteFunc(slices.Clone(all), func(t *stack.Thread) bool { return t.Task.Runtime != name })
		for _, t := range all {
			if awaited, waits := r.awaitedLock(t); waits {
				l.waiters, l.awaited[t], l.holders[awaited.addr] = append(l.waiters, t), awaited, nil
			}
		}
		if l.waiters != nil {
			r.findHolders(all, l.holders)
		}
		return l
	})
}

// awaitedLock reads the semaphore that a goroutine sleeps on from the runtime's frame. The method that was called tells where in its lock that lies.
func (r *Runtime) awaitedLock(t *stack.Thread) (awaited lock, waits bool) {
	if t.Task.Host != nil || !strings.Contains(t.State, "Mutex") && t.State != "semacquire" {
		return awaited, false
	}
	const mutexSemaphore, writerSemaphore, readerSemaphore = 4, 8, 12
	var semaphore arch.Addr
	own := diagnose.OwnFrame(t, 0)
	for i := range own {
		switch t.Stack().Place(i).Function {
		case "runtime.semacquire1":
			semaphore = r.target.Memory.Field(t.Frame(i).CFA, processors[r.target.Arch].spillsAt)
		case "sync.(*Mutex).Lock":
			awaited = lock{semaphore - mutexSemaphore, "sync.Mutex"}
		case "sync.(*RWMutex).RLock":
			return lock{semaphore - readerSemaphore, "sync.RWMutex"}, semaphore != 0
		case "sync.(*RWMutex).Lock":
			if awaited.addr == 0 { // Otherwise it waits for another writer, at the mutex that the lock begins with.
				awaited.addr = semaphore - writerSemaphore
			}
			return lock{awaited.addr, "sync.RWMutex"}, semaphore != 0
		}
	}
	return awaited, semaphore != 0 && awaited.addr != 0
}

var unlocks = []string{"sync.(*Mutex).Unlock", "sync.(*RWMutex).Unlock", "sync.(*RWMutex).RUnlock"}

// findHolders fills in the goroutines that have deferred the release of some locks, and cannot have let go of them meanwhile.
func (r *Runtime) findHolders(goroutines []*stack.Thread, holders map[arch.Addr][]holder) {
	var releases lazy.Map[*stack.Place, bool]
	for _, t := range goroutines {
		for call := range r.deferredBy(t) {
			method, receiver := r.methodCall(call.closure)
			if _, awaited := holders[receiver]; !awaited || !slices.Contains(unlocks, method) {
				continue
			}
			kept := true
			for i := 0; i <= call.frame && kept; i++ {
				kept = !releases.Get(t.Stack().Place(i), func() bool { return r.mayHaveReleased(t.Frame(i)) })
			}
			if kept {
				holders[receiver] = append(holders[receiver], holder{t, strings.HasSuffix(method, "RUnlock")})
			}
		}
	}
}

// mayHaveReleased reports whether a frame is of a function that lets go of some lock for a while: it has an Unlock on an earlier line,
// or is within a call that waits on a condition. The frames of taking a lock are known not to.
func (r *Runtime) mayHaveReleased(f stack.Frame) bool {
	switch {
	case f.Function == "sync.(*Cond).Wait", slices.Contains(unlocks, f.Function):
		return true
	case f.Kind != stack.Normal, strings.HasPrefix(f.Function, "runtime."), strings.HasPrefix(strings.TrimPrefix(f.Function, "internal/"), "sync.(*"):
		return false
	}
	code, err := f.Instructions()
	table, reader := r.tableOf(f.Module), effect.Code{Arch: r.target.Arch, Memory: r.target.Memory}
	return err != nil || slices.ContainsFunc(code, func(in instruction.Instruction) bool {
		if in.Kind != instruction.Call {
			return false
		}
		// An inlined Unlock calls its slow path.
		callee, _ := r.functionAt(arch.PC{Addr: reader.Destination(in.Addr + arch.Addr(in.Size))})
		if !strings.Contains(callee, "sync.(*") || !strings.Contains(strings.ToLower(callee), "unlock") {
			return false
		}
		at := table.At(in.Addr)
		return len(at) == 0 || at[len(at)-1].Line <= f.Line
	})
}

// holderOf gives the one writer of a lock, or else a reader: one that waits itself, if there is any.
func (l *locks) holderOf(awaited lock) (found holder) {
	all := l.holders[awaited.addr]
	for _, h := range all {
		if !h.reads && len(all) > 1 { // They cannot all be right.
			return holder{}
		}
		if _, waits := l.awaited[h.Thread]; found.Thread == nil || waits {
			found = h
		}
	}
	return found
}

// Blocked is for diagnose.Blocker.
func (r *Runtime) Blocked(t *stack.Thread) (by *stack.Thread, what string) {
	if t.Task == nil || t.Task.Runtime != name {
		return nil, ""
	}
	l := r.allLocks()
	awaited, waits := l.awaited[t]
	if !waits {
		return nil, ""
	}
	h, own := l.holderOf(awaited), t.Frame(diagnose.OwnFrame(t, 0))
	what = "for the " + awaited.noun + " " + l.names.Get(lockUse{awaited, own.Place}, func() string {
		if _, _, global := r.target.Program.SymbolAt(awaited.addr); !global && h.Thread != nil { // Values are slow to begin reading.
			if name := pathTo(awaited, append(own.Parameters(), own.Locals()...), 2); name != "" {
				return fmt.Sprintf("%s at %v", name, awaited.addr)
			}
		}
		return diagnose.GlobalAt(r.target, awaited.addr)
	})
	how := ""
	if h.reads {
		how = " for reading"
	}
	switch h.Thread {
	case nil:
		return nil, what + ", which records no owner"
	case t:
		return t, what + ", which it probably holds itself" + how
	}
	return h.Thread, fmt.Sprintf("%s, probably held%s by goroutine %d", what, how, h.ID)
}

// pathTo finds a lock among some variables and their members, down to a depth. It gives such as "to.mu", or "".
func pathTo(wanted lock, variables []variable.Variable, depth int) string {
	const mostMembers = 100
	for _, v := range variables {
		if v.Type == wanted.noun && v.Address == wanted.addr || v.Type == "*"+wanted.noun && v.Target == wanted.addr {
			return v.Name
		}
		isStruct := v.Shape == variable.Record || v.Shape == variable.Pointer
		if depth > 0 && isStruct && v.Parts != nil {
			if inner := pathTo(wanted, v.Parts.Page(nil, 0, mostMembers), depth-1); inner != "" {
				return v.Name + "." + inner
			}
		}
	}
	return ""
}

// GuessesHolder is for diagnose.Guesser. A function that has since returned may have unlocked what a goroutine has deferred to.
func (*Runtime) GuessesHolder(t *stack.Thread) bool { return t.Task != nil && t.Task.Runtime == name }

// BlockedTasks is for diagnose.TaskBlocker.
func (r *Runtime) BlockedTasks() []*stack.Thread { return r.allLocks().waiters }

// Waiting is for stack.Waiter.
func (r *Runtime) Waiting(t *stack.Thread) string {
	if _, what := r.Blocked(t); what != "" {
		return "waiting " + what
	}
	return ""
}
