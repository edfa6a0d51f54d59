package dataflow

import (
	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/code/effect"
)

// term names a number that the code has at hand. Two places with one term hold the same number, whichever path led there.
// A negative term is what one instruction gave when it last ran.
type term int32

// After constant come the terms for what each register held on entry, then those in the table of nodes.
const (
	constant  term = 0
	firstNode      = term(effect.Registers) + 1
)

func entryTerm(reg arch.Reg) term { return term(reg) + 1 }

func (t term) entryRegister() (reg arch.Reg, onEntry bool) {
	return arch.Reg(t - 1), t > constant && t < firstNode
}

// Value is a number that the code has at hand: a term plus an offset.
type Value struct {
	term   term
	offset int64
}

func number(n int64) Value { return Value{offset: n} }

func (v Value) plus(offset int64) Value { return Value{v.term, v.offset + offset} }

// Constant gives the value, if it is the same in every call.
func (v Value) Constant() (uint64, bool) { return uint64(v.offset), v.term == constant }

// node is a term that is made of others. With effect.Clobber it is one of several, by the path that came to a block.
type node struct {
	operation   effect.Operation
	size        uint8
	block       int32
	left, right Value
}

// terms gives each distinct node one term.
type terms struct {
	nodes []node
	known map[node]term
}

func (ts *terms) of(n node) Value {
	t, found := ts.known[n]
	if !found {
		t = firstNode + term(len(ts.nodes))
		ts.nodes, ts.known[n] = append(ts.nodes, n), t
	}
	return Value{term: t}
}

// node gives what a term is made of, or nil.
func (ts *terms) node(t term) *node {
	if t < firstNode || ts.nodes[t-firstNode].operation == effect.Clobber {
		return nil
	}
	return &ts.nodes[t-firstNode]
}

// choice gives a term's node if it is one of two values, by the path taken. In a loop, left is the first, and right is not known.
func (ts *terms) choice(t term) *node {
	if t < firstNode || ts.nodes[t-firstNode].operation != effect.Clobber {
		return nil
	}
	return &ts.nodes[t-firstNode]
}

func (n *node) inLoop() bool { return n.block < 0 }

// operate computes a node from the numbers of its operands.
func operate(operation effect.Operation, size uint8, left, right uint64) uint64 {
	switch operation {
	case effect.Increase:
		return left + right
	case effect.Extend:
		return lowBytes(left, size)
	case effect.SignExtend:
		return uint64(binread.SignExtend(lowBytes(left, size), 8*int(size)))
	case effect.Insert:
		return right - lowBytes(right, size) + lowBytes(left, size)
	case effect.Multiply:
		return left * right
	case effect.And:
		return left & right
	case effect.Or:
		return left | right
	case effect.Xor:
		return left ^ right
	case effect.ShiftRight:
		return left >> right
	}
	return uint64(int64(left) >> right)
}

func lowBytes(n uint64, size uint8) uint64 { return n & (1<<(8*uint(size)) - 1) }

// combine gives the value of an operation, in a form that makes equal values look equal.
func (ts *terms) combine(operation effect.Operation, size uint8, left, right Value) Value {
	if size > 0 {
		left = ts.low(left, size)
	}
	switch {
	case left.term == constant && right.term == constant:
		return number(int64(operate(operation, size, uint64(left.offset), uint64(right.offset))))
	case size >= wordSize, operation == effect.Extend && ts.fits(left, size):
		return left
	case operation == effect.Increase:
		return ts.sum(left, right)
	case operation == effect.Multiply && right.term == constant:
		return ts.scaled(left, right.offset)
	case operation == effect.Multiply && left.term == constant:
		return ts.scaled(right, left.offset)
	case operation == effect.Xor && left.term == constant:
		left, right = right, left
	case operation == effect.And && left.term == constant:
		return ts.combine(operation, size, right, left)
	case operation == effect.And && right.term == constant:
		for _, size := range [...]uint8{1, 2, 4} {
			if uint64(right.offset) == lowBytes(^uint64(0), size) {
				return ts.combine(effect.Extend, size, left, Value{})
			}
		}
	case operation >= effect.ShiftRight && right == Value{}:
		return left
	}
	return ts.of(node{operation: operation, size: size, left: left, right: right})
}

func (ts *terms) sum(left, right Value) Value {
	offset := left.offset + right.offset
	if left.term == constant || right.term == constant {
		return Value{left.term + right.term, offset}
	}
	first, second := Value{term: min(left.term, right.term)}, Value{term: max(left.term, right.term)}
	return ts.of(node{operation: effect.Increase, left: first, right: second}).plus(offset)
}

func (ts *terms) scaled(v Value, factor int64) Value {
	switch {
	case factor == 1:
		return v
	case factor == 0 || v.term == constant:
		return number(v.offset * factor)
	}
	return ts.of(node{operation: effect.Multiply, left: v, right: number(factor)})
}

// low gives the simplest value that has the same low bytes as v.
func (ts *terms) low(v Value, size uint8) Value {
	for n := ts.node(v.term); n != nil && n.size >= size; n = ts.node(v.term) {
		v = n.left.plus(v.offset)
	}
	return v
}

// fits reports whether a value has nothing beyond its low bytes.
func (ts *terms) fits(v Value, size uint8) bool {
	n := ts.node(v.term)
	return n != nil && v.offset == 0 && n.operation == effect.Extend && n.size <= size
}
