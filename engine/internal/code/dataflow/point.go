package dataflow

import (
	"slices"

	"cairn/engine/arch"
	"cairn/engine/internal/code/effect"
)

// Moment is the machine just before one instruction.
type Moment struct {
	*Function
	at    index
	state state
}

// Held is a value, with the instruction that put it where it is.
type Held struct {
	Value
	by index
}

// Before gives the moment before the instruction that holds addr, or nil if no path is seen to lead there.
func (f *Function) Before(addr arch.Addr) *Moment {
	at := f.covering(addr)
	if at == none || f.blocks[f.code[at].block].rank == none {
		return nil
	}
	return &Moment{f, at, f.before(at)}
}

// Addr is that of the instruction.
func (m *Moment) Addr() arch.Addr { return m.code[m.at].addr }

// IsJoin reports whether a jump leads to the instruction.
func (m *Moment) IsJoin() bool { return m.code[m.at].isTarget }

// Register gives what a register holds, and reports whether it is one that is followed.
func (m *Moment) Register(reg arch.Reg) (Held, bool) {
	if !slices.Contains(m.integers, reg) {
		return Held{}, false
	}
	return m.state.regs[reg].held(), true
}

// Slot gives what the frame holds at an offset from SP on entry, if that is known.
func (m *Moment) Slot(at int64, size int) (Held, bool) {
	if s := m.state.slotAt(at); s != nil && int(s.size) >= size {
		return s.held(), true
	}
	return Held{}, false
}

func (c cell) held() Held { return Held{c.value(), c.by} }

// Received gives what a register held on entry. It fails where the function jumps back to its start with
// another value there, as that may be a call as well as a loop.
func (f *Function) Received(reg arch.Reg) (Held, bool) {
	if !f.isArgument(reg) {
		return Held{}, false
	}
	first := f.registersOf(f.order[0])[slices.Index(f.integers, reg)]
	return first.held(), first.term == entryTerm(reg)
}

// FrameOffset tells how far from SP on entry a value points, if it is an address in the frame.
func (f *Function) FrameOffset(v Value) (int64, bool) { return v.offset, v.term == f.frame }

// Narrowed gives the simplest value that has the same low bytes.
func (f *Function) Narrowed(v Value, size uint64) Value { return f.low(v, uint8(min(size, wordSize))) }

// ChangesInLoop reports whether a value, or its low part, is one that differs from one turn of a loop to the next.
func (f *Function) ChangesInLoop(v Value) bool {
	n := f.choice(f.low(v, 1).term)
	return n != nil && n.inLoop()
}

// Point is where a frame stands, with the places in which its values can still be found.
type Point struct {
	Moment         // Before the call or the jump, if the frame has made one.
	Now     Moment // As the frame is found.
	target  Held   // Of that call.
	holders map[term][]holder
}

// holder is a place whose low bytes give a term's: xor them with flip, having taken away before, and then take away after.
type holder struct {
	where               Source
	reg                 arch.Reg
	at                  int64
	size                uint8
	before, flip, after int64
	by                  index
}

// At gives the point at an address, or nil. With departed, the frame has made the call or the jump that holds addr.
func (f *Function) At(addr arch.Addr, departed bool) *Point {
	m := f.Before(addr)
	if m == nil {
		return nil
	}
	p, in := &Point{Moment: *m, Now: *m, holders: map[term][]holder{}}, &f.code[m.at]
	if departed && (in.flow == effect.Onward || in.flow > effect.Branch) {
		return nil
	}
	// An instruction that is not followed may be one that can be stopped halfway, as those for strings can.
	if departed || slices.ContainsFunc(f.effectsOf(in), func(e effect.Effect) bool { return e.Operation == effect.Clobber && e.Reg < effect.Zero }) {
		f.step(&p.Now.state, m.at)
	}
	now, sp := &p.Now.state, p.Now.state.regs[f.arch.SP]
	p.target = Held{number(int64(in.target)), m.at}
	if in.target == 0 {
		p.target = now.regs[effect.Destination].held()
	}
	for _, reg := range f.integers {
		if departed || now.regs[reg].by != m.at {
			p.hold(now.regs[reg], holder{where: InRegister, reg: reg, size: wordSize})
		}
	}
	for _, s := range now.slots {
		if f.reloaded[s.at] && (sp.term != f.frame || s.at >= sp.offset) && (departed || s.by != m.at) {
			p.hold(s.cell, holder{where: InSlot, at: s.at, size: s.size})
		}
	}
	if departed {
		for _, reg := range f.arch.Arguments {
			p.hold(m.state.regs[reg], holder{where: InArgument, reg: reg, size: wordSize})
		}
	}
	return p
}

// hold notes a place as the holder of its term, and of each that can be worked back from that.
func (p *Point) hold(c cell, h holder) {
	h.by = c.by
	for v := c.value(); v.term != constant; {
		h.after += v.offset
		p.holders[v.term] = append(p.holders[v.term], h)
		n := p.node(v.term)
		switch {
		case n == nil:
			return
		case n.size > 0:
			h.size = min(h.size, n.size)
		case n.operation == effect.Xor && n.right.term == constant && h.flip == 0:
			h.before, h.flip, h.after = h.before+h.after, n.right.offset, 0
		default:
			return
		}
		v = n.left
	}
}

// Follows reports whether the frame must have come by an earlier moment, and since then has only been round loops whose code is inside.
// Each value of that moment then means the same at this point.
func (p *Point) Follows(earlier *Moment, inside func(arch.Addr) bool) bool {
	from, to := p.code[earlier.at].block, p.code[p.at].block
	if from == to {
		return earlier.at <= p.at
	}
	if start := p.order[0]; start != from && (start == to || p.reached(start, from)[to]) {
		return false
	}
	onward := p.reached(to, from)
	if !onward[to] {
		return true
	}
	for b, ahead := range onward {
		outside := slices.ContainsFunc(p.code[p.blocks[b].first:p.blocks[b].end], func(in instruction) bool { return !in.padding && !inside(in.addr) })
		if ahead && outside && p.reached(index(b), from)[to] {
			return false
		}
	}
	return true
}

// Twins yields the addresses of the function's other calls to where this one goes.
func (p *Point) Twins(yield func(arch.Addr) bool) {
	for i := range p.code {
		if in := &p.code[i]; index(i) != p.at && in.flow == effect.Call && in.target == p.code[p.at].target && !yield(in.addr) {
			return
		}
	}
}
