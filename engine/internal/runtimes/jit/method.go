// Package jit describes code that was compiled while the process ran. Each source, such as a perf map or
// a runtime's own records, fills in what it knows of a Method when a frame asks.
package jit

import (
	"iter"
	"slices"
	"sort"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/code/cfi"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/expr"
	"cairn/engine/internal/values/variable"
)

// Source knows some of a process's generated code. It is safe for concurrent use.
type Source interface {
	// MethodAt gives the method whose code holds addr, or nil.
	MethodAt(addr arch.Addr) *Method
}

// Method is one compiled body of a method. Its functions are nil where the source has nothing to say.
type Method struct {
	Name       string
	Start, End arch.Addr
	File       string // Of its source, where the positions do not say.
	Language   string // Of managed code.
	MayBeStale bool   // Its code may have been replaced since the source was written.

	States    iter.Seq2[cfi.Row, error] // How to step over it.
	Positions func() []Position         // By address.
	// Variables reads those of a frame that stands at addr.
	Variables func(frame expr.Frame, addr arch.Addr, style variable.Style) (parameters, locals []variable.Variable)
}

// IsPlumbing reports whether the method is the runtime's or its standard library's, by its name.
func (m *Method) IsPlumbing() bool {
	prefixes := []string{"(wrapper ", "(trampoline) ", "System.", "Mono.", "java.", "jdk.", "sun.", "Interpreter", "StubRoutines", "Builtin", "BytecodeHandler:"}
	return strings.HasPrefix(m.File, "node:") || slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(m.Name, prefix) })
}

// Position ties the code from Addr on to the bytecode and the source that it came from.
type Position struct {
	Addr   arch.Addr
	Offset int // In the bytecode, or NoOffset.
	Line   dwarf.Line
}

// NoOffset stands for an unknown place in the bytecode.
const NoOffset = -1

// PositionAt tells where the code at addr came from.
func (m *Method) PositionAt(addr arch.Addr) Position {
	if m.Positions != nil {
		positions := m.Positions()
		if i := sort.Search(len(positions), func(i int) bool { return positions[i].Addr > addr }); i > 0 {
			return positions[i-1]
		}
	}
	return Position{Addr: m.Start, Offset: NoOffset, Line: dwarf.Line{File: dwarf.File{Path: m.File}}}
}
