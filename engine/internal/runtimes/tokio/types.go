package tokio

import (
	"errors"
	"slices"
	"strings"

	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/stack"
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
	case t.Kind == dwarf.Pointer && (owns || name == "&tokio::task::local::LocalSet"):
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
