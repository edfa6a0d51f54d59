package golang

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"go/scanner"
	"go/token"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"unique"

	"github.com/go-delve/delve/pkg/dwarf/op"
	"github.com/go-delve/delve/pkg/proc"

	"cairn/engine/arch"
	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/stack"
	"cairn/engine/internal/values/variable"
	"cairn/engine/unwind"
)

// frameScope has Delve read a frame's variables.
type frameScope struct {
	*Runtime
	inlined int // How many calls are inlined inside the frame.
}

// frame is a Go frame that Cairn's unwinder found, in one copy of the program.
type frame struct {
	*Program
	*site
	cursor unwind.Cursor
	style  variable.Style
}

// open gives nil where Delve cannot read the program, which Problems explains.
func (s frameScope) open(f stack.Frame) *frame {
	if f.Kind == stack.Signal || f.Module != s.module() {
		return nil
	}
	first, err := s.program()
	if err != nil {
		return nil
	}
	if all := s.roster(); all.scheduler != nil {
		all.scheduler.visit(f.SP)
	}
	program, cursor := s.copies.choose(first), f.Cursor()
	return &frame{program, program.siteAt(cursor.PC(), s.inlined, f.Function), cursor, f.Style}
}

// maxInlined bounds the calls inlined at one address.
const maxInlined = 64

// site is what all frames share that stand at one address, so deep in its inlined calls.
type site struct {
	probed proc.Stackframe
	err    error

	parameters, locals, results constantAnswer // Learnt from the first frame that is read.
}

type siteKey struct {
	pc      arch.PC
	inlined int
}

// constantAnswer holds variables that have no value in any frame of a site. Most frames of a waiting goroutine have no others.
// It saves 21% of the CPU time of a report with all values on a program with many goroutines.
type constantAnswer = atomic.Pointer[[]variable.Variable]

func (p *Program) siteAt(pc arch.PC, inlined int, function string) *site {
	return p.sites.Get(siteKey{pc, inlined}, func() *site {
		s := new(site)
		s.err = p.delve(func() error {
			frames, _ := proc.ThreadStacktrace(p.target, p.threadWith(probe{pc: pc.Within()}, zeros{}), maxInlined)
			host := slices.IndexFunc(frames, func(f proc.Stackframe) bool { return !f.Inlined })
			if inlined > host || frames[inlined].Call.Fn == nil {
				return errors.New("no function is known to Delve here")
			}
			if !sameFunction(frames[inlined].Call.Fn.Name, function) {
				return errors.New("the debug information has another function here")
			}
			s.probed = frames[inlined]
			return nil
		})
		return s
	})
}

// sameFunction compares a name from DWARF with one from the runtime's table, which writes type arguments differently.
func sameFunction(a, b string) bool {
	a, _, _ = strings.Cut(names.Short(a), "[")
	b, _, _ = strings.Cut(b, "[")
	return strings.TrimSuffix(a, ".abi0") == strings.TrimSuffix(b, ".abi0")
}

// scope gives Delve's scope for a frame, with the registers that the unwinder knows there and no others.
func (f *frame) scope() (*proc.EvalScope, error) {
	cfa, err := f.cursor.CFA()
	err = cmp.Or(err, f.err)
	if err != nil {
		return nil, err
	}
	a, frame := f.memory.Arch, f.probed
	old := frame.Regs
	frame.Regs = *op.NewDwarfRegisters(old.StaticBase, nil, binary.LittleEndian, old.PCRegNum, old.SPRegNum, old.BPRegNum, old.LRRegNum)
	frame.Regs.CFA, frame.Regs.FrameBase = int64(cfa), int64(cfa)
	// Go's location lists say where a variable is during a call at the return address, not at the call.
	frame.Regs.AddReg(old.PCRegNum, op.DwarfRegisterFromUint64(uint64(f.cursor.PC().Addr)))
	frame.Regs.AddReg(old.SPRegNum, op.DwarfRegisterFromUint64(uint64(f.cursor.SP())))
	for i := 0; i < len(a.Registers) && !f.cursor.PC().Return; i++ {
		if contents, err := f.cursor.RegisterBytes(a.Registers[i].Number); err == nil {
			frame.Regs.AddReg(uint64(a.Registers[i].Number), op.DwarfRegisterFromBytes(slices.Clone(contents)))
		}
	}
	return proc.FrameToScope(f.target, f.target.Memory(), nil, 0, frame), nil
}

// read has work load variables in a frame's scope, and shows them. If that fails, the one variable that it gives says why.
// What is optimised out at a call is so in every frame there. Such an answer is kept in constant, and given again from there.
func (f *frame) read(constant *constantAnswer, work func(*values) ([]*proc.Variable, error)) []variable.Variable {
	if known := constant.Load(); known != nil {
		return *known
	}
	s, isConstant := &values{program: f.Program}, false
	var loaded []*proc.Variable
	err := f.delve(func() (err error) {
		s.scope, err = f.scope()
		if err != nil {
			return err
		}
		loaded, err = work(s)
		hasFixedTypes := !strings.Contains(f.probed.Call.Fn.Name, "[") || f.process.memory.reads == 0 // Generic code reads its dictionary.
		isConstant = f.cursor.PC().Return && (hasFixedTypes || len(loaded) == 0)
		return err
	})
	if err != nil {
		return []variable.Variable{variable.Absent("", reason(err))}
	}
	found, printer := make([]variable.Variable, len(loaded)), s.printer(f.style)
	for i, v := range loaded {
		found[i] = printer.Variable(v.Name, v)
		if target := found[i].Target; v.Kind == reflect.Pointer && target != 0 && !isMadeUp(uint64(target)) {
			found[i].Referent = variable.Referent{Addr: target, As: unique.Make(found[i].Type)} // Each copy has its own types.
		}
		isConstant = isConstant && found[i].Absence == variable.OptimisedOut
	}
	if isConstant {
		constant.Store(new(found))
	}
	return found
}

// Parameters is for stack.Scope. The caller must not change them.
func (s frameScope) Parameters(of stack.Frame) []variable.Variable {
	f := s.open(of)
	if f == nil {
		return nil
	}
	return f.arguments(&f.parameters, false)
}

// Locals is for stack.Scope. The innermost come first, and the named results last. The caller must not change them.
func (s frameScope) Locals(of stack.Frame) []variable.Variable {
	f := s.open(of)
	if f == nil {
		return nil
	}
	locals := f.read(&f.locals, func(s *values) ([]*proc.Variable, error) {
		all, err := s.scope.LocalVariables(shallow)
		slices.Reverse(all)
		return slices.DeleteFunc(all, isHidden), err
	})
	if len(locals) == 1 && locals[0].Name == "" { // The frame cannot be read.
		return locals
	}
	return append(slices.Clip(locals), f.arguments(&f.results, true)...)
}

// arguments reads the parameters or else the results, which Delve lists together.
func (f *frame) arguments(constant *constantAnswer, results bool) []variable.Variable {
	return f.read(constant, func(s *values) ([]*proc.Variable, error) {
		all, err := s.scope.FunctionArguments(shallow)
		return slices.DeleteFunc(all, func(v *proc.Variable) bool { return isResult(v) != results || isHidden(v) }), err
	})
}

// Evaluate is for stack.Evaluator. Delve calls no function for an expression, and cannot write.
func (s frameScope) Evaluate(of stack.Frame, expression string) variable.Variable {
	f := s.open(of)
	if f == nil {
		return variable.Variable{Unavailable: "Go values cannot be read in this program"}
	}
	return f.read(new(constantAnswer), func(s *values) ([]*proc.Variable, error) {
		used := identifiers(expression)
		inScope, _ := s.scope.Locals(0, "")
		for _, v := range inScope {
			if err := s.invented(v); err != nil && used[v.Name] && v.Flags&proc.VariableShadowed == 0 {
				return nil, fmt.Errorf("%s is %w", v.Name, err)
			}
		}
		v, err := s.scope.EvalExpression(expression, shallow)
		if err != nil {
			return nil, err
		}
		named := *v // Delve has only one nil.
		named.Name = expression
		return []*proc.Variable{&named}, nil
	})[0]
}

// identifiers gives the names in an expression, other than those of fields.
func identifiers(expression string) map[string]bool {
	var words scanner.Scanner
	words.Init(token.NewFileSet().AddFile("", -1, len(expression)), []byte(expression), nil, 0)
	used := map[string]bool{}
	for last := token.ILLEGAL; last != token.EOF; {
		_, kind, name := words.Scan()
		used[name], last = used[name] || kind == token.IDENT && last != token.PERIOD, kind
	}
	return used
}

func isResult(v *proc.Variable) bool { return v.Flags&proc.VariableReturnArgument != 0 }

// isHidden is true of a result with no name, which holds nothing until the function returns, and of the compiler's own variables.
func isHidden(v *proc.Variable) bool {
	return strings.HasPrefix(v.Name, "~r") || strings.HasPrefix(v.Name, ".")
}
