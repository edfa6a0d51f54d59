package golang

import (
	"encoding/binary"
	"errors"
	"go/scanner"
	"go/token"
	"slices"
	"strings"

	"github.com/go-delve/delve/pkg/dwarf/op"
	"github.com/go-delve/delve/pkg/proc"

	"cairn/engine/arch"
	"cairn/engine/internal/variable"
	"cairn/engine/unwind"
)

// Frame is a Go frame that Cairn's unwinder found.
type Frame struct {
	Cursor  unwind.Cursor
	Inlined int  // How many calls are inlined inside it.
	Hex     bool // Whole numbers are shown in hexadecimal.
}

// maxInlined bounds the calls inlined at one address.
const maxInlined = 64

// probe is a thread's registers with only a place in the code, by which Delve is asked what stands there.
type probe struct {
	proc.Registers
	arch   *arch.Arch
	pc, sp uint64
}

func (p probe) PC() uint64            { return p.pc }
func (p probe) GAddr() (uint64, bool) { return 0, true }

func (p probe) Slice(bool) ([]proc.Register, error) {
	names := map[*arch.Arch][2]string{arch.AMD64: {"rip", "rsp"}, arch.ARM64: {"pc", "sp"}, arch.I386: {"eip", "esp"}}[p.arch]
	return proc.AppendUint64Register(proc.AppendUint64Register(nil, names[0], p.pc), names[1], p.sp), nil
}

// scope gives Delve's scope for a frame, with the registers that the unwinder knows there and no others.
func (p *Program) scope(f *Frame) (*proc.EvalScope, error) {
	a, pc := p.memory.Arch, f.Cursor.PC().Within()
	frames, known := p.frames[pc]
	if !known {
		at := &thread{id: -1 - len(p.frames), process: p.target.Process.(*process), decoded: probe{arch: a, pc: uint64(pc), sp: uint64(f.Cursor.SP())}}
		frames, _ = proc.ThreadStacktrace(p.target, at, maxInlined)
		frames = frames[:slices.IndexFunc(frames, func(f proc.Stackframe) bool { return !f.Inlined })+1]
		p.frames[pc] = frames
	}
	cfa, err := f.Cursor.CFA()
	if err != nil {
		return nil, err
	}
	if f.Inlined < 0 || f.Inlined >= len(frames) || frames[f.Inlined].Call.Fn == nil {
		return nil, errors.New("no function is known to Delve here")
	}
	frame := frames[f.Inlined]
	old := frame.Regs
	frame.Regs = *op.NewDwarfRegisters(old.StaticBase, nil, binary.LittleEndian, old.PCRegNum, old.SPRegNum, old.BPRegNum, old.LRRegNum)
	frame.Regs.CFA, frame.Regs.FrameBase = int64(cfa), int64(cfa)
	// Go's location lists say where a variable is during a call at the return address, not at the call.
	frame.Regs.AddReg(old.PCRegNum, op.DwarfRegisterFromUint64(uint64(f.Cursor.PC().Addr)))
	frame.Regs.AddReg(old.SPRegNum, op.DwarfRegisterFromUint64(uint64(f.Cursor.SP())))
	for i := 0; i < len(a.Registers) && !f.Cursor.PC().Return; i++ {
		if contents, err := f.Cursor.RegisterBytes(a.Registers[i].Number); err == nil {
			frame.Regs.AddReg(uint64(a.Registers[i].Number), op.DwarfRegisterFromBytes(slices.Clone(contents)))
		}
	}
	return proc.FrameToScope(p.target, p.target.Memory(), nil, 0, frame), nil
}

// read runs work in a frame's scope. If that fails, the one variable that it gives says why.
func (p *Program) read(f *Frame, name string, work func(*values) ([]variable.Variable, error)) (found []variable.Variable) {
	err := p.delve(func() error {
		scope, err := p.scope(f)
		if err == nil {
			found, err = work(&values{p, scope, f.Hex})
		}
		return err
	})
	if err != nil {
		return []variable.Variable{{Name: name, Unavailable: reason(err)}}
	}
	return found
}

// Parameters reads a frame's parameters.
func (p *Program) Parameters(f *Frame) []variable.Variable {
	return p.read(f, "", func(s *values) ([]variable.Variable, error) {
		all, err := s.scope.FunctionArguments(shallow)
		return s.convertAll(slices.DeleteFunc(all, isResult)), err
	})
}

// Locals reads a frame's variables, innermost first, and then its named results.
func (p *Program) Locals(f *Frame) []variable.Variable {
	return p.read(f, "", func(s *values) ([]variable.Variable, error) {
		all, err := s.scope.LocalVariables(shallow)
		slices.Reverse(all)
		arguments, _ := s.scope.FunctionArguments(shallow)
		return s.convertAll(append(all, slices.DeleteFunc(arguments, func(v *proc.Variable) bool { return !isResult(v) })...)), err
	})
}

// Evaluate works out a Go expression in a frame. Delve calls no function for it, and cannot write.
func (p *Program) Evaluate(f *Frame, expression string) []variable.Variable {
	return p.read(f, expression, func(s *values) ([]variable.Variable, error) {
		names := identifiers(expression)
		inScope, _ := s.scope.Locals(0, "")
		for _, v := range inScope {
			if why := s.invented(v); why != "" && names[v.Name] && v.Flags&proc.VariableShadowed == 0 {
				return nil, errors.New(v.Name + " is " + why)
			}
		}
		v, err := s.scope.EvalExpression(expression, shallow)
		if err != nil {
			return nil, err
		}
		return []variable.Variable{s.convert(expression, v)}, nil
	})
}

// identifiers gives the names in an expression, other than those of fields.
func identifiers(expression string) map[string]bool {
	var words scanner.Scanner
	words.Init(token.NewFileSet().AddFile("", -1, len(expression)), []byte(expression), nil, 0)
	names := map[string]bool{}
	for last := token.ILLEGAL; last != token.EOF; {
		_, kind, name := words.Scan()
		names[name], last = names[name] || kind == token.IDENT && last != token.PERIOD, kind
	}
	return names
}

func isResult(v *proc.Variable) bool { return v.Flags&proc.VariableReturnArgument != 0 }

func (s *values) convertAll(all []*proc.Variable) (converted []variable.Variable) {
	for _, v := range all {
		// A result with no name holds nothing until the function returns, and the names with a dot are the compiler's.
		if !strings.HasPrefix(v.Name, "~r") && !strings.HasPrefix(v.Name, ".") {
			converted = append(converted, s.convert(v.Name, v))
		}
	}
	return converted
}
