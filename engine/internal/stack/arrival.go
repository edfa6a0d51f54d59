package stack

import (
	"slices"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/expr"
)

// findArrivals works out in which registers a function's parameters were on entry: by their locations, or else by the calling convention.
func (p *Place) findArrivals(parameters []declaration) {
	a, start := p.Module.Arch, p.code.InLists(p.code.Start)
	for i := range parameters {
		d := &parameters[i]
		if a.Arguments == nil || !d.Location().IsBlock() { // A lone location need only hold once the prologue has run.
			first, _ := d.Location().LocationOnEntry(start)
			d.arrival = first.Program
		}
		cannotPass := func(reg arch.Reg) bool { return !canPass(a, reg) }
		if !expr.OnlyRegisters(d.arrival, a) || slices.ContainsFunc(expr.Reads(d.arrival, a).Registers, cannotPass) {
			d.arrival = expr.Program{}
		}
		d.passedIn, d.inRegister = expr.SoleRegister(d.arrival, a)
	}
	if slices.ContainsFunc(parameters, func(d declaration) bool { return d.arrival.Code == nil }) {
		p.applyConvention(parameters)
	}
	// One of two in the same register has been assigned the other.
	var doubted []int
	for i, d := range parameters {
		if d.inRegister && slices.ContainsFunc(parameters, func(other declaration) bool { return other.Entry != d.Entry && other.arrivesIn(d.passedIn, a) }) {
			doubted = append(doubted, i)
		}
	}
	for _, i := range doubted {
		parameters[i].arrival, parameters[i].inRegister = expr.Program{}, false
	}
}

func canPass(a *arch.Arch, reg arch.Reg) bool {
	register := a.Register(reg)
	return register != nil && (a.Arguments == nil || register.Float || slices.Contains(a.Arguments, reg))
}

// arrives reports whether a variable is a parameter whose registers on entry are known.
func (d *declaration) arrives() bool { return d.inRegister || d.arrival.Code != nil }

func (d *declaration) arrivesIn(reg arch.Reg, a *arch.Arch) bool {
	if d.inRegister {
		return d.passedIn == reg
	}
	return slices.Contains(expr.Reads(d.arrival, a).Registers, reg)
}

// applyConvention gives registers to the parameters that have no location on entry, as far as those before them are scalars.
// It does nothing where the compiler may have changed the signature, or where a location disagrees.
func (p *Place) applyConvention(parameters []declaration) {
	a := p.Module.Arch
	free := a.Arguments
	if result := p.entry.Type().Plain(); !p.code.Unit.IsOfCFamily() || !isScalar(result) && result.Kind != dwarf.Void {
		return // A struct may be returned through a hidden parameter.
	}
	var registers []arch.Reg
	for i := range parameters {
		d := &parameters[i]
		t := d.t.Plain()
		if !isScalar(t) || len(free) == 0 || i > 0 && d.Artificial() {
			break
		}
		if t.Kind == dwarf.Float {
			registers = append(registers, a.PC)
			continue
		}
		if d.inRegister && d.passedIn != free[0] {
			return
		}
		registers, free = append(registers, free[0]), free[1:]
	}
	for i, reg := range registers {
		if d := &parameters[i]; reg != a.PC && d.arrival.Code == nil && !d.constant.Present() && p.hasItsSignature() {
			d.passedIn, d.inRegister, d.inferred = reg, true, true
		}
	}
}

func isScalar(t *dwarf.Type) bool {
	kinds := []dwarf.Kind{dwarf.Bool, dwarf.Integer, dwarf.Character, dwarf.Float, dwarf.Enum, dwarf.Pointer, dwarf.Reference}
	return slices.Contains(kinds, t.Kind) && t.Size() > 0 && t.Size() <= 8
}

// hasItsSignature reports whether a function takes what its source says. gcc renames one that it changes, and LLVM changes only local ones.
func (p *Place) hasItsSignature() bool {
	symbol, found := p.Module.SymbolAt(p.code.Address())
	return found && symbol.Addr == p.code.Start && !strings.Contains(symbol.Name, ".") && (!symbol.Local || p.code.Unit.ByGCC()) &&
		p.fold == nil && !p.code.HasOwnConvention()
}

// passes reports whether the call at a place must have set the register of one of its callee's parameters. LLVM leaves that of an
// unused one as it is where it can see the function, which with link-time optimisation is anywhere in the module.
func (p *Place) passes(d *declaration, callee *Place) bool {
	if !d.inferred || p.entry.Valid() && (p.code.Unit.ByGCC() || p.Module != callee.Module) {
		return true
	}
	return callee.function() != nil && callee.function().Reads(d.passedIn)
}
