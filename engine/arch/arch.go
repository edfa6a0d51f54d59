// Package arch describes the processors whose programs Cairn reads: their addresses, their
// registers, and where the kernel keeps those. Adding an architecture is adding a file.
package arch

import (
	"debug/elf"
	"fmt"

	"cairn/engine/internal/binread"
)

// Arch is one processor architecture under Linux.
type Arch struct {
	binread.Format
	Name       string // As GOARCH has it.
	Machine    elf.Machine
	PC, SP, FP Reg
	Registers  []Register // In the order that people read them.
	X87        bool       // long double is the 80-bit format of the x87.
}

// All lists the supported architectures.
var All = []*Arch{AMD64}

// ForELF finds the architecture that an ELF header describes.
func ForELF(machine elf.Machine, class elf.Class, data elf.Data) (*Arch, error) {
	for _, a := range All {
		if a.Machine == machine && (a.WordSize == 8) == (class == elf.ELFCLASS64) && a.BigEndian == (data == elf.ELFDATA2MSB) {
			return a, nil
		}
	}
	return nil, fmt.Errorf("its architecture (%v, %v, %v) is not one that Cairn reads", machine, class, data)
}

// Register describes the register with a DWARF number, or is nil.
func (a *Arch) Register(number Reg) *Register {
	for i := range a.Registers {
		if a.Registers[i].Number == number {
			return &a.Registers[i]
		}
	}
	return nil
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
