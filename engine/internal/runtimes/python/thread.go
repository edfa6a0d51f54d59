package python

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/capture/syscalls"
	"cairn/engine/internal/image/glibc"
	"cairn/engine/internal/runtimes/records"
	"cairn/engine/internal/stack"
)

// thread is what Python knows of one of the kernel's threads.
type thread struct {
	name     string
	states   []arch.Addr // One for each interpreter that it is in, the newest first.
	notes    []string
	handling *exception
	runs     lazy.Value[[]run]
}

// census ties Python's threads to the kernel's.
type census struct {
	threads map[*stack.Thread]*thread
	byState map[arch.Addr]*stack.Thread
	byIdent map[uint64]*stack.Thread // By what threading.get_ident gives, which is pthread_self.
	gils    []gil

	byPointer []*stack.Thread // Sorted by their thread pointers.
}

func (p *Runtime) census() *census {
	return p.threads.Get(func() *census {
		c, in := new(census), p.interpreter()
		if in == nil {
			return c
		}
		c.threads, c.byState, c.byIdent = map[*stack.Thread]*thread{}, map[arch.Addr]*stack.Thread{}, map[uint64]*stack.Thread{}
		c.byPointer = slices.SortedFunc(slices.Values(p.target.Threads), func(a, b *stack.Thread) int { return cmp.Compare(threadPointer(a), threadPointer(b)) })
		r := in.reader()
		for i, interpreter := range r.interpreters() {
			p.count(c, interpreter.Addr, i > 0)
		}
		if r.Err != nil {
			p.report("Python's list of interpreters cannot be read to its end: %v.", r.Err)
		}
		p.annotate(c)
		return c
	})
}

func threadPointer(t *stack.Thread) arch.Addr {
	pointer, _ := t.Registers.ThreadPointer()
	return pointer
}

func stackPointer(t *stack.Thread) arch.Addr {
	sp, _ := t.Registers.Word(t.Registers.Arch.SP)
	return arch.Addr(sp)
}

// count adds the threads of one interpreter.
func (p *Runtime) count(c *census, interpreter arch.Addr, isSub bool) {
	in := p.interpreter()
	r, names := in.reader(), in.threadNames(interpreter)
	for _, listed := range r.list(r.firstState(r.At(interpreter, "PyInterpreterState"))) {
		state := in.reader().At(listed.Addr, listed.Struct)
		ident, t := state.Uint("thread_id"), p.kernelThread(c, state)
		if t != nil {
			c.byIdent[ident] = t
		}
		if isSub && in.minor < 13 { // Any thread may borrow the state of the one that made the interpreter.
			t = p.borrower(state.Addr, t)
		}
		if t == nil {
			continue
		}
		own := cmp.Or(c.threads[t], new(thread))
		c.threads[t], c.byState[state.Addr] = own, t
		own.states = slices.Insert(own.states, 0, state.Addr)
		own.handling = cmp.Or(in.handled(state.Addr), own.handling)
		if c.byIdent[ident] == t {
			own.name = cmp.Or(own.name, names[ident])
		}
		if isSub && in.hasFrames(state.Addr) {
			own.notes = append(own.notes, fmt.Sprint("in interpreter ", in.reader().At(interpreter, "PyInterpreterState").Int("id")))
		}
	}
	if r.Err != nil {
		p.report("Python's list of threads cannot be read to its end, so some may lack their Python frames: %v.", r.Err)
	}
	if g := in.gilOf(interpreter); !slices.Contains(c.gils, g) {
		c.gils = append(c.gils, g)
	}
}

func (h *heap) hasFrames(state arch.Addr) bool {
	runs, _ := h.runs(state, true)
	return len(runs) > 0
}

// kernelThread finds the thread that a state was made for. Its descriptor tells, in any PID namespace and after a fork:
// the thread pointer is at its start or its end. Only a core that lacks those pointers has to go by IDs.
func (p *Runtime) kernelThread(c *census, state records.Record) *stack.Thread {
	const largestDescriptor = 4096
	descriptor := state.Pointer("thread_id")
	i := sort.Search(len(c.byPointer), func(i int) bool { return threadPointer(c.byPointer[i]) >= descriptor })
	switch {
	case descriptor == 0:
		return nil
	case i < len(c.byPointer) && threadPointer(c.byPointer[i]) < descriptor+largestDescriptor:
		return c.byPointer[i]
	}
	id := p.target.Program.Libc().ID(glibc.Descriptor{Start: descriptor})
	if id == 0 && p.interpreter().has(state.Struct, "native_thread_id") {
		id = int(state.Uint("native_thread_id"))
	}
	for _, t := range c.byPointer {
		if threadPointer(t) != 0 {
			break
		}
		if t.ID == id {
			return t
		}
	}
	return nil
}

// borrower finds the thread whose stack shows that it is running a state's frames, or gives nil.
func (p *Runtime) borrower(state arch.Addr, maker *stack.Thread) (found *stack.Thread) {
	runs, _ := p.interpreter().runs(state, true)
	if len(runs) == 0 {
		return nil
	}
	outermost := runs[len(runs)-1]
	for _, t := range p.target.Threads {
		sp, region := stackPointer(t), p.target.Memory.RegionAt(stackPointer(t))
		switch {
		case outermost.anchor != 0:
			if region == p.target.Memory.RegionAt(outermost.anchor) && sp <= outermost.anchor && (found == nil || sp > stackPointer(found)) {
				found = t
			}
		case found == nil || found == maker: // Its maker may have a stale copy from an earlier run.
			for _, held := range p.stackWords(t, maxStackScan) {
				if held == outermost.frames[0].addr {
					found = t
				}
			}
		}
	}
	return cmp.Or(found, maker)
}

// maxStackScan is how much of a thread's stack is searched for a pointer.
const maxStackScan = 1 << 20

// stackWords yields the words from a thread's SP on, with their addresses.
func (p *Runtime) stackWords(t *stack.Thread, limit arch.Addr) func(yield func(at, held arch.Addr) bool) {
	return func(yield func(at, held arch.Addr) bool) {
		space, sp := p.target.Memory, stackPointer(t)&^(word-1)
		region := space.RegionAt(sp)
		for at := sp; region != nil && at < min(region.End, sp+limit); at += word {
			if held, err := space.Pointer(at); err != nil || !yield(at, held) {
				return
			}
		}
	}
}

// annotate notes what the threads are doing for their interpreters.
func (p *Runtime) annotate(c *census) {
	in := p.interpreter()
	note := func(t *stack.Thread, text string) {
		if own := c.threads[t]; own != nil && !slices.Contains(own.notes, text) {
			own.notes = append(own.notes, text)
		}
	}
	for _, g := range c.gils {
		note(c.byState[g.holder], "holding the GIL")
	}
	for _, interpreter := range in.reader().interpreters() {
		note(p.collector(c, interpreter.Addr), "collecting garbage")
		for ident, name := range in.runningTasks(interpreter.Addr) {
			note(c.byIdent[ident], "running the task "+quoteString(name))
		}
	}
	for t, own := range c.threads {
		if own.handling != nil {
			note(t, in.account(own.handling))
		}
	}
}

// Name is for stack.Namer.
func (p *Runtime) Name(t *stack.Thread) string {
	if own := p.census().threads[t]; own != nil {
		return own.name
	}
	return ""
}

// Note is for stack.Annotator.
func (p *Runtime) Note(t *stack.Thread) string {
	if own := p.census().threads[t]; own != nil {
		return strings.Join(own.notes, ", ")
	}
	return ""
}

// runsOf gives a thread's Python frames, those of all its interpreters.
func (p *Runtime) runsOf(t *stack.Thread) []run {
	own := p.census().threads[t]
	if own == nil {
		return nil
	}
	return own.runs.Get(func() (all []run) {
		faulted := t.Crashed && p.target.Process.Signal.IsFault()
		running := !faulted && syscalls.InProgress(t.Registers, p.target.Memory).Name == ""
		for _, state := range own.states {
			runs, err := p.interpreter().runs(state, running)
			if err != nil {
				p.report("Python frames of thread %d may be missing: %v.", t.ID, err)
			}
			all = append(all, runs...)
		}
		if len(own.states) > 1 && !slices.ContainsFunc(all, func(r run) bool { return r.anchor == 0 }) {
			slices.SortStableFunc(all, func(a, b run) int { return cmp.Compare(a.anchor, b.anchor) })
		}
		if p.interpreter().minor < 11 {
			p.anchor(t, all)
		}
		markHandler(all, own.handling)
		return all
	})
}

// markHandler gives an exception to the frame that caught it, or else to the innermost.
func markHandler(runs []run, e *exception) {
	if e == nil || len(runs) == 0 {
		return
	}
	for _, r := range runs {
		for i, f := range r.frames {
			if len(e.traceback) > 0 && f.addr == e.traceback[0].addr {
				r.frames[i].handling = e
				return
			}
		}
	}
	runs[0].frames[0].handling = e
}
