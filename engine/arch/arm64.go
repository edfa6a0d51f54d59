package arch

import (
	"debug/elf"
	"slices"

	"cairn/engine/internal/base/binread"
)

// ARM64 is little-endian AArch64.
var ARM64 = &Arch{
	Format:  binread.Format{WordSize: 8},
	Name:    "arm64",
	Machine: elf.EM_AARCH64,
	PC:      32, SP: 31, FP: 29, Return: 30,
	Registers:           arm64Registers(),
	GlobalData:          uint64(elf.R_AARCH64_GLOB_DAT),
	CodeMask:            1<<48 - 1, // Where the core has no note to say more.
	TagMask:             0xff << 56,
	VirtualInAdjustment: true,
	Trampolines: []Trampoline{
		{arm64Sigreturn, 0, 304},
		{arm64Sigreturn, 4, 304},
	},
	SystemCalls: []string{"\x01\x00\x00\xd4"}, // svc #0
	UContext:    176,
}

// VG is the register of arm64 that holds the length of an SVE vector, in units of eight bytes.
const VG Reg = 46

// vectorGranules works VG out of a struct user_sve_header, or gives nil. The streaming set has more than that header only in its mode.
func (r Registers) vectorGranules() []byte {
	const headerSize, lengthAt = 16, 8
	set := r.Set(SetSVE)
	if streaming := r.Set(SetStreamingSVE); len(streaming) >= headerSize && r.Arch.Uint(streaming[:4]) > headerSize {
		set = streaming
	}
	if len(set) < headerSize {
		return nil
	}
	return r.Arch.Encode(r.Arch.Uint(set[lengthAt:][:2])/8, 8)
}

const arm64Sigreturn = "\x68\x11\x80\xd2\x01\x00\x00\xd4" // mov x8, #139; svc #0

// arm64Registers follows AADWARF64 for numbers, and user_pt_regs, user_fpsimd_state and sigcontext for places.
// Of v8 to v15, only the low halves are preserved.
func arm64Registers() []Register {
	general := func(name string, number Reg, preserved bool) Register {
		return Register{Name: name, Number: number, Size: 8, Preserved: preserved, set: elf.NT_PRSTATUS, offset: 8 * int(number), context: 8 + 8*int(number)}
	}
	return slices.Concat(
		[]Register{general("pc", 32, false), general("sp", 31, true)},
		bank(general("x", 0, false), 31, 8, 19, 30),
		[]Register{
			general("cpsr", 33, false),
			perThread(Register{Name: "tpidr", Number: 36, Size: 8, set: SetARMTLS, context: notInContext}),
			perThread(Register{Name: "vg", Number: VG, Size: 8, set: SetSVE, context: notInContext}),
		},
		bank(Register{Name: "v", Number: 64, Size: 16, Float: true, set: elf.NT_FPREGSET, context: 304}, 32, 16, 8, 16),
	)
}
