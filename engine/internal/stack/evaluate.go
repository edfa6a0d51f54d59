package stack

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/values/eval"
	"cairn/engine/internal/values/natvis"
	"cairn/engine/internal/values/value"
	"cairn/engine/internal/values/variable"
)

// MaxFound is the most globals that a search gives.
const MaxFound = 500

var errOnlyPaths = errors.New("a runtime's variable takes no operators, only a path that exists, such as a.b[2]")

// Evaluate works out an expression in the frame. If it cannot, the variable's Unavailable points at the cause.
// What it gives must not be used if ctx has ended by then.
func (f Frame) Evaluate(ctx context.Context, expression string) variable.Variable {
	if evaluator, has := f.runtimeScope().(Evaluator); has {
		return evaluator.Evaluate(f, expression)
	}
	if result, found := f.follow(expression); found {
		return result
	}
	s := f.Stack.scopeAt(f.Index)
	result := f.showResult(expression, resolver{s, ctx}.watch(expression))
	result.KnowsMethods = f.runtimeScope() == nil
	if d := f.declarations().named(strings.TrimSpace(expression)); d != nil && result.Absence == variable.OptimisedOut {
		result.Entry = f.recovered(s, d, s.locate(d))
	} else if d != nil {
		result.Premature = d.premature
	}
	return result
}

// showResult shows what an expression gave. One that failed has no type.
func (f Frame) showResult(expression string, v value.Value) variable.Variable {
	result := f.show(expression, v)
	if result.Unavailable != "" && result.Type == "void" {
		result.Type = ""
	}
	return result
}

// ObjectAt shows what lies at an address as a value of a type.
func (f Frame) ObjectAt(name string, addr arch.Addr, t *dwarf.Type) variable.Variable {
	return f.show(name, f.Stack.scopeAt(f.Index).At(addr, t))
}

// watch works out an expression with the program's macros, and with any format after a comma.
func (s resolver) watch(expression string) value.Value {
	expanded, err := eval.Expand(expression, s.macro)
	if err != nil {
		return s.Missing(dwarf.VoidType, err)
	}
	v := natvis.Watch(expanded, &s.Context, s)
	if expanded == expression || !eval.IsFault(v.Err) {
		return v
	}
	if plain := natvis.Watch(expression, &s.Context, s); !eval.IsFault(plain.Err) {
		return plain // A variable that was declared before a macro took its name.
	}
	v.Err = fmt.Errorf("it expands to %s: %w", expanded, v.Err)
	return v
}

// macro finds the definition that a name has at the frame's line.
func (s *scope) macro(name string) (definition string, defined bool) {
	if !s.place.entry.Valid() {
		return "", false
	}
	return Frame{Place: s.place}.ownUnit().Macro(name, s.place.File, s.place.Line)
}

// follow takes a path such as this.items[2].name through the variables that a runtime supplies.
func (f Frame) follow(path string) (found variable.Variable, exists bool) {
	if f.runtimeScope() == nil {
		return found, false
	}
	f.Room = nil // Both lists are needed at once.
	return variable.Follow(path, slices.Concat(f.Locals(), f.Parameters()))
}

// Unit names the source file that was compiled to give the frame's code. It is "" where Globals has none to read.
func (f Frame) Unit() string {
	if _, has := f.runtimeScope().(Global); has {
		return f.File
	}
	if !f.entry.Valid() || f.Scope != nil {
		return ""
	}
	return f.ownUnit().Name()
}

// ownUnit is the unit that the frame's function was written in. Link-time optimisation puts its code into another, and dwz its declaration.
func (f Frame) ownUnit() *dwarf.Unit {
	if unit := f.entry.Declaration().Unit; unit.Name() != "" {
		return unit
	}
	return f.code.Unit
}

// Globals reads the globals, statics and thread-locals that the frame's Unit defines.
func (f Frame) Globals() (shown []variable.Variable) {
	if scope, has := f.runtimeScope().(Global); has {
		return scope.Globals(f)
	}
	if !f.entry.Valid() || f.Scope != nil {
		return nil
	}
	s := f.Stack.scopeAt(f.Index)
	for _, e := range f.ownUnit().Globals() {
		if !strings.HasSuffix(e.Name(), names.RustTable) {
			shown = append(shown, f.show(names.Short(e.QualifiedName()), s.Variable(e)))
		}
	}
	return shown
}

// FindGlobals reads the globals, statics and thread-locals of all modules whose names contain text, in any case.
func (f Frame) FindGlobals(ctx context.Context, text string) (shown []variable.Variable) {
	s := f.Stack.scopeAt(f.Index)
	type location struct {
		addr arch.Addr
		name string
	}
	seen := map[location]bool{}
	for name, object := range s.program().Variables(strings.TrimSpace(text), s.module) {
		object = s.program().Described(ctx, object)
		if ctx.Err() != nil || len(shown) == MaxFound {
			break
		}
		v := f.show(name, s.object(object, dwarf.VoidType))
		if at := (location{v.Address, name}); !seen[at] {
			shown, seen[at] = append(shown, v), true
		}
	}
	return shown
}

// RegisterNamed reads a register for an expression. pc, sp and fp serve on every architecture.
func (s *scope) RegisterNamed(name string) (value.Value, bool) {
	a := s.Memory.Arch
	register, t := a.RegisterNamed(name), dwarf.Basic("long", dwarf.Integer, a.WordSize, true)
	switch name {
	case "pc":
		register = a.Register(a.PC)
	case "sp":
		register = a.Register(a.SP)
	case "fp":
		register = a.Register(a.FP)
	}
	if register == nil {
		return value.Value{}, false
	}
	contents, err := s.RegisterBytes(register.Number)
	switch number := register.Number; {
	case number == a.PC || number == a.SP || name == "fp":
		t = dwarf.PointerTo(dwarf.VoidType, a.WordSize)
	case register.Float && len(contents) >= 8 && len(contents)%8 == 0:
		t = dwarf.ArrayOf(dwarf.Basic("double", dwarf.Float, 8, false), uint64(len(contents)/8))
	case register.Float:
		t = dwarf.ArrayOf(dwarf.Basic("uint8_t", dwarf.Integer, 1, false), uint64(len(contents)))
	}
	v := s.Held(t, contents, variable.Register)
	v.Err = err
	return v, true
}
