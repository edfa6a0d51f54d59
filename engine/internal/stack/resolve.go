package stack

import (
	"cmp"
	"context"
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

// resolver is a scope whose searches of the whole program give up when ctx ends.
type resolver struct {
	*scope
	ctx context.Context
}

// Resolve looks a name up until the snapshot is closed.
func (s *scope) Resolve(name string, onlyType bool) (value.Value, *dwarf.Type, bool) {
	return resolver{s, s.program().Context}.Resolve(name, onlyType)
}

// Resolve looks a name up as the compiler would: in the frame, in the object of a method, in the enclosing scopes, then anywhere.
func (s resolver) Resolve(name string, onlyType bool) (v value.Value, t *dwarf.Type, found bool) {
	name, global := strings.CutPrefix(name, "::")
	if !onlyType {
		if _, exists := s.stack.Frame(s.index).follow(name); exists {
			return s.Missing(dwarf.VoidType, errOnlyPaths), nil, true
		}
	}
	if !onlyType && !global {
		for _, find := range []func(string) (value.Value, bool){s.local, s.localEnumerator, s.enclosing, s.ofObject} {
			if v, found := find(name); found {
				return v, nil, true
			}
		}
	}
	if e := s.declaredHere(name); !global && e.IsType() && (onlyType || e.AsType().Kind == dwarf.Alias) {
		return v, e.AsType(), true
	}
	q := program.Query{Name: name, Unit: s.place.entry.Declaration().Unit, Home: s.module, OnlyType: onlyType}
	q.Candidates, q.Local = s.candidates(name, global)
	return s.global(q)
}

// ResolveNear looks a name up as the compiler would within a class, but for its members.
func (s *scope) ResolveNear(class *dwarf.Type, name string, onlyType bool) (v value.Value, t *dwarf.Type, found bool) {
	q := program.Query{Home: s.module, OnlyType: onlyType, OnlyOwn: true}
	var outer []string
	if e := class.Plain().Entry; e.Valid() {
		q.Unit, q.Home, outer = e.Unit, s.program().ModuleOf(e), names.Split(class.Plain().QualifiedName())
	}
	name, global := strings.CutPrefix(name, "::")
	if global {
		outer = nil
	}
	q.Name, q.Candidates = name, qualifiedIn(outer, name)
	if len(outer) > 2 { // The name may leave out an inline namespace that lies around the class too.
		if rest, within := strings.CutPrefix(name, outer[0]+"::"); within {
			q.Candidates = append(q.Candidates, names.Join([]string{outer[0], outer[1], rest}))
		}
	}
	v, t, found = resolver{s, s.program().Context}.global(q)
	if t != nil && !t.Entry.Unit.IsCPlusPlus() && q.Unit.IsCPlusPlus() && plumbing.IsLibrary(s.program().ModuleOf(t.Entry)) {
		return v, nil, false // C has no namespaces, so the C library has namesakes for many of a class's typedefs.
	}
	return v, t, found
}

// qualifiedIn lists the names that a name may stand for within some scopes, the nearest first.
func qualifiedIn(outer []string, name string) (all []string) {
	for i := len(outer); i >= 0; i-- {
		all = append(all, names.Join(append(outer[:i:i], name)), names.Join(append(outer[:i:i], "(anonymous namespace)", name)))
	}
	return all
}

// global looks a name up outside the frame. A struct gives way to a variable or function of its name, unless that is only a system library's.
func (s resolver) global(q program.Query) (v value.Value, t *dwarf.Type, found bool) {
	ownType := false
	for o := range s.program().Find(s.ctx, q) {
		switch e := o.Entry; {
		case e.IsType() && (q.OnlyType || (t == nil && e.AsType().Kind == dwarf.Alias)):
			return v, e.AsType(), true
		case e.IsType() && e.Unit.IsCPlusPlus(): // There a namesake is too rare to be worth a search of more than symbols.
			if symbol := s.program().Symbol(q.Name, q.Home); symbol.Module != nil && !plumbing.IsLibrary(symbol.Module) {
				return s.named(s.program().Described(s.ctx, symbol)), nil, true
			}
			return v, cmp.Or(t, e.AsType()), true
		case ownType && plumbing.IsLibrary(o.Module):
			return v, t, true
		case e.IsType() && t == nil:
			t, ownType = e.AsType(), !plumbing.IsLibrary(o.Module)
		case !e.IsType() && !q.OnlyType:
			return s.named(o), nil, true
		}
	}
	if t == nil && !q.OnlyType {
		v, found = s.staticMember(q.Name)
	}
	return v, t, found || t != nil
}

// candidates lists the qualified names that a name may stand for in the frame, the nearest first, and counts those that only its unit can have.
func (s *scope) candidates(name string, global bool) (all []string, local int) {
	var outer []string
	if s.place.entry.Valid() && !global {
		outer = names.Split(s.place.entry.QualifiedName())
		if s.place.entry.Unit.Language != dwarf.Rust { // There a function's statics are in a namespace, which may be another unit's.
			local = len(qualifiedIn(nil, name))
		}
	}
	all = qualifiedIn(outer, name)
	if s.place.entry.Valid() {
		for _, namespace := range s.place.entry.Imports() {
			all = append(all, namespace.QualifiedName()+"::"+name)
		}
	}
	return all, local
}

// staticMember finds a constant of a class that has no storage, and so no entry but its declaration.
func (s resolver) staticMember(name string) (value.Value, bool) {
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
	return s.Missing(class, errNoObject).Lookup(name)
}

// local finds a variable of the frame, or what its lambda has captured.
func (s *scope) local(name string) (value.Value, bool) {
	all := s.place.declarations()
	named := func(d declaration) bool { return d.name == name }
	local, parameter := slices.IndexFunc(all.locals, named), slices.IndexFunc(all.parameters, named)
	captured, isCaptured := s.captured(name)
	switch {
	case local >= 0: // gcc has artificial stand-ins for the captures, some with no location.
		if v := s.current(&all.locals[local]); v.Err == nil || !isCaptured || !all.locals[local].Artificial() {
			return v, true
		}
	case parameter > 0 || (parameter == 0 && (name != "this" || !s.inLambda())):
		return s.current(&all.parameters[parameter]), true
	}
	return captured, isCaptured
}

// inLambda reports whether the frame's first parameter is a closure, which gcc calls __closure and clang calls this.
func (s *scope) inLambda() bool {
	parameters := s.place.declarations().parameters
	if len(parameters) == 0 || !parameters[0].Artificial() {
		return false
	}
	return parameters[0].name == "__closure" || parameters[0].t.Plain().Elem().Plain().Entry.IsClosure()
}

// captured finds a member of a lambda's closure.
func (s *scope) captured(name string) (value.Value, bool) {
	if !s.inLambda() {
		return value.Value{}, false
	}
	closure, either := s.current(&s.place.declarations().parameters[0]).Deref(), name+"|__"+name
	v := closure.Member(either)
	if name == "this" && v.Type.Plain().Kind != dwarf.Pointer { // The lambda has a copy of the object.
		v = v.AddressOf()
	}
	return v, closure.Has(either)
}

// declaredHere finds a type or an enumerator of the frame's function, from the innermost block out.
func (s *scope) declaredHere(name string) dwarf.Entry {
	for _, block := range slices.Backward(append([]dwarf.Entry{s.place.entry.Entry}, s.place.entry.Blocks...)) {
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

// ofObject finds a member of this.
func (s *scope) ofObject(name string) (value.Value, bool) {
	if this, exists := s.local("this"); exists && s.place.entry.Declaration().Unit.IsCPlusPlus() {
		return this.Deref().Lookup(name)
	}
	return value.Value{}, false
}

// enclosing finds a name in the functions and classes around the frame's, which hides a global even where it has no value here.
func (s *scope) enclosing(name string) (value.Value, bool) {
	outer, line := s.place.entry.Declaration().Parent(), s.place.entry.Declared().Number
	for hops := 0; outer.Valid() && hops < dwarf.MaxNesting; outer, hops = outer.Declaration().Parent(), hops+1 {
		if outer.IsAggregate() && !outer.IsClosure() && outer.Unit.Language == dwarf.C {
			if v, found := s.ofObject(name); found {
				return v, true
			}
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
			case line > 0 && e.Declared().Number > line: // It is declared after the lambda.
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
func (s resolver) named(o program.Object) value.Value {
	switch e := o.Entry; {
	case e.AsFunction() != nil:
		return s.At(o.Module.Bias.ToProcess(e.AsFunction().Start), e.AsType())
	case !e.Valid() && o.Symbol.Type == elf.STT_FUNC:
		return s.object(o, dwarf.Basic("function", dwarf.Procedure, 0, false))
	case e.IsEnumerator():
		return s.Constant(e.Parent().AsType(), e.Constant())
	case !o.Near:
		if other, exists := s.program().Namesake(s.ctx, o); exists {
			a, b := path.Base(e.Declaration().Unit.Name()), path.Base(other.Declaration().Unit.Name())
			return s.Missing(dwarf.VoidType, fmt.Errorf("%s and %s each have a static of this name: choose a frame in one", a, b))
		}
	}
	return s.object(o, dwarf.VoidType)
}
