package unwind

import (
	"iter"

	"cairn/engine/arch"
	"cairn/engine/internal/code/cfi"
)

// Procedure describes a run of code and how to step over its frames.
type Procedure struct {
	Start, End    arch.Addr
	Name          string    // For code that has no symbol.
	LSDA          arch.Addr // The language's own data, for exceptions. It and the next two are 0 where unknown.
	Personality   arch.Addr
	GlobalPointer arch.Addr // The module's global offset table.
	Signal        bool      // It is a signal trampoline: its caller was interrupted, and made no call.
	Runtime       bool      // States come from a language runtime's records rather than from unwind tables.

	// States yields the register states in order of address. Where it is nil, steps are guessed.
	States iter.Seq2[State, error]

	indirectLSDA, indirectPersonality bool
	bodyOnly                          bool // Its one state does not hold in the prologue or epilogue.
}

func (p *Procedure) method() Method {
	switch {
	case p.Signal:
		return BySignalContext
	case p.Runtime:
		return ByRuntime
	}
	return ByCFI
}

type (
	// State is how to recover the caller's registers while a frame stands between its Start and End.
	// Its CFA rule computes the canonical frame address, and Return names the register that holds the return address.
	// A register with none of its Rules is unchanged; the stack pointer then follows from the CFA.
	State = cfi.Row
	// Rule recovers the register Reg, by its Kind, from Base and Offset or from the DWARF expression Code.
	Rule = cfi.Rule
	// RuleKind is how a rule recovers a value.
	RuleKind = cfi.Kind
)

// The kinds of rule.
const (
	Undefined    = cfi.Undefined    // It cannot be recovered. Of the return address: there is no caller.
	Same         = cfi.Same         // The frame has not changed it.
	At           = cfi.At           // It is saved at the address Base+Offset.
	Is           = cfi.Is           // It is Base+Offset.
	AtExpression = cfi.AtExpression // It is saved at the address that Code computes.
	IsExpression = cfi.IsExpression // It is what Code computes.
)

// CFA stands for the canonical frame address as a rule's Base.
const CFA = cfi.CFA

// States makes a list of states into the form that [Procedure] takes.
func States(states ...State) iter.Seq2[State, error] {
	return func(yield func(State, error) bool) {
		for _, state := range states {
			if !yield(state, nil) {
				return
			}
		}
	}
}

// StateAt gives the state that holds at addr.
func (p *Procedure) StateAt(addr arch.Addr) (State, error) {
	if p.States != nil {
		for state, err := range p.States {
			if err != nil {
				return state, &failure{ErrBadInfo, err}
			}
			if state.Start <= addr && addr < state.End {
				return state, nil
			}
		}
	}
	return State{}, fail(ErrNoInfo, "no unwind information covers %v", addr)
}

// EntryState is the state at the first instruction of any function.
func EntryState(a *arch.Arch) State {
	state := State{CFA: Rule{Kind: Is, Base: a.SP, Offset: a.CFAOffset}, Return: a.Return}
	if a.Return == a.PC {
		state.CFA.Offset = int64(a.WordSize)
		state.Save(a.PC, -state.CFA.Offset)
	}
	return state
}
