package golang

import (
	"errors"
	"fmt"
	"slices"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/code/effect"
	"cairn/engine/internal/stack"
	"cairn/engine/unwind"
)

// walker steps over the frames of one stack. Go's unwind tables know nothing of the runtime's
// switches between a goroutine's stack and its thread's, nor of the registers that Go code overwrites.
type walker struct {
	*Runtime
	memory *memory.Space
	thread *stack.Thread
	next   stack.Step

	// callbacks holds the SP on the thread's stack for each call back from C met so far, innermost first.
	// Only the first walk adds to it.
	callbacks []callback
	// scheduling is set once the scheduler's own frames are met. The goroutine that entered it has then left the thread.
	scheduling bool
}

type callback struct{ goSP, threadSP arch.Addr }

var errRunning = errors.New("the goroutine was running, and the registers of its thread are not known")

// Resume moves a cursor to where a goroutine stood when it left its stack.
func (g *Goroutine) Resume(c *unwind.Cursor) error {
	return g.resumeAt(c, arch.PC{Addr: g.pc, Return: true})
}

func (g *Goroutine) resumeAt(c *unwind.Cursor, pc arch.PC) error {
	if g.sp == 0 {
		return errRunning
	}
	g.scheduler.visit(g.sp)
	// One that has not yet run stands at its function's first instruction.
	pc.Return = pc.Return && g.pc != g.start
	a, registers := g.scheduler.memory.Arch, map[arch.Reg]uint64{}
	if processors[a].savesFP {
		registers[a.FP] = uint64(g.bp)
	}
	if g.lr != 0 {
		registers[a.Return] = uint64(g.lr)
	}
	return c.SwitchTo(pc, g.sp, registers)
}

// step moves a cursor to its caller.
func (w *walker) step(c *unwind.Cursor) error {
	name, isGo := w.functionAt(c.PC())
	if !isGo || c.IsSignalFrame() {
		return w.next(c)
	}
	before := *c
	err := w.stepGo(c, name)
	if err != nil {
		*c = before
	}
	return err
}

func (w *walker) stepGo(c *unwind.Cursor, name string) (err error) {
	a, p, inCall := w.memory.Arch, processors[w.memory.Arch], c.PC().Return
	if slices.Contains(outermost, name) { // Where DWARF stands in for the table, it does not say so.
		return unwind.ErrOutermost
	}
	switch name {
	case "runtime.clone":
		if inCall {
			return unwind.ErrOutermost
		}
	case "runtime.schedule", "runtime.execute", "runtime.goexit0":
		if !w.scheduling { // Only the first walk writes.
			w.scheduling = true
		}
	case "runtime.mcall", "runtime.morestack":
		if inCall && w.scheduling {
			return unwind.ErrOutermost
		}
		fallthrough
	case "runtime.systemstack":
		if m := w.machineOf(w.thread); w.hasSwitched(c) || m != nil && m.g0 != nil && m.g0.sp == c.SP() {
			return w.leaveThreadStack(c)
		}
	case "gogo", "runtime.gogo":
		if g := w.goroutineOf(w.thread); g.holds(c.SP()) { // It has gone over to the stack, and is about to jump.
			return c.SwitchTo(arch.PC{Addr: g.pc, Return: g.pc != g.start}, c.SP(), nil)
		}
	case "runtime.asmcgocall":
		if w.hasSwitched(c) {
			err = w.leaveC(c)
		}
	case "runtime.cgocallback":
		if inCall {
			err = w.leaveCallback(c)
		}
	case "runtime.sigpanic", "runtime.asyncPreempt":
		return w.leaveInjected(c)
	case "crosscall2":
		if inCall && p.leaveCrosscall != nil {
			return p.leaveCrosscall(w, c)
		}
	case "runtime.sigtramp":
		if inCall && p.leaveSigtramp != nil { // Its table calls it outermost.
			return p.leaveSigtramp(w, c)
		}
	case "runtime.nanotime1", "runtime.walltime", "time.now", "runtime.vgetrandom1":
		if fp, err := c.Register(a.FP); p.vdsoByFP && err == nil && (inCall || w.checkSwitching(*c) != nil) {
			return c.SwitchTo(arch.PC{Addr: w.word(arch.Addr(fp), 1), Return: true}, arch.Addr(fp+16), nil)
		}
		if m := w.machineOf(w.thread); m != nil && m.vdsoSP != 0 && !m.signal.holds(c.SP()) && !m.signal.holds(m.vdsoSP) {
			return c.SwitchTo(arch.PC{Addr: m.vdsoPC, Return: true}, m.vdsoSP, nil)
		}
	}
	if err == nil && !inCall {
		err = w.checkSwitching(*c)
	}
	if err == nil {
		err = c.Step()
	}
	if err == nil && !c.FoundBy().IsGuess() {
		c.Clobber()
	}
	return err
}

// hasSwitched reports whether a function that leaves the goroutine's stack is in a call on the other. Before that, it calls one that saves the goroutine's state.
func (w *walker) hasSwitched(c *unwind.Cursor) bool {
	return c.PC().Return && !w.goroutineOf(w.thread).holds(c.SP())
}

// checkSwitching refuses a step from the midst of a function that switches stacks, unless it leads behind a call of that function.
func (w *walker) checkSwitching(c unwind.Cursor) error {
	f, _ := w.tableOf(w.target.Modules.At(c.PC().Addr)).functionAt(c.PC().Addr)
	if !f.setsSP || c.PC().Addr == f.start {
		return nil
	}
	if c.Step() == nil && !c.FoundBy().IsGuess() {
		if callee, _ := (effect.Code{Arch: w.memory.Arch, Memory: w.memory}).CallBefore(c.PC().Addr); callee == f.start {
			return nil
		}
	}
	return errors.New("the thread is between two stacks")
}

// word reads the word at an index from addr. One that is missing is 0, which no step accepts.
func (w *walker) word(addr arch.Addr, index int) arch.Addr { return w.memory.Field(addr, index) }

// leaveThreadStack goes on in the goroutine for which a function went over to the thread's own stack.
func (w *walker) leaveThreadStack(c *unwind.Cursor) error {
	g, all := w.goroutineOf(w.thread), w.roster()
	switch {
	case g == nil && all.err != nil:
		return fmt.Errorf("the stack may go on in a goroutine, but %w", all.err)
	case g == nil || g.sp == 0:
		return unwind.ErrOutermost
	}
	// For systemstack, older releases save the first byte of a stand-in, which is no return address.
	saved, _ := w.functionAt(arch.PC{Addr: g.pc})
	return g.resumeAt(c, arch.PC{Addr: g.pc, Return: saved != "runtime.systemstack_switch"})
}

// leaveC puts asmcgocall's frame back on the goroutine's stack. It has saved the g, and the depth in that stack, which may have moved since.
func (w *walker) leaveC(c *unwind.Cursor) error {
	for _, slot := range processors[w.memory.Arch].cCalls {
		g, depth := w.word(c.SP(), slot.g), w.word(c.SP(), slot.depth)
		low, high := w.word(g, 0), w.word(g, 1) // Every goroutine's record begins with its stack's bounds.
		if low < high && depth > 0 && depth < high-low {
			return c.SwitchTo(c.PC(), high-depth, nil)
		}
		if g == 0 && depth > c.SP() && depth-c.SP() < 128 { // It was on the thread's stack already, and saved SP itself.
			return c.SwitchTo(c.PC(), depth, nil)
		}
	}
	return errors.New("the record of the goroutine that called C cannot be read")
}

// leaveCallback puts cgocallback's frame back on the thread's stack. The thread's g0 has the innermost such SP, and each frame there the one before.
func (w *walker) leaveCallback(c *unwind.Cursor) error {
	for _, known := range w.callbacks {
		if known.goSP == c.SP() {
			return c.SwitchTo(c.PC(), known.threadSP, nil)
		}
	}
	g := w.goroutineOf(w.thread)
	if err := w.roster().err; g == nil && err != nil {
		return fmt.Errorf("the stack goes on in the C code that called back, but %w", err)
	}
	if !g.holds(c.SP()) {
		return nil
	}
	met := callback{goSP: c.SP()}
	if n := len(w.callbacks); n > 0 {
		met.threadSP = w.word(w.callbacks[n-1].threadSP, processors[w.memory.Arch].outerCallback)
	} else {
		s := g.scheduler
		met.threadSP = s.pointer(s.pointer(s.pointer(g.record, s.lockedTo), s.g0), s.sp)
	}
	if met.threadSP == 0 {
		return errors.New("the thread from which C called back cannot be found")
	}
	err := c.SwitchTo(c.PC(), met.threadSP, nil)
	if err == nil {
		w.callbacks = append(w.callbacks, met)
	}
	return err
}

// leaveInjected steps over a call that the runtime's signal handler made up, so that the caller stands at an instruction.
func (w *walker) leaveInjected(c *unwind.Cursor) error {
	if err := c.Step(); err != nil || c.FoundBy().IsGuess() {
		return err
	}
	a, pc := w.memory.Arch, arch.PC{Addr: c.PC().Addr}
	if a.Return == a.PC {
		return c.SwitchTo(pc, c.SP(), nil)
	}
	return c.SwitchTo(pc, c.SP()+processors[a].injectedFrame, map[arch.Reg]uint64{a.Return: uint64(w.word(c.SP(), 0))})
}

// leaveByLink steps over a frame that has its return address in its first word, as all on arm64 do.
func (w *walker) leaveByLink(c *unwind.Cursor) error {
	cfa, err := c.CFA()
	if err != nil {
		return err
	}
	return c.SwitchTo(arch.PC{Addr: w.word(c.SP(), 0), Return: true}, cfa, nil)
}
