package hotspot

import (
	"cairn/engine/arch"
	"cairn/engine/unwind"
)

// The words of an interpreted frame, from its FP. From the cache on, a processor's padding comes on top.
const (
	senderSPSlot = -1
	lastSPSlot   = -2 // Zero unless the frame is in a call of Java.
	methodSlot   = -3
	cacheSlot    = -6
	localsSlot   = -7
	bcpSlot      = -8
	monitorsSlot = -9
)

// interpreted is a frame of the interpreter.
type interpreted struct {
	fp, lastSP arch.Addr
	locals     arch.Addr // Of the first. The others lie below it.
	method     *method
	bci        int
}

// framePointer reads a slot that points into the stack. Newer releases, and frames in the heap, count words from FP instead.
func (r *reader) framePointer(fp arch.Addr, slot int64) arch.Addr {
	const farthest = 1 << 20
	value := r.slot(fp, slot)
	if words := int64(value); words != 0 && -farthest < words && words < farthest {
		return fp.Add(words * word)
	}
	return value
}

// frameEnd is the lowest address of the part that every interpreted frame has.
func (v *vm) frameEnd(fp arch.Addr) arch.Addr {
	return fp.Add((monitorsSlot - v.machine.padding) * word)
}

// interpretedAt reads the frame at fp, if all its slots agree that it is one.
func (v *vm) interpretedAt(fp arch.Addr) (f interpreted, found bool) {
	r, padding := v.reader(), v.machine.padding
	f = interpreted{fp: fp, lastSP: r.framePointer(fp, lastSPSlot), locals: r.framePointer(fp, localsSlot-padding)}
	const mostSlots = 1<<16 + 4
	if r.Err != nil || fp%word != 0 || f.locals <= fp || f.locals > fp+mostSlots*word {
		return f, false
	}
	f.method = r.method(r.slot(fp, methodSlot))
	if !f.method.native {
		f.bci = int(r.slot(fp, bcpSlot-padding) - f.method.code)
		r.require(f.bci >= 0 && f.bci < f.method.codeSize)
	}
	return f, r.slot(fp, cacheSlot-padding) == f.method.poolCache && r.Err == nil
}

// interpretedFrame gives the frame that a cursor in the interpreter stands on. There is none while one is being built or taken down:
// FP is then an outer frame's, which is in a call.
func (v *vm) interpretedFrame(c *unwind.Cursor) (f interpreted, found bool) {
	fp, err := c.Register(v.memory.Arch.FP)
	if err != nil || !v.cache.interpreter.has(c.PC().Within()) || c.SP() > v.frameEnd(arch.Addr(fp)) {
		return f, false
	}
	f, found = v.interpretedAt(arch.Addr(fp))
	role := v.siteAt(c.PC()).role
	if !found || f.lastSP != 0 && role != inCall && role != inReturn && !v.heap.has(f.fp) {
		return f, false
	}
	if bcp, err := c.Register(v.machine.bcp); err == nil && role != inReturn { // The slot is only written before a call.
		if bci := arch.Addr(bcp) - f.method.code; bci < arch.Addr(f.method.codeSize) {
			f.bci = int(bci)
		}
	}
	return f, true
}

// monitorSlots gives where a frame keeps the objects whose monitors it has entered or is entering.
func (r *reader) monitorSlots(f interpreted) (slots []arch.Addr) {
	const mostMonitors = 1 << 12
	size := max(r.sizeOf("BasicObjectLock"), word)
	top, bottom := r.framePointer(f.fp, monitorsSlot-r.machine.padding), r.frameEnd(f.fp)
	r.require(top <= bottom && bottom-top <= mostMonitors*size)
	for ; r.Err == nil && top+size <= bottom; top += size {
		slots = append(slots, r.At(top, "BasicObjectLock").Place("_obj"))
	}
	return slots
}
