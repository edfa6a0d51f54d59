package hotspot

import (
	"encoding/binary"
	"strings"

	"cairn/engine/internal/base/binread"
)

// instruction is what matters of one to a method's variables.
type instruction struct {
	size       int // Zero within another instruction.
	slot       int
	kind       byte // The descriptor of what it loads or stores, or 0.
	stores     bool
	next, from []int // Where control may go, and come from.
	handlers   []int // Where it goes if the instruction throws.
	catches    []int // The instructions that may throw to this one.
}

// flow is a method's instructions, by their places. It is nil where they cannot be followed.
type flow []instruction

// The opcodes that have a case of their own, from chapter 6 of the JVM's specification.
const (
	opIload, opAload, opIload0, opAload3      = 21, 25, 26, 45
	opIstore, opAstore, opIstore0, opAstore3  = 54, 58, 59, 78
	opIinc, opIfeq, opGoto, opJsr, opRet      = 132, 153, 167, 168, 169
	opTableswitch, opLookupswitch, opIreturn  = 170, 171, 172
	opReturn, opAthrow, opWide, opIfnull      = 177, 191, 196, 198
	opIfnonnull, opGotoW, opJsrW, opRewritten = 199, 200, 201, 203
)

// sizes has a digit for each opcode, which is 0 where its operands tell.
const sizes = "1111111111111111" + "2323322222111111" + "1111111111111111" + "1111112222211111" + "1111111111111111" + "1111111111111111" +
	"1111111111111111" + "1111111111111111" + "1111311111111111" + "1111111113333333" + "3333333332001111" + "1133333335532311" + "3311043355"

// rewritten gives the standard opcode for each of the interpreter's own, which it writes over the first byte only.
const rewritten = "\xb4\xb4\xb4\xb4\xb4\xb4\xb4\xb4" + "\xb5\xb5\xb5\xb5\xb5\xb5\xb5\xb5\xb5" + "\x2a\x2a\x2a\x2a" + "\x15\x15\x15" +
	"\xb6\xab\xab\x12\x13\xb1\xb6" + "\xb4\xb5\x2a\x15"

// slotKinds are the types of the loads and stores, in the order of their opcodes.
const slotKinds = "IJFDL"

func newFlow(code []byte, handlers []handler) flow {
	f := make(flow, len(code))
	for at := 0; at < len(code); at += f[at].size {
		f[at] = decode(code, at)
		if f[at].size == 0 {
			return nil
		}
	}
	const mostEdges = 1 << 20
	edges := 0
	for _, h := range handlers {
		for at := h.start; at < min(h.end, len(f)); at++ {
			edges++
			if edges > mostEdges || !f.starts(h.target) {
				return nil
			}
			if f.starts(at) {
				f[at].handlers, f[h.target].catches = append(f[at].handlers, h.target), append(f[h.target].catches, at)
			}
		}
	}
	for at := range f {
		for _, next := range f[at].next {
			if !f.starts(next) {
				return nil
			}
			f[next].from = append(f[next].from, at)
		}
	}
	return f
}

func (f flow) starts(at int) bool { return at >= 0 && at < len(f) && f[at].size > 0 }

// decode gives a size of zero for what is damaged, a breakpoint, or a subroutine of a compiler before Java 6.
func decode(code []byte, at int) (in instruction) {
	c := binread.New(code, binread.Format{BigEndian: true})
	c.SeekTo(uint64(at))
	op, operand := int(c.U8()), 1
	if op == opWide {
		op, operand = int(c.U8()), 2
	} else if op >= opRewritten && op-opRewritten < len(rewritten) {
		op = int(rewritten[op-opRewritten])
	}
	continues := true
	switch {
	case op >= len(sizes) || op == opWide || op == opJsr || op == opJsrW || op == opRet:
		return in
	case op >= opIload && op <= opAload:
		in.slot, in.kind = int(c.Uint(operand)), slotKinds[op-opIload]
	case op >= opIload0 && op <= opAload3:
		in.slot, in.kind = (op-opIload0)%4, slotKinds[(op-opIload0)/4]
	case op >= opIstore && op <= opAstore:
		in.slot, in.kind, in.stores = int(c.Uint(operand)), slotKinds[op-opIstore], true
	case op >= opIstore0 && op <= opAstore3:
		in.slot, in.kind, in.stores = (op-opIstore0)%4, slotKinds[(op-opIstore0)/4], true
	case op == opIinc:
		in.slot, in.kind = int(c.Uint(operand)), 'I'
		c.Skip(uint64(operand))
	case op >= opIfeq && op <= opGoto, op == opIfnull, op == opIfnonnull:
		in.next, continues = []int{at + int(c.Int(2))}, op != opGoto
	case op == opGotoW:
		in.next, continues = []int{at + int(c.Int(4))}, false
	case op == opTableswitch, op == opLookupswitch:
		in.next, continues = switchTargets(&c, at, op == opTableswitch), false
	case op >= opIreturn && op <= opReturn, op == opAthrow:
		continues = false
	default:
		c.Skip(uint64(sizes[op] - '1'))
	}
	if c.Err() == nil {
		in.size = int(c.Pos()) - at
	}
	if continues {
		in.next = append(in.next, at+in.size)
	}
	return in
}

func switchTargets(c *binread.Cursor, at int, isTable bool) []int {
	c.Align(4)
	targets, count, stride := []int{at + int(c.Int(4))}, c.Int(4), 8
	if isTable {
		count, stride = c.Int(4)-count+1, 4
	}
	for rows := c.Bytes(uint64(count) * uint64(stride)); len(rows) >= stride; rows = rows[stride:] {
		targets = append(targets, at+int(int32(binary.BigEndian.Uint32(rows[stride-4:]))))
	}
	return targets
}

func isWide(kind byte) bool { return kind == 'J' || kind == 'D' }

// slotKind gives the type by which the bytecode loads and stores a variable.
func slotKind(descriptor string) byte {
	switch {
	case strings.HasPrefix(descriptor, "L"), strings.HasPrefix(descriptor, "["), descriptor == "":
		return 'L'
	case strings.Contains(slotKinds, descriptor):
		return descriptor[0]
	}
	return 'I'
}

// upperHalf is the kind of the second slot of a long or a double.
const upperHalf = '2'

// kindAt tells what a slot holds before an instruction: the kind that every path to it has left there, or 0.
// initial is what it holds on entry.
func (f flow) kindAt(bci, slot int, initial byte) byte {
	kinds, seen := map[byte]bool{}, make([]bool, len(f))
	for pending := []int{bci}; len(pending) > 0 && len(kinds) <= 1; {
		at := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if seen[at] {
			continue
		}
		seen[at] = true
		if at == 0 {
			kinds[initial] = true
		}
		pending = append(pending, f[at].catches...)
		for _, before := range f[at].from {
			switch in := &f[before]; {
			case in.stores && in.slot == slot:
				kinds[in.kind] = true
			case in.stores && in.slot == slot-1 && isWide(in.kind):
				kinds[upperHalf] = true
			default:
				pending = append(pending, before)
			}
		}
	}
	for kind := range kinds {
		if len(kinds) == 1 {
			return kind
		}
	}
	return 0
}

// mayLoad reports whether what a slot holds may still be loaded from an instruction on.
func (f flow) mayLoad(bci, slot int) bool {
	seen := make([]bool, len(f))
	for pending := []int{bci}; len(pending) > 0; {
		at := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		in := &f[at]
		if seen[at] {
			continue
		}
		seen[at] = true
		pending = append(pending, in.handlers...)
		if in.kind == 0 || in.slot != slot {
			pending = append(pending, in.next...)
		} else if !in.stores {
			return true
		}
	}
	return false
}
