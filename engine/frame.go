package engine

import (
	"fmt"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/base/number"
	"cairn/engine/internal/debug/expr"
	"cairn/engine/internal/values/pretty"
	"cairn/engine/internal/values/value"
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

// cursor gives the cursor on the frame's host. It runs within read.
func (f *Frame) cursor() unwind.Cursor { return f.Stack.cursorAt(int(f.Stack.frames.at(f.Index).host)) }

// Styled gives the frame with its values shown in another style.
func (f *Frame) Styled(style Style) *Frame {
	if style == f.style {
		return f
	}
	styled := *f
	styled.style = style
	return &styled
}

// show makes a value ready to be shown in the frame's style.
func (f *Frame) show(name string, v value.Value) variable.Variable {
	return pretty.Printer{Style: f.style, Recent: &f.snapshot().shown}.Variable(name, v)
}

// Parameters reads the function's parameters.
func (f *Frame) Parameters() []*Variable {
	return f.readVariables(func() []*Variable {
		if f.foreign != nil {
			return f.publishAll(f.foreign.parameters(f))
		}
		return f.read(f.declarations().parameters)
	})
}

// Locals reads the variables in scope, innermost block first, with the function's statics.
func (f *Frame) Locals() []*Variable {
	return f.readVariables(func() []*Variable {
		if f.foreign != nil {
			return f.publishAll(f.foreign.locals(f))
		}
		return f.read(f.declarations().locals)
	})
}

func (f *Frame) read(declared []declaration) []*Variable {
	if len(declared) == 0 {
		return nil
	}
	s := f.Stack.scopeAt(f.Index)
	return f.publish(len(declared), func(i int) variable.Variable {
		d := &declared[i]
		now := s.locate(d)
		shown := f.show(d.name, now)
		if shown.Depth = d.depth; d.inRegister && shown.Origin != EntryValue {
			shown.Entry = f.onEntry(s, d, now, shown.Text)
		}
		return shown
	})
}

// onEntry gives a parameter as it was passed, or nil unless that is known and differs from what it is now.
func (f *Frame) onEntry(s *scope, d *declaration, now value.Value, text string) *variable.Variable {
	passed, err := s.Passed(expr.Argument{Register: d.passedIn})
	if err != nil {
		return nil
	}
	if then := s.fromCaller(d, passed); !then.SameScalar(now) {
		if entry := f.show(d.name, then); entry.Text != text && entry.Unavailable == "" {
			return new(entry)
		}
	}
	return nil
}

func (s *scope) fromCaller(d *declaration, passed expr.Value) value.Value {
	return s.Located(d.t, []expr.Piece{{Kind: expr.Computed, Value: passed, FromEntry: true}})
}

// Declared tells where the frame's function is declared.
func (f *Frame) Declared() (file string, line int) {
	_ = f.snapshot().read(func() {
		declared := f.scope.Declared()
		file, line = declared.Path, declared.Number
	})
	return file, line
}

// Register is a register's value in a frame, or the reason why it is not known.
type Register struct {
	Name        string
	Text        string
	Points      string // What an address is that of, if that is known.
	Saved       string // Where the value is kept.
	Unavailable string
	Float       bool
}

// Registers reads the frame's registers.
func (f *Frame) Registers() []Register {
	registers, _ := reading(f.snapshot(), func() (registers []Register) {
		s := f.Stack.scopeAt(f.Index)
		cursor := f.Stack.cursorAt(s.cursor.host)
		for _, register := range s.Memory.Arch.Registers {
			shown := Register{Name: register.Name, Float: register.Float}
			contents, err := cursor.RegisterBytes(register.Number)
			if s.gone {
				contents, err = s.RegisterBytes(register.Number)
			}
			if err != nil {
				shown.Unavailable = err.Error()
			} else if shown.Text = registerText(contents, s.Memory.Arch); !register.Float {
				shown.Points = f.snapshot().describe(Addr(s.Memory.Arch.Uint(contents)))
			}
			if err == nil && (!s.gone || register.Preserved) {
				shown.Saved = cursor.SavedAt(register.Number).String()
			}
			registers = append(registers, shown)
		}
		return registers
	})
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
func (f *Frame) Details() []Detail {
	details, _ := reading(f.snapshot(), func() (details []Detail) {
		add := func(known bool, name string, format string, args ...any) {
			if known {
				details = append(details, Detail{name, Printable(fmt.Sprintf(format, args...))})
			}
		}
		cursor, gone, declared := f.cursor(), f.Stack.frames.at(f.Index).gone, f.scope.Declared()
		add(true, "Function", "%s", f.Title())
		add(f.OneOf != nil, "Shared by", "%s, which have identical code", strings.Join(f.OneOf, ", "))
		add(f.Kind != Normal, "Kind", "%s", f.Kind)
		add(f.File != "", "Line", "%s", Position(f.File, f.Line))
		add(declared.Path != "", "Declared", "%v", declared)
		if f.Module != nil {
			add(true, "Module", "%s", f.Module.Path)
		}
		add(true, "PC", "%v", f.PC)
		add(f.SP != 0, "SP", "%v", f.SP)
		add(f.CFA != 0, "CFA", "%v", f.CFA)
		for _, extent := range f.extents() {
			add(true, "Code", "%v to %v", extent.start, extent.end)
		}
		add(true, "Found by", "%s", foundByText[f.FoundBy])
		add(f.AfterGap, "Gap", "frames may be missing between this one and the one before")
		add(!gone && cursor.Rule() != "", "Unwind rule", "%s", cursor.Rule())
		return details
	})
	return details
}

type extent struct{ start, end Addr }

// extents gives the code of the function that hosts the frame.
func (f *Frame) extents() (extents []extent) {
	if f.code != nil && f.code.Function.Function != nil {
		for _, r := range f.code.Ranges {
			extents = append(extents, extent{f.code.Module.Bias.ToProcess(r.Low), f.code.Module.Bias.ToProcess(r.High)})
		}
	} else if procedure, err := f.snapshot().space.ProcedureAt(f.pc.Within()); err == nil {
		extents = append(extents, extent{procedure.Start, procedure.End})
	}
	return extents
}
