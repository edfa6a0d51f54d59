package arch

import (
	"debug/elf"
	"slices"

	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/base/number"
)

// S390X is 64-bit IBM Z.
var S390X = &Arch{
	Format:  binread.Format{WordSize: 8, BigEndian: true},
	Name:    "s390x",
	Machine: elf.EM_S390, Multiarch: "s390x-linux-gnu",
	PC: 65, SP: 15, FP: 11, Return: 14,
	Arguments: nil,
	Registers: s390xRegisters(),
	Sets:      []elf.NType{elf.NT_PRSTATUS, elf.NT_FPREGSET},
	encodings: nil,

	CFAOffset: 160, ReturnSlot: 48, FrameRecord: BackChain, CodeMask: 1<<64 - 1, X86: false, Thumb: false, ARMIndex: false, PastTrap: true,
	LongDouble: number.Quad, LongDoubleSize: 16, X87: false, SignedChar: false,
	ScalarAlign: 8, VectorAlign: 8, TagMask: 0, VirtualInAdjustment: false,

	TLS: TLS{Above: false, Gap: 0, VectorAt: 8, SelfPointer: false, pointer: s390xThreadPointer},
	Relocations: Relocations{
		GlobalData: uint32(elf.R_390_GLOB_DAT),
		Absolute32: uint32(elf.R_390_32), Absolute64: uint32(elf.R_390_64),
		Relative32: uint32(elf.R_390_PC32), Relative64: uint32(elf.R_390_PC64),
	},
	Syscall: Syscall{
		Instructions: []string{"\x0a\x78", "\x0a\x00"}, LoadNumber: "", // Of the many forms of svc: clone, and the number in r1
		Result: 2, Arguments: nil, NumberAt: 0, Rewinds: false, Names: "",
	},
	UserIDSize: 4,

	Trampolines: []Trampoline{
		{"\x0a\x77", 0, 176}, // svc sigreturn
		{"\x0a\xad", 0, 336}, // svc rt_sigreturn
	},
	UContext: 40, SignalInfo: 168, floatState: 0,
}

func s390xThreadPointer(r Registers) []byte { return slices.Concat(r.named("a0"), r.named("a1")) }

// s390xRegisters follows the ELF ABI supplement for numbers, and s390_regs and _sigregs for places.
func s390xRegisters() []Register {
	general := func(name string, number Reg, offset, size int) Register {
		return Register{Name: name, Number: number, Size: size, set: elf.NT_PRSTATUS, offset: offset, context: offset}
	}
	integers := bank(general("r", 0, 16, 8), 16, 8, 6, 16)
	integers[14].Preserved = false
	floats := bank(Register{Name: "f", Size: 8, Float: true, set: elf.NT_FPREGSET, offset: 8, context: 216}, 16, 8, 8, 16)
	for i, f := range []int{0, 2, 4, 6, 1, 3, 5, 7, 8, 10, 12, 14, 9, 11, 13, 15} {
		floats[f].Number = Reg(16 + i)
	}
	access := bank(general("a", 48, 144, 4), 16, 4, 0, 0)
	access[0], access[1] = perThread(access[0]), perThread(access[1])
	return slices.Concat(
		[]Register{general("pswa", 65, 8, 8), general("pswm", 64, 0, 8)},
		integers,
		access,
		floats,
	)
}
