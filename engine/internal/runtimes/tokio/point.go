package tokio

import (
	"fmt"
	"slices"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/expr"
	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/debug/plumbing"
	"cairn/engine/internal/stack"
	"cairn/engine/internal/values/value"
)

// point is a place at which an async function rests.
type point struct {
	stack.Site
	poller   string // How the name begins that the function has on a thread's stack.
	started  bool
	awaits   *dwarf.Member
	slots    []slot
	captured []dwarf.Member // What the function was passed, which stays as it was.
}

// slot is where a variable is kept at a point.
type slot struct {
	dwarf.Member
	parameter bool
	lost      bool // Only the copy that was passed is left, which the function has not used since its start.
}

var (
	errNotKept = fmt.Errorf("%w: it has been moved, or is not needed after this await", expr.ErrOptimisedOut)
	errMoved   = fmt.Errorf("%w: it has been moved into the call that is awaited", expr.ErrOptimisedOut)
)

// variables reads those of one of a chain's frames.
func (c *chain) variables(index int) (all []stack.Saved) {
	f := c.frames[index]
	for _, s := range f.slots {
		saved := stack.Saved{Name: s.Name, Value: f.env.Part(s.Offset, s.Type), Parameter: s.parameter}
		if s.lost && ownsNothing(s.Type, 0) {
			saved.OnEntry = new(saved.Value)
		}
		if s.lost {
			saved.Value = f.env.Missing(s.Type, errNotKept)
		} else if index+1 < len(c.frames) && c.frames[index+1].wasGiven(saved.Value) {
			saved.Value = f.env.Missing(s.Type, errMoved)
		}
		all = append(all, saved)
	}
	return all
}

// wasGiven reports whether a variable of the caller has been moved into a call. rustc keeps one that was once borrowed,
// and records no move. But the call keeps what it was passed, and a block of memory has only one owner.
func (f frame) wasGiven(v value.Value) bool {
	return slices.ContainsFunc(f.captured, func(m dwarf.Member) bool {
		if m.Type.Size() != v.Type.Size() || m.Type.Name() != v.Type.Name() {
			return false
		}
		block := ownedBlock(v)
		return block != 0 && block == ownedBlock(f.env.Part(m.Offset, m.Type))
	})
}

// ownedBlock gives the first block of memory that a value has to itself, as a Box, a Vec or a String does, or 0.
func ownedBlock(v value.Value) (block arch.Addr) {
	eachPart(v, func(part value.Value) bool {
		if block == 0 && (isNamed(part.Type, "Unique") || isNamed(part.Type, "alloc::boxed::Box")) {
			at, _ := part.Address()
			if pointer := part.Memory.Field(at, 0); part.Memory.RegionAt(pointer) != nil { // An empty one points nowhere.
				block = pointer
			}
		}
		return block == 0
	})
	return block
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
		p := &point{started: started, poller: f.poller(), captured: captured}
		p.Site = stack.Site{Function: f.sourceName(captured), File: line.Path, Line: line.Number, As: stack.Suspended}
		home := variants[0].Declared().Path
		p.Library = isTokio(f.Function) || plumbing.IsSource(home) || strings.Contains(home, "cargo/registry/")
		// Each case lists its locals, and then again what the function captured.
		locals := active.Type.Members()
		p.arrange(captured, locals[:max(len(locals)-len(captured), 0)], strings.HasPrefix(f.Entry.Name(), "{async_fn"))
		if line.Path != home && p.awaits != nil {
			if call := f.macroCall(p.awaits.Type); call.Path == home {
				p.File, p.Line = call.Path, call.Number
			}
		}
		return p
	})
}

// macroCall finds the line at which a macro such as select! awaits a type of future. The enum has the line within the macro,
// but from Rust 1.80 on the function's own variable has that of the call. It gives none unless all for that type agree.
func (f *futureType) macroCall(awaited *dwarf.Type) (call dwarf.Line) {
	lines := map[int]bool{}
	var search func(scope dwarf.Entry, depth int)
	search = func(scope dwarf.Entry, depth int) {
		for e := range scope.Children() {
			if e.HoldsLocals() && depth < dwarf.MaxNesting {
				search(e, depth+1)
			} else if e.IsVariable() && e.Name() == "__awaitee" && e.Type().QualifiedName() == awaited.QualifiedName() {
				call = e.Declared()
				lines[call.Number] = true
			}
		}
	}
	for namespace := range f.namespaces {
		for function := range namespace.Children() {
			if function.HoldsLocals() && f.isPoller(function) {
				search(function, 0)
			}
		}
		if len(lines) > 0 {
			break
		}
	}
	if len(lines) != 1 {
		return dwarf.Line{}
	}
	return call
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

// namespaces yields the entries that may have an async function beside its enum. If that was inlined, it is in its caller's unit.
func (f *futureType) namespaces(yield func(dwarf.Entry) bool) {
	if !yield(f.Entry.Parent()) {
		return
	}
	tried := map[*dwarf.Unit]bool{f.Entry.Unit: true}
	for _, stem := range []string{"{async_fn#0}", "{async_block#0}"} {
		for caller := range f.Entry.Unit.Data().WithStem(stem) {
			if tried[caller.Unit] {
				continue
			}
			tried[caller.Unit] = true
			for e := range caller.Unit.WithStem(names.Own(f.Function)) {
				if e.QualifiedName() == f.QualifiedName() && !yield(e.Parent()) {
					return
				}
			}
		}
	}
}
