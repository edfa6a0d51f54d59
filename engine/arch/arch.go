// Package arch describes the processors whose programs Cairn reads: their addresses, their
// registers, and where the kernel keeps those. Adding an architecture is adding a file.
package arch

import (
	"debug/elf"
	"fmt"

	"cairn/engine/internal/base/binread"
)

// Arch is one processor architecture under Linux.
type Arch struct {
	binread.Format
	Name        string // As GOARCH has it.
	Machine     elf.Machine
	PC, SP, FP  Reg
	Return      Reg        // Where a call leaves the return address: PC itself where that is on the stack.
	Registers   []Register // In the order that people read them.
	X87         bool       // long double is the 80-bit format of the x87.
	SelfPointer bool       // The word at the thread pointer holds its own address, by the ABI for thread-locals.
	CFAOffset   int64      // How far the CFA lies above the caller's SP.
	CodeMask    uint64     // The bits of a return address that are neither a signature nor a mode.
	TagMask     Addr       // The bits of a data address that the processor ignores, where programs may keep a tag.
	GlobalData  uint64     // The type of relocation that puts a symbol's address into the global offset table.

	// VirtualInAdjustment marks a C++ pointer to a virtual method in its second word, as code may lie at odd addresses.
	VirtualInAdjustment bool

	SystemCalls []string // The instructions that make one.
	Result      Reg      // Where one leaves its result.

	Trampolines []Trampoline
	UContext    int64 // The offset of the struct sigcontext in a ucontext_t.
	floatState  int   // The offset in that of the pointer to the floating-point state; 0 where it lies in place.
}

// All lists the supported architectures.
var All = []*Arch{AMD64, I386, ARM64, ARM, S390X}

// ForELF finds the architecture that an ELF header describes.
func ForELF(machine elf.Machine, class elf.Class, data elf.Data) (*Arch, error) {
	for _, a := range All {
		if a.Machine == machine && (a.WordSize == 8) == (class == elf.ELFCLASS64) && a.BigEndian == (data == elf.ELFDATA2MSB) {
			return a, nil
		}
	}
	return nil, fmt.Errorf("its architecture (%v, %v, %v) is not one that Cairn reads", machine, class, data)
}

// Untagged gives the address that a pointer leads to.
func (a *Arch) Untagged(pointer Addr) Addr { return pointer &^ a.TagMask }

// Register describes the register with a DWARF number, or is nil.
func (a *Arch) Register(number Reg) *Register {
	for i := range a.Registers {
		if a.Registers[i].Number == number {
			return &a.Registers[i]
		}
	}
	return nil
}

// FromEncoding gives the integer register that instructions name by a number.
func (a *Arch) FromEncoding(number int) Reg {
	if amd64 := [...]Reg{0, 2, 1, 3, 7, 6, 4, 5}; a.Machine == elf.EM_X86_64 && uint(number) < uint(len(amd64)) {
		return amd64[number]
	}
	return Reg(number)
}

// RegisterNamed describes the register with a lower-case name, or is nil.
func (a *Arch) RegisterNamed(name string) *Register {
	for i := range a.Registers {
		if a.Registers[i].Name == name {
			return &a.Registers[i]
		}
	}
	return nil
}

// RegisterName names a register, by its number where it is unknown.
func (a *Arch) RegisterName(number Reg) string {
	if register := a.Register(number); register != nil {
		return register.Name
	}
	return fmt.Sprintf("register %d", number)
}
