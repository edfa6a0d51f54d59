package hotspot

import (
	"errors"
	"fmt"
	"slices"

	"cairn/engine/arch"
	"cairn/engine/internal/stack"
	"cairn/engine/unwind"
)

// walker steps through one stack, across the runtime's code and native code.
type walker struct {
	*vm
	thread *javaThread // Nil for a task, and for a thread that runs no Java.
	frozen []chunk     // The frames of a virtual thread that lie in the heap.
	next   stack.Step
	// anchors has one for each run of native frames that the walk has come to, the innermost first.
	anchors []anchor
	// freezing says that the frames on the stack are being copied to the heap.
	freezing bool
}

// anchor is a JavaFrameAnchor: the last frame of Java under the native frames that begin at from.
// It is empty during a call that the runtime knows to be short.
type anchor struct{ from, sp, fp, pc arch.Addr }

func (r *reader) anchorAt(addr, from arch.Addr) anchor {
	own := r.At(addr, "JavaFrameAnchor")
	return anchor{from, own.Pointer("_last_Java_sp"), own.Pointer("_last_Java_fp"), own.Pointer("_last_Java_pc")}
}

func (v *vm) newWalker(thread *javaThread, frozen []chunk, next stack.Step) *walker {
	w := &walker{vm: v, thread: thread, frozen: frozen, next: next}
	if thread != nil {
		w.anchors = []anchor{thread.anchor}
	}
	return w
}

// anchorAbove gives the anchor of the native frame at sp, if it has one.
func (w *walker) anchorAbove(sp arch.Addr) (anchor, bool) {
	for _, a := range slices.Backward(w.anchors) {
		if a.from <= sp {
			return a, sp <= a.sp && w.thread.stack.has(a.sp)
		}
	}
	return anchor{}, false
}

func (w *walker) step(c *unwind.Cursor) error {
	s := w.siteAt(c.PC())
	if w.thread != nil && w.frozen != nil && !w.freezing && isFreezing(c, s) {
		w.freezing = true
	}
	switch {
	case s.err != nil:
		return fmt.Errorf("the JVM's record of the code at %v cannot be read: %w", c.PC().Addr, s.err)
	case s.blob == nil:
		return w.leaveNative(c)
	case w.chunkAt(c.SP()) != nil:
		return w.leaveFrozen(c, s)
	case s.recorded && c.FoundBy() == unwind.ByRuntime:
		return w.leaveCall(c, s)
	default:
		return w.leaveAnywhere(c, s)
	}
}

// leaveNative steps by the unwind tables, and by the anchor where those end or lead into Java.
func (w *walker) leaveNative(c *unwind.Cursor) error {
	a, anchored := w.anchorAbove(c.SP())
	caller := *c
	err := w.next(&caller)
	landed := w.siteAt(caller.PC()).blob
	switch {
	case err != nil && !anchored:
		return err
	case err != nil:
	case c.IsSignalFrame(), landed == nil && (!anchored || caller.SP() < a.sp):
		*c = caller
		return nil
	case !anchored:
		return w.arrive(c, &caller)
	}
	pc := w.anchoredPC(a)
	direct := err == nil && landed != nil && landed == w.siteAt(pc).blob
	if direct && (landed.compiled == nil || landed.compiled.method.native) { // The anchor may only name some place in a stub.
		pc = caller.PC()
	}
	caller = *c
	if err := w.moveTo(&caller, pc, a.sp, a.fp); err != nil {
		return err
	}
	if !direct {
		caller.MarkGap()
	}
	return w.arrive(c, &caller)
}

func (v *vm) anchoredPC(a anchor) arch.PC {
	if a.pc == 0 {
		a.pc = v.returnAddress(a.sp - word)
	}
	return arch.PC{Addr: a.pc, Return: true}
}

// returnAddress reads one, without any signature. One that is missing is 0.
func (v *vm) returnAddress(at arch.Addr) arch.Addr {
	return v.memory.Field(at, 0) & arch.Addr(v.memory.Arch.CodeMask)
}

func (v *vm) moveTo(c *unwind.Cursor, pc arch.PC, sp, fp arch.Addr) error {
	return c.SwitchTo(pc, sp, map[arch.Reg]uint64{v.memory.Arch.FP: uint64(fp)})
}

func (v *vm) fpOf(c *unwind.Cursor) arch.Addr {
	fp, _ := c.Register(v.memory.Arch.FP) // Zero is in no frame.
	return arch.Addr(fp)
}

// leaveCall steps from a frame that is in a call which the runtime has recorded.
func (w *walker) leaveCall(c *unwind.Cursor, s *site) error {
	caller := *c
	if err := caller.Step(); err != nil {
		return err
	}
	if a, isEntry := w.outerAnchor(c, s); isEntry {
		w.noteAnchor(a)
		*c = caller
		return nil
	}
	moved := *c
	if err := w.arrive(&moved, &caller); err != nil {
		return err
	}
	if !w.isSound(&moved, s) {
		return fmt.Errorf("the return address %v follows no call of Java, so the stack may be overwritten", caller.PC().Addr)
	}
	*c = moved
	return nil
}

// noteAnchor adds the anchor behind an entry frame, the first time that the walk passes that.
func (w *walker) noteAnchor(a anchor) {
	if w.thread != nil && a.from > w.anchors[len(w.anchors)-1].from {
		w.anchors = append(w.anchors, a)
	}
}

// outerAnchor gives the anchor that a frame has put aside, if it is one through which native code calls Java.
func (w *walker) outerAnchor(c *unwind.Cursor, s *site) (a anchor, isEntry bool) {
	r, fp := w.reader(), w.fpOf(c)
	switch {
	case c.PC().Addr == w.cache.entryReturn:
		a = r.anchorAt(r.At(r.slot(fp, w.machine.wrapper), "JavaCallWrapper").Place("_anchor"), fp)
	case !s.blob.isUpcall():
		return a, false
	case w.layouts.has("UpcallStub", "_frame_data_offset"):
		size := arch.Addr(int32(r.At(s.blob.addr, "UpcallStub").Uint("_frame_data_offset")))
		a = r.anchorAt(r.At(c.SP()+size, "UpcallStub::FrameData").Place("jfa"), fp)
	}
	if r.Err != nil || a.sp < fp {
		a = anchor{from: fp}
	}
	return a, true
}

// arrive moves c to its caller, past the addresses that the runtime has put in the place of a true return address.
func (w *walker) arrive(c, caller *unwind.Cursor) error {
	switch b := w.siteAt(caller.PC()).blob; {
	case b == nil || !caller.PC().Return:
	case b.thaws() && w.siteAt(c.PC()).blob != nil:
		return w.crossBarrier(c, caller.SP())
	case b.compiled != nil && slices.Contains(b.compiled.deoptHandlers[:], caller.PC().Addr):
		original := arch.PC{Addr: w.returnAddress(caller.SP().Add(b.compiled.originalPC)), Return: true}
		if !b.code.has(original.Within()) {
			return errors.New("a deoptimised frame has lost its return address, so the stack may be overwritten")
		}
		gap := caller.AfterGap()
		if err := w.moveTo(caller, original, caller.SP(), w.fpOf(caller)); err != nil {
			return err
		}
		if gap {
			caller.MarkGap()
		}
	}
	*c = *caller
	return nil
}

// isSound reports whether a cursor stands on what can be the caller of the code at a site.
func (w *walker) isSound(c *unwind.Cursor, callee *site) bool {
	const alignment = 16
	s := w.siteAt(c.PC())
	switch {
	case s.blob == nil:
		return s.err != nil // The next step names the cause.
	case w.cache.interpreter.has(c.PC().Within()):
		_, found := w.interpretedFrame(c)
		return found && (s.recorded || !w.isJava(callee))
	case c.PC().Addr == w.cache.entryReturn:
		wrapper := w.memory.Field(w.fpOf(c), int(w.machine.wrapper))
		return c.SP() < w.fpOf(c) && w.fpOf(c) < wrapper && w.memory.RegionAt(wrapper) == w.memory.RegionAt(c.SP())
	case s.recorded:
		return s.blob.compiled == nil || c.SP()%alignment == 0 || w.chunkAt(c.SP()) != nil
	}
	return w.followsCall(c.PC().Addr) && !w.isJava(callee)
}

// isJava reports whether code is a method's, which is only ever called from a recorded place.
func (v *vm) isJava(s *site) bool {
	return s.blob.compiled != nil || s.blob.code.has(v.cache.interpreter.start)
}
