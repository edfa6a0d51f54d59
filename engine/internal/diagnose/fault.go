package diagnose

import (
	"strings"
	"syscall"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/target"
	"cairn/engine/internal/code/instruction"
	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/stack"
)

// fault is an instruction that failed, or that must.
type fault struct {
	*stack.Thread
	index  int
	frame  stack.Frame
	in     instruction.Instruction
	addr   arch.Addr           // Of the access that was refused.
	access *instruction.Access // Nil where the instruction does not tell.
	record *target.Signal      // The kernel's word on that access, or nil.
}

func (c *Case) faultAt(t *stack.Thread, index int) fault {
	f := fault{Thread: t, index: index, frame: t.Frame(index)}
	f.in, _ = instruction.Decode(c.Memory, f.frame.PC.Addr, false)
	return f
}

// ownFault explains the signal that ended the process, if the thread's instruction raised it. Each signal has its own causes:
// an instruction that the processor lacks raises SIGILL wherever its operand points.
func (c *Case) ownFault(t *stack.Thread) (Finding, bool) {
	const integerDivision, floatDivision = 1, 3 // FPE_INTDIV, FPE_FLTDIV
	signal := c.Process.Signal
	if signal.HasInfo && signal.Code <= 0 {
		return Finding{}, false
	}
	f := c.faultAt(t, 0)
	switch signal.Number {
	case syscall.SIGSEGV, syscall.SIGBUS:
		if signal.IsFault() {
			return c.recordedFault(f), true
		} else if !signal.HasInfo || signal.Code == target.SentByKernel {
			return firstOf(f, c.refusedAccess, c.refusedBranch, c.trap)
		}
	case syscall.SIGFPE:
		if signal.Code == floatDivision {
			finding := NewFinding(DivisionByZero, t, "Divided a floating-point number by zero in %s, and the program traps that", culprit(t, 0))
			finding.Cause = "floating-point"
			finding.Add(t, 0, "The kernel reports it here")
			return finding, true
		} else if !signal.HasInfo || signal.Code == integerDivision {
			return c.division(f)
		}
	case syscall.SIGILL:
		return c.trap(f)
	case syscall.SIGTRAP:
		if !c.Memory.Arch.PastTrap { // Else the thread stands at an instruction that has not run.
			return c.trap(f)
		}
	}
	return Finding{}, false
}

// inferredFault finds whether the instruction that a frame stands at must fail. It needs no word
// from the kernel, which is gone once a handler has raised another signal.
func (c *Case) inferredFault(t *stack.Thread, index int) (Finding, bool) {
	return firstOf(c.faultAt(t, index), c.refusedAccess, c.refusedBranch, c.division, c.trap)
}

func firstOf(f fault, causes ...func(fault) (Finding, bool)) (Finding, bool) {
	for _, cause := range causes {
		if finding, found := cause(f); found {
			return finding, true
		}
	}
	return Finding{}, false
}

// recordedFault explains a fault whose address the kernel gave.
func (c *Case) recordedFault(f fault) Finding {
	f.record, f.addr = c.Process.Signal, c.Process.Signal.Addr
	if f.addr == f.frame.PC.Addr && !c.executable(f.addr) {
		return c.badJump(f)
	}
	for i, access := range f.in.Accesses {
		if addr, known := access.Address(f.frame.Register, c.Memory.Arch.WordSize); known && f.addr-addr < arch.Addr(max(access.Size, 64)) {
			f.access = &f.in.Accesses[i]
		}
	}
	return c.badAccess(f)
}

// refusedAccess finds an access that the memory map forbids, the instruction's own fetch among them.
func (c *Case) refusedAccess(f fault) (Finding, bool) {
	if !c.executable(f.frame.PC.Addr) {
		return c.badJump(f), true
	}
	for i, access := range f.in.Accesses {
		addr, known := access.Address(f.frame.Register, c.Memory.Arch.WordSize)
		f.access = &f.in.Accesses[i]
		for _, f.addr = range []arch.Addr{addr, addr + arch.Addr(access.Size-1)} {
			if known && (!c.permits(f.addr, access) && !c.growsStack(f) || c.inGuard(f)) {
				return c.badAccess(f), true
			}
		}
	}
	return Finding{}, false
}

func (c *Case) trap(f fault) (Finding, bool) {
	if f.in.Kind != instruction.Trap {
		return Finding{}, false
	}
	if finding, found := c.byLastWords(f.Thread, f.index); found {
		return finding, true
	}
	// A hardened C++ library traps in its own inlined code, and has no text unless the compiler records one.
	if own := OwnFrame(f.Thread, f.index); own > f.index && strings.Contains(f.Frame(own-1).File, "/c++/") {
		callee := f.Frame(own - 1)
		finding := f.finding(Assertion, "A check in the C++ library failed when %s called %s", Where(f.Frame(own)), title(callee))
		finding.Cause = names.Generic(callee.Function)
		return finding, true
	}
	const claim = "%s reached a trap, which compilers put where a check fails or where code is not meant to go on"
	finding := f.finding(Signal, claim, culprit(f.Thread, f.index))
	finding.Cause = "trap"
	return finding, true
}

func (c *Case) division(f fault) (Finding, bool) {
	if divisor, known := c.operand(f.in, f.frame.Register); f.in.Kind != instruction.Divide || !known || divisor != 0 {
		return Finding{}, false
	}
	return f.finding(DivisionByZero, "Divided by zero in %s", culprit(f.Thread, f.index)), true
}

// finding makes one that the instruction proves.
func (f fault) finding(kind Kind, format string, args ...any) Finding {
	finding := NewFinding(kind, f.Thread, format, args...)
	finding.Add(f.Thread, f.index, "The instruction is %s", f.in.Text)
	return finding
}

// operand reads the divisor of a division, or where an indirect branch goes.
func (c *Case) operand(in instruction.Instruction, register func(arch.Reg) (uint64, error)) (operand uint64, known bool) {
	if in.Source != instruction.None {
		operand, err := register(in.Source)
		if size := in.SourceSize; size > 0 && size < 8 {
			operand &= 1<<(8*size) - 1
		}
		return operand, err == nil
	}
	if len(in.Accesses) == 0 || !in.Accesses[0].Reads || in.Accesses[0].Size > 8 {
		return 0, false
	}
	addr, known := in.Accesses[0].Address(register, c.Memory.Arch.WordSize)
	operand, err := c.Memory.Uint(addr, in.Accesses[0].Size)
	return operand, known && err == nil
}

func (c *Case) executable(addr arch.Addr) bool {
	region := c.Memory.RegionAt(addr & arch.Addr(c.Memory.Arch.CodeMask))
	return region != nil && (region.Executable || region.FlagsUnknown)
}

func (c *Case) permits(addr arch.Addr, access instruction.Access) bool {
	region := c.Memory.RegionAt(addr)
	if region == nil || region.FlagsUnknown {
		return region != nil
	}
	readable := region.Readable || region.Writable // No processor has pages that can only be written.
	return (readable || !access.Reads) && (region.Writable || !access.Writes)
}
