package dataflow

import (
	"errors"
	"math"
	"slices"

	"cairn/engine/internal/code/effect"
)

// Each pass goes over the whole function. Real ones settle in two to six, or a few more with tables of jumps.
const maxPasses = 32

var errUnsettled = errors.New("its loops are too tangled to follow")

// loop is what has been seen to differ when a block is entered again. Until then each place is taken to stay the same.
type loop struct {
	regs    uint64
	slots   []int64
	exposed int64
}

// settle works out the state in which each block is entered.
func (f *Function) settle() error {
	loops := map[index]*loop{} // By the block's first instruction, or for a table, the complement of its number.
	start := entryState()
	if f.returnsTwice() {
		start.exposed = math.MinInt64
	}
	f.connect()
	for range maxPasses {
		if f.pass(start, loops) {
			continue
		}
		grown, err := f.followJumps()
		if err != nil || !grown {
			f.settled = true
			return err
		}
		f.connect()
	}
	return errUnsettled
}

func (f *Function) loopKey(b index) index {
	if int(b) < len(f.tables) {
		return ^b
	}
	return f.blocks[b].first
}

// pass runs each block once, and reports whether a loop changes more than was thought.
func (f *Function) pass(s state, loops map[index]*loop) (again bool) {
	f.nodes = f.nodes[:0]
	clear(f.known)
	arrivals := make([]int32, len(f.blocks))
	var other state
	f.enter(f.order[0], &s)
	for _, id := range f.order {
		b := &f.blocks[id]
		f.entered(id, &s)
		if l := loops[f.loopKey(id)]; l != nil {
			f.vary(&s, id, l)
			f.enter(id, &s)
		}
		for at := b.first; at < b.end; at++ {
			f.code[at].sources, f.code[at].load = [...]index{none, none, none}, load{}
			f.step(&s, at)
		}
		for _, next := range b.next {
			leaving := &s
			if last := b.end - 1; last != none && f.code[last].flow == effect.Call && f.code[last].to == f.blocks[next].first {
				leaving = f.landed(s, last)
			}
			switch {
			case f.blocks[next].rank <= b.rank:
				f.entered(next, &other)
				again = f.noteChanges(loops, next, &other, leaving) || again
			case arrivals[next] == 0:
				f.enter(next, leaving)
			default:
				f.entered(next, &other)
				f.merge(&other, leaving, next, arrivals[next])
				f.enter(next, &other)
			}
			arrivals[next]++
		}
	}
	return again
}

func (f *Function) step(s *state, at index) {
	f.run(s, at)
	if f.code[at].flow == effect.Call {
		f.call(s, at)
	}
}

// landed gives the state in which an exception arrives. The unwinder takes off the arguments that were pushed, so SP is then not known.
func (f *Function) landed(s state, call index) *state {
	const searched = 32
	for at := call - 1; at >= max(call-searched, 0) && f.code[at].flow == effect.Onward; at-- {
		for _, e := range f.effectsOf(&f.code[at]) {
			if e.Operation == effect.Store && f.pushes(e) && !f.isPreserved(e.Reg) {
				s.regs[f.arch.SP] = cell{term: result(call, afterCall+int(f.arch.SP)), by: call}
				return &s
			}
		}
	}
	return &s
}

// merge keeps in s what another path to its block agrees on. Places that are equal on each path stay equal.
func (f *Function) merge(s, other *state, b index, arrival int32) {
	either := func(c *cell, d cell) {
		if c.value() != d.value() {
			f.escape(s, c.value())
			f.escape(s, d.value())
			*c = cell{term: f.of(node{size: uint8(arrival), block: int32(b), left: c.value(), right: d.value()}).term, by: none}
		}
	}
	if len(s.slots) != len(other.slots) || len(s.slots) > 0 && &s.slots[0] != &other.slots[0] {
		var common []slot
		for _, own := range s.slots {
			if theirs := other.slotAt(own.at); theirs != nil && theirs.size == own.size {
				either(&own.cell, theirs.cell)
				own.pushed = own.pushed || theirs.pushed
				common = append(common, own)
			}
		}
		s.slots = slices.DeleteFunc(common, func(own slot) bool { return own.at+int64(own.size) > s.exposed })
	}
	for _, reg := range f.integers {
		either(&s.regs[reg], other.regs[reg])
	}
	s.expose(other.exposed)
}

// vary gives terms of their own to the places that a loop changes.
func (f *Function) vary(s *state, b index, l *loop) {
	for _, reg := range f.integers {
		if first := s.regs[reg].value(); l.regs>>reg&1 != 0 {
			f.escape(s, first)
			s.regs[reg] = cell{term: f.of(node{block: ^int32(b), size: uint8(reg), left: first}).term, by: none}
		}
	}
	s.forget(func(own slot) bool { return slices.Contains(l.slots, own.at) })
	s.expose(l.exposed)
}

// noteChanges compares the state in which a block is entered again with the one that it was run with.
func (f *Function) noteChanges(loops map[index]*loop, b index, first, s *state) (changed bool) {
	l := loops[f.loopKey(b)]
	if l == nil {
		l = &loop{exposed: first.exposed}
		loops[f.loopKey(b)] = l
	}
	exposed := s.exposed
	for _, reg := range f.integers {
		if now := s.regs[reg].value(); now != first.regs[reg].value() {
			changed = changed || l.regs>>reg&1 == 0
			l.regs |= 1 << reg
			if now.term == f.frame {
				exposed = min(exposed, now.offset)
			}
		}
	}
	for _, own := range first.slots {
		if now := s.slotAt(own.at); now == nil || now.size != own.size || now.value() != own.value() {
			l.slots, changed = append(l.slots, own.at), true
		}
	}
	if exposed < first.exposed {
		l.exposed, changed = exposed, true
	}
	return changed
}
