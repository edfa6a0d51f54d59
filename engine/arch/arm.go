package arch

import (
	"debug/elf"
	"slices"

	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/base/number"
)

// ARM is little-endian 32-bit Arm, Thumb included.
var ARM = &Arch{
	Format:  binread.Format{WordSize: 4},
	Name:    "arm",
	Machine: elf.EM_ARM, Multiarch: "arm-linux-gnueabihf",
	PC: 15, SP: 13, FP: 11, Return: 14,
	Arguments: nil,
	Registers: armRegisters(),
	Sets:      []elf.NType{elf.NT_PRSTATUS, SetVFP, SetARMTLS},
	encodings: nil,

	CFAOffset: 0, ReturnSlot: 4, FrameRecord: NoRecord, CodeMask: 1<<32 - 2, X86: false, Thumb: true, ARMIndex: true, PastTrap: false,
	LongDouble: number.Double, LongDoubleSize: 8, X87: false, SignedChar: false,
	ScalarAlign: 8, VectorAlign: 8, TagMask: 0, VirtualInAdjustment: true,

	TLS:         TLS{Above: true, Gap: 8, VectorAt: 0, SelfPointer: false, pointer: func(r Registers) []byte { return r.Set(SetARMTLS) }},
	Relocations: Relocations{GlobalData: uint32(elf.R_ARM_GLOB_DAT), Absolute32: 0, Absolute64: 0, Relative32: 0, Relative64: 0},
	Syscall: Syscall{
		Instructions: []string{"\x00\x00\x00\xef", "\x00\xdf"}, LoadNumber: "", // svc #0, in Arm and in Thumb
		Result: 0, Arguments: nil, NumberAt: 0, Rewinds: true, Names: "",
	},
	UserIDSize: 2,

	// Each sets r7 to sigreturn or rt_sigreturn, and makes the call.
	Trampolines: []Trampoline{
		{"\x77\x70\xa0\xe3\x00\x00\x00\xef", 0, 20}, {"\xad\x70\xa0\xe3\x00\x00\x00\xef", 0, 148}, // Arm
		{"\x77\x70\xa0\xe3\x77\x00\x90\xef", 0, 20}, {"\xad\x70\xa0\xe3\xad\x00\x90\xef", 0, 148}, // The kernel's page
		{"\x77\x27\x00\xdf", 0, 20}, {"\xad\x27\x00\xdf", 0, 148}, // Thumb
		{"\x4f\xf0\x77\x07\x00\xdf", 0, 20}, {"\x4f\xf0\xad\x07\x00\xdf", 0, 148}, // Thumb-2
	},
	UContext: 20, SignalInfo: 0, floatState: 0,
}

// armRegisters follows AADWARF32 for numbers, and pt_regs, sigcontext and vfp_sigframe for places.
func armRegisters() []Register {
	general := func(name string, number Reg, slot int, preserved bool) Register {
		return Register{Name: name, Number: number, Size: 4, Preserved: preserved, set: elf.NT_PRSTATUS, offset: 4 * slot, context: 12 + 4*slot}
	}
	return slices.Concat(
		[]Register{general("pc", 15, 15, false), general("sp", 13, 13, true), general("lr", 14, 14, false)},
		bank(general("r", 0, 0, false), 13, 4, 4, 12),
		[]Register{general("cpsr", 134, 16, false)},                                                          // DWARF gives it no number; this one is reserved.
		bank(Register{Name: "d", Number: 256, Size: 8, Float: true, set: SetVFP, context: 220}, 32, 8, 0, 0), // d8 to d15 are preserved as s16 to s31.
		bank(Register{Name: "s", Number: 64, Size: 4, Float: true, set: SetVFP, context: 220}, 32, 4, 16, 32),
	)
}
