package hotspot

import (
	"cairn/engine/arch"
	"cairn/engine/unwind"
)

// machine is how HotSpot uses one processor, from its files frame_*.hpp and stubGenerator_*.cpp.
type machine struct {
	padding  int64              // Words that an interpreted frame has beyond amd64's, above its constant pool's cache.
	bcp      arch.Reg           // Points to the bytecode that the interpreter is running.
	general  int                // How many integer registers the compilers number, in two halves each.
	wrapper  int64              // The word of an entry frame that points to its JavaCallWrapper, from FP.
	kept     map[arch.Reg]int64 // The words in which an entry frame keeps its native caller's registers.
	returns  string             // The instruction.
	handover []handover
	// exactLastSP says that an interpreted frame's record of its last SP is the SP that its callee returns with.
	exactLastSP bool
}

// handover is where the return address and the caller's SP are for a few instructions: while an adapter moves the arguments,
// or the interpreter builds a frame or has taken one down. FP is the caller's all that time.
type handover struct {
	pc, sp  unwind.Rule
	adapter bool // Only an adapter does so.
}

func in(reg arch.Reg, offset int64) unwind.Rule {
	return unwind.Rule{Kind: unwind.Is, Base: reg, Offset: offset}
}

func at(reg arch.Reg, offset int64) unwind.Rule {
	return unwind.Rule{Kind: unwind.At, Base: reg, Offset: offset}
}

// machines has nil for a processor whose frames are not read.
var machines = map[*arch.Arch]func() *machine{arch.AMD64: onAMD64, arch.ARM64: onARM64, arch.I386: nil, arch.ARM: nil, arch.S390X: nil, arch.PPC64LE: nil}

func onAMD64() *machine {
	const rax, rdx, rcx, rbx, rdi, rsp, r11, r12, r13, r14, r15 = 0, 1, 2, 3, 5, 7, 11, 12, 13, 14, 15
	top, second := at(rsp, 0), at(rsp, word)
	return &machine{
		bcp: r13, general: 16, wrapper: -6, returns: "\xc3", exactLastSP: true,
		kept: map[arch.Reg]int64{rbx: -7, r12: -8, r13: -9, r14: -10, r15: -11},
		handover: []handover{
			{top, in(r13, 0), false}, {in(rax, 0), in(r13, 0), false}, {second, in(r13, 0), false}, // Entry.
			{top, in(rbx, 0), false}, {in(r13, 0), in(rbx, 0), false}, // Return.
			{in(rdx, 0), in(rbx, 0), false}, {second, in(rbx, 0), false}, // An exception.
			{top, in(r11, 0), false}, {in(rdi, 0), in(r11, 0), false}, // Return from a native method.
			{top, in(rdx, 0), false}, {in(rcx, 0), in(rdx, 0), false}, // Replacement on the stack by compiled code.
			{in(rax, 0), in(rsp, 0), true}, {in(rax, 0), in(r11, word), true}, {at(r13, 0), in(r13, word), true},
		},
	}
}

func onARM64() *machine {
	const x9, x13, x19, x20, x22, lr, sp = 9, 13, 19, 20, 22, 30, 31
	kept := map[arch.Reg]int64{}
	for pair := range int64(5) {
		kept[x19+arch.Reg(2*pair)], kept[x20+arch.Reg(2*pair)] = -9-2*pair, -10-2*pair
	}
	link := in(lr, 0)
	return &machine{
		padding: 1, bcp: x22, general: 31, wrapper: -8, returns: "\xc0\x03\x5f\xd6", kept: kept,
		handover: []handover{
			{link, in(x13, 0), false}, {link, in(x19, 0), false}, // Entry, before release 21 and since.
			{link, in(x9, 0), false}, {link, in(x20, 0), false}, {link, in(sp, 0), false}, // Return.
		},
	}
}

// rule gives a state that finds the caller's SP, PC and FP by some rules. Java's code keeps no other register for its caller.
func (v *vm) rule(cfa, pc, fp unwind.Rule) unwind.State {
	a := v.memory.Arch
	state := unwind.State{End: ^arch.Addr(0), CFA: cfa, Return: a.Return}
	pc.Reg, fp.Reg = a.Return, a.FP
	state.Rules = append(state.Rules, pc, fp)
	for _, r := range a.Registers {
		if r.Preserved && !r.PerThread && r.Number != a.SP && r.Number != a.FP && r.Number != a.Return {
			state.Rules = append(state.Rules, unwind.Rule{Reg: r.Number, Kind: unwind.Undefined})
		}
	}
	return state
}

// frameRule is for a whole frame, which ends with its caller's FP and the return address.
func (v *vm) frameRule(cfa unwind.Rule) unwind.State {
	return v.rule(cfa, at(unwind.CFA, -word), at(unwind.CFA, -2*word))
}

// sizedRule is for compiled code, whose frame has a fixed size.
func (v *vm) sizedRule(size int64) unwind.State { return v.frameRule(in(v.memory.Arch.SP, size)) }

// linkedRule is for code that keeps a frame pointer.
func (v *vm) linkedRule() unwind.State { return v.frameRule(in(v.memory.Arch.FP, 2*word)) }

// interpretedRule takes the caller's SP from the frame, as the arguments and locals lie between the two.
func (v *vm) interpretedRule() unwind.State {
	state, a := v.linkedRule(), v.memory.Arch
	state.Set(unwind.Rule{Reg: a.SP, Kind: unwind.At, Base: a.FP, Offset: senderSPSlot * word})
	return state
}

// entryRule is for the stub through which native code calls Java.
func (v *vm) entryRule() unwind.State {
	state := v.linkedRule()
	for reg, slot := range v.machine.kept {
		state.Save(reg, (slot-2)*word)
	}
	return state
}
