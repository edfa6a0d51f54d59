package tokio

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/expr"
	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/debug/plumbing"
	"cairn/engine/internal/stack"
	"cairn/engine/internal/values/value"
)

// kind is how a type may lead to the async functions that a task awaits.
type kind uint8

const (
	opaque kind = iota
	asyncFunction
	localSet
	pointer   // A Box or a &mut.
	container // A Vec, an array, a slice or a dyn.
	unordered
	enum
	record
)

// futureType is what is worked out once about a type within a future.
type futureType struct {
	*dwarf.Type
	stack.Site
	kind   kind
	leads  lazy.Value[bool]
	points lazy.Map[*dwarf.Type, *point] // Of an async function, by the types of its cases.
}

func (r *Runtime) futureOf(t *dwarf.Type) *futureType {
	return r.futures.Get(t, func() *futureType {
		f := &futureType{Type: t.Plain(), kind: kindOf(t.Plain())}
		if f.kind != opaque {
			f.Site = stack.Site{Function: names.Generic(f.QualifiedName()), As: stack.Suspended}
		}
		return f
	})
}

func kindOf(t *dwarf.Type) kind {
	name := t.Entry.Name()
	owns := strings.HasPrefix(name, "alloc::boxed::Box<") || strings.HasPrefix(name, "&mut ")
	_, variants := t.Variants()
	switch {
	case t.Kind == dwarf.Pointer && owns:
		return pointer
	case t.Kind == dwarf.Pointer && name == "&tokio::task::local::LocalSet":
		return pointer
	case t.Kind == dwarf.Array, t.Kind == dwarf.Struct && owns, isNamed(t, "Vec"):
		return container
	case t.Kind != dwarf.Struct:
		return opaque
	case strings.HasPrefix(name, "{async_") && len(variants) > 0:
		return asyncFunction
	case name == "LocalSet":
		return localSet
	case isNamed(t, "FuturesUnordered"):
		return unordered
	case len(variants) > 0:
		return enum
	}
	return record
}

// mayAwait reports whether any value of the type can lead to an async function. It spares reading all that cannot.
func (f *futureType) mayAwait() bool {
	return f.leads.Get(func() bool { return leads(f.Type, map[*dwarf.Type]bool{}) })
}

func leads(t *dwarf.Type, seen map[*dwarf.Type]bool) bool {
	t = t.Plain()
	if errors.Is(t.Err, dwarf.ErrDyn) {
		return strings.Contains(t.Name(), "Future") || strings.Contains(t.Name(), "Stream")
	}
	if seen[t] {
		return false
	}
	seen[t] = true
	var parts []*dwarf.Type
	switch kind := kindOf(t); {
	case kind == asyncFunction, kind == localSet, kind == unordered:
		return true
	case kind == opaque:
	case t.Kind != dwarf.Struct:
		parts = append(parts, t.Elem())
	case isNamed(t, "Vec") && len(t.TemplateArguments()) > 0:
		parts = append(parts, t.TemplateArguments()[0].Type())
	case kind == container && len(t.Members()) > 0:
		parts = append(parts, t.Members()[0].Type.Plain().Elem())
	default:
		_, variants := t.Variants()
		for _, variant := range variants {
			parts = append(parts, variant.Type)
		}
		for _, member := range t.Members() {
			parts = append(parts, member.Type)
		}
	}
	return slices.ContainsFunc(parts, func(part *dwarf.Type) bool { return part != nil && leads(part, seen) })
}

// point is a place at which an async function rests.
type point struct {
	stack.Site
	poller  string // How the name begins that the function has on a thread's stack.
	started bool
	awaits  *dwarf.Member
	slots   []slot
}

// slot is where a variable is kept at a point.
type slot struct {
	dwarf.Member
	parameter bool
	lost      bool // Only the copy that was passed is left, which the function has not used since its start.
}

var errNotKept = fmt.Errorf("%w: it has been moved, or is not needed after this await", expr.ErrOptimisedOut)

func (f frame) variables() (all []stack.Saved) {
	for _, s := range f.slots {
		saved := stack.Saved{Name: s.Name, Value: f.env.Part(s.Offset, s.Type), Parameter: s.parameter}
		if s.lost && ownsNothing(s.Type, 0) {
			saved.OnEntry = new(saved.Value)
		}
		if s.lost {
			saved.Value = f.env.Missing(s.Type, errNotKept)
		}
		all = append(all, saved)
	}
	return all
}

// ownsNothing reports whether an old copy of a value still means what it did: it points to nothing that it could have freed.
func ownsNothing(t *dwarf.Type, depth int) bool {
	t = t.Plain()
	_, variants := t.Variants()
	switch {
	case strings.HasPrefix(t.Entry.Name(), "&"):
		return true
	case t.Kind == dwarf.Pointer, depth > 8:
		return false
	case t.Kind == dwarf.Array:
		return ownsNothing(t.Elem(), depth+1)
	}
	return !slices.ContainsFunc(variants, func(v dwarf.Variant) bool { return !ownsNothing(v.Type, depth+1) }) &&
		!slices.ContainsFunc(t.Members(), func(m dwarf.Member) bool { return !ownsNothing(m.Type, depth+1) })
}

// pointOf tells where an async function rests. It is nil for one that has ended, or cannot be read.
func (f *futureType) pointOf(env value.Value) *point {
	active := env.Variant()
	if active.Err != nil {
		return nil
	}
	return f.points.Get(active.Type, func() *point {
		_, variants := f.Variants()
		at := slices.IndexFunc(variants, func(v dwarf.Variant) bool { return v.Type == active.Type })
		started := strings.HasPrefix(active.Type.Entry.Name(), "Suspend")
		if at < 0 || at > 0 && !started {
			return nil
		}
		captured, line := variants[0].Type.Members(), variants[at].Declared()
		p := &point{started: started, poller: f.poller()}
		p.Site = stack.Site{Function: f.sourceName(captured), File: line.Path, Line: line.Number, As: stack.Suspended}
		p.Library = isTokio(f.Function) || plumbing.IsSource(line.Path) || strings.Contains(line.Path, "cargo/registry/")
		// Each case lists its locals, and then again what the function captured.
		locals := active.Type.Members()
		p.arrange(captured, locals[:max(len(locals)-len(captured), 0)], strings.HasPrefix(f.Entry.Name(), "{async_fn"))
		return p
	})
}

// arrange lists the variables. An async fn begins by moving each parameter to a local of its name; a block uses its captures in place.
func (p *point) arrange(captured, locals []dwarf.Member, isFunction bool) {
	locals = slices.Clone(locals)
	for _, m := range captured {
		s := slot{Member: m, parameter: isFunction, lost: isFunction && p.started}
		if i := slices.IndexFunc(locals, func(local dwarf.Member) bool { return local.Name == m.Name && local.Type == m.Type }); i >= 0 && s.lost {
			s.Member, s.lost = locals[i], false
			locals = slices.Delete(locals, i, i+1)
		}
		p.slots = append(p.slots, s)
	}
	for i, m := range locals {
		if m.Name == "__awaitee" {
			p.awaits = &locals[i]
		} else if !strings.HasPrefix(m.Name, "__") { // Those are temporaries.
			p.slots = slices.Insert(p.slots, 0, slot{Member: m})
		}
	}
	if p.awaits != nil {
		p.slots = append(p.slots, slot{Member: *p.awaits})
	}
}

// sourceName gives an async function the name that it has in the source. DWARF only numbers an impl, so its type comes from self.
func (f *futureType) sourceName(captured []dwarf.Member) string {
	path := names.Split(f.Function)
	last := len(path) - 1
	path[last] = strings.Replace(path[last], "_env#", "#", 1)
	path = slices.DeleteFunc(path, func(part string) bool { return strings.HasPrefix(part, "{async_fn#") })
	impl := slices.IndexFunc(path, func(part string) bool { return strings.HasPrefix(part, "{impl#") })
	self := slices.IndexFunc(captured, func(m dwarf.Member) bool { return m.Name == "self" || strings.HasSuffix(m.Name, "__self") })
	if impl < 0 || self < 0 {
		return names.Join(path)
	}
	owner := captured[self].Type.Plain()
	for range dwarf.MaxNesting {
		if arguments := owner.TemplateArguments(); len(arguments) > 0 && (isNamed(owner, "Arc") || isNamed(owner, "Rc") || isNamed(owner, "Pin")) {
			owner = arguments[0].Type().Plain()
		} else if owner.Kind == dwarf.Pointer {
			owner = owner.Elem().Plain()
		} else {
			break
		}
	}
	if name := names.Generic(owner.QualifiedName()); strings.Contains(name, "::") && !strings.HasPrefix(name, "&") {
		return names.Join(append([]string{name}, path[impl+1:]...))
	}
	return names.Join(path)
}
