package engine

import (
	"context"
	"debug/elf"
	"errors"
	"slices"
	"strings"

	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/debug/program"
	"cairn/engine/internal/values/eval"
	"cairn/engine/internal/values/value"
	"cairn/engine/internal/values/variable"
)

// MaxFound is the most globals that a search gives.
const MaxFound = 500

var errOnlyPaths = errors.New("a runtime's variable takes no operators, only a path that exists, such as a.b[2]")

// Evaluate works out an expression in the frame. If it cannot, the variable's Unavailable points at the cause.
func (f *Frame) Evaluate(expression string) *Variable {
	expression = strings.TrimSpace(expression)
	result := f.snapshot().variables(func() []variable.Variable {
		if result, inGo := f.evaluateGo(expression); inGo {
			return []variable.Variable{result}
		}
		if result, found := f.foreignPath(expression); found {
			return []variable.Variable{result}
		}
		s := f.Stack.scopeAt(f.Index)
		return []variable.Variable{f.show(expression, eval.Evaluate(expression, &s.Context, s))}
	})[0]
	if result.Name = Printable(expression); result.Unavailable != "" && result.Type == "void" {
		result.Type = ""
	}
	return result
}

// foreignPath follows a path such as this.items[2].name through the variables that a runtime supplies.
func (f *Frame) foreignPath(path string) (found variable.Variable, exists bool) {
	if f.foreign == nil {
		return found, false
	}
	const searched = 1 << 16
	candidates := append(f.foreign.locals(f), f.foreign.parameters(f)...)
	for step := range strings.SplitSeq(strings.ReplaceAll(path, "[", ".["), ".") {
		if exists && found.Parts != nil {
			candidates = found.Parts.Page(0, searched)
		}
		i := slices.IndexFunc(candidates, func(v variable.Variable) bool { return v.Name == strings.TrimSpace(step) })
		if i < 0 {
			return found, false
		}
		found, exists, candidates = candidates[i], true, nil
	}
	return found, exists
}

// Unit names the source file that was compiled to give the frame's code, which File may be a header of.
// It is "" where Globals has none to read.
func (f *Frame) Unit() string {
	name, _ := reading(f.snapshot(), func() string {
		if !f.scope.Valid() || f.foreign != nil {
			return ""
		}
		return f.ownUnit().Name()
	})
	return name
}

// ownUnit is the unit that the frame's function was written in. Link-time optimisation puts its code into another, and dwz its declaration.
func (f *Frame) ownUnit() *dwarf.Unit {
	if unit := f.scope.Declaration().Unit; unit.Name() != "" {
		return unit
	}
	return f.code.Unit
}

// Globals reads the globals, statics and thread-locals that the frame's Unit defines.
func (f *Frame) Globals() []*Variable {
	return f.snapshot().variables(func() (shown []variable.Variable) {
		if !f.scope.Valid() || f.foreign != nil {
			return nil
		}
		s := f.Stack.scopeAt(f.Index)
		for _, e := range f.ownUnit().Globals() {
			if !strings.HasSuffix(e.Name(), names.RustTable) {
				shown = append(shown, f.show(names.Short(e.QualifiedName()), s.Variable(e)))
			}
		}
		return shown
	})
}

// FindGlobals reads the globals, statics and thread-locals of all modules whose names contain text, in any case.
func (f *Frame) FindGlobals(ctx context.Context, text string) []*Variable {
	return f.snapshot().variables(func() (shown []variable.Variable) {
		s := f.Stack.scopeAt(f.Index)
		type location struct {
			Addr
			name string
		}
		seen := map[location]bool{}
		for name, object := range s.program().Variables(strings.TrimSpace(text), s.module) {
			if ctx.Err() != nil || len(shown) == MaxFound {
				break
			}
			v := f.show(name, s.object(s.program().Described(object), dwarf.VoidType))
			if at := (location{v.Address, name}); !seen[at] {
				shown, seen[at] = append(shown, v), true
			}
		}
		return shown
	})
}

// Resolve looks a name up as the compiler would: in the frame, in the object of a method, in the enclosing namespaces, then anywhere.
func (s *scope) Resolve(name string, onlyType bool) (v value.Value, t *dwarf.Type, found bool) {
	name, global := strings.CutPrefix(name, "::")
	if s.place.foreign != nil && !onlyType {
		if _, exists := s.stack.Frame(s.index).foreignPath(name); exists {
			return s.Missing(dwarf.VoidType, errOnlyPaths), nil, true
		}
	}
	if !onlyType && !global {
		if v, found = s.local(name); found {
			return v, nil, true
		}
	}
	candidates, unit := []string{name}, s.place.scope.Declaration().Unit
	if s.place.scope.Valid() && !global {
		outer := names.Split(s.place.scope.QualifiedName())
		for i := range outer {
			candidates = append(candidates, names.Join(append(outer[:i+1:i+1], name)))
		}
		slices.Reverse(candidates)
	}
	candidates = append(candidates, "(anonymous namespace)::"+name)
	var hidden *dwarf.Type // In C, a struct gives way to a variable or function of its name.
	for object := range s.program().Find(candidates, unit, s.module) {
		switch e := object.Entry; {
		case e.IsType() && (onlyType || e.AsType().Kind == dwarf.Alias):
			return v, e.AsType(), true
		case e.IsType():
			hidden = e.AsType()
		case !onlyType:
			return s.named(object), nil, true
		}
		if hidden != nil {
			break
		}
	}
	if object := s.program().Symbol(name, s.module); object.Module != nil && !onlyType {
		return s.named(s.program().Described(object)), nil, true
	}
	if hidden == nil && !onlyType {
		v, found = s.staticMember(name)
	}
	return v, hidden, found || hidden != nil
}

// staticMember finds a constant of a class that has no storage, and so no entry but its declaration.
func (s *scope) staticMember(name string) (value.Value, bool) {
	parts := names.Split(name)
	if len(parts) == 1 {
		return value.Value{}, false
	}
	if _, class, found := s.Resolve(names.Join(parts[:len(parts)-1]), true); found {
		for _, m := range class.Plain().Members() {
			if m.Static && m.Name == parts[len(parts)-1] {
				return s.Variable(m.Entry), true
			}
		}
	}
	return value.Value{}, false
}

// local finds a variable of the frame, or a member of its object or closure.
func (s *scope) local(name string) (value.Value, bool) {
	all := s.place.declarations()
	for _, list := range [][]declaration{all.locals, all.parameters} {
		if i := slices.IndexFunc(list, func(d declaration) bool { return d.name == name }); i >= 0 {
			return s.locate(&list[i]), true
		}
	}
	if len(all.parameters) > 0 && (all.parameters[0].name == "this" || all.parameters[0].name == "__closure") {
		object := s.locate(&all.parameters[0]).Deref()
		return object.Member(name), object.Has(name)
	}
	return value.Value{}, false
}

// named gives the value of a global, a function or an enumerator.
func (s *scope) named(o program.Object) value.Value {
	switch e := o.Entry; {
	case e.AsFunction() != nil:
		return s.At(o.Module.Bias.ToProcess(e.AsFunction().Start), e.AsType())
	case !e.Valid() && o.Symbol.Type == elf.STT_FUNC:
		return s.object(o, dwarf.Basic("function", dwarf.Procedure, 0, false))
	case e.IsEnumerator():
		return s.Constant(e.Parent().AsType(), e.Constant())
	}
	return s.object(o, dwarf.VoidType)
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
