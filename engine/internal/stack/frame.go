package stack

import (
	"errors"
	"iter"
	"slices"

	"cairn/engine/arch"
	"cairn/engine/internal/base/printable"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/expr"
	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/debug/program"
	"cairn/engine/internal/values/pretty"
	"cairn/engine/internal/values/value"
	"cairn/engine/internal/values/variable"
	"cairn/engine/unwind"
)

// Frame is one call in a stack.
type Frame struct {
	*Place
	Stack    *Stack
	Index    int
	SP, CFA  arch.Addr // Zero where unknown, as for a tail call.
	FoundBy  unwind.Method
	AfterGap bool // The guess that found it may have passed over frames.
	Style    variable.Style
	Room     []variable.Variable // Parameters and Locals may give their answer in it.
}

func (f Frame) target() *Target { return f.Stack.Thread.target }

// Cursor gives the cursor on the frame's host.
func (f Frame) Cursor() unwind.Cursor { return f.Stack.cursorAt(int(f.Stack.frames.at(f.Index).host)) }

// runtimeScope gives the scope that a runtime supplies for the frame, or nil.
func (f Frame) runtimeScope() Scope {
	if f.Kind == Interpreted {
		return f.Stack.scopes[f.Index]
	}
	return f.Scope
}

// show makes a value ready to be shown in the frame's style.
func (f Frame) show(name string, v value.Value) variable.Variable {
	return pretty.Printer{Style: f.Style, Recent: &f.target().shown}.Variable(name, v)
}

// Parameters reads the function's parameters.
func (f Frame) Parameters() []variable.Variable {
	if scope := f.runtimeScope(); scope != nil {
		return scope.Parameters(f)
	}
	return f.read(f.declarations().parameters)
}

// WhyNoVariables says why a frame that shows none does not.
func (f Frame) WhyNoVariables() string {
	switch {
	case f.Language != "" && f.runtimeScope() == nil:
		return "Cairn does not read this frame's variables."
	case f.As == Recorded:
		return "Only the place of this call was recorded."
	case f.As == Suspended:
		return "This function keeps no variables while it is suspended here."
	case f.Language != "":
		return "This frame has no parameters or locals."
	case f.Module != nil && f.Module.DWARF() == nil:
		return "There is no debug information for " + printable.String(f.Module.Name) + "."
	}
	return "The debug information names no parameters or locals here."
}

// Locals reads the variables in scope, innermost block first, with the function's statics.
func (f Frame) Locals() []variable.Variable {
	if scope := f.runtimeScope(); scope != nil {
		return scope.Locals(f)
	}
	return f.read(f.declarations().locals)
}

func (f Frame) read(declared []declaration) []variable.Variable {
	if len(declared) == 0 {
		return nil
	}
	s, shown := f.Stack.scopeAt(f.Index), slices.Grow(f.Room[:0], len(declared))[:len(declared)]
	for i := range declared {
		d := &declared[i]
		now := s.locate(d)
		shown[i] = f.show(d.name, now)
		shown[i].Depth, shown[i].Premature = d.depth, d.premature
		switch {
		case errors.Is(now.Err, expr.ErrOptimisedOut) || now.IsPartial():
			shown[i].Entry = f.recovered(s, d, now)
		case d.inRegister && shown[i].Origin != variable.EntryValue:
			shown[i].Entry = f.changed(s, d, now, shown[i].Text)
		}
	}
	return shown
}

// changed gives a parameter as it was passed, or nil unless the caller records that and it differs from what it is now.
func (f Frame) changed(s *scope, d *declaration, now value.Value, text string) *variable.Variable {
	if !s.isRecorded(d.passedIn) {
		return nil
	}
	if then := s.onEntry(d, inRecords); then.Err == nil && !then.SameScalar(now) {
		if entry := f.showFound(d, then); entry != nil && entry.Text != text {
			return entry
		}
	}
	return nil
}

// recovered gives what can be found of a variable whose value is lost, or nil.
func (f Frame) recovered(s *scope, d *declaration, now value.Value) *variable.Variable {
	if best := s.recover(d); best.Err == nil && (now.Err != nil || !best.IsPartial()) {
		return f.showFound(d, best)
	}
	return nil
}

func (f Frame) showFound(d *declaration, v found) *variable.Variable {
	shown := f.show(d.name, v.Value)
	if shown.Unavailable != "" {
		return nil
	}
	shown.When = v.when
	if stack, proofs := f.Stack, v.proofs; proofs != nil {
		shown.Origin, shown.Proof = variable.CodeAnalysis, func() []variable.ProofLine { return stack.proofLines(proofs) }
	}
	return &shown
}

// Objects yields the native parameters and locals, innermost first, of the frame and of those that it is inlined into.
func (f Frame) Objects() iter.Seq2[string, value.Value] {
	return func(yield func(string, value.Value) bool) {
		for index := f.Index; index <= f.Stack.functionOf(f.Index); index++ {
			s := f.Stack.scopeAt(index)
			for _, d := range s.place.declarations().visible() {
				if d.name != "" && !yield(d.name, s.current(&d)) {
					return
				}
			}
		}
	}
}

// Global gives the variable whose symbol covers addr. For its type it looks only in the frame's own unit,
// which defines or declares every global that its code names.
func (f Frame) Global(addr arch.Addr) (name string, v value.Value, found bool) {
	m := f.target().Modules.At(addr)
	if m == nil || !f.entry.Valid() {
		return "", v, false
	}
	symbol, found := m.SymbolAt(addr)
	name = names.Demangle(symbol.Name)
	t := f.entry.Declaration().Unit.TypeOfGlobal(name)
	if !found || t == nil {
		t = dwarf.VoidType
	}
	return name, f.Stack.scopeAt(f.Index).object(program.Object{Module: m, Symbol: symbol}, t), found
}
