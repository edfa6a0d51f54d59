// Package variable is a value ready to be shown, whichever language or runtime it came from.
package variable

import "cairn/engine/arch"

// Style is how values are shown.
type Style struct {
	Hex bool // Whole numbers in hexadecimal.
	Raw bool // No formatters: every type as the debug information has it.
}

// Origin is where a value was found.
type Origin string

// The origins of values.
const (
	Memory     Origin = "memory"
	Register   Origin = "register"
	Constant   Origin = "constant"
	Computed   Origin = "computed"
	EntryValue Origin = "entry-value"
)

// Variable is a named value, or the reason why it has none.
type Variable struct {
	Name        string
	Type        string
	Text        string // As its language would write it, on one line, with control characters escaped.
	Number      string // In decimal, for whole numbers and pointers.
	Origin      Origin
	Unavailable string    // Why there is no value.
	Address     arch.Addr // Where it lies, if in memory.
	Depth       int       // Of a local: how many blocks lie between its own and the function.
	Entry       *Variable // A parameter as it was passed, where it has changed or is lost since.
	Parts       Parts     // Nil where it has none.

	// WholeText reads a string in full, unquoted, up to limit bytes. It is nil for other values.
	WholeText func(limit int) (string, error)
}

// Parts are the members, elements or pointee of a variable, read when asked for.
type Parts interface {
	// Len counts the parts.
	Len() int
	// Page reads up to count parts, from index start on.
	Page(start, count int) []Variable
}
