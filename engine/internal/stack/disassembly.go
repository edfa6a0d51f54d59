package stack

import (
	"cairn/engine/arch"
	"cairn/engine/internal/code/dataflow"
	"cairn/engine/internal/code/effect"
	"cairn/engine/internal/code/instruction"
)

// MaxDisassembly is how many bytes of code on each side of a frame's PC are shown.
const MaxDisassembly = 64 << 10

// Instruction is one line of a disassembly.
type Instruction struct {
	Address arch.Addr
	Text    string
	File    string
	Line    int
	Target  arch.Addr // What it branches to, or the global that it uses.
	Names   string    // What lies at Target.
	Current bool      // The frame stands at it, or in the call that it makes.
}

// Disassembly decodes the function that the frame stands in. Where its start is not known, it begins at the PC.
func (f Frame) Disassembly() (lines []Instruction, err error) {
	code, err := f.Instructions()
	for _, in := range code {
		if in.Addr+MaxDisassembly >= f.PC.Addr {
			lines = append(lines, f.line(in))
		}
	}
	if len(lines) > 0 {
		return lines, nil
	}
	return nil, err
}

// Instructions decodes the frame's function from each of its starts, as only from there can x86 be cut into instructions.
func (f Frame) Instructions() (code []instruction.Instruction, err error) {
	const unbounded, longestFunction = 256, 4 << 20
	extents := f.extents()
	if len(extents) == 0 {
		extents = []dataflow.Range{{Start: f.PC.Addr, End: f.PC.Addr + unbounded}}
	}
	for _, part := range extents {
		end := min(part.End, max(part.Start, f.PC.Addr)+MaxDisassembly)
		if end-part.Start > longestFunction {
			part.Start = f.PC.Addr
		}
		for addr := part.Start; addr < end && len(code) < longestFunction; {
			in, err := instruction.Decode(f.target().Memory, addr, f.inThumb())
			if err != nil {
				return code, err
			}
			code, addr = append(code, in), addr+arch.Addr(in.Size)
		}
	}
	return code, nil
}

// inThumb reports whether a function for 32-bit Arm is in Thumb code, which its symbol's lowest bit tells.
func (f Frame) inThumb() bool {
	if !f.target().Arch.Thumb || f.Module == nil {
		return false
	}
	symbol, found := f.Module.SymbolAt(f.PC.Within())
	return !found || symbol.Thumb
}

func (f Frame) line(in instruction.Instruction) Instruction {
	within := f.PC.Within()
	line := Instruction{Address: in.Addr, Text: in.Text, Target: in.Target, Current: in.Addr <= within && within < in.Addr+arch.Addr(in.Size)}
	for _, access := range in.Accesses {
		if access.Base == instruction.None && access.Index == instruction.None && !access.Opaque {
			line.Target = arch.Addr(access.Offset)
		}
	}
	if line.Target != 0 {
		line.Names = f.target().Describe(f.target().throughStub(line.Target))
	}
	if f.code != nil && f.code.Unit != nil && f.File != "" {
		lineAt := f.code.Unit.LineAt
		if f.code.Function.Function != nil {
			lineAt = f.code.TableLineAt
		}
		source := lineAt(f.code.Module.Bias.ToFile(in.Addr))
		line.File, line.Line = source.Path, source.Number
	} else if f.code == nil && f.Module != nil && f.File != "" { // A runtime has the lines.
		source := f.target().PlacesAt(arch.PC{Addr: in.Addr}, Normal)[0]
		line.File, line.Line = source.File, source.Line
	}
	return line
}

// Called names the function that the frame's call instruction went to, or gives "".
func (f Frame) Called() string {
	t := f.target()
	if name, offset, found := t.Program.SymbolAt(t.machineCode().Destination(f.PC.Addr)); found && offset == 0 && f.PC.Return {
		return t.Program.Demangle(name)
	}
	return ""
}

// throughStub follows a stub of the procedure linkage table to the function that it is bound to.
func (t *Target) throughStub(addr arch.Addr) arch.Addr {
	if _, _, named := t.Program.SymbolAt(addr); named {
		return addr
	}
	bound := t.Memory.Field(t.machineCode().Slot(addr), 0)
	if _, offset, named := t.Program.SymbolAt(bound); named && offset == 0 {
		return bound
	}
	return addr
}

func (t *Target) machineCode() effect.Code { return effect.Code{Arch: t.Arch, Memory: t.Memory} }
