package diagnose

import (
	"slices"

	"cairn/engine/arch"
	"cairn/engine/internal/code/instruction"
	"cairn/engine/internal/stack"
)

// refusedBranch finds a call, jump or return that was about to leave the code.
func (c *Case) refusedBranch(f fault) (Finding, bool) {
	to, known := c.operand(f.in, f.frame.Register)
	if !known || c.executable(arch.Addr(to)) {
		return Finding{}, false
	}
	switch f.in.Kind {
	case instruction.Return:
		const claim = "%s was returning to %#x, which is not code, so its return address or its stack pointer was overwritten"
		finding := f.finding(BadJump, claim, Where(f.frame), to)
		finding.Cause = "return"
		return finding, true
	case instruction.Call, instruction.Jump:
		return f.finding(BadJump, "%s was jumping to %#x, which is not code", culprit(f.Thread, f.index), to), true
	}
	return Finding{}, false
}

// badJump explains a frame that stands outside the code.
func (c *Case) badJump(f fault) Finding {
	pc := f.frame.PC.Addr
	finding := NewFinding(BadJump, f.Thread, "Jumped or returned to %v, which is not code", pc)
	finding.Add(f.Thread, f.index, "The program counter is %v", pc)
	if pc == 0 {
		finding.Cause = "null"
	}
	if f.index+1 == f.Len() {
		return finding
	}
	caller, where := f.Frame(f.index+1), culprit(f.Thread, f.index+1)
	switch direct, known := c.calledThere(f, caller); {
	case direct && pc == 0:
		finding.Claim = "Called a null function pointer in " + where
	case direct:
		finding.Claim = "Jumped to " + pc.String() + ", which is not code, from " + where
	case caller.FoundBy.IsGuess() || !known:
		finding.Claim += ", probably beneath " + where
	default: // A function that it called has left by a jump.
		finding.Claim += ", beneath " + where
	}
	finding.Add(f.Thread, f.index+1, "%s made the last call", caller.Title())
	return finding
}

// calledThere reports whether the caller's own call went to where the thread stands, and whether its instruction tells.
func (c *Case) calledThere(f fault, caller stack.Frame) (direct, known bool) {
	code, _ := caller.Instructions()
	i := slices.IndexFunc(code, func(in instruction.Instruction) bool { return in.Addr.Add(int64(in.Size)) == caller.PC.Addr })
	if i < 0 || code[i].Kind != instruction.Call {
		return i >= 0 && code[i].Target == 0 && f.frame.PC.Addr == 0, false // Calls are not decoded on every processor.
	}
	if code[i].Target != 0 {
		return code[i].Target == f.frame.PC.Addr, true
	}
	to, known := c.operand(code[i], func(reg arch.Reg) (uint64, error) { // Since the call, only SP has changed.
		if reg == c.Arch.SP {
			return uint64(caller.SP), nil
		}
		return f.frame.Register(reg)
	})
	return known && arch.Addr(to) == f.frame.PC.Addr, known
}
