package stack

import (
	"fmt"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/base/number"
	"cairn/engine/internal/base/printable"
	"cairn/engine/internal/code/dataflow"
	"cairn/engine/unwind"
)

// Register gives an integer register's value in the frame.
func (f Frame) Register(reg arch.Reg) (uint64, error) {
	return f.Stack.scopeAt(f.Index).Register(reg)
}

// Register is a register's value in a frame, or the reason why it is not known.
type Register struct {
	Name        string
	Text        string
	Points      string // What an address is that of, if that is known.
	Saved       string // Where the value is kept.
	Unavailable string
	Float       bool
	InPlace     bool // The thread's own register of this name still holds it.
}

// Registers reads the frame's registers.
func (f Frame) Registers() (registers []Register) {
	s := f.Stack.scopeAt(f.Index)
	cursor := f.Stack.cursorAt(s.cursor.host)
	for _, register := range s.Memory.Arch.Registers {
		shown := Register{Name: register.Name, Float: register.Float}
		contents, err := cursor.RegisterBytes(register.Number)
		if s.gone && (!register.Preserved || register.Number == f.target().Arch.SP) {
			contents, err = s.RegisterBytes(register.Number)
		}
		if err != nil {
			shown.Unavailable = err.Error()
		} else {
			shown.Text = registerText(contents, s.Memory.Arch)
		}
		if err == nil && !register.Float {
			shown.Points = f.target().Describe(arch.Addr(s.Memory.Arch.Uint(contents)))
		}
		if err == nil && (!s.gone || register.Preserved) {
			at := cursor.SavedAt(register.Number)
			shown.Saved, shown.InPlace = at.String(), at.Storage == unwind.InRegister && at.Register.Number == register.Number
		}
		registers = append(registers, shown)
	}
	return registers
}

func registerText(contents []byte, a *arch.Arch) string {
	return "0x" + number.Read(contents, a.Format).Int(128, false).Text(16)
}

// Detail is a fact about a frame.
type Detail struct{ Name, Text string }

var foundByText = map[unwind.Method]string{
	unwind.ByRegisters:     "the thread's registers",
	unwind.ByCFI:           "unwind tables",
	unwind.BySignalContext: "the registers that the signal saved",
	unwind.ByCallSite:      "its caller's call site, as it left by a tail call",
	unwind.ByRuntime:       "the language runtime's records",
	unwind.ByFramePointer:  "the frame pointer (a guess)",
	unwind.ByCodeAnalysis:  "analysis of the code (a guess)",
	unwind.ByScan:          "a scan of the stack (a guess)",
	unwind.ByAssumption:    "your own choice of PC and SP",
}

// Details tells where the frame stands, how it was found, and how its caller is.
func (f Frame) Details() (details []Detail) {
	add := func(known bool, name string, format string, args ...any) {
		if known {
			details = append(details, Detail{name, printable.String(fmt.Sprintf(format, args...))})
		}
	}
	cursor, gone, declared := f.Cursor(), f.Stack.frames.at(f.Index).gone, f.Declared()
	add(true, "Function", "%s", f.Title())
	add(f.OneOf != nil, "Shared by", "%s, which have identical code", strings.Join(f.OneOf, ", "))
	add(f.Kind != Normal, "Kind", "%s", f.Kind)
	add(f.File != "", "Line", "%s", Position(f.File, f.Line))
	add(declared.Path != "", "Declared", "%v", declared)
	if f.Module != nil {
		add(true, "Module", "%s", f.Module.Path)
	}
	add(f.PC.Addr != 0 || f.Kind != Interpreted, "PC", "%v", f.PC.Addr)
	add(f.SP != 0, "SP", "%v", f.SP)
	add(f.CFA != 0, "CFA", "%v", f.CFA)
	for _, extent := range f.extents() {
		add(true, "Code", "%v to %v", extent.Start, extent.End)
	}
	add(true, "Found by", "%s", foundByText[f.FoundBy])
	add(f.AfterGap, "Gap", "frames may be missing between this one and the one before")
	add(!gone && f.Kind != Interpreted && cursor.Rule() != "", "Unwind rule", "%s", cursor.Rule())
	return details
}

// extents gives the code of the function that hosts the frame.
func (f Frame) extents() []dataflow.Range {
	if f.code != nil && f.code.Function.Function != nil {
		return rangesOf(f.code.Function)
	}
	if procedure, err := f.target().Space.ProcedureAt(f.PC.Within()); err == nil {
		return []dataflow.Range{{Start: procedure.Start, End: procedure.End}}
	}
	return nil
}
