// Package arch describes the processors whose programs Cairn reads. ForELF and All give an Arch, which holds every fact
// about one, and Registers decodes a thread's. Each processor has one file, which states every field, even those that are zero.
package arch

import (
	"debug/elf"
	"fmt"

	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/base/number"
)

// Arch is one processor architecture under Linux.
type Arch struct {
	binread.Format
	Name      string // As GOARCH has it.
	Machine   elf.Machine
	Multiarch string // The name of Debian's folder for its libraries.

	PC, SP, FP Reg
	Return     Reg         // Where a call leaves the return address: PC itself where that is on the stack.
	Arguments  []Reg       // Those that pass whole numbers and pointers, in order. It is nil where values are not followed through code.
	Registers  []Register  // In the order that people read them.
	Sets       []elf.NType // Those that the kernel may have for a thread, the general one first.
	encodings  []Reg       // The first integer registers as instructions number them, where DWARF differs.

	CFAOffset   int64 // How far the CFA lies above the caller's SP.
	ReturnSlot  int64 // How far below the CFA a function most often saves its return address.
	FrameRecord FrameRecord
	CodeMask    uint64 // The bits of a return address that are neither a signature nor a mode.
	X86         bool   // Its instructions are those of the x86, in either width.
	Thumb       bool   // The lowest bit of a function's address marks its encoding.
	ARMIndex    bool   // Unwind tables are in .ARM.exidx, where one entry may serve several functions.
	PastTrap    bool   // A breakpoint leaves the thread behind it.

	LongDouble               number.Float // Zero for a format that Cairn does not read.
	LongDoubleSize           int
	X87                      bool // LongDouble is the 80-bit format of the x87.
	SignedChar               bool
	ScalarAlign, VectorAlign uint64 // The strictest alignment that the ABI gives each in a struct.
	TagMask                  Addr   // The bits of a data address that the processor ignores, where programs may keep a tag.
	// VirtualInAdjustment marks a C++ pointer to a virtual method in its second word, as code may lie at odd addresses.
	VirtualInAdjustment bool

	TLS         TLS
	Relocations Relocations
	Syscall     Syscall
	UserIDSize  int // In a core's struct elf_prpsinfo.

	Trampolines []Trampoline
	UContext    int64 // The offset of the struct sigcontext in a ucontext_t.
	SignalInfo  int64 // The distance from SP to the siginfo_t, at the start of the trampoline of a handler that takes one.
	floatState  int   // The offset in a sigcontext of the pointer to the floating-point state; 0 where it lies in place.
}

// FrameRecord is how a function with a frame pointer links its frame to its caller's.
type FrameRecord uint8

// The kinds of frame record.
const (
	NoRecord       FrameRecord = iota // Compilers do not agree on one.
	RecordAtTop                       // FP points at the caller's FP and the return address, just below the CFA.
	RecordAtBottom                    // The same pair lies below the locals, so it does not tell where the caller's frame begins.
	BackChain                         // The word at SP may hold the caller's SP.
	KeptBackChain                     // It always does, and the return address is in the caller's frame.
)

// Relocations are the types of relocation that Cairn reads. Zero is none.
type Relocations struct {
	GlobalData uint32 // It puts a symbol's address into the global offset table.
	// These occur in the debug information and unwind tables of a 64-bit object.
	Absolute32, Absolute64, Relative32, Relative64 uint32
}

// Syscall is how a program calls the kernel.
type Syscall struct {
	Instructions []string
	Result       Reg
	Arguments    []Reg // The first four. It is nil where the call that a thread is in cannot be told.
	NumberAt     int   // The offset of the call's number in the general register set.
	// Rewinds is set where the kernel moves an interrupted thread back onto the instruction, and only that shows it to be in a call.
	// Elsewhere the number is negative outside one.
	Rewinds    bool
	LoadNumber string // How the instruction begins that loads a constant 32-bit number, where that comes last before a call.
	Names      string // In order of number, between spaces. A dash is a number that is not used.
}

// All lists the supported architectures.
var All = []*Arch{AMD64, I386, ARM64, ARM, S390X, PPC64LE}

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
	if uint(number) < uint(len(a.encodings)) {
		return a.encodings[number]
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
