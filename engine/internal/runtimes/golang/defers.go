package golang

import (
	"iter"

	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/runtimes/records"
	"cairn/engine/internal/stack"
)

// The runtime's FUNCDATA_OpenCodedDeferInfo and FUNCDATA_WrapInfo.
const openDefers, wrapped = 4, 7

// record gives one of a function's records, or nil.
func (t *Table) record(f function, index uint64) *binread.Cursor {
	c := t.cursor(f.data, 4*index)
	if offset := c.U32(); c.Err() == nil && offset != ^uint32(0) && t.trees != nil {
		return t.cursor(t.trees, uint64(offset))
	}
	return nil
}

// deferLayout is where a goroutine's deferred calls are recorded. Goroutines are read without it too.
type deferLayout struct {
	head, call, link, sp records.Member
	known                bool
	ownOffsets           bool // Before Go 1.22 each slot in a frame has its own, the last first.
}

func readDeferLayout(all *types, g descriptor) (d deferLayout) {
	record := all.pointee(g, "_defer")
	d.head, _ = all.member(g, "_defer")
	d.call, _ = all.member(record, "fn")
	d.link, _ = all.member(record, "link")
	sp, lacking := all.member(record, "sp")
	_, newer := all.member(record, "openDefer")
	d.sp, d.known, d.ownOffsets = sp, lacking == nil, newer == nil
	return d
}

// deferred is a call that a frame will make when it returns.
type deferred struct {
	frame   int
	closure arch.Addr
}

// deferredBy yields a goroutine's deferred calls. Most lie in its frames, with a bit each, and the rest are on a list.
func (r *Runtime) deferredBy(t *stack.Thread) iter.Seq[deferred] {
	const mostListed = 1 << 10
	g, table := r.goroutineOf(t), r.tableOf(r.module())
	s := g.scheduler
	return func(yield func(deferred) bool) {
		d, listed := s.defers, map[arch.Addr][]arch.Addr{}
		for at, n := s.pointer(g.record, d.head), 0; at != 0 && d.known && n < mostListed; at, n = s.pointer(at, d.link), n+1 {
			listed[s.pointer(at, d.sp)] = append(listed[s.pointer(at, d.sp)], s.pointer(at, d.call))
		}
		for i := range t.Len() {
			place := t.Stack().Place(i)
			if place.Kind != stack.Normal || !place.PC.Return {
				continue
			}
			f, _ := table.functionAt(place.PC.Within())
			info := table.record(f, openDefers)
			if info == nil && len(listed) == 0 {
				continue
			}
			frame := t.Frame(i)
			for _, closure := range append(s.openDefers(frame, info), listed[frame.SP]...) {
				if !yield(deferred{i, closure}) {
					return
				}
			}
		}
	}
}

// openDefers reads the closures that a frame holds itself. Their slots are counted back from where its variables end.
func (s *scheduler) openDefers(frame stack.Frame, info *binread.Cursor) (closures []arch.Addr) {
	if info == nil {
		return nil
	}
	a := s.memory.Arch
	word, end := arch.Addr(a.WordSize), frame.CFA
	if a.Return == a.PC {
		end -= word
	}
	if processors[a].savesFP {
		end -= word
	}
	bits, _ := s.memory.Uint(end-arch.Addr(info.ULEB()), 1)
	var slots [8]arch.Addr
	if s.defers.ownOffsets {
		for i := min(info.ULEB(), uint64(len(slots))); i > 0; i-- {
			slots[i-1] = end - arch.Addr(info.ULEB())
		}
	} else {
		for i, first := 0, end-arch.Addr(info.ULEB()); i < len(slots); i++ {
			slots[i] = first + word*arch.Addr(i)
		}
	}
	for i, slot := range slots {
		if bits>>i&1 != 0 {
			closures = append(closures, s.memory.Field(slot, 0))
		}
	}
	return closures
}

// methodCall reads a closure that the compiler made for "defer receiver.Method()". It gives "" for any other.
func (r *Runtime) methodCall(closure arch.Addr) (method string, receiver arch.Addr) {
	table := r.tableOf(r.module())
	wrapper, _ := table.functionAt(r.target.Memory.Field(closure, 0))
	info := table.record(wrapper, wrapped)
	if info == nil {
		return "", 0
	}
	f, _ := table.functionAt(table.text + arch.Addr(info.U32()))
	return table.nameAt(f.name), r.target.Memory.Field(closure, 1)
}
