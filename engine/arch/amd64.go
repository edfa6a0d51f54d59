package arch

import (
	"debug/elf"
	"slices"

	"cairn/engine/internal/base/binread"
)

// AMD64 is x86-64.
var AMD64 = &Arch{
	Format:  binread.Format{WordSize: 8},
	Name:    "amd64",
	Machine: elf.EM_X86_64,
	PC:      16, SP: 7, FP: 6, Return: 16,
	Registers:   amd64Registers(),
	SelfPointer: true,
	X87:         true,
	CodeMask:    1<<64 - 1,
	GlobalData:  uint64(elf.R_X86_64_GLOB_DAT),
	Trampolines: []Trampoline{
		{amd64Sigreturn, 0, 40},
		{amd64Sigreturn, 7, 40},
	},
	SystemCalls: []string{"\x0f\x05"}, // syscall
	UContext:    40,
	floatState:  184,
}

const amd64Sigreturn = "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05" // mov $15, %rax; syscall

// amd64Registers follows the psABI for numbers, and user_regs_struct, sigcontext and FXSAVE for places.
func amd64Registers() []Register {
	general := func(name string, number Reg, slot, contextSlot int, preserved bool) Register {
		return Register{Name: name, Number: number, Size: 8, Preserved: preserved, set: elf.NT_PRSTATUS, offset: 8 * slot, context: max(8*contextSlot, notInContext)}
	}
	return slices.Concat(
		[]Register{
			general("rip", 16, 16, 16, false), general("rsp", 7, 19, 15, true), general("rbp", 6, 4, 10, true),
			general("rax", 0, 10, 13, false), general("rbx", 3, 5, 11, true), general("rcx", 2, 11, 14, false),
			general("rdx", 1, 12, 12, false), general("rsi", 4, 13, 9, false), general("rdi", 5, 14, 8, false),
			general("r8", 8, 9, 0, false), general("r9", 9, 8, 1, false), general("r10", 10, 7, 2, false),
			general("r11", 11, 6, 3, false), general("r12", 12, 3, 4, true), general("r13", 13, 2, 5, true),
			general("r14", 14, 1, 6, true), general("r15", 15, 0, 7, true), general("eflags", 49, 18, 17, false),
			perThread(general("fs_base", 58, 21, notInContext, true)), perThread(general("gs_base", 59, 22, notInContext, true)),
		},
		bank(Register{Name: "xmm", Number: 17, Size: 16, Float: true, set: elf.NT_FPREGSET, offset: 160, context: 160}, 16, 16, 0, 0),
		bank(Register{Name: "st", Number: 33, Size: 10, Float: true, set: elf.NT_FPREGSET, offset: 32, context: 32}, 8, 16, 0, 0),
	)
}
