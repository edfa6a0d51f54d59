package arch

import (
	"bytes"
	"debug/elf"
	"slices"
	"strconv"
)

// Register sets beyond those of debug/elf.
const (
	SetFXSave       elf.NType = 0x46e62b7f // NT_PRXFPREG
	Set386TLS       elf.NType = 0x200      // NT_386_TLS
	SetVFP          elf.NType = 0x400      // NT_ARM_VFP
	SetARMTLS       elf.NType = 0x401      // NT_ARM_TLS
	SetSignatures   elf.NType = 0x406      // NT_ARM_PAC_MASK
	SetSVE          elf.NType = 0x405      // NT_ARM_SVE
	SetStreamingSVE elf.NType = 0x40b      // NT_ARM_SSVE
)

// Reg is a register's number in DWARF.
type Reg uint16

// Register describes one register.
type Register struct {
	Name      string
	Number    Reg
	Size      int
	Float     bool // A floating-point or vector register.
	Preserved bool // The calling convention keeps it across a call.
	PerThread bool // No function changes it: a thread pointer.

	set     elf.NType
	offset  int
	context int // Its offset in a signal's saved context.
}

// bank describes count registers that follow first in name, number and place, stride bytes apart.
// Those from index keptFrom up to keptTo are preserved.
func bank(first Register, count, stride, keptFrom, keptTo int) []Register {
	registers := make([]Register, count)
	for i := range registers {
		r := first
		r.Name, r.Number, r.Preserved = first.Name+strconv.Itoa(i), first.Number+Reg(i), keptFrom <= i && i < keptTo
		r.offset, r.context = first.offset+i*stride, first.context+i*stride
		registers[i] = r
	}
	return registers
}

func perThread(r Register) Register {
	r.Preserved, r.PerThread = true, true
	return r
}

// RegisterSet is a block of registers as the kernel lays it out, for ptrace and in cores alike.
// The general registers have the type NT_PRSTATUS, and are that note's pr_reg alone.
type RegisterSet struct {
	Type elf.NType
	Data []byte
}

// Registers are a stopped thread's registers, decoded when asked for.
type Registers struct {
	Arch *Arch
	Sets []RegisterSet
	Lost []Reg // Those whose places in the sets hold nothing, as they were not recorded.
}

// RegistersOf lays out the registers that are known by name. Whatever else a set has room for is all ones.
func (a *Arch) RegistersOf(values map[string][]byte) Registers {
	r := Registers{Arch: a}
	for _, register := range a.Registers {
		value, known := values[register.Name]
		if !known {
			r.Lost = append(r.Lost, register.Number)
			continue
		}
		at := slices.IndexFunc(r.Sets, func(set RegisterSet) bool { return set.Type == register.set })
		if at < 0 {
			at, r.Sets = len(r.Sets), append(r.Sets, RegisterSet{Type: register.set})
		}
		set := &r.Sets[at]
		set.Data = append(set.Data, bytes.Repeat([]byte{0xff}, max(register.offset+register.Size-len(set.Data), 0))...)
		place := set.Data[register.offset:][:register.Size]
		clear(place)
		copy(place, value)
	}
	return r
}

// Set gives the raw set of a type, or nil.
func (r Registers) Set(kind elf.NType) []byte {
	for _, set := range r.Sets {
		if set.Type == kind {
			return set.Data
		}
	}
	return nil
}

// Bytes gives a register's contents in the target's byte order, or nil where they were not recorded.
func (r Registers) Bytes(number Reg) []byte {
	register := r.Arch.Register(number)
	if register == nil || slices.Contains(r.Lost, number) {
		return nil
	}
	if register.set == SetSVE {
		return r.vectorGranules()
	}
	set := r.Set(register.set)
	if len(set) < register.offset+register.Size {
		return nil
	}
	return set[register.offset:][:register.Size]
}

// Word gives the value of an integer register.
func (r Registers) Word(number Reg) (value uint64, known bool) {
	contents := r.Bytes(number)
	return r.Arch.Uint(contents), contents != nil
}

// CodeMask gives the bits of a return address that are neither a signature nor a mode, by the kernel's word where it is recorded.
func (r Registers) CodeMask() uint64 {
	if masks := r.Set(SetSignatures); len(masks) >= 16 {
		const tag = 0xff << 56
		return ^(r.Arch.Uint(masks[8:16]) | tag)
	}
	return r.Arch.CodeMask
}
