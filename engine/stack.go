package engine

import (
	"cmp"
	"slices"

	"cairn/engine/internal/stack"
)

// MaxFrames is the most frames that one stack is followed for.
const MaxFrames = stack.MaxFrames

// Stack is a thread's frames, innermost first.
type Stack struct {
	Thread       *Thread
	StoppedEarly string // Why the walk ended before the outermost frame.

	inner *stack.Stack
}

// Len counts the frames.
func (s *Stack) Len() int { return s.inner.Len() }

// Place tells where a frame stands, and costs nothing.
func (s *Stack) Place(index int) *Place { return s.Thread.snapshot.placeOf(s.inner.Place(index)) }

// Frame gives a frame. Its values are read when asked for.
func (s *Stack) Frame(index int) *Frame {
	f := s.inner.Frame(index)
	return &Frame{Place: s.Place(index), Stack: s, Index: index, SP: f.SP, CFA: f.CFA, FoundBy: f.FoundBy, AfterGap: f.AfterGap}
}

// Focus gives the frame to look at first: the program's own, behind abort, assert and any crash handler.
func (s *Stack) Focus() int {
	snapshot, start := s.Thread.snapshot, 0
	if s.Thread.Crashed {
		start, _ = reading(snapshot, func() int { return snapshot.diagnosis.Blamed(s.inner) })
	}
	return s.inner.Focus(start)
}

// Hidden reports whether a frame is an interpreter's own, which a view of the stack may leave out from between the managed ones.
func (s *Stack) Hidden(index int) bool { return s.inner.Hidden(index) }

// StackKey is equal for stacks that stand at the same places, in one snapshot or in several of one process.
type StackKey = stack.Key

// Key identifies the stack's places.
func (s *Stack) Key() StackKey { return s.inner.Key() }

// Cycle is recursion: the functions of Period frames from Start on, Repeats times over.
type Cycle = stack.Cycle

// Cycles finds the recursion that is long enough to fold.
func (s *Stack) Cycles() []Cycle { return slices.Clone(s.inner.Cycles()) }

// LongestCycle gives the recursion with the most frames. Where there is none, its Repeats is zero.
func (s *Stack) LongestCycle() Cycle { return s.inner.LongestCycle() }

// Kind is the sort of a frame.
type Kind = stack.Kind

// The kinds of frame.
const (
	Normal      = stack.Normal
	Inlined     = stack.Inlined
	TailCall    = stack.TailCall // It left by a jump, and is no longer on the stack.
	Signal      = stack.Signal   // The trampoline between a handler and what it interrupted.
	JIT         = stack.JIT
	Interpreted = stack.Interpreted
	Suspended   = stack.Suspended // An async function or a coroutine that waits to be resumed. It has no PC.
	Recorded    = stack.Recorded  // A call of an earlier time, of which a sanitizer has kept the place.
)

// Place is where in the program a frame stands. All frames that stand there share it.
type Place struct {
	PC       Addr // The return address, in a caller. An inlined or interpreted frame has its host's.
	Kind     Kind
	Function string // Qualified and demangled, without parameter types.
	File     string
	Line     int
	Language string  // Of managed code, such as "csharp".
	ILOffset *int    // In the bytecode of a compiled method.
	Module   *Module // Nil outside all modules.
	Library  bool    // It is in the plumbing of a language's runtime or standard library.
	// OneOf lists the functions that share this code, where nothing shows which was called. Function is only one of them.
	OneOf []string
	// NameIsGuess is set where Function is from a record that may be out of date.
	NameIsGuess bool

	title    string
	checksum []byte
}

func (s *Snapshot) placeOf(p *stack.Place) *Place {
	return p.Public.Get(func() any {
		return &Place{
			PC: p.PC.Addr, Kind: cmp.Or(p.As, p.Kind), Function: p.Function, File: p.File, Line: p.Line, Language: p.Language, ILOffset: p.Bytecode,
			Module: s.moduleOf(p.Module), Library: p.Library, OneOf: p.OneOf, NameIsGuess: p.NameIsGuess, title: p.Title(), checksum: p.Checksum,
		}
	}).(*Place)
}

// Title names the place: its function, or else its offset in its module.
func (p *Place) Title() string { return cmp.Or(p.title, p.Function) }

// Offset is the PC as the module's file has it, which is the same in every run.
func (p *Place) Offset() Addr {
	if p.Module == nil {
		return p.PC
	}
	return Addr(p.Module.module.Bias.ToFile(p.PC))
}

// Position writes a file with its line, if it has one.
func Position(file string, line int) string { return stack.Position(file, line) }
