package program

import (
	"cmp"
	"debug/elf"
	"iter"
	"slices"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/image/objfile"
)

// Fold is several functions of the source whose identical code a linker or a compiler has kept once.
type Fold struct {
	Twins []*Twin
	kept  Function // The one that the debug information has at the address, if any.
}

// Twin is one of the functions of a fold.
type Twin struct {
	Name string

	symbol   string          // Empty where the linker dropped it.
	function *dwarf.Function // Nil where it has not been looked for.
}

// FoldAt gives the functions that share the code at addr, or nil where it is only one's.
func (p *Program) FoldAt(addr arch.Addr) *Fold {
	code := p.CodeAt(addr)
	if code.Module == nil || code.Unit != nil && code.Unit.Language == dwarf.Go {
		return nil
	}
	symbol, found := code.Module.SymbolAt(addr)
	if !found || symbol.Type != elf.STT_FUNC {
		return nil
	}
	return p.folds.Get(code.Module.Bias.ToProcess(symbol.Addr), func() *Fold {
		fold := &Fold{kept: code.Function}
		fold.addClaimants(symbol.Addr)
		if symbol.Size > 0 && len(code.Module.Aliases(symbol)) > 1 {
			for _, alias := range code.Module.Aliases(symbol) {
				p.addSymbol(fold, alias)
			}
		}
		if len(fold.Twins) < 2 {
			return nil
		}
		slices.SortStableFunc(fold.Twins, func(a, b *Twin) int { return cmp.Compare(a.Name, b.Name) })
		return fold
	})
}

func (f *Fold) byLinker() bool {
	return f.kept.Function != nil && f.kept.Module.DebugFile().MayFold()
}

// addClaimants adds the functions that the debug information has at addr, if it has several.
func (f *Fold) addClaimants(addr objfile.Addr) {
	if !f.byLinker() {
		return
	}
	mostUnits := 8
	if f.kept.IsExternal() && f.kept.LinkageName() != "" { // It may be inline, and then every unit that uses it claims it.
		mostUnits = 1
	}
	for _, function := range f.kept.Unit.Data().FunctionsAt(addr, mostUnits) {
		known := slices.ContainsFunc(f.Twins, func(t *Twin) bool { return sameFunction(t.function.Entry, function.Entry) })
		if !known && function.Start == f.kept.Start {
			f.Twins = append(f.Twins, &Twin{Name: names.Short(function.QualifiedName()), function: function})
		}
	}
	if len(f.Twins) == 1 {
		f.Twins = nil
	}
}

// sameFunction reports whether two entries, perhaps of different units, are of one function in the source.
func sameFunction(a, b dwarf.Entry) bool {
	if a.LinkageName() != "" && b.LinkageName() != "" {
		return names.Identity(a.LinkageName()) == names.Identity(b.LinkageName())
	}
	return a.Name() == b.Name() && (a.IsExternal() && b.IsExternal() || a.Declared().Path == b.Declared().Path)
}

// addSymbol adds the function that a symbol names, unless that is only another name for one.
func (p *Program) addSymbol(f *Fold, symbol objfile.Symbol) {
	twin := &Twin{Name: names.Demangle(symbol.Name), symbol: symbol.Name}
	for _, known := range f.Twins {
		// A destructor with nothing of its own to do is made an alias of its base's.
		bothDestroy := !f.byLinker() && strings.Contains(known.Name, "::~") && strings.Contains(twin.Name, "::~")
		if bothDestroy || known.symbol == "" && twin.is(known.function.Entry) || names.Identity(known.symbol) == names.Identity(symbol.Name) {
			known.symbol = cmp.Or(known.symbol, symbol.Name)
			return
		}
	}
	// C libraries give most functions several names. Only a definition of its own shows that one is more.
	if !names.IsMangled(symbol.Name) {
		if !f.byLinker() {
			return
		}
		twin.Name, twin.function = names.Identity(symbol.Name), p.definition(f, twin)
		if twin.function == nil {
			return
		}
	}
	f.Twins = append(f.Twins, twin)
}

// is reports whether an entry declares or defines the twin.
func (t *Twin) is(e dwarf.Entry) bool {
	switch {
	case t.function != nil:
		return sameFunction(t.function.Entry, e)
	case e.LinkageName() != "":
		return names.Identity(e.LinkageName()) == names.Identity(t.symbol)
	case names.IsMangled(t.symbol): // gcc gives no linkage name to a function that is private to its unit.
		return names.Same(names.Short(e.QualifiedName()), t.Name)
	}
	return e.Name() == names.Identity(t.symbol)
}

// definition finds a twin's own debug information, or gives nil.
func (p *Program) definition(f *Fold, twin *Twin) *dwarf.Function {
	switch {
	case twin.function != nil || f.kept.Function == nil:
		return twin.function
	case twin.is(f.kept.Entry):
		return f.kept.Function
	case !f.byLinker():
		return nil
	}
	stem := names.Own(twin.Name)
	if !names.IsMangled(twin.symbol) {
		stem = names.Identity(twin.symbol)
	}
	among := func(entries iter.Seq[dwarf.Entry]) *dwarf.Function {
		for e := range entries {
			if function := e.FoldedInto(f.kept.Function); function != nil && twin.is(e) {
				return function
			}
		}
		return nil
	}
	if function := among(f.kept.Unit.WithStem(stem)); function != nil {
		return function
	}
	if !p.index(p.Context, f.kept.Module) {
		return nil
	}
	return among(p.DWARF(f.kept.Module).WithStem(stem))
}

// Called gives the twin that a call names, or nil.
func (f *Fold) Called(call Call) (called *Twin) {
	if call.CallSite == nil || !call.Callee().Valid() {
		return nil
	}
	for _, twin := range f.Twins {
		if twin.is(call.Callee()) {
			if called != nil {
				return nil
			}
			called = twin
		}
	}
	return called
}

// SharesSource reports whether the twins are all instances of one template, and so have the same lines.
func (f *Fold) SharesSource() bool {
	first := f.Twins[0]
	return !slices.ContainsFunc(f.Twins[1:], func(t *Twin) bool {
		overloaded := t.Name == first.Name && (f.kept.Function == nil || f.kept.Unit.Language != dwarf.Rust)
		return overloaded || names.Generic(t.Name) != names.Generic(first.Name)
	})
}

// CodeAs describes an address in a fold as one twin's. It has no function where the twin has no debug information.
func (p *Program) CodeAs(addr arch.Addr, f *Fold, twin *Twin) *Code {
	shared := p.CodeAt(addr)
	code := &Code{Function: Function{Module: shared.Module}, Addr: shared.Addr}
	if f.kept.Function == nil {
		return code
	}
	if function := p.definition(f, twin); function != nil {
		code.Function.Function, code.Unit, code.Scopes = function, function.Unit, function.ScopesAt(code.Addr)
	}
	return code
}
