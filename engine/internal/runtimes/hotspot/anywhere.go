package hotspot

import (
	"errors"
	"slices"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/code/codeflow"
	"cairn/engine/internal/code/effect"
	"cairn/engine/unwind"
)

// The runtime only walks a thread that it has brought to a halt at a place of its own choosing. A snapshot finds threads anywhere:
// in a prologue, an adapter or a stub. Then each way in which the frame can stand is tried, and one is taken only if it leads
// on through frames that the runtime's records bear out.

var errBetweenFrames = errors.New("the thread was passing from one frame of Java to another, and nothing certain shows its caller")

const (
	framesChecked = 16 // Behind a possible caller.
	maxUnrecorded = 2  // Of those, the ones that must themselves be found by trying.
)

// leaveAnywhere steps from a frame that stands where the runtime has recorded nothing.
func (w *walker) leaveAnywhere(c *unwind.Cursor, s *site) error {
	if s.blob.thaws() {
		return w.skipToCarrier(c, c.SP())
	}
	if d := w.deoptimisation(c, s); d != nil {
		caller := *c
		if err := w.moveTo(&caller, d.pc, d.sp, d.fp); err != nil {
			return err
		}
		return w.arrive(c, &caller)
	}
	if s.recorded && w.isOutermostOfRun(c, s) {
		return w.leaveCall(c, s)
	}
	caller, found := w.findCaller(c, s, maxUnrecorded)
	if !found {
		return errBetweenFrames
	}
	*c = caller
	return nil
}

// isOutermostOfRun reports whether a frame is one through which native code called Java.
func (w *walker) isOutermostOfRun(c *unwind.Cursor, s *site) bool {
	return c.PC().Addr == w.cache.entryReturn || s.blob.isUpcall()
}

func (w *walker) findCaller(c *unwind.Cursor, s *site, budget int) (caller unwind.Cursor, found bool) {
	switch {
	case w.cache.interpreter.has(c.PC().Within()):
		if _, whole := w.interpretedFrame(c); whole {
			return w.try(c, s, w.interpretedRule(), budget)
		}
		return w.agreed(c, s, w.handovers(c, s), budget)
	case s.blob.isAdapter():
		return w.agreed(c, s, w.handovers(c, s), budget)
	}
	for _, state := range w.likelyStates(c, s) {
		if caller, holds := w.try(c, s, state, budget); holds {
			return caller, true
		}
	}
	return caller, false
}

// likelyStates lists the ways in which a compiled method or a stub may stand, the surest first.
func (w *walker) likelyStates(c *unwind.Cursor, s *site) []unwind.State {
	pc, b := c.PC(), s.blob
	var whole []unwind.State
	if b.frameSize > 0 && pc.Addr >= b.frameComplete {
		whole = append(whole, w.sizedRule(b.frameSize))
	}
	followed := s.followed.Get(func() []unwind.State { return w.followCode(b, pc) })
	states := slices.Concat(followed, whole)
	if c.FoundBy() == unwind.ByRuntime && b.compiled == nil || s.scopes != nil { // An anchor or a safepoint: the frame is whole.
		states = slices.Concat(whole, followed)
	}
	if b.compiled == nil {
		fp := w.memory.Arch.FP
		barrier := w.rule(in(fp, 3*word), at(unwind.CFA, -word), at(fp, 0)) // That of a method's entry keeps a word above its link.
		states = append(states, unwind.EntryState(w.memory.Arch), w.linkedRule(), w.sizedRule(2*word), barrier)
	}
	return states
}

// followCode reads the state of a frame from the instructions between pc and a return, or between the code's entry and pc.
func (v *vm) followCode(b *blob, pc arch.PC) []unwind.State {
	code := codeflow.Code{Code: effect.Code{Arch: v.memory.Arch, Memory: onlyBlob{v.memory, b.code, v.machine.returns}}}
	returning, jumps := code.ToExits(pc)
	entry, inPrologue := b.code.start, b.frameSize > 0 // Not every stub says where its prologue ends.
	if b.compiled != nil {
		entry, inPrologue = b.compiled.typeCheck.end, pc.Addr < b.frameComplete
	}
	if inPrologue {
		if row, reach := code.FromEntry(entry, pc); reach == codeflow.Reached {
			returning = append(returning, row)
		}
	}
	return append(returning, jumps...)
}

// followsCall reports whether an address lies just behind a call.
func (v *vm) followsCall(addr arch.Addr) bool {
	_, called := effect.Code{Arch: v.memory.Arch, Memory: v.memory}.CallBefore(addr)
	return called
}

// onlyBlob has a return at every address outside a blob, so that a jump to other code counts as a way out.
type onlyBlob struct {
	*memory.Space
	code    span
	returns string
}

func (m onlyBlob) ReadMemory(addr arch.Addr, into []byte) error {
	if m.code.has(addr) {
		return m.Space.ReadMemory(addr, into)
	}
	clear(into)
	copy(into, m.returns)
	return nil
}

// handovers lists the ways in which the interpreter or an adapter may stand between two frames.
func (w *walker) handovers(c *unwind.Cursor, s *site) (states []unwind.State) {
	a, fp := w.memory.Arch, w.fpOf(c)
	if s.role == inEntry && w.frameEnd(fp) < c.SP() && c.SP() <= fp { // The frame is linked, and still growing.
		if c.SP() < fp {
			return []unwind.State{w.interpretedRule()}
		}
		state := w.linkedRule()
		sp := w.machine.handover[0].sp
		sp.Reg = a.SP
		state.Set(sp)
		return []unwind.State{state}
	}
	for _, h := range w.machine.handover {
		if !h.adapter || s.blob.isAdapter() {
			states = append(states, w.rule(h.sp, h.pc, in(a.FP, 0)))
		}
	}
	if s.blob.isAdapter() {
		states = append(states, unwind.EntryState(w.memory.Arch))
	}
	return states
}

// agreed tries all of some states, as a register may only be left over from an earlier call. All that hold must find the same frame.
func (w *walker) agreed(c *unwind.Cursor, s *site, states []unwind.State, budget int) (caller unwind.Cursor, found bool) {
	for i, state := range states {
		other, holds := w.try(c, s, state, budget)
		f, interpreted := w.interpretedFrame(&other)
		// An adapter makes room for the arguments below the return address, so there SP says little.
		loose := !w.machine.exactLastSP || s.blob.isAdapter() && i == len(states)-1
		switch {
		case !holds, interpreted && !loose && f.lastSP != other.SP():
		case !found:
			caller, found = other, true
		case interpreted && w.cache.interpreter.has(caller.PC().Addr):
		case other.PC() != caller.PC() || other.SP() != caller.SP() && other.PC().Addr != w.cache.entryReturn:
			return caller, false
		}
	}
	return caller, found
}

// try gives the caller that a state leads to, and reports whether the frames behind that bear it out.
func (w *walker) try(c *unwind.Cursor, s *site, state unwind.State, budget int) (caller unwind.Cursor, holds bool) {
	stepped, caller := *c, *c
	if stepped.Apply(state) != nil || stepped.SP() < c.SP() {
		return caller, false
	}
	kept := map[arch.Reg]uint64{}
	for _, r := range w.memory.Arch.Registers {
		if r.Preserved && !r.Float && r.Number != w.memory.Arch.SP {
			if value, err := stepped.Register(r.Number); err == nil {
				kept[r.Number] = value
			}
		}
	}
	pc, sp := stepped.PC(), stepped.SP()
	stepped = *c
	if stepped.SwitchTo(pc, sp, kept) != nil || w.arrive(&caller, &stepped) != nil {
		return caller, false
	}
	if w.cache.heapAt(pc.Within()) == nil { // Native code calls stubs too.
		return caller, w.followsCall(pc.Addr) && !w.isJava(s) && !s.blob.isAdapter() && s.blob.frameSize == 0 && state.CFA.Base == w.memory.Arch.SP
	}
	return caller, w.isSound(&caller, s) && w.leadsOn(caller, budget)
}

// leadsOn reports whether the frames from a cursor on are sound, up to native code or for a good way.
func (w *walker) leadsOn(c unwind.Cursor, budget int) bool {
	for range framesChecked {
		switch s := w.siteAt(c.PC()); {
		case s.blob == nil:
			return false
		case w.isOutermostOfRun(&c, s), w.chunkAt(c.SP()) != nil:
			return true
		case !s.recorded && budget == 0:
			return false
		case !s.recorded:
			_, found := w.findCaller(&c, s, budget-1)
			return found
		case w.leaveCall(&c, s) != nil:
			return false
		}
	}
	return true
}

// deoptimisation is a compiled frame that is being replaced by interpreted ones. Those are hollow until all are in place,
// so the runtime's own note of the old frame has to serve: a vframeArray.
type deoptimisation struct {
	scopes []scope
	pc     arch.PC // These are of the old frame's caller.
	sp, fp arch.Addr
}

// deoptimisation gives the one that a frame is carrying out, or nil.
func (w *walker) deoptimisation(c *unwind.Cursor, s *site) *deoptimisation {
	const mostScopes, fpFromSP = 1 << 10, 4
	if s.blob == nil || !s.blob.deoptimises() || w.thread == nil {
		return nil
	}
	r := w.reader()
	array := r.At(w.thread.addr, "JavaThread").Follow("_vframe_array_head", "vframeArray")
	if array.Addr == 0 {
		return nil
	}
	// A frame object has SP, PC, a few words of its own, FP, and the SP from before any adapter. It is not described further.
	caller, fp := array.Place("_caller"), int64(fpFromSP)
	if w.release >= 21 {
		fp++
	}
	d := &deoptimisation{pc: arch.PC{Addr: r.slot(caller, 1), Return: true}, fp: r.slot(caller, fp), sp: r.slot(caller, fp+1)}
	size := r.sizeOf("vframeArrayElement")
	for i := range min(array.Pointer("_frames"), mostScopes) {
		element := r.At(array.Addr+r.sizeOf("vframeArray")+(i-1)*size, "vframeArrayElement")
		d.scopes = append(d.scopes, scope{method: r.method(element.Pointer("_method")), bci: int(element.Int("_bci"))})
	}
	if r.Err != nil || d.sp <= c.SP() || !w.thread.stack.has(d.sp) {
		return nil
	}
	return d
}
