package stack

import (
	"slices"

	"cairn/engine/arch"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/expr"
)

// declarations are the variables in scope at a place, each with the location that holds there.
// Thousands of frames share a place, so this is worked out once.
type declarations struct {
	parameters, locals []declaration
	frameBase          expr.Program
}

type declaration struct {
	dwarf.Entry
	name     string
	t        *dwarf.Type
	depth    int
	constant dwarf.Attr
	location expr.Program
	err      error // Why there is no location.
	spared   bool  // The location holds across the call in progress.
	shared   bool  // It is a global or a static member, which may lie in another module.
	shift    int64 // To add to SP for the location.

	premature bool // The place lies above its declaration.

	parameter  bool
	arrival    expr.Program // Where a parameter of a function that is not inlined was on entry, if in registers.
	passedIn   arch.Reg
	inRegister bool // All of it arrived in passedIn.
	inferred   bool // That is by the calling convention, as the compiler does not say.
	history    *lazy.Value[history]
}

func (p *Place) declarations() *declarations {
	return p.declared.Get(func() *declarations {
		all := &declarations{}
		if !p.entry.Valid() {
			return all
		}
		base, _ := p.code.FrameBase().LocationAt(p.code.Addr)
		all.frameBase = base.Program
		for _, e := range p.entry.Parameters() {
			d := declare(e, p)
			d.parameter = true
			all.parameters = append(all.parameters, d)
		}
		if p.Kind != Inlined {
			p.findArrivals(all.parameters)
		}
		for depth, block := range slices.Backward(append([]dwarf.Entry{p.entry.Entry}, p.entry.Blocks...)) {
			for _, e := range block.Variables() {
				d := declare(e, p)
				d.depth, d.premature = depth, p.precedes(&d)
				all.locals = append(all.locals, d)
			}
		}
		return all
	})
}

// precedes reports whether a local has its storage, but the frame stands above the line that gives it a value.
// Where the compiler lists a variable's places, it leaves that stretch out itself.
func (p *Place) precedes(d *declaration) bool {
	if d.err != nil || d.shared || !d.Location().IsBlock() || d.Artificial() || expr.IsStatic(d.location, p.Module.Arch) {
		return false
	}
	declared := d.Declared()
	return p.Line > 0 && p.Line < declared.Number && declared.Path == p.File
}

func declare(e dwarf.Entry, p *Place) declaration {
	d := declaration{Entry: e, name: e.Name(), t: e.Type(), shared: e.IsDeclaration() || e.IsExternal(), err: expr.ErrOptimisedOut}
	d.history = new(lazy.Value[history])
	attr := e.Location()
	if p.untyped && !d.shared {
		d.err = errUndecided
		return d
	}
	if !attr.Present() {
		d.constant = e.Constant()
		if d.constant.Present() {
			d.shared = false
		}
		return d
	}
	if attr.IsBlock() && (p.code == nil || !p.entry.Valid() || e.Unit.Data() != p.code.Unit.Data()) {
		d.location, d.err = attr.Program(), nil
		return d
	}
	d.err = errNotHere
	if p.code == nil {
		return d
	}
	if location, holds := attr.LocationAt(p.code.InLists(p.code.Addr)); holds {
		// gcc ends a location in a clobbered register within the call, and so vouches for one that goes on. clang does neither.
		after := p.code.Addr + 1
		d.location, d.err = location.Program, nil
		d.spared = p.PC.Return && !attr.IsBlock() && p.entry.Valid() && location.Contains(after) && dwarf.Covers(p.code.Ranges, after) && p.code.Unit.ByGCC()
		p.check(&d)
	}
	return d
}

// visible lists all the variables, the innermost first.
func (all *declarations) visible() []declaration { return slices.Concat(all.locals, all.parameters) }

// named finds the innermost variable with a name, or nil.
func (all *declarations) named(name string) *declaration {
	for _, list := range [][]declaration{all.locals, all.parameters} {
		if i := slices.IndexFunc(list, func(d declaration) bool { return d.name == name }); i >= 0 {
			return &list[i]
		}
	}
	return nil
}

// instanceOf finds the variable in scope that is e or an instance of it, or nil.
func (all *declarations) instanceOf(e dwarf.Entry) *declaration {
	for _, list := range [][]declaration{all.locals, all.parameters} {
		for i := range list {
			if list[i].Entry == e || (!e.Location().Present() && list[i].Declaration() == e) {
				return &list[i]
			}
		}
	}
	return nil
}
