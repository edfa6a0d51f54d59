package golang

import (
	"errors"
	"fmt"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/memory"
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
}

type callback struct{ goSP, threadSP arch.Addr }

// Resume moves a cursor to where a goroutine stood when it left its stack.
func (g *Goroutine) Resume(c *unwind.Cursor) error {
	return g.resumeAt(c, arch.PC{Addr: g.pc, Return: true})
}

func (g *Goroutine) resumeAt(c *unwind.Cursor, pc arch.PC) error {
	if g.sp == 0 {
		return errors.New("the goroutine was running, and the registers of its thread are not known")
	}
	g.program.visit(g.sp)
	// One that has not yet run stands at its function's first instruction.
	pc.Return = pc.Return && g.pc != g.start
	a, registers := g.program.memory.Arch, map[arch.Reg]uint64{}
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
	switch name {
	case "runtime.goexit", "runtime.rt0_go", "runtime.mstart":
		return unwind.ErrOutermost
	case "runtime.clone":
		if inCall {
			return unwind.ErrOutermost
		}
	case "runtime.systemstack", "runtime.mcall", "runtime.morestack":
		if inCall {
			return w.leaveThreadStack(c)
		}
	case "runtime.asmcgocall":
		if inCall {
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
		if fp, err := c.Register(a.FP); inCall && p.vdsoByFP && err == nil {
			return c.SwitchTo(arch.PC{Addr: w.word(arch.Addr(fp), 1), Return: true}, arch.Addr(fp+16), nil)
		}
	}
	if err == nil {
		err = c.Step()
	}
	if err == nil && !c.FoundBy().IsGuess() {
		c.Clobber()
	}
	return err
}

// word reads the word at an index from addr. One that is missing is 0, which no step accepts.
func (w *walker) word(addr arch.Addr, index int) arch.Addr {
	value, _ := w.memory.Pointer(addr.Add(int64(index * w.memory.Arch.WordSize)))
	return value
}

// stackOf gives the bounds with which every goroutine's record begins.
func (w *walker) stackOf(record arch.Addr) (low, high arch.Addr) {
	return w.word(record, 0), w.word(record, 1)
}

func (w *walker) leaveThreadStack(c *unwind.Cursor) error {
	g, err := w.goroutineOf(w.thread)
	if err != nil {
		if sp, pc, known := w.savedByLayout(); known && sp == 0 {
			return unwind.ErrOutermost
		} else if known {
			return c.SwitchTo(w.savedPC(pc), sp, nil)
		}
		return fmt.Errorf("the stack may go on in a goroutine, but %w", err)
	}
	if g == nil || g.sp == 0 {
		return unwind.ErrOutermost
	}
	return g.resumeAt(c, w.savedPC(g.pc))
}

// savedPC reads a goroutine's saved PC. For systemstack, older releases save the first byte of a stand-in, which is no return address.
func (w *walker) savedPC(addr arch.Addr) arch.PC {
	name, _ := w.functionAt(arch.PC{Addr: addr})
	return arch.PC{Addr: addr, Return: name != "runtime.systemstack_switch"}
}

// savedByLayout finds where a thread's goroutine left its stack, without debug information. sp is 0 if the thread has none.
// The first fields of a g have not moved since Go 1.18, but its place in the m has. Besides the thread's own
// two records, only that goroutine's points back to the m. Go code keeps one of the three in a register.
func (w *walker) savedByLayout() (sp, pc arch.Addr, known bool) {
	const mField, spField, pcField, selfField, fieldsOfM = 6, 7, 8, 9, 64
	register := w.memory.Arch.RegisterNamed(processors[w.memory.Arch].gRegister)
	if register == nil {
		return 0, 0, false
	}
	current, _ := w.thread.Registers.Word(register.Number)
	m := w.word(arch.Addr(current), mField)
	g0 := w.word(m, 0)
	if m == 0 || w.word(g0, mField) != m {
		return 0, 0, false
	}
	for i := range fieldsOfM {
		if g := w.word(m, i); g != g0 && w.word(g, mField) == m && w.word(g, selfField) == g {
			low, high := w.stackOf(g)
			sp = w.word(g, spField)
			return sp, w.word(g, pcField), low <= sp && sp < high
		}
	}
	return 0, 0, true
}

// leaveC puts asmcgocall's frame back on the goroutine's stack. It has saved the g, and the depth in that stack, which may have moved since.
func (w *walker) leaveC(c *unwind.Cursor) error {
	for _, slot := range processors[w.memory.Arch].cCalls {
		g, depth := w.word(c.SP(), slot.g), w.word(c.SP(), slot.depth)
		if low, high := w.stackOf(g); low < high && depth > 0 && depth < high-low {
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
	g, err := w.goroutineOf(w.thread)
	if err != nil {
		return fmt.Errorf("the stack goes on in the C code that called back, but %w", err)
	}
	if g == nil {
		return nil
	}
	if low, high := w.stackOf(g.record); c.SP() < low || c.SP() >= high {
		return nil
	}
	met := callback{goSP: c.SP()}
	if n := len(w.callbacks); n > 0 {
		met.threadSP = w.word(w.callbacks[n-1].threadSP, processors[w.memory.Arch].outerCallback)
	} else if met.threadSP, err = g.threadSP(); err != nil {
		return fmt.Errorf("the thread from which C called back cannot be found: %w", err)
	}
	if err = c.SwitchTo(c.PC(), met.threadSP, nil); err == nil {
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
