package v8

import (
	"bytes"
	"slices"

	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/image/objfile"
	"cairn/engine/internal/stack"
)

// opcodes gives the number of operands of each instruction in a translation: the recipe by which V8 would turn an optimised frame
// back into the interpreter's. The first two begin a function's frame, the next two a builtin's,
// and the last repeats instructions of an earlier translation.
type opcodes []int

// findOpcodes reads V8's own table, which every release since 12 begins and ends alike. It gives nil for the others.
func findOpcodes(file *objfile.File) opcodes {
	const fewest, most = 30, 100
	data := constantTable(file, "_ZZN2v88internal29TranslationOpcodeOperandCountENS0_17TranslationOpcodeEE6counts")
	third := bytes.Index(data, []byte("\x03\x00\x00\x00\x03\x00\x00\x00\x02\x00\x00\x00\x01\x00\x00\x00\x03\x00\x00\x00\x04\x00\x00\x00\x03\x00"))
	if third < 8 {
		return nil
	}
	var counts opcodes
	for c := binread.New(data[third-8:], processor.Format); c.More() && len(counts) < most; {
		counts = append(counts, int(c.U32()))
		n := len(counts)
		if counts[n-1] > maxOperands {
			break
		}
		if n > fewest && counts[n-2] == 2 && counts[n-1] == 1 {
			return counts
		}
	}
	return nil
}

const maxOperands, interpretedFrames, scriptFrames = 6, 2, 4

// begins reports whether an opcode is one of the two that begin a translation. They have three operands, and follow one that has none.
func (o opcodes) begins(opcode int) bool {
	return opcode > scriptFrames+1 && opcode < len(o) && o[opcode] == 3 && (o[opcode-1] == 0 || o[opcode-2] == 0)
}

type operation struct {
	opcode   int
	operands [maxOperands]uint64
}

// signed decodes an operand that has its sign in its lowest bit.
func signed(operand uint64) int {
	if operand&1 != 0 {
		return -int(operand >> 1)
	}
	return int(operand >> 1)
}

// decode gives the translation at an offset with its first instruction, or nil.
func (o opcodes) decode(all []byte, offset int, mayRepeat bool) (list []operation) {
	if offset < 0 || offset >= len(all) || !o.begins(int(all[offset])) {
		return nil
	}
	var basis []operation
	for c, repeat := binread.New(all[offset:], processor.Format), len(o)-1; c.More(); {
		op := operation{opcode: int(c.U8())}
		if list != nil && o.begins(op.opcode) {
			break
		}
		if op.opcode > repeat { // The short form, with the count in the opcode.
			op.opcode, op.operands[0] = repeat, uint64(op.opcode-len(o))
		} else {
			for i := range o[op.opcode] {
				op.operands[i] = c.ULEB()
			}
		}
		if back := op.operands[0]; list == nil && back != 0 && mayRepeat {
			basis = o.decode(all, offset-int(uint32(back)), false)
		}
		switch count := op.operands[0]; {
		case c.Err() != nil, op.opcode == repeat && (count > uint64(len(basis)) || len(list)+int(count) > len(basis)):
			return nil
		case op.opcode == repeat:
			list = append(list, basis[len(list):][:count]...)
		default:
			list = append(list, op)
		}
	}
	return list
}

// translatedSites gives the frames of a point at which code may be deoptimised, innermost first, or nil. V8's own traces come from there too.
func (h *heap) translatedSites(data object, point int) (sites []stack.Site) {
	const beforePoints, perPoint = 4, 3 // After the inlinings: where the ways out start, and how many there are of each kind.
	r := h.reader()
	number := func(index uint64) int {
		if index >= r.length(data) {
			return -1
		}
		return int(smi(uint64(r.Element(data.As("FixedArray").Place("data"), index))))
	}
	first := h.inlinings + beforePoints
	if int(r.length(data)) != int(first)+perPoint*(number(first-2)+number(first-1)) {
		return nil
	}
	list := h.opcodes().decode(r.bytes(r.element(data, 0)), number(first+uint64(perPoint*point)+1), true)
	frames := 0
	for _, op := range list {
		if op.opcode >= scriptFrames {
			continue
		}
		shared := r.element(r.element(data, h.literals), uint64(signed(op.operands[1])))
		f := h.functionOf(shared)
		if f == nil {
			return nil
		}
		frames++
		if op.opcode >= interpretedFrames && f.script != nil { // For a builtin that it has inlined, Maglev names the caller.
			continue
		}
		site := f.site(noPosition)
		if bytecode := r.bytecodeIn(r.object(r.Element(shared.Addr, 1))); f.script != nil && bytecode.is("BytecodeArray") {
			site = h.bytecodeSite(f, bytecode.Addr, signed(op.operands[0]))
		}
		sites = append(sites, site)
	}
	if list == nil || frames != signed(list[0].operands[2]) || r.Err != nil {
		return nil
	}
	slices.Reverse(sites)
	return sites
}
