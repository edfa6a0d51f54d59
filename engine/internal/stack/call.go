package stack

import (
	"errors"
	"fmt"
	"slices"

	"cairn/engine/arch"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/expr"
	"cairn/engine/internal/debug/program"
)

var (
	errNoCallSite  = fmt.Errorf("%w, and the caller does not record what it passed", expr.ErrOptimisedOut)
	errNotRecorded = errors.New("the call site does not record it")
	errOtherTarget = fmt.Errorf("%w, and the caller's call is not known to have come straight here", expr.ErrOptimisedOut)
	errFalseRecord = fmt.Errorf("%w, and the code does not bear out what the caller records", expr.ErrOptimisedOut)
	errReentrant   = fmt.Errorf("%w, and tail calls may have entered the function again since its caller's call", expr.ErrOptimisedOut)
)

// call finds the call that a frame at this place is making.
func (p *Place) call() (call program.Call, made bool) {
	call = p.site.Get(func() program.Call {
		if p.code == nil || p.code.Function.Function == nil {
			return program.Call{}
		}
		site := p.code.CallAt(p.code.Module.Bias.ToFile(p.PC.Addr), !p.PC.Return)
		return program.Call{CallSite: site, Caller: p.code.Function}
	})
	return call, call.CallSite != nil
}

// callTargets lists where the call at a place may have gone. An indirect one is worked out in the caller's scope.
func (t *Target) callTargets(p *Place, call program.Call, callee *Place, caller func() *scope) []arch.Addr {
	if call.Target.IsBlock() {
		if addr, err := expr.Evaluate(call.Target.Program(), t.Arch, caller()); err == nil {
			return []arch.Addr{arch.Addr(addr.Low & t.Arch.CodeMask)}
		}
	}
	return p.callees.Get(callee, func() []arch.Addr { return t.Program.CalleesAnywhere(call, callee.code.Function) })
}

// functionOf gives the index of the frame of the function in which a frame stands: its own, unless it is inlined.
func (s *Stack) functionOf(index int) int {
	for s.Place(index).Kind == Inlined {
		index++
	}
	return index
}

// callerOf gives the index of the frame whose machine code called that function, or Len.
// That is an interpreted one only where those have taken the place of their interpreter's.
func (s *Stack) callerOf(index int) int {
	next := s.functionOf(index) + 1
	for index = next; index < s.Len() && s.frames.at(index).host == s.frames.at(next).host; index++ {
		if s.Place(index).Kind != Interpreted {
			return index
		}
	}
	return next
}

// innerOf gives the index of the frame within one, past those that it is itself interpreting, or -1.
func (s *Stack) innerOf(index int) int {
	inner, host := index-1, s.frames.at(index).host
	for s.Place(index).Kind != Interpreted && inner >= 0 && s.Place(inner).Kind == Interpreted && s.frames.at(inner).host == host {
		inner--
	}
	return inner
}

// calleeOf gives the index of the frame of the function that a frame's machine code has called, or -1.
func (s *Stack) calleeOf(index int) int {
	for index >= 0 {
		index = s.innerOf(index)
		if index < 0 || s.Place(index).Kind != Inlined {
			break
		}
	}
	return index
}

// recordedArguments lists those of the call that a frame at this place is making.
func (p *Place) recordedArguments() []dwarf.Argument {
	if call, made := p.call(); made {
		return call.Arguments()
	}
	return nil
}

// recordOf gives the expression that the compiler left for an argument of that call.
func (p *Place) recordOf(wanted expr.Argument) (expr.Program, bool) {
	parameter := dwarf.Resolve(wanted.Parameter).Declaration()
	for _, argument := range p.recordedArguments() {
		reg, inRegister := expr.SoleRegister(argument.Location.Program(), p.Module.Arch)
		if parameter.Valid() && argument.Parameter.Declaration() != parameter || !parameter.Valid() && (!inRegister || reg != wanted.Register) {
			continue
		}
		description := argument.Value
		if wanted.Pointee {
			description = argument.Pointee
		}
		if description.IsBlock() {
			return description.Program(), true
		}
	}
	return expr.Program{}, false
}

// isRecorded reports whether the caller of the frame's function records what it put in a register.
func (s *scope) isRecorded(reg arch.Reg) bool {
	index := s.stack.callerOf(s.index)
	if index == s.stack.Len() {
		return false
	}
	_, recorded := s.stack.Place(index).recordOf(expr.Argument{Register: reg})
	return recorded
}

// link is how well it is known that a call entered a function with the registers that it has.
type link struct {
	byCode bool // The compiler's records alone do not show it.
	err    error
}

// wentTo tells whether the frame's call went straight to the function of a place.
func (s *scope) wentTo(callee *Place) link {
	if !s.place.PC.Return && !s.gone {
		return link{err: errNoCallSite}
	}
	var entry arch.Addr
	call, made := s.place.call()
	if callee.entry.Valid() {
		entry = callee.code.Address()
		if made && slices.Contains(s.stack.Thread.target.callTargets(s.place, call, callee, func() *scope { return s.seeking(inRecords) }), entry) {
			return link{}
		}
	} else if s.reach > inRecords && callee.function() != nil {
		entry = callee.function().Entry()
	}
	// Callees are not asked, as what they hold counts only once this is known.
	if s.reach > inRecords && entry != 0 && s.point() != nil && s.place.point().Destination(s.seeking(inCallers).machine()) == entry {
		return link{byCode: true}
	}
	if !made && s.reach == inRecords {
		return link{err: errNoCallSite}
	}
	return link{err: errOtherTarget}
}

// entered tells whether the function of a place was last entered by this frame's call.
func (s *scope) entered(callee *Place) link {
	l := s.wentTo(callee)
	if l.err != nil || callee.entry.Valid() && !s.program().MayReenter(callee.code.Function) {
		return l
	}
	if s.reach > inRecords && callee.function() != nil && !callee.function().MayReenter() {
		return link{byCode: true}
	}
	return link{err: errReentrant}
}

// caller gives the scope of the frame that called this one's function, or nil.
func (s *scope) caller() *scope {
	if s.index < 0 || s.stack.callerOf(s.index) == s.stack.Len() {
		return nil
	}
	return s.neighbour(s.stack.callerOf(s.index))
}
