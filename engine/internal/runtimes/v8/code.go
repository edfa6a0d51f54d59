package v8

import (
	"bytes"
	"encoding/binary"

	"golang.org/x/arch/x86/x86asm"

	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/code/instruction"
)

// tier is what made some code.
type tier uint8

const (
	stub      tier = iota // It is no function's: a regular expression, or a copy of the interpreter's entry.
	baseline              // Sparkplug, whose frames are like the interpreter's.
	optimised             // Maglev or TurboFan.
)

// code is machine code on the heap: an InstructionStream with its Code.
type code struct {
	tier
	start        arch.Addr
	instructions []byte
	metadata     []byte    // It begins with the safepoints.
	table        []byte    // Of positions or, for baseline code, of where each bytecode ends.
	data         arch.Addr // Its data for deoptimisation or, for baseline code, its bytecode. Tagged.

	positions  lazy.Value[positions]
	offsets    lazy.Value[[]bytecodeEnd]
	safepoints lazy.Value[map[int]safepoint]
}

// codeAt gives the code that holds addr, or nil. Nothing short of V8's own bitmaps leads from an address to its object,
// so it looks for the nearest header before addr that its Code agrees with.
func (h *heap) codeAt(addr arch.Addr) *code {
	const alignment, largest = 32, 16 << 20
	region := h.regionAt(addr)
	if !region.MayExecute() || region.Path != "" {
		return nil
	}
	return h.owners.Get(addr, func() *code {
		r, header := h.reader(), h.offsetOf("InstructionStream", "instruction_start")
		for start := addr &^ (alignment - 1); start-header >= region.Start && addr-start < largest; start -= alignment {
			words, err := h.memory.Bytes(start-header, 2*word)
			if err != nil {
				return nil
			}
			shape, owner := binary.LittleEndian.Uint64(words), binary.LittleEndian.Uint64(words[word:])
			if shape>>47 != 0 || owner>>47 != 0 || owner%word != 1 || !r.object(start-header+1).is("InstructionStream") {
				continue
			}
			found := h.streams.Get(start, func() *code { return h.readCode(start) })
			if found == nil || uint64(addr-start) >= uint64(len(found.instructions)) {
				return nil
			}
			return found
		}
		return nil
	})
}

// readCode reads the stream whose instructions begin at start. The collector may have copied it, and not yet moved the return addresses.
func (h *heap) readCode(start arch.Addr) *code {
	r, header := h.reader(), h.offsetOf("InstructionStream", "instruction_start")
	stream := r.object(start - header + 1)
	owner := r.object(r.Element(stream.Addr, 1))
	if !owner.is("Code") || r.field(owner, "instruction_stream").Addr != stream.Addr {
		return nil
	}
	c := &code{start: start, instructions: r.Bytes(start, min(owner.Uint("instruction_size"), maxBytes))}
	c.metadata = r.Bytes(start+arch.Addr(len(c.instructions)), min(owner.Uint("metadata_size"), maxBytes))
	if kind := owner.Uint("flags") & h.kindMask; kind == h.baselineKind {
		c.tier = baseline
	} else if kind > h.baselineKind {
		c.tier = optimised
	}
	c.table, c.data = r.bytes(r.field(owner, "source_position_table")), owner.Pointer("deoptimization_data")
	if r.Err != nil {
		return nil
	}
	return c
}

// title names code for which no function is known.
func (h *heap) title(c *code) string {
	const pushByte = 0x6a
	if c.tier == stub && h.regexpMarker != 0 && bytes.Contains(c.instructions, append([]byte(prologue), pushByte, byte(h.regexpMarker))) {
		return "(regular expression)"
	}
	return "(V8's generated code)"
}

// bytecodeEnd is where the machine code for one bytecode ends. The first is for the function's entry, at the offset -1.
type bytecodeEnd struct{ end, offset int }

// bytecodeIn gives the array that a function's data leads to: itself, or through its baseline code and the interpreter's data.
func (r reader) bytecodeIn(data object) object {
	if data.is("Code") {
		data = r.field(data, "deoptimization_data")
	}
	if data.is("InterpreterData") {
		data = r.object(r.Element(data.Addr, 1))
	}
	return data
}

// bytecodeOf gives the array that baseline code was compiled from.
func (h *heap) bytecodeOf(c *code) object {
	r := h.reader()
	return r.bytecodeIn(r.object(c.data))
}

// bytecodeAt gives the offset of the bytecode that baseline code at an offset runs.
func (h *heap) bytecodeAt(c *code, offset int) (_ int, known bool) {
	ends := c.offsets.Get(func() []bytecodeEnd { return pairBytecodes(c.table, h.reader().bytes(h.bytecodeOf(c)), h.sizes()) })
	for _, e := range ends {
		if offset < e.end {
			return e.offset, true
		}
	}
	return 0, false
}

// pairBytecodes gives nil unless the table has one length for each bytecode, which proves the sizes too.
func pairBytecodes(table, bytecode []byte, sizes [3][]byte) []bytecodeEnd {
	const prefixes = 4 // Wide and ExtraWide, and the same as breakpoints.
	c := binread.New(table, processor.Format)
	ends, at := []bytecodeEnd{{int(c.ULEB()), -1}}, 0
	for at < len(bytecode) && c.More() {
		ends = append(ends, bytecodeEnd{ends[len(ends)-1].end + int(c.ULEB()), at})
		row := sizes[0]
		if bytecode[at] < prefixes {
			row = sizes[1+bytecode[at]%2]
			at++
		}
		if at == len(bytecode) || int(bytecode[at]) >= len(row) {
			return nil
		}
		at += int(row[bytecode[at]])
	}
	if at != len(bytecode) || c.More() || c.Err() != nil {
		return nil
	}
	return ends
}

// precedesFirstCall reports whether an instruction is the code's first call, or lies before that.
func (c *code) precedesFirstCall(addr arch.Addr) bool {
	for at := 0; at < int(addr-c.start); {
		in, known := instruction.X86(processor, c.instructions[at:])
		if !known || in.Op == x86asm.CALL {
			return false
		}
		at += in.Len
	}
	return true
}
