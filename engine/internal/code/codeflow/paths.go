// Package codeflow works out how to step over a frame from its machine code alone. It follows the
// instructions with symbolic values, from a function's entry to the frame's address, or from there to a return.
package codeflow

import (
	"cairn/engine/arch"
	"cairn/engine/internal/code/cfi"
	"cairn/engine/internal/code/effect"
)

// Code is a target's instructions.
type Code struct{ effect.Code }

const (
	maxInstructions = 20_000 // In one search. Beyond the largest hand-written or JIT-compiled functions.
	maxExits        = 4      // Rows offered for one address.
)

// explore runs each instruction reachable from start once, and shows visit the state before it, until visit says to stop.
// Paths through fewer calls come first, since a call may never return, and what follows it then belongs elsewhere.
// It reports whether it saw all there is.
func (c Code) explore(start state, visit func(*state, *effect.Instruction) (more bool)) (complete bool) {
	seen, complete := map[arch.Addr]bool{}, true
	for now, later := []state{start}, []state(nil); len(now)+len(later) > 0; {
		if len(now) == 0 {
			now, later = later, nil
		}
		s := now[0]
		now = now[1:]
		for running := true; running && !seen[s.addr]; {
			seen[s.addr] = true
			in := c.Decode(s.addr)
			if len(seen) > maxInstructions || !visit(&s, &in) {
				return false
			}
			if in.Optional || s.governed > 0 && (in.Flow != effect.Onward || in.Effects != nil) {
				skipped := s
				skipped.step(c.Arch, &effect.Instruction{Size: in.Size})
				now = append(now, skipped)
			}
			s.step(c.Arch, &in)
			running = in.Flow == effect.Onward || in.Flow == effect.Branch
			switch {
			case in.Flow == effect.Call:
				s.afterCall(c.Arch)
				later = append(later, s)
			case in.Flow == effect.Unusable, in.Flow == effect.Jump && in.Target == 0:
				complete = false
			case in.Flow == effect.Jump, in.Flow == effect.Branch:
				taken := s
				taken.addr = in.Target
				now = append(now, taken)
			}
		}
	}
	return complete
}

func (s *state) step(a *arch.Arch, in *effect.Instruction) {
	for _, e := range in.Effects {
		s.run(a, e)
	}
	s.addr += arch.Addr(in.Size)
	s.governed = max(s.governed-1, in.Governs, 0)
}

// Reach is what became of a search for an address.
type Reach uint8

// The outcomes of a search.
const (
	Unreachable Reach = iota // No path leads there.
	Uncertain                // None was found, but there are paths that cannot be followed.
	Reached
)

// FromEntry follows the function that begins at entry, and its tail calls, to pc, and gives the rules there.
func (c Code) FromEntry(entry arch.Addr, pc arch.PC) (row cfi.Row, reach Reach) {
	at, reach := c.follow(entry, pc)
	if reach != Reached {
		return row, reach
	}
	row, usable := at.rowSinceEntry(c.Arch)
	if !usable {
		return row, Uncertain
	}
	return row, Reached
}

// FrameSize tells how far SP lies below the CFA at pc, in the function that begins at entry, if that is fixed.
func (c Code) FrameSize(entry arch.Addr, pc arch.PC) (size int64, known bool) {
	at, reach := c.follow(entry, pc)
	sp, cfa := at.regs[c.Arch.SP], cfaOnEntry(c.Arch)
	return cfa.offset - sp.offset, reach == Reached && sp.symbol == cfa.symbol && !sp.loaded
}

// follow gives the state in which the code from entry comes to pc.
func (c Code) follow(entry arch.Addr, pc arch.PC) (at state, reach Reach) {
	complete := c.explore(newState(c.InMode(entry)), func(s *state, in *effect.Instruction) bool {
		at = *s
		if pc.Return {
			at.step(c.Arch, in)
			if in.Flow == effect.Call {
				at.afterCall(c.Arch)
			}
		}
		if at.addr&arch.Addr(c.Arch.CodeMask) == pc.Addr {
			reach = Reached
		}
		return reach != Reached
	})
	if !complete {
		reach = max(reach, Uncertain)
	}
	return at, reach
}

// ToExits follows the code from pc, and gives the rules that its returns imply.
// Those in jumps take an indirect jump for a tail call, which it may not be.
func (c Code) ToExits(pc arch.PC) (returning, jumps []cfi.Row) {
	a, start := c.Arch, newState(c.InMode(pc.Addr))
	if pc.Return {
		start.afterCall(a)
	}
	ret := effect.Return(a)
	c.explore(start, func(s *state, in *effect.Instruction) bool {
		rows := &returning
		if in.Flow == effect.Jump && in.Target == 0 {
			rows, in = &jumps, &ret
		}
		// With no frame left to take down after a call, the path has probably run on into the next function.
		if in.Flow != effect.Returns || s.called && s.spAtCall == s.regs[a.SP] || len(*rows) == maxExits {
			return true
		}
		after := *s
		after.step(c.Arch, in)
		if row, usable := after.rowAtReturn(a); usable {
			*rows = append(*rows, row)
		}
		return len(returning) == 0 || s.called && len(returning) < maxExits
	})
	return returning, jumps
}
