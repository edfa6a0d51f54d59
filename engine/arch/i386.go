package arch

import (
	"debug/elf"
	"slices"

	"cairn/engine/internal/base/binread"
)

// I386 is 32-bit x86.
var I386 = &Arch{
	Format:  binread.Format{WordSize: 4},
	Name:    "386",
	Machine: elf.EM_386,
	PC:      8, SP: 4, FP: 5, Return: 8,
	Registers:   i386Registers(),
	SelfPointer: true,
	X87:         true,
	CodeMask:    1<<32 - 1,
	GlobalData:  uint64(elf.R_386_GLOB_DAT),
	Trampolines: []Trampoline{
		{i386Sigreturn, 0, 4}, {i386Sigreturn, 1, 0}, {i386Sigreturn, 6, 0},
		{i386RTSigreturn, 0, 160}, {i386RTSigreturn, 5, 160},
	},
	SystemCalls: []string{"\xcd\x80"}, // int $0x80
	UContext:    20,
	floatState:  76,
}

const (
	i386Sigreturn   = "\x58\xb8\x77\x00\x00\x00\xcd\x80" // pop %eax; mov $119, %eax; int $0x80
	i386RTSigreturn = "\xb8\xad\x00\x00\x00\xcd\x80"     // mov $173, %eax; int $0x80
)

// i386Registers follows the psABI for numbers, and user_regs_struct, sigcontext and _fpstate_32 for places.
func i386Registers() []Register {
	general := func(name string, number Reg, slot, contextSlot int, preserved bool) Register {
		return Register{Name: name, Number: number, Size: 4, Preserved: preserved, set: elf.NT_PRSTATUS, offset: 4 * slot, context: 4 * contextSlot}
	}
	return slices.Concat(
		[]Register{
			general("eip", 8, 12, 14, false), general("esp", 4, 15, 7, true), general("ebp", 5, 5, 6, true),
			general("eax", 0, 6, 11, false), general("ebx", 3, 0, 8, true), general("ecx", 1, 1, 10, false),
			general("edx", 2, 2, 9, false), general("esi", 6, 3, 5, true), general("edi", 7, 4, 4, true),
			general("eflags", 9, 14, 16, false), perThread(general("gs", 45, 10, 0, true)),
		},
		bank(Register{Name: "xmm", Number: 21, Size: 16, Float: true, set: SetFXSave, offset: 160, context: 272}, 8, 16, 0, 0),
		bank(Register{Name: "st", Number: 11, Size: 10, Float: true, set: elf.NT_FPREGSET, offset: 28, context: 28}, 8, 10, 0, 0),
	)
}
