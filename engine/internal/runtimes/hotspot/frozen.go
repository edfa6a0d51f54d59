package hotspot

import (
	"errors"
	"slices"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/unwind"
)

var errFrozenDamaged = errors.New("the virtual thread's frames in the heap are damaged")

// chunk is a StackChunk: frames of a virtual thread, kept in the heap.
type chunk struct {
	span        // From the SP of its innermost frame.
	narrow bool // The collector has compressed its references.
	locks  span // Its copy of the lock stack.
}

// chunksOf lists those of a continuation that hold frames, the innermost first.
func (r *reader) chunksOf(continuation object) (chunks []chunk) {
	const hasBitmap, mostChunks = 1 << 4, 1 << 16
	o := r.follow(continuation, "tail")
	for hops := 0; o.addr != 0 && r.Err == nil; o, hops = r.follow(o, "parent"), hops+1 {
		r.require(hops < mostChunks)
		start := o.addr + arch.Addr(o.class.layout&^(word-1))
		sp, size := r.number(o, "sp"), r.number(o, "size")
		var bottom int64
		if r.hasField(o, "bottom") {
			bottom = r.number(o, "bottom")
		} else {
			bottom = size - r.number(o, "argsize")
		}
		r.require(0 <= sp && sp <= size && bottom <= size)
		if sp < bottom {
			narrow := r.heap.narrow && r.number(o, "flags")&hasBitmap != 0
			locks := span{start, start}
			if r.hasField(o, "lockStackSize") {
				locks.end = start.Add(r.number(o, "lockStackSize") * word)
			}
			chunks = append(chunks, chunk{span{start.Add(sp * word), start.Add(bottom * word)}, narrow, locks})
		}
	}
	return chunks
}

func chunkAt(chunks []chunk, sp arch.Addr) *chunk {
	if i := slices.IndexFunc(chunks, func(c chunk) bool { return c.has(sp) }); i >= 0 {
		return &chunks[i]
	}
	return nil
}

func (w *walker) chunkAt(sp arch.Addr) *chunk { return chunkAt(w.frozen, sp) }

// enterFrozen moves to the frame in a chunk whose return address and link lie below sp. Its own SP may be higher: see callerSP.
func (w *walker) enterFrozen(c *unwind.Cursor, sp, callerSP arch.Addr) error {
	pc, link := arch.PC{Addr: w.returnAddress(sp - word), Return: true}, sp-2*word
	fp := w.memory.Field(link, 0)
	if w.cache.interpreter.has(pc.Addr) {
		fp, callerSP = link+fp*word, sp
	}
	caller, moved := *c, *c
	if err := w.moveTo(&caller, pc, callerSP, fp); err != nil {
		return err
	}
	if b := w.siteAt(pc).blob; b == nil || b.thaws() || w.chunkAt(callerSP) == nil {
		return errFrozenDamaged
	}
	if err := w.arrive(&moved, &caller); err != nil {
		return err
	}
	*c = moved
	return nil
}

// leaveFrozen steps from a frame in a chunk: to the next one there, to the next chunk, or to the thread that carries them.
func (w *walker) leaveFrozen(c *unwind.Cursor, s *site) error {
	r, here := w.reader(), w.chunkAt(c.SP())
	sp := c.SP().Add(s.blob.frameSize)
	callerSP, last := sp, sp >= here.end-2*word
	if f, found := w.interpretedFrame(c); found {
		sp, callerSP, last = f.fp+2*word, r.framePointer(f.fp, senderSPSlot), f.locals+word >= here.end
	} else if s.blob.frameSize == 0 {
		return errFrozenDamaged
	}
	if !last {
		return w.enterFrozen(c, sp, callerSP)
	}
	if i := slices.Index(w.frozen, *here) + 1; i < len(w.frozen) {
		return w.enterFrozen(c, w.frozen[i].start, w.frozen[i].start)
	}
	if w.thread == nil {
		return unwind.ErrOutermost
	}
	return w.enterCarrier(c, w.thread.stack.start)
}

// crossBarrier steps from the outermost of the frames that a virtual thread has on the stack. Its others are still in the heap.
func (w *walker) crossBarrier(c *unwind.Cursor, sp arch.Addr) error {
	if w.freezing || w.frozen == nil {
		return w.skipToCarrier(c, sp)
	}
	return w.enterFrozen(c, w.frozen[0].start, w.frozen[0].start)
}

// skipToCarrier passes over frames that are on their way between the heap and the stack, or in a heap that cannot be read.
func (w *walker) skipToCarrier(c *unwind.Cursor, sp arch.Addr) error {
	err := w.enterCarrier(c, sp)
	if err == nil {
		c.MarkGap()
	}
	return err
}

// enterCarrier moves to the frame by which a thread entered its virtual thread. That begins with a ContinuationEntry.
// The member of JavaThread that points to it is not described, so each is tried.
func (w *walker) enterCarrier(c *unwind.Cursor, from arch.Addr) error {
	const largest = 1 << 13
	r := w.reader()
	b := r.blob(r.enterSpecial())
	if pairs, _ := r.oopMapPairs(b); w.thread != nil && len(pairs) > 0 {
		pc := arch.PC{Addr: b.code.start + pairs[len(pairs)-1].Pointer("_pc_offset"), Return: true} // Behind its call that thaws.
		for offset := arch.Addr(0); offset < min(r.sizeOf("JavaThread"), largest) && r.Err == nil; offset += word {
			entry, caller := r.Pointer(w.thread.addr+offset), *c
			if !w.thread.stack.has(entry) || entry+2*word < from {
				continue
			}
			if w.moveTo(&caller, pc, entry, entry.Add(b.frameSize-2*word)) == nil && w.isCalledToRun(caller) {
				*c = caller
				return nil
			}
		}
	}
	return errors.New("the thread was entering or leaving a virtual thread, and the way back is not recorded")
}

// isCalledToRun reports whether a frame's caller is the one that enters continuations.
func (w *walker) isCalledToRun(c unwind.Cursor) bool {
	const caller = "jdk.internal.vm.Continuation.run"
	if c.Step() != nil {
		return false
	}
	if f, found := w.interpretedFrame(&c); found {
		return f.method.site.Function == caller
	}
	b := w.siteAt(c.PC()).blob
	if b == nil || b.compiled == nil || w.arrive(new(c), &c) != nil {
		return false
	}
	scopes := w.siteAt(c.PC()).scopes
	return scopes != nil && scopes[0].method.site.Function == caller
}

// enterSpecial finds the code of Continuation.enterSpecial.
func (r *reader) enterSpecial() arch.Addr {
	return r.entering.Get(func() arch.Addr {
		r := r.reader()
		if c := r.bootClass("jdk/internal/vm/Continuation"); c != nil {
			methods := r.At(c.addr, "InstanceKlass").Follow("_methods", "Array<Method*>")
			count, _ := r.array(methods.Addr)
			for m := range r.Each(methods.Place("_data"), count, "Method") {
				if r.method(m.Addr).name == "enterSpecial" {
					return m.Pointer("_code")
				}
			}
		}
		return 0
	})
}

// isFreezing reports whether a frame is copying a virtual thread's frames to the heap, where they may then be twice.
func isFreezing(c *unwind.Cursor, s *site) bool {
	if s.blob != nil {
		return s.blob.compiled != nil && s.blob.compiled.method.site.Function == "jdk.internal.vm.Continuation.doYield"
	}
	name, _, _ := c.Name()
	return strings.Contains(name, "freeze") || strings.Contains(name, "Freeze") || strings.Contains(name, "try_preempt")
}
