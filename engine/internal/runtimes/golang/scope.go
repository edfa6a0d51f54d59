package golang

import (
	"cmp"
	"encoding/binary"
	"errors"
	"go/scanner"
	"go/token"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/go-delve/delve/pkg/dwarf/op"
	"github.com/go-delve/delve/pkg/proc"

	"cairn/engine/arch"
	"cairn/engine/internal/values/variable"
	"cairn/engine/unwind"
)

// Frame is a Go frame that Cairn's unwinder found.
type Frame struct {
	Cursor  unwind.Cursor
	Inlined int // How many calls are inlined inside it.
	Style   variable.Style
}

// maxInlined bounds the calls inlined at one address.
const maxInlined = 64

// site is what all frames share that stand at one address, so deep in its inlined calls.
type site struct {
	frame proc.Stackframe
	err   error

	// What follows is learnt from the first frame that is read.
	lacksResults       atomic.Bool
	parameters, locals constantAnswer
}

type siteKey struct {
	pc      arch.PC
	inlined int
}

// constantAnswer holds variables that have no value in any frame of a site. Most frames of a waiting goroutine have no others.
type constantAnswer = atomic.Pointer[[]variable.Variable]

func (p *Program) siteOf(f *Frame) *site {
	pc := f.Cursor.PC()
	return p.sites.Get(siteKey{pc, f.Inlined}, func() *site {
		s := new(site)
		s.err = p.delve(func() error {
			frames, _ := proc.ThreadStacktrace(p.target, p.threadWith(probe{pc: pc.Within()}, zeros{}), maxInlined)
			host := slices.IndexFunc(frames, func(f proc.Stackframe) bool { return !f.Inlined })
			if f.Inlined < 0 || f.Inlined > host || frames[f.Inlined].Call.Fn == nil {
				return errors.New("no function is known to Delve here")
			}
			s.frame = frames[f.Inlined]
			return nil
		})
		return s
	})
}

// scope gives Delve's scope for a frame, with the registers that the unwinder knows there and no others.
func (p *Program) scope(f *Frame, at *site) (*proc.EvalScope, error) {
	cfa, err := f.Cursor.CFA()
	if err = cmp.Or(err, at.err); err != nil {
		return nil, err
	}
	a, frame := p.memory.Arch, at.frame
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
// An answer that owes nothing to the frame's memory or registers is kept in constant, and given again from there.
func (p *Program) read(f *Frame, at *site, name string, constant *constantAnswer, work func(*values) ([]variable.Variable, error)) (found []variable.Variable) {
	if known := constant.Load(); known != nil {
		return *known
	}
	p.visit(f.Cursor.SP())
	err := p.delve(func() error {
		scope, err := p.scope(f, at)
		if err != nil {
			return err
		}
		found, err = work(&values{p, scope, f.Style.Hex})
		isOwn := func(v variable.Variable) bool { return v.Unavailable != optimisedOut }
		if err == nil && f.Cursor.PC().Return && p.process.memory.reads == 0 && !slices.ContainsFunc(found, isOwn) {
			constant.Store(new(found))
		}
		return err
	})
	if err != nil {
		return []variable.Variable{{Name: name, Unavailable: reason(err)}}
	}
	return found
}

// Parameters reads a frame's parameters. The caller must not change them.
func (p *Program) Parameters(f *Frame) []variable.Variable {
	at := p.siteOf(f)
	return p.read(f, at, "", &at.parameters, func(s *values) ([]variable.Variable, error) {
		all, err := s.scope.FunctionArguments(shallow)
		return s.convertAll(slices.DeleteFunc(all, isResult)), err
	})
}

// Locals reads a frame's variables, innermost first, and then its named results. The caller must not change them.
func (p *Program) Locals(f *Frame) []variable.Variable {
	at := p.siteOf(f)
	return p.read(f, at, "", &at.locals, func(s *values) ([]variable.Variable, error) {
		all, err := s.scope.LocalVariables(shallow)
		if slices.Reverse(all); !at.lacksResults.Load() {
			results, _ := s.scope.FunctionArguments(shallow)
			results = slices.DeleteFunc(results, func(v *proc.Variable) bool { return !isResult(v) || isHidden(v) })
			at.lacksResults.Store(len(results) == 0)
			all = append(all, results...)
		}
		return s.convertAll(all), err
	})
}

// Evaluate works out a Go expression in a frame. Delve calls no function for it, and cannot write.
func (p *Program) Evaluate(f *Frame, expression string) []variable.Variable {
	return p.read(f, p.siteOf(f), expression, new(constantAnswer), func(s *values) ([]variable.Variable, error) {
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

// isHidden is true of a result with no name, which holds nothing until the function returns, and of the compiler's own variables.
func isHidden(v *proc.Variable) bool {
	return strings.HasPrefix(v.Name, "~r") || strings.HasPrefix(v.Name, ".")
}

func (s *values) convertAll(all []*proc.Variable) (converted []variable.Variable) {
	for _, v := range all {
		if !isHidden(v) {
			converted = append(converted, s.convert(v.Name, v))
		}
	}
	return converted
}
