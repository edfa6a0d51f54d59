package engine

import (
	"context"

	"cairn/engine/internal/stack"
	"cairn/engine/internal/values/variable"
	"cairn/engine/unwind"
)

// Style is how values are shown: whole numbers in hexadecimal, or every type raw, as the debug information has it.
type Style = variable.Style

// Frame is one call in a stack.
type Frame struct {
	*Place
	Stack    *Stack
	Index    int
	SP, CFA  Addr // Zero where unknown, as for a tail call.
	FoundBy  unwind.Method
	AfterGap bool // The guess that found it may have passed over frames.

	style Style
}

func (f *Frame) snapshot() *Snapshot { return f.Stack.Thread.snapshot }

func (f *Frame) inner() stack.Frame {
	inner := f.Stack.inner.Frame(f.Index)
	inner.Style = f.style
	return inner
}

// ask reads something of a frame, which is its zero value if the snapshot can no longer be read.
func ask[T any](f *Frame, question func(stack.Frame) T) T {
	answer, _ := reading(f.snapshot(), func() T { return question(f.inner()) })
	return answer
}

func (f *Frame) read(read func(stack.Frame) []variable.Variable) []*Variable {
	return f.variables(func(room []variable.Variable) []variable.Variable {
		inner := f.inner()
		inner.Room = room
		return read(inner)
	})
}

// Styled gives the frame with its values shown in another style.
func (f *Frame) Styled(style Style) *Frame {
	if style == f.style {
		return f
	}
	styled := *f
	styled.style = style
	return &styled
}

// Parameters reads the function's parameters.
func (f *Frame) Parameters() []*Variable { return f.read(stack.Frame.Parameters) }

// Locals reads the variables in scope, innermost block first, with the function's statics.
func (f *Frame) Locals() []*Variable { return f.read(stack.Frame.Locals) }

// Unit names the source file that was compiled to give the frame's code, which File may be a header of.
// It is "" where Globals has none to read.
func (f *Frame) Unit() string { return ask(f, stack.Frame.Unit) }

// WhyNoVariables says in a sentence why a frame has neither parameters nor locals.
func (f *Frame) WhyNoVariables() string { return ask(f, stack.Frame.WhyNoVariables) }

// Globals reads the globals, statics and thread-locals that the frame's Unit defines.
func (f *Frame) Globals() []*Variable { return f.read(stack.Frame.Globals) }

// MaxFound is the most globals that a search gives.
const MaxFound = stack.MaxFound

// FindGlobals reads the globals, statics and thread-locals of all modules whose names contain text, in any case.
func (f *Frame) FindGlobals(ctx context.Context, text string) []*Variable {
	ctx, release := f.snapshot().untilClosed(ctx)
	defer release()
	return f.read(func(f stack.Frame) []variable.Variable { return f.FindGlobals(ctx, text) })
}

// Declared tells where the frame's function is declared.
func (f *Frame) Declared() (file string, line int) {
	declared := ask(f, stack.Frame.Declared)
	return declared.Path, declared.Number
}

// Register is a register's value in a frame, or the reason why it is not known.
type Register = stack.Register

// Registers reads the frame's registers.
func (f *Frame) Registers() []Register { return ask(f, stack.Frame.Registers) }

// Detail is a fact about a frame: its Name, and its Text.
type Detail = stack.Detail

// Details tells where the frame stands, how it was found, and how its caller is.
func (f *Frame) Details() []Detail { return ask(f, stack.Frame.Details) }

// MaxDisassembly is how many bytes of code on each side of a frame's PC are shown.
const MaxDisassembly = stack.MaxDisassembly

// Instruction is one line of a disassembly.
type Instruction = stack.Instruction

// Disassembly decodes the function that the frame stands in. Where its start is not known, it begins at the PC.
func (f *Frame) Disassembly() ([]Instruction, error) {
	return trying(f.snapshot(), func() ([]Instruction, error) { return f.inner().Disassembly() })
}

// Layout is where a type's members lie.
type Layout = stack.Layout

// Field is a member, a base or padding. The members of one that is a struct follow it, one deeper.
type Field = stack.Field

// Layout describes the type that text names, or that of an expression. For a pointer, it is that of its target.
func (f *Frame) Layout(text string) (Layout, error) {
	return trying(f.snapshot(), func() (Layout, error) { return f.inner().Layout(text) })
}

// CallSite is a call in a function.
type CallSite struct {
	ReturnPC  Addr
	Caller    string
	Callee    string // Empty for a call through a pointer whose target is not known.
	File      string
	Line      int
	Tail      bool
	Inlined   bool        // The callee's code is in the caller's, so there is no call at run time.
	Active    bool        // The frame is in this call.
	Arguments []*Variable // Of the active call, as far as the compiler recorded them.
}

func (f *Frame) callSiteOf(c stack.CallSite) CallSite {
	return CallSite{c.ReturnPC, c.Caller, c.Callee, c.File, c.Line, c.Tail, c.Inlined, c.Active, f.publish(c.Arguments)}
}

// CallSites lists the calls that the frame's function makes, by address. Only optimised code records them all.
func (f *Frame) CallSites() []CallSite {
	return ask(f, func(inner stack.Frame) []CallSite { return each(inner.CallSites(), f.callSiteOf) })
}

// IncomingCall gives the call that led to this frame, or nil for the outermost.
func (f *Frame) IncomingCall() *CallSite {
	return ask(f, func(inner stack.Frame) *CallSite {
		if call := inner.IncomingCall(); call != nil {
			return new(f.callSiteOf(*call))
		}
		return nil
	})
}
