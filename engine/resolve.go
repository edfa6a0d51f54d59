package engine

import (
	"cmp"
	"debug/elf"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/expr"
	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/debug/plumbing"
	"cairn/engine/internal/debug/program"
	"cairn/engine/internal/values/value"
)

var (
	errOuterLocal = errors.New("it belongs to the enclosing function, and is not captured")
	errNoObject   = errors.New("it is a member, and the frame has no object")
)

// Resolve looks a name up as the compiler would: in the frame, in the object of a method, in the enclosing scopes, then anywhere.
func (s *scope) Resolve(name string, onlyType bool) (v value.Value, t *dwarf.Type, found bool) {
	name, global := strings.CutPrefix(name, "::")
	if s.place.foreign != nil && !onlyType {
		if _, exists := s.stack.Frame(s.index).foreignPath(name); exists {
			return s.Missing(dwarf.VoidType, errOnlyPaths), nil, true
		}
	}
	if !onlyType && !global {
		for _, find := range []func(string) (value.Value, bool){s.local, s.localEnumerator, s.ofObject, s.enclosing} {
			if v, found = find(name); found {
				return v, nil, true
			}
		}
	}
	if e := s.declaredHere(name); !global && e.IsType() && (onlyType || e.AsType().Kind == dwarf.Alias) {
		return v, e.AsType(), true
	}
	unit := s.place.scope.Declaration().Unit
	query := program.Query{Name: name, Candidates: s.candidates(name, global), Unit: unit, Home: s.module, OnlyType: onlyType}
	var hidden *dwarf.Type // In C, a struct gives way to a variable or function of its name.
	for object := range s.program().Find(query) {
		switch e := object.Entry; {
		case e.IsType() && (onlyType || (hidden == nil && e.AsType().Kind == dwarf.Alias)):
			return v, e.AsType(), true
		case e.IsType():
			hidden = cmp.Or(hidden, e.AsType())
		case hidden != nil && plumbing.IsLibrary(object.Module) && !plumbing.IsLibrary(s.program().ModuleOf(hidden.Entry)):
			return v, hidden, true
		case !onlyType:
			return s.named(object), nil, true
		}
		if hidden != nil && object.Entry.Unit.IsCPlusPlus() { // In C++ that is too rare to be worth a search of more than symbols.
			if symbol := s.program().Symbol(name, s.module); symbol.Module != nil && !plumbing.IsLibrary(symbol.Module) {
				return s.named(s.program().Described(symbol)), nil, true
			}
			break
		}
	}
	if hidden == nil && !onlyType {
		v, found = s.staticMember(name)
	}
	return v, hidden, found || hidden != nil
}

// candidates lists the qualified names that a name may stand for in the frame, the nearest first.
func (s *scope) candidates(name string, global bool) (all []string) {
	var outer []string
	if s.place.scope.Valid() && !global {
		outer = names.Split(s.place.scope.QualifiedName())
	}
	for i := len(outer); i >= 0; i-- {
		all = append(all, names.Join(append(outer[:i:i], name)), names.Join(append(outer[:i:i], "(anonymous namespace)", name)))
	}
	if s.place.scope.Valid() {
		for _, namespace := range s.place.scope.Imports() {
			all = append(all, namespace.QualifiedName()+"::"+name)
		}
	}
	return all
}

// staticMember finds a constant of a class that has no storage, and so no entry but its declaration.
func (s *scope) staticMember(name string) (value.Value, bool) {
	parts := names.Split(name)
	if len(parts) == 1 {
		return value.Value{}, false
	}
	if _, class, found := s.Resolve(names.Join(parts[:len(parts)-1]), true); found {
		return s.ofClass(class, parts[len(parts)-1])
	}
	return value.Value{}, false
}

// ofClass finds a member of a class or its bases. Only a static one has a value.
func (s *scope) ofClass(class *dwarf.Type, name string) (value.Value, bool) {
	object := s.Missing(class, errNoObject)
	return object.Member(name), object.Has(name)
}

// local finds a variable of the frame, or what its lambda has captured.
func (s *scope) local(name string) (value.Value, bool) {
	all := s.place.declarations()
	named := func(d declaration) bool { return d.name == name }
	// gcc's stand-ins for the captures are artificial, and some have no location.
	if i := slices.IndexFunc(all.locals, named); i >= 0 && !all.locals[i].Artificial() {
		return s.locate(&all.locals[i]), true
	}
	closure, inLambda := s.closure()
	if i := slices.IndexFunc(all.parameters, named); i > 0 || (i == 0 && (!inLambda || name != "this")) {
		return s.locate(&all.parameters[i]), true
	}
	var standIn value.Value
	i := slices.IndexFunc(all.locals, named)
	if i >= 0 {
		standIn = s.locate(&all.locals[i])
	}
	if captured := name + "|__" + name; inLambda && (i < 0 || standIn.Err != nil) && closure.Has(captured) {
		if v := closure.Member(captured); name != "this" || v.Type.Plain().Kind == dwarf.Pointer {
			return v, true
		}
		return closure.Member(captured).AddressOf(), true // The lambda has a copy of the object.
	}
	return standIn, i >= 0
}

// declaredHere finds a type or an enumerator of the frame's function, from the innermost block out.
func (s *scope) declaredHere(name string) dwarf.Entry {
	for _, block := range slices.Backward(append([]dwarf.Entry{s.place.scope.Entry}, s.place.scope.Blocks...)) {
		if e := block.Local(name); e.Valid() {
			return e
		}
	}
	return dwarf.Entry{}
}

func (s *scope) localEnumerator(name string) (value.Value, bool) {
	if e := s.declaredHere(name); e.IsEnumerator() {
		return s.Constant(e.Parent().AsType(), e.Constant()), true
	}
	return value.Value{}, false
}

// closure gives the object of a lambda's frame, which gcc calls __closure and clang calls this.
func (s *scope) closure() (object value.Value, inLambda bool) {
	parameters := s.place.declarations().parameters
	if len(parameters) == 0 || !parameters[0].Artificial() {
		return object, false
	}
	if first := &parameters[0]; first.name == "__closure" || first.t.Plain().Elem().Plain().Entry.IsClosure() {
		return s.locate(first).Deref(), true
	}
	return object, false
}

// ofObject finds a member of this.
func (s *scope) ofObject(name string) (value.Value, bool) {
	this, exists := s.local("this")
	if !exists || !s.place.scope.Unit.IsOfCFamily() || this.Type.Plain().Kind != dwarf.Pointer || !s.inMethod() {
		return this, false
	}
	return this.Deref().Member(name), this.Deref().Has(name)
}

func (s *scope) inMethod() bool {
	parameters := s.place.declarations().parameters
	return len(parameters) > 0 && parameters[0].Artificial()
}

// enclosing finds a name in the functions and classes around the frame's, which hides a global even where it has no value here.
func (s *scope) enclosing(name string) (value.Value, bool) {
	outer := s.place.scope.Declaration().Parent()
	for hops := 0; outer.Valid() && hops < dwarf.MaxNesting; outer, hops = outer.Declaration().Parent(), hops+1 {
		if outer.IsAggregate() && !outer.IsClosure() && outer.Unit.Language == dwarf.C {
			if v, found := s.ofClass(outer.AsType(), name); found {
				return v, true
			}
		}
		if !outer.HoldsLocals() {
			continue
		}
		for _, e := range slices.Concat(outer.Variables(), outer.Parameters()) {
			switch location := e.Location(); {
			case e.Name() != name || e.Artificial():
			case e.Constant().Present(), location.IsBlock() && expr.IsStatic(location.Program(), s.Memory.Arch):
				return s.Variable(e), true
			default:
				return s.Missing(e.Type(), errOuterLocal), true
			}
		}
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
	case !o.Near:
		if other, exists := s.program().Namesake(o); exists {
			a, b := path.Base(e.Declaration().Unit.Name()), path.Base(other.Declaration().Unit.Name())
			return s.Missing(dwarf.VoidType, fmt.Errorf("%s and %s each have a static of this name: choose a frame in one", a, b))
		}
	}
	return s.object(o, dwarf.VoidType)
}
