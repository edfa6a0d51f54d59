package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"syscall"

	"cairn/engine/arch"
	"cairn/engine/internal/code/instruction"
)

const (
	// nullPage is the low memory that only a null pointer, plus a member's offset, leads to.
	nullPage = 4096
	// stackReach is how far below SP a function touches the stack, as stack probes do.
	stackReach = 64 << 10
)

// fault is an access that the processor refused.
type fault struct {
	Thread
	index  int
	frame  Frame
	addr   arch.Addr
	in     instruction.Instruction
	access *instruction.Access // Nil where the instruction does not tell.
}

// ownFault explains the signal that ended the process, if the processor raised it.
func (c *Case) ownFault(t Thread) (Finding, bool) {
	signal := c.Process.Signal
	isX86 := c.Memory.Arch == arch.AMD64 || c.Memory.Arch == arch.I386
	isAccess := signal.Number == syscall.SIGSEGV || signal.Number == syscall.SIGBUS
	if (signal.HasInfo && signal.Code <= 0) || (!isAccess && !slices.Contains([]syscall.Signal{syscall.SIGFPE, syscall.SIGILL, syscall.SIGTRAP}, signal.Number)) {
		return Finding{}, false
	}
	if signal.Number == syscall.SIGTRAP && isX86 { // There the thread stands behind the trap, at an instruction that has not run.
		return Finding{}, false
	}
	if !isAccess || !signal.IsFault() {
		finding, found := c.inferredFault(t, 0)
		const integerDivision = 1 // FPE_INTDIV, which is all there is to go by where instructions are not decoded.
		if !found && signal.Number == syscall.SIGFPE && signal.Code == integerDivision && !isX86 {
			finding, found = newFinding(DivisionByZero, t, "Divided by zero in %s", t.Frame(0).where()), true
			finding.add(t, 0, "The kernel reports an integer division by zero here")
		}
		return finding, found
	}
	f := fault{Thread: t, frame: t.Frame(0), addr: signal.Addr}
	if f.addr == f.frame.PC.Addr && !c.executable(f.addr) {
		return c.badJump(t, 0), true
	}
	f.in, _ = instruction.Decode(c.Memory, f.frame.PC.Addr, false)
	for i, access := range f.in.Accesses {
		if addr, known := access.Address(f.frame.Register, c.Memory.Arch.WordSize); known && f.addr-addr < arch.Addr(max(access.Size, 64)) {
			f.access = &f.in.Accesses[i]
		}
	}
	return c.badAccess(f), true
}

// inferredFault finds whether the instruction that a frame stands at must fail. It needs no word
// from the kernel, which is gone once a handler has raised another signal.
func (c *Case) inferredFault(t Thread, index int) (Finding, bool) {
	f := fault{Thread: t, index: index, frame: t.Frame(index)}
	if !c.executable(f.frame.PC.Addr) {
		return c.badJump(t, index), true
	}
	f.in, _ = instruction.Decode(c.Memory, f.frame.PC.Addr, false)
	for i, access := range f.in.Accesses {
		addr, known := access.Address(f.frame.Register, c.Memory.Arch.WordSize)
		for _, f.addr = range []arch.Addr{addr, addr + arch.Addr(access.Size-1)} {
			if known && !c.permits(f.addr, access) && !c.growsStack(f) {
				f.access = &f.in.Accesses[i]
				return c.badAccess(f), true
			}
		}
	}
	operand, known := c.operand(f)
	var finding Finding
	switch where := f.frame.where(); {
	case f.in.Kind == instruction.Trap:
		finding = newFinding(Signal, t, "%s reached a trap, which compilers put where a check fails or where code is not meant to go on", where)
	case !known:
		return finding, false
	case f.in.Kind == instruction.Divide && operand == 0:
		finding = newFinding(DivisionByZero, t, "Divided by zero in %s", where)
	case f.in.Kind == instruction.Return && !c.executable(arch.Addr(operand)):
		finding = newFinding(BadJump, t, "%s was returning to %#x, which is not code, so its return address was overwritten", where, operand)
	case (f.in.Kind == instruction.Call || f.in.Kind == instruction.Jump) && !c.executable(arch.Addr(operand)):
		finding = newFinding(BadJump, t, "%s was jumping to %#x, which is not code", where, operand)
	default:
		return finding, false
	}
	finding.add(t, index, "The instruction is %s", f.in.Text)
	return finding, true
}

// operand reads the divisor of a division, or where an indirect branch goes.
func (c *Case) operand(f fault) (operand uint64, known bool) {
	if f.in.Source != instruction.None {
		operand, err := f.frame.Register(f.in.Source)
		if size := f.in.SourceSize; size > 0 && size < 8 {
			operand &= 1<<(8*size) - 1
		}
		return operand, err == nil
	}
	if len(f.in.Accesses) == 0 || !f.in.Accesses[0].Reads {
		return 0, false
	}
	addr, known := f.in.Accesses[0].Address(f.frame.Register, c.Memory.Arch.WordSize)
	operand, err := c.Memory.Uint(addr, f.in.Accesses[0].Size)
	return operand, known && err == nil
}

func (c *Case) executable(addr arch.Addr) bool {
	region := c.Memory.RegionAt(addr & arch.Addr(c.Memory.Arch.CodeMask))
	return region != nil && (region.Executable || region.FlagsUnknown)
}

func (c *Case) permits(addr arch.Addr, access instruction.Access) bool {
	region := c.Memory.RegionAt(addr)
	return region != nil && (region.FlagsUnknown || ((region.Readable || !access.Reads) && (region.Writable || !access.Writes)))
}

// growsStack reports whether an access just below a shallow stack may only have been about to make it grow.
func (c *Case) growsStack(f fault) bool {
	const shallow = 256 << 10
	stack, below := c.stackAbove(f)
	return below && c.Memory.RegionAt(f.addr) == nil && stack < shallow
}

// stackAbove reports whether a fault lies at the tip of the thread's stack and below its memory, and gives the stack's size.
func (c *Case) stackAbove(f fault) (size uint64, below bool) {
	if f.addr+stackReach < f.frame.SP || f.addr < nullPage {
		return 0, false
	}
	for i := f.index; i < min(f.Len(), f.index+maxPlumbing); i++ {
		frame := f.Frame(i)
		for _, addr := range []arch.Addr{frame.SP, frame.CFA} {
			if stack := c.Memory.RegionAt(addr); stack != nil && stack.Writable {
				return uint64(stack.End - stack.Start), f.addr < stack.Start && f.frame.SP < stack.Start+stackReach
			}
		}
	}
	return 0, false
}

func (c *Case) badJump(t Thread, index int) Finding {
	pc := t.Frame(index).PC.Addr
	if index+1 == t.Len() {
		finding := newFinding(BadJump, t, "Jumped or returned to %v, which is not code", pc)
		finding.add(t, index, "The program counter is %v", pc)
		return finding
	}
	caller, what := t.Frame(index+1), fmt.Sprintf("Jumped to %v, which is not code, from", pc)
	if caller.Guessed && pc != 0 {
		what = fmt.Sprintf("Jumped or returned to %v, which is not code, probably beneath", pc)
	} else if pc == 0 {
		what = "Called a null function pointer in"
	}
	finding := newFinding(BadJump, t, "%s %s", what, caller.where())
	finding.add(t, index, "The program counter is %v", pc)
	finding.add(t, index+1, "%s made the call", caller.Title)
	return finding
}

func (c *Case) badAccess(f fault) Finding {
	if size, below := c.stackAbove(f); below {
		return c.stackOverflow(f, size)
	}
	verb, place := "Accessed memory", f.frame.where()
	if f.access != nil && f.access.Writes {
		verb = "Wrote"
	} else if f.access != nil {
		verb = "Read"
	}
	own := ownFrame(f, f.index)
	if own != f.index {
		place = f.Frame(own-1).Title + ", called by " + f.Frame(own).where()
	}
	reg, pointer, name := instruction.None, uint64(f.addr), ""
	if f.access != nil && f.access.Base != instruction.None {
		reg = f.access.Base
		pointer, _ = f.frame.Register(reg)
		name = c.nameOfRegister(f.frame, reg)
	}
	var finding Finding
	switch isNull := f.addr < nullPage || (pointer == 0 && f.access != nil && f.access.Index == instruction.None); {
	case isNull && (pointer == 0 || f.access == nil || reg == instruction.None):
		finding = newFinding(NullDereference, f.Thread, "%s through a null pointer in %s", verb, place)
	case isNull:
		finding = newFinding(NullDereference, f.Thread, "%s at %v, just past a null pointer, in %s", verb, f.addr, place)
	default:
		finding = newFinding(BadAddress, f.Thread, "%s at %v, %s, in %s", verb, f.addr, c.whyBad(f), place)
	}
	holds := fmt.Sprintf("%#x", pointer)
	if pointer == 0 {
		holds = "null"
	}
	if f.access != nil {
		finding.add(f.Thread, f.index, "The instruction %s touches %v", f.in.Text, f.addr)
	}
	// A base that points to memory in order is not at fault: its index is.
	if reg != instruction.None && (f.access.Index == instruction.None || !c.permits(arch.Addr(pointer), *f.access)) {
		if finding.add(f.Thread, f.index, "%s is %s", c.Memory.Arch.RegisterName(reg), holds); name != "" {
			finding.Claim += ": " + name + " is " + holds
			finding.add(f.Thread, f.index, "%s holds %s", c.Memory.Arch.RegisterName(reg), name)
		}
	}
	if own != f.index {
		finding.add(f.Thread, own, "%s made the call", f.Frame(own).Title)
	}
	return finding
}

func (c *Case) whyBad(f fault) string {
	switch region := c.Memory.RegionAt(f.addr); {
	case region == nil:
		return "which is not mapped"
	case f.index == 0 && c.Process.Signal.Number == syscall.SIGBUS && region.Path != "":
		return "which lies beyond the end of the mapped file " + region.Path
	case region.FlagsUnknown:
	case !region.Readable:
		return "which is closed to all access"
	case !region.Writable && (f.access == nil || f.access.Writes):
		return "which is read-only"
	}
	return "which the processor refused"
}

func (c *Case) stackOverflow(f fault, size uint64) Finding {
	finding := newFinding(StackOverflow, f.Thread, "The stack overflowed in %s", f.Frame(ownFrame(f, f.index)).where())
	finding.add(f.Thread, f.index, "The fault at %v is below the end of the stack, which has %d KiB", f.addr, size>>10)
	if start, period, repeats := f.Recursion(); repeats > 0 {
		const named = 6
		var cycle []string
		for i := start + period - 1; i >= start; i-- {
			cycle = append(cycle, f.Frame(i).Title)
		}
		first := slices.Index(cycle, slices.Min(cycle)) // The same cycle reads the same wherever the stack ran out.
		if cycle = slices.Concat(cycle[first:], cycle[:first+1]); len(cycle) > named+1 {
			cycle = append(cycle[:named], "…")
		}
		finding.Claim = fmt.Sprintf("The stack overflowed in the recursion %s, which repeats %d times", strings.Join(cycle, " → "), repeats)
		finding.add(f.Thread, min(start+period*repeats, f.Len()-1), "The recursion began in %s", f.Frame(min(start+period*repeats, f.Len()-1)).where())
	} else if used := f.frame.CFA - f.frame.SP; f.frame.CFA > f.frame.SP && uint64(used) > size/2 {
		finding.Claim += fmt.Sprintf(", whose frame alone takes %d KiB", used>>10)
	}
	return finding
}
