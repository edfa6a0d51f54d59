package arch

import (
	"debug/elf"
	"slices"

	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/base/number"
)

// PPC64LE is little-endian 64-bit POWER, with version 2 of its ELF ABI.
var PPC64LE = &Arch{
	Format:  binread.Format{WordSize: 8},
	Name:    "ppc64le",
	Machine: elf.EM_PPC64, Multiarch: "powerpc64le-linux-gnu",
	PC: 67, SP: 1, FP: 31, Return: 65, // DWARF gives the PC no number. This is the one in the tables of the kernel's vDSO.
	Arguments: nil,
	Registers: ppc64leRegisters(),
	Sets:      []elf.NType{elf.NT_PRSTATUS, elf.NT_FPREGSET, setVMX},
	encodings: nil,

	CFAOffset: 0, ReturnSlot: -16, FrameRecord: KeptBackChain, CodeMask: 1<<64 - 1, X86: false, Thumb: false, ARMIndex: false, PastTrap: false,
	LongDouble: number.DoubleDouble, LongDoubleSize: 16, X87: false, SignedChar: false,
	ScalarAlign: 16, VectorAlign: 16, TagMask: 0, VirtualInAdjustment: false,

	TLS: TLS{Above: true, Gap: 0, VectorAt: -8, SelfPointer: false, pointer: ppc64leThreadPointer},
	Relocations: Relocations{
		GlobalData: uint32(elf.R_PPC64_GLOB_DAT),
		Absolute32: uint32(elf.R_PPC64_ADDR32), Absolute64: uint32(elf.R_PPC64_ADDR64),
		Relative32: uint32(elf.R_PPC64_REL32), Relative64: uint32(elf.R_PPC64_REL64),
	},
	Syscall: Syscall{
		Instructions: []string{"\x02\x00\x00\x44", "\x01\x00\x00\x44"}, LoadNumber: "", // sc, and scv 0
		Result: 3, Arguments: nil, NumberAt: 0, Rewinds: false, Names: "",
	},
	UserIDSize: 4,

	Trampolines: []Trampoline{
		{ppc64lePop + ppc64leSigreturn, 0, 296}, {ppc64lePop + ppc64leSigreturn, 4, 168}, {ppc64lePop + ppc64leSigreturn, 8, 168},
		{ppc64leSigreturn, 0, 312}, {ppc64leSigreturn, 4, 312}, // qemu's
	},
	UContext: 168, SignalInfo: 1896, floatState: 0,
}

const (
	ppc64lePop       = "\x80\x00\x21\x38"                 // addi r1,r1,128
	ppc64leSigreturn = "\xac\x00\x00\x38\x02\x00\x00\x44" // li r0,172; sc

	setVMX elf.NType = 0x100 // NT_PPC_VMX
)

// ppc64leThreadPointer gives the start of the first block, beyond which r13 points so that signed offsets reach further.
func ppc64leThreadPointer(r Registers) []byte {
	const bias = 0x7000
	pointer := r.Arch.Uint(r.named("r13"))
	if pointer < bias {
		return nil
	}
	return r.Arch.Encode(pointer-bias, 8)
}

// ppc64leRegisters follows the ELF ABI for numbers, and pt_regs and sigcontext for places.
// The vector registers have the numbers of gcc's debug information. Unwind tables have others, so none counts as preserved.
func ppc64leRegisters() []Register {
	general := func(name string, number Reg, slot int) Register {
		return Register{Name: name, Number: number, Size: 8, set: elf.NT_PRSTATUS, offset: 8 * slot, context: 64 + 8*slot}
	}
	integers := bank(general("r", 0, 0), 32, 8, 14, 32)
	integers[1].Preserved, integers[13] = true, perThread(integers[13])
	vectors := bank(Register{Name: "v", Number: 1124, Size: 16, Float: true, set: setVMX}, 32, 16, 0, 0)
	for i := range vectors {
		vectors[i].context = notInContext
	}
	return slices.Concat(
		[]Register{general("pc", 67, 32), general("lr", 65, 36)},
		integers,
		[]Register{general("ctr", 66, 35), general("cr", 64, 38), general("xer", 76, 37)},
		bank(Register{Name: "f", Number: 32, Size: 8, Float: true, set: elf.NT_FPREGSET, context: 448}, 32, 8, 14, 32),
		vectors,
	)
}
