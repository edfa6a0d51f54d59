package codeflow

import (
	"cairn/engine/arch"
	"cairn/engine/internal/code/cfi"
)

const (
	maxInstructions = 20_000 // In one search. Beyond the largest hand-written or JIT-compiled functions.
	maxExits        = 4      // Rows offered for one address.
)

// explore runs each instruction reachable from start once, and shows visit the state before it, until visit says to stop.
// Paths through fewer calls come first, since a call may never return, and what follows it then belongs elsewhere.
// It reports whether it saw all there is.
func (c Code) explore(start state, visit func(*state, *instruction) (more bool)) (complete bool) {
	seen, complete := map[arch.Addr]bool{}, true
	for now, later := []state{start}, []state(nil); len(now)+len(later) > 0; {
		if len(now) == 0 {
			now, later = later, nil
		}
		s := now[0]
		now = now[1:]
		for running := true; running && !seen[s.addr]; {
			seen[s.addr] = true
			in := c.decode(s.addr)
			if len(seen) > maxInstructions || !visit(&s, &in) {
				return false
			}
			if in.optional || s.governed > 0 && (in.flow != onward || in.effects != nil) {
				skipped := s
				skipped.step(&instruction{size: in.size})
				now = append(now, skipped)
			}
			s.step(&in)
			switch running = in.flow == onward || in.flow == branch; {
			case in.flow == call:
				s.afterCall(c.Arch)
				later = append(later, s)
			case in.flow == unusable, in.flow == jump && in.target == 0:
				complete = false
			case in.flow == jump, in.flow == branch:
				taken := s
				taken.addr = in.target
				now = append(now, taken)
			}
		}
	}
	return complete
}

func (s *state) step(in *instruction) {
	for _, e := range in.effects {
		s.run(e)
	}
	s.addr += arch.Addr(in.size)
	s.governed = max(s.governed-1, in.governs, 0)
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
	complete := c.explore(newState(c.inMode(entry)), func(s *state, in *instruction) bool {
		at = *s
		if pc.Return {
			at.step(in)
			if in.flow == call {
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
	a, start := c.Arch, newState(c.inMode(pc.Addr))
	if pc.Return {
		start.afterCall(a)
	}
	ret := instruction{flow: returns}
	if word := int64(a.WordSize); a.Return == a.PC {
		ret.add(load, a.PC, a.SP, 0)
		ret.add(set, a.SP, a.SP, word)
	}
	c.explore(start, func(s *state, in *instruction) bool {
		rows := &returning
		if in.flow == jump && in.target == 0 {
			rows, in = &jumps, &ret
		}
		// With no frame left to take down after a call, the path has probably run on into the next function.
		if in.flow != returns || s.called && s.spAtCall == s.regs[a.SP] || len(*rows) == maxExits {
			return true
		}
		after := *s
		after.step(in)
		if row, usable := after.rowAtReturn(a); usable {
			*rows = append(*rows, row)
		}
		return len(returning) == 0 || s.called && len(returning) < maxExits
	})
	return returning, jumps
}
