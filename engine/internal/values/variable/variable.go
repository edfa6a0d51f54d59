// Package variable is a value ready to be shown, whichever language or runtime it came from, and the paths that lead to its parts.
package variable

import (
	"errors"

	"cairn/engine/arch"
	"cairn/engine/internal/base/printable"
	"cairn/engine/internal/debug/expr"
)

// Style is how values are shown.
type Style struct {
	Hex bool // Whole numbers in hexadecimal.
	Raw bool // No formatters: every type as the debug information has it.
}

// Origin is where a value was found.
type Origin string

// The origins of values.
const (
	Memory       Origin = "memory"
	Register     Origin = "register"
	Constant     Origin = "constant"
	Computed     Origin = "computed"
	EntryValue   Origin = "entry-value"
	CodeAnalysis Origin = "code-analysis"
)

// When is the time at which a variable had a value.
type When uint8

// The times.
const (
	OnEntry When = iota + 1
	Now
	Earlier // Of a parameter whose place on entry is not known: it had the value at some time in this call.
)

func (w When) String() string { return [...]string{"", "entry", "now", "earlier"}[w] }

// ProofLine is one line of the proof of a value: an instruction, or what was found.
type ProofLine struct {
	Frame    int
	Function string
	Address  arch.Addr // Zero for what was found.
	Text     string
}

// Shape is what a value is to its programmer, whatever its type.
type Shape uint8

// The shapes. Those from Record on are written as their parts.
const (
	Phrase Shape = iota
	Number
	Pointer
	String
	Wrapper
	Record
	Tuple
	Sequence
	Map
)

// IsAggregate reports whether such a value is written as its members or elements.
func (s Shape) IsAggregate() bool { return s >= Record }

// Absence is the kind of reason why a value is missing.
type Absence uint8

// The kinds of absence.
const (
	Present Absence = iota
	Unreadable
	OptimisedOut
	Corrupt
)

// ErrCorrupt marks a container whose own bookkeeping makes no sense.
var ErrCorrupt = errors.New("it is uninitialised or corrupt")

// AbsenceOf gives the kind of an error.
func AbsenceOf(err error) Absence {
	switch {
	case errors.Is(err, expr.ErrOptimisedOut):
		return OptimisedOut
	case errors.Is(err, ErrCorrupt):
		return Corrupt
	}
	return Unreadable
}

// Variable is a named value, or the reason why it has none.
type Variable struct {
	Name        string
	Type        string
	Text        string // As its language would write it, on one line, with control characters escaped.
	Number      string // In decimal, for whole numbers and pointers.
	Origin      Origin
	Unavailable string // Why there is no value, for people.
	Absence     Absence
	Shape       Shape
	Cut         bool      // Text leaves some of it out.
	Static      bool      // Of a member: it is its class's, and not the object's.
	Premature   bool      // Of a local: the frame stands above its declaration, so it holds what was left there.
	Step        Step      // Of a part: how it is reached from the whole.
	When        When      // Of an Entry.
	Size        uint64    // In bytes, or zero if that is not known.
	Length      uint64    // How many elements a container has. For a string it is zero where only reading would tell.
	Address     arch.Addr // Where it lies, if in memory.
	Target      arch.Addr // Where it points, if it is a pointer or an object's reference.
	Depth       int       // Of a local: how many blocks lie between its own and the function.
	Entry       *Variable // A parameter as it was passed, where it has changed or is lost since.
	Parts       Parts     // Nil where it has none.

	// Referent is equal for variables of one snapshot and style that have the same parts, in any frame. Its zero says nothing.
	Referent Referent

	KnowsMethods bool // The evaluator that gave it has worked out any methods of containers itself.

	// Proof is set for a value that was recovered from the code.
	Proof func() []ProofLine
	// WholeText reads a string in full, unquoted, up to limit characters. It is nil for other values.
	WholeText func(limit int) (string, error)
}

// Referent is an object that variables point to.
type Referent struct {
	Addr arch.Addr
	As   any // A pointer to whatever says how it is read, such as its type.
}

// Absent is a variable that has no value.
func Absent(name string, why error) Variable {
	return Variable{Name: printable.String(name), Unavailable: printable.String(why.Error()), Absence: AbsenceOf(why)}
}

// Parts are the members, elements or pointee of a variable, read when asked for.
type Parts interface {
	// Len counts the parts.
	Len() int
	// Page reads up to count parts, from index start on. It puts them in room if they fit.
	Page(room []Variable, start, count int) []Variable
	// Index finds the first part of a name, or gives -1.
	Index(name string) int
	// Spell writes a part as its language would, given the expression of the whole. A namesake may hide the part.
	Spell(whole string, step Step, name string) string
}
