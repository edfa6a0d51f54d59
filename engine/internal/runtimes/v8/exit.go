package v8

import (
	"slices"

	"golang.org/x/arch/x86/x86asm"

	"cairn/engine/arch"
	"cairn/engine/internal/code/instruction"
)

// prologue is push rbp; mov rbp, rsp.
const prologue = "\x55\x48\x89\xe5"

// origin is where a value is now, at the instruction that is being asked about. Its zero is unknown.
type origin struct {
	onStack, inRegister bool
	offset              int64 // From SP.
	register            arch.Reg
}

// exit is where code that has no frame keeps its return address. Its zero is for code that has one, or may have.
// V8's builtins have no unwind tables. Many build no frame, or only on a slow path, and some take the return address off the stack.
type exit = origin

// path is one way on from that instruction.
type path struct {
	at        arch.Addr
	popped    int64    // The bytes by which SP has risen, apart from what is pushed.
	lostSP    bool     // It has moved by an amount that is not known.
	pushed    []origin // Paths share it, so it is never changed in place.
	registers [16]origin
	hasTable  bool // It has taken the address of a table, so an indirect jump is that of a switch.
}

func (p *path) top() origin {
	if n := len(p.pushed); n > 0 {
		return p.pushed[n-1]
	}
	return origin{onStack: !p.lostSP, offset: p.popped}
}

func (p *path) pop() origin {
	top := p.top()
	if n := len(p.pushed); n > 0 {
		p.pushed = p.pushed[:n-1]
	} else {
		p.popped += word
	}
	return top
}

func (p *path) push(value origin) { p.pushed = append(slices.Clip(p.pushed), value) }

// moveSP follows an addition of whole words.
func (p *path) moveSP(bytes int64) {
	const most = 4096
	if bytes%word != 0 || max(bytes, -bytes) > most {
		p.lostSP, p.pushed = true, nil
		return
	}
	for ; bytes > 0; bytes -= word {
		p.pop()
	}
	for ; bytes < 0; bytes += word {
		p.push(origin{})
	}
}

// verdict is what an instruction shows about the frame.
type verdict uint8

const (
	goesOn    verdict = iota
	framed            // It takes down a frame, or changes the frame pointer.
	frameless         // It builds a frame or returns, so the return address is on top.
	leaves            // It jumps to somewhere unknown, most likely by a tail call.
	calls
	ends
)

// exitAt follows the code from addr until some path builds a frame, takes one down, or returns. within is nil for a builtin.
func (h *heap) exitAt(addr arch.Addr, within *code) exit {
	return h.exits.Get(addr, func() exit {
		const mostInstructions, longestEntry = 2000, 128
		// Generated code makes tail calls only on entry. Later such a jump is a regular expression's, to backtrack.
		mayTailCall := within == nil || addr-within.start < longestEntry
		first := path{at: addr}
		for reg := range first.registers {
			first.registers[reg] = origin{inRegister: true, register: arch.Reg(reg)}
		}
		var byTailCall exit
		seen := map[arch.Addr]bool{}
		for todo := []path{first}; len(todo) > 0 && len(seen) < mostInstructions; todo = todo[1:] {
			p := todo[0]
			if seen[p.at] {
				continue
			}
			seen[p.at] = true
			result, branch := h.follow(&p)
			switch result {
			case framed:
				return exit{}
			case frameless:
				return p.top()
			case leaves:
				if top := p.top(); mayTailCall && (top.onStack || top.inRegister) {
					byTailCall = top
				}
			case calls:
				if within != nil { // It calls only with a frame. What follows a call that never returns may not be code.
					return exit{}
				}
				fallthrough // A builtin calls the write barrier without one, and that keeps all registers.
			case goesOn:
				todo = append(todo, p)
			}
			if branch != 0 {
				p.at = branch
				todo = append(todo, p)
			}
		}
		return byTailCall
	})
}

// follow moves a path over one instruction, and gives where else it may go.
func (h *heap) follow(p *path) (_ verdict, branch arch.Addr) {
	a := processor
	code, _ := h.memory.Bytes(p.at, instruction.Longest)
	in, known := instruction.X86(a, code)
	if !known {
		size := instruction.NewerX86Size(a, code) // Those that are too new for the decoder work on vectors.
		if size == 0 {
			return ends, 0
		}
		p.at += arch.Addr(size)
		return goesOn, 0
	}
	target, direct := instruction.X86Target(a, in, p.at)
	p.at += arch.Addr(in.Len)
	to, _ := instruction.X86Register(a, in.Args[0])
	from, size := instruction.X86Register(a, in.Args[1])
	var value origin
	switch op := in.Op; {
	case op == x86asm.RET, op == x86asm.PUSH && to == a.FP:
		return frameless, 0
	case op == x86asm.MOV && to == a.FP && from == a.SP:
		p.pop()
		return frameless, 0
	case op == x86asm.INT, op == x86asm.UD2, op == x86asm.HLT:
		return ends, 0
	case op == x86asm.JMP && !direct && p.hasTable:
		return ends, 0
	case op == x86asm.JMP && !direct:
		return leaves, 0
	case op == x86asm.JMP:
		if original := h.builtinAt(target); original != 0 {
			target = original
		}
		return ends, target
	case op == x86asm.CALL:
		return calls, 0
	case op == x86asm.CMP, op == x86asm.TEST:
		return goesOn, 0
	case direct:
		return goesOn, target
	case op == x86asm.PUSH:
		if int(to) < len(p.registers) {
			value = p.registers[to]
		}
		p.push(value)
		return goesOn, 0
	case op == x86asm.LEAVE, to == a.FP, op == x86asm.MOV && to == a.SP && from == a.FP:
		return framed, 0
	case to == a.SP:
		p.moveSP(addedToSP(in))
		return goesOn, 0
	case op == x86asm.POP:
		value = p.pop()
	case op == x86asm.MOV && size == word:
		value = p.registers[from]
	case op == x86asm.MOV && in.Args[1] == x86asm.Mem{Base: x86asm.RSP, Scale: 1}:
		value = p.top()
	case op == x86asm.LEA:
		operand, _ := in.Args[1].(x86asm.Mem)
		p.hasTable = p.hasTable || operand.Base == x86asm.RIP
	}
	if int(to) < len(p.registers) {
		p.registers[to] = value
	}
	return goesOn, 0
}

// addedToSP gives an odd number where the amount is not constant.
func addedToSP(in x86asm.Inst) int64 {
	amount, constant := in.Args[1].(x86asm.Imm)
	switch operand, _ := in.Args[1].(x86asm.Mem); {
	case in.Op == x86asm.ADD && constant:
		return int64(amount)
	case in.Op == x86asm.SUB && constant:
		return -int64(amount)
	case in.Op == x86asm.LEA && operand.Base == x86asm.RSP && operand.Index == 0:
		return int64(int32(operand.Disp))
	}
	return 1
}
