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

// maxChain is how many callers are asked for an argument in one go. A longer chain is taken in stretches.
const maxChain = 64

var (
	errNoCallSite  = fmt.Errorf("%w, and the caller does not record what it passed", expr.ErrOptimisedOut)
	errNotRecorded = errors.New("the call site does not record it")
	errOtherTarget = fmt.Errorf("%w, and the caller's call is not known to have come straight here", expr.ErrOptimisedOut)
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
func (s *Stack) callerOf(index int) int {
	index = s.functionOf(index) + 1
	for index < s.Len() && s.Place(index).Kind == Interpreted {
		index++
	}
	return index
}

// incoming finds the call that entered the function in which a frame stands, and its caller's scope.
func (s *scope) incoming() (*scope, error) {
	if s.index < 0 || !s.place.entry.Valid() || s.stack.callerOf(s.index) == s.stack.Len() {
		return nil, errNoCallSite
	}
	index := s.stack.callerOf(s.index)
	record, callee := s.stack.frames.at(index), s.stack.Place(s.stack.functionOf(s.index))
	call, made := record.place.call()
	if !made || (call.AtJump && !record.gone) {
		return nil, errNoCallSite
	}
	caller := s.neighbour(index)
	caller.chain = s.chain + 1
	switch {
	case !slices.Contains(s.stack.Thread.target.callTargets(record.place, call, callee, func() *scope { return caller }), callee.code.Address()):
		return nil, errOtherTarget
	case s.program().MayReenter(callee.code.Function):
		return nil, errReentrant
	}
	return caller, nil
}

// argumentOfCall evaluates an argument of the call that this frame is making.
func (s *scope) argumentOfCall(wanted expr.Argument) (expr.Value, error) {
	call, made := s.place.call()
	if !made || s.depth > dwarf.MaxNesting {
		return expr.Value{}, errNoCallSite
	}
	parameter := dwarf.Resolve(wanted.Parameter).Declaration()
	for _, argument := range call.Arguments() {
		reg, inRegister := expr.SoleRegister(argument.Location.Program(), s.Memory.Arch)
		if parameter.Valid() && argument.Parameter.Declaration() != parameter || !parameter.Valid() && (!inRegister || reg != wanted.Register) {
			continue
		}
		description := argument.Value
		if wanted.Pointee {
			description = argument.Pointee
		}
		if description.IsBlock() {
			return expr.Evaluate(description.Program(), s.Memory.Arch, s)
		}
	}
	return expr.Value{}, errNoCallSite
}

// passedKey asks for an argument of the call that entered a frame's function.
type passedKey struct {
	frame    int
	argument expr.Argument
}

// Error makes the key an error, with which a chain that has grown too long asks to have its far end worked out first.
func (passedKey) Error() string { return "the chain of callers is too long" }

type passedValue struct {
	expr.Value
	err error
}

// Passed gives what the caller passed to this frame's function.
func (s *scope) Passed(argument expr.Argument) (expr.Value, error) {
	key := passedKey{s.index, argument}
	if s.chain > 0 {
		return s.passed(key)
	}
	for pending := []passedKey{key}; ; {
		at, last := s, pending[len(pending)-1]
		if last != key {
			at = s.neighbour(last.frame)
		}
		value, err := at.passed(last)
		if further, tooLong := errors.AsType[passedKey](err); tooLong {
			pending = append(pending, further)
		} else if last == key {
			return value, err
		} else {
			s.memo.store(last, passedValue{value, err})
			pending = pending[:len(pending)-1]
		}
	}
}

func (s *scope) passed(key passedKey) (expr.Value, error) {
	if known, found := s.memo.load(key); found {
		return known.Value, known.err
	}
	if s.chain >= maxChain {
		return expr.Value{}, key
	}
	caller, err := s.incoming()
	if err != nil {
		return expr.Value{}, err
	}
	value, err := caller.argumentOfCall(key.argument)
	if _, tooLong := errors.AsType[passedKey](err); s.chain > 0 && !tooLong {
		s.memo.store(key, passedValue{value, err})
	}
	return value, err
}
