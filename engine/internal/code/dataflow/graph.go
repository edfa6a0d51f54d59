package dataflow

import (
	"cmp"
	"errors"
	"slices"
	"sort"

	"cairn/engine/arch"
	"cairn/engine/internal/code/effect"
)

var errUndecodable = errors.New("not all of its code can be decoded")

// index is an instruction's place in a function's code, or a block's among its blocks.
type index int32

const none index = -1

type instruction struct {
	addr, target    arch.Addr
	firstEffect     int32
	effectCount     uint8
	size            uint8
	flow            effect.Flow
	padding, limits bool
	isTarget        bool  // Something jumps to it.
	neverReturns    bool  // Of a call.
	to              index // Where in the function it jumps, or where an exception from its call lands.
	table           index // Which of the function's tables it jumps through.
	block           index

	// What the last pass found.
	sources [3]index // The instructions whose results it reads.
	load    load
}

func (f *Function) effectsOf(in *instruction) []effect.Effect {
	return f.effects[in.firstEffect:][:in.effectCount]
}

// load is a read of memory, and the term that it gives where it is of no slot.
type load struct {
	address Value
	result  term
	size    uint8
}

// block is a run of instructions that is entered only at its start. One for a table of jumps has none.
type block struct {
	first, end index
	next       []index
	rank       index // Its place in the order, or none if nothing leads to it.

	// The state in which it is entered, but for the registers.
	slots   []slot
	exposed int64
}

// entered gives the state in which a block is entered.
func (f *Function) entered(b index, s *state) {
	s.slots, s.exposed, s.regs[effect.Zero] = f.blocks[b].slots, f.blocks[b].exposed, cell{by: none}
	for i, c := range f.registersOf(b) {
		s.regs[f.integers[i]] = c
	}
}

func (f *Function) enter(b index, s *state) {
	f.blocks[b].slots, f.blocks[b].exposed = s.slots, s.exposed
	for i, reg := range f.integers {
		f.registersOf(b)[i] = s.regs[reg]
	}
}

func (f *Function) registersOf(b index) []cell {
	return f.registers[int(f.blocks[b].rank)*len(f.integers):][:len(f.integers)]
}

// decode cuts the function's code into instructions.
func (f *Function) decode(ranges []Range, size int) error {
	f.code, f.effects = make([]instruction, 0, size/4+1), make([]effect.Effect, 0, size/2+1)
	ranges = slices.SortedFunc(slices.Values(ranges), func(a, b Range) int { return cmp.Compare(a.Start, b.Start) })
	for _, r := range ranges {
		code, err := f.Memory.Bytes(r.Start, uint64(r.End-r.Start))
		if err != nil {
			return err
		}
		if len(f.code) > 0 && r.Start < f.code[len(f.code)-1].end() {
			return errUndecodable
		}
		for addr, in := range f.decoder().Sweep(r.Start, code) {
			if in.Flow == effect.Unusable || len(in.Effects) > afterCall {
				return errUndecodable
			}
			f.code = append(f.code, instruction{
				addr: addr, target: in.Target, firstEffect: int32(len(f.effects)), effectCount: uint8(len(in.Effects)),
				size: uint8(in.Size), flow: in.Flow, padding: in.Padding, limits: in.Limits, to: none, table: none,
			})
			f.effects = append(f.effects, in.Effects...)
		}
	}
	return nil
}

func (in *instruction) end() arch.Addr { return in.addr + arch.Addr(in.size) }

// covering finds the instruction that holds addr, or none.
func (f *Function) covering(addr arch.Addr) index {
	at := sort.Search(len(f.code), func(i int) bool { return f.code[i].addr > addr }) - 1
	if at < 0 || addr >= f.code[at].end() {
		return none
	}
	return index(at)
}

// startingAt finds the instruction at addr, or none.
func (f *Function) startingAt(addr arch.Addr) index {
	if at := f.covering(addr); at != none && f.code[at].addr == addr {
		return at
	}
	return none
}

// markTargets notes where the branches and the exceptions lead.
func (f *Function) markTargets(ranges []Range) error {
	f.code[f.entry].isTarget = true
	for i := range f.code {
		if in := &f.code[i]; in.flow == effect.Jump || in.flow == effect.Branch {
			at := f.covering(in.target)
			if at != none && f.code[at].addr != in.target && !f.skipsLock(in.target, at) {
				return errUndecodable
			} else if at != none {
				in.to, f.code[at].isTarget = at, true
			}
		}
	}
	for _, r := range ranges {
		handlers, err := f.handlers(r.Start)
		if err != nil {
			return err
		}
		for _, h := range handlers {
			pad, at := f.startingAt(h.pad), f.covering(h.Start)
			for ; pad != none && at != none && int(at) < len(f.code) && f.code[at].addr < h.End; at++ {
				if f.code[at].flow == effect.Call {
					f.code[at].to, f.code[pad].isTarget = pad, true
				}
			}
		}
	}
	return nil
}

// skipsLock reports whether a jump leads behind an instruction's lock prefix, as glibc's do while there is one thread.
func (f *Function) skipsLock(target arch.Addr, at index) bool {
	const lock = 0xf0
	prefix, _ := f.Memory.Uint(f.code[at].addr, 1)
	return target == f.code[at].addr+1 && prefix == lock
}

// fallsThrough reports whether the next instruction may run after this one.
func (f *Function) fallsThrough(at index) bool {
	in := &f.code[at]
	goesOn := in.flow == effect.Onward || in.flow == effect.Branch || in.flow == effect.Call && !in.neverReturns
	return goesOn && int(at)+1 < len(f.code) && f.code[at+1].addr == in.end()
}

// findDeadEnds marks the calls that never return. What follows one belongs to other paths, so only there is it worth finding out.
func (f *Function) findDeadEnds() {
	joins := false
	for at := len(f.code) - 1; at >= 0; at-- {
		in := &f.code[at]
		if in.flow == effect.Call && joins {
			in.neverReturns = !f.mayReturn(f.callee(in))
		}
		joins = in.isTarget || joins && in.padding
	}
}

// connect makes the blocks, and orders them so that each comes after all that lead to it, but for loops.
func (f *Function) connect() {
	f.findDeadEnds()
	f.blocks = slices.Grow(f.blocks[:0], len(f.code)/4)
	for range f.tables {
		f.blocks = append(f.blocks, block{rank: none})
	}
	for at, ended := index(0), true; int(at) < len(f.code); at++ {
		in := &f.code[at]
		if ended || in.isTarget {
			f.blocks = append(f.blocks, block{first: at, rank: none})
		}
		in.block = index(len(f.blocks) - 1)
		f.blocks[in.block].end = at + 1
		ended = in.flow > effect.Call || in.to != none || !f.fallsThrough(at)
	}
	edges := make([]index, 0, 2*len(f.blocks))
	for i := range f.blocks {
		first := len(edges)
		edges = f.appendSuccessors(edges, index(i))
		f.blocks[i].next = edges[first:]
	}
	f.order = f.order[:0]
	f.visit(f.code[f.entry].block)
	slices.Reverse(f.order)
	for rank, b := range f.order {
		f.blocks[b].rank = index(rank)
	}
	f.registers = slices.Grow(f.registers[:0], len(f.blocks)*len(f.integers))[:len(f.order)*len(f.integers)]
}

func (f *Function) appendSuccessors(next []index, b index) []index {
	if int(b) < len(f.tables) {
		for _, at := range f.tables[b] {
			next = append(next, f.code[at].block)
		}
		return next
	}
	last := f.blocks[b].end - 1
	in := &f.code[last]
	if in.to != none {
		next = append(next, f.code[in.to].block)
	}
	if in.table != none {
		next = append(next, in.table)
	}
	if f.fallsThrough(last) {
		next = append(next, b+1)
	}
	return next
}

func (f *Function) visit(b index) {
	f.blocks[b].rank = 0
	for _, next := range f.blocks[b].next {
		if f.blocks[next].rank == none {
			f.visit(next)
		}
	}
	f.order = append(f.order, b)
}

// reached marks the blocks to which a path from one leads that does not enter another.
func (f *Function) reached(from, avoided index) []bool {
	seen := make([]bool, len(f.blocks))
	for pending := []index{from}; len(pending) > 0; pending = pending[1:] {
		for _, next := range f.blocks[pending[0]].next {
			if !seen[next] && next != avoided {
				seen[next], pending = true, append(pending, next)
			}
		}
	}
	return seen
}
