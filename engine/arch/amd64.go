package arch

import (
	"debug/elf"
	"strconv"

	"cairn/engine/internal/binread"
)

// AMD64 is x86-64.
var AMD64 = &Arch{
	Format:  binread.Format{WordSize: 8},
	Name:    "amd64",
	Machine: elf.EM_X86_64,
	PC:      16, SP: 7, FP: 6,
	Registers: amd64Registers(),
	X87:       true,
}

// amd64Registers follows the psABI for numbers, and user_regs_struct and FXSAVE for places.
func amd64Registers() []Register {
	general := func(name string, number Reg, slot int, preserved bool) Register {
		return Register{Name: name, Number: number, Size: 8, Preserved: preserved, set: elf.NT_PRSTATUS, offset: 8 * slot}
	}
	registers := []Register{
		general("rip", 16, 16, false), general("rsp", 7, 19, true), general("rbp", 6, 4, true),
		general("rax", 0, 10, false), general("rbx", 3, 5, true), general("rcx", 2, 11, false),
		general("rdx", 1, 12, false), general("rsi", 4, 13, false), general("rdi", 5, 14, false),
		general("r8", 8, 9, false), general("r9", 9, 8, false), general("r10", 10, 7, false),
		general("r11", 11, 6, false), general("r12", 12, 3, true), general("r13", 13, 2, true),
		general("r14", 14, 1, true), general("r15", 15, 0, true), general("eflags", 49, 18, false),
		general("fs_base", 58, 21, true), general("gs_base", 59, 22, true),
	}
	for i := range 16 {
		registers = append(registers, Register{Name: "xmm" + strconv.Itoa(i), Number: Reg(17 + i), Size: 16, Float: true, set: elf.NT_FPREGSET, offset: 160 + 16*i})
	}
	for i := range 8 {
		registers = append(registers, Register{Name: "st" + strconv.Itoa(i), Number: Reg(33 + i), Size: 10, Float: true, set: elf.NT_FPREGSET, offset: 32 + 16*i})
	}
	return registers
}
