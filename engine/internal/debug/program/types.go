package program

import (
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/expr"
	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/image/module"
	"cairn/engine/internal/image/objfile"
)

// maxHints is how many units that symbols point to are tried before the index of names is.
const maxHints = 4

// maxMethods is how many of a class's methods are enough to find those.
const maxMethods = 64

type definition struct {
	t   *dwarf.Type
	err error
}

// Definition finds a type that is only declared where it is used.
func (p *Program) Definition(declared *dwarf.Type) (*dwarf.Type, error) {
	found := p.definitions.Get(declared, func() (d definition) {
		d.t, d.err = p.Define(p.Context, declared)
		return d
	})
	return found.t, found.err
}

// Define is Definition for a caller that can be cancelled, and so remembers nothing.
// It looks where it is cheap first: a class is defined in the units that hold its methods, and symbols lead to those.
func (p *Program) Define(ctx context.Context, declared *dwarf.Type) (*dwarf.Type, error) {
	name, home := declared.QualifiedName(), p.ModuleOf(declared.Entry)
	if t := aggregateIn(declared.Entry.Unit.Definitions(declared.Entry)); t != nil {
		return t, nil
	}
	owners, lack := []*module.Module{home}, errors.New("its definition is not in the debug information at hand")
	for _, m := range p.searchOrder(home) {
		methods, holdsTable := p.methodsOf(m, name, m == home)
		if t := p.definedBeside(m, methods, declared.Entry); t != nil {
			return t, nil
		}
		if holdsTable && p.DWARF(m) == nil {
			// Compilers describe a class only beside its virtual table, so a large program is not searched in vain.
			lack = fmt.Errorf("it is defined in %s, which has no debug information", m.Name)
			if p.DWARF(home).Size() > dwarf.Large {
				owners = nil
			}
		} else if m != home && (holdsTable || len(methods) > 0) {
			owners = append(owners, m)
		}
	}
	// Any small module may define a C struct too. The order is fixed, so that the answer does not depend on what was read before.
	for _, m := range p.searchOrder(home)[1:] {
		if owners != nil && p.DWARF(m) != nil && p.DWARF(m).Size() <= dwarf.Large && !slices.Contains(owners, m) {
			owners = append(owners, m)
		}
	}
	for _, m := range owners {
		if t := p.listedType(m, name); isClass(t) {
			return t, nil
		}
		if t, err := soleAggregate(name, p.lookup(ctx, m, name, true)); t != nil || err != nil {
			return t, err
		}
	}
	return nil, fmt.Errorf("%s is only declared here: %w", names.Short(name), lack)
}

func aggregateIn(entries iter.Seq[dwarf.Entry]) *dwarf.Type {
	for e := range entries {
		if e.IsAggregate() {
			return e.AsType()
		}
	}
	return nil
}

// soleAggregate refuses to choose among definitions that differ, as C allows them to.
func soleAggregate(name string, entries iter.Seq[dwarf.Entry]) (found *dwarf.Type, err error) {
	for e := range entries {
		switch t := e.AsType(); {
		case !e.IsAggregate():
		case found == nil:
			found = t
		case t.Size() != found.Size() || !slices.EqualFunc(t.Members(), found.Members(), func(a, b dwarf.Member) bool { return a.Static || a.Name == b.Name }):
			return nil, fmt.Errorf("%s is only declared here, and has several different definitions", names.Short(name))
		}
	}
	return found, nil
}

// methodsOf lists some of a module's methods of a class, its destructors first,
// and reports whether the module has the class's virtual table.
func (p *Program) methodsOf(m *module.Module, class string, always bool) (methods []objfile.Symbol, holdsTable bool) {
	if !always && (m.Binary() == nil || !m.Binary().Mentions(names.Spelling(class))) {
		return nil, false
	}
	mayMention := names.MayMention(class)
	for _, table := range m.SymbolTables() {
		for symbol := range table.OwnedBy(names.Own(class)) {
			isTable := strings.HasPrefix(symbol.Name, "_ZTV")
			if (len(methods) == maxMethods && !isTable) || !mayMention(symbol.Name) {
				continue
			}
			switch method := names.Split(names.Demangle(symbol.Name)); {
			case isTable:
				holdsTable = holdsTable || names.Same(names.ClassOfTable(symbol.Name), class)
			case symbol.Type != elf.STT_FUNC || !names.Same(names.Join(method[:len(method)-1]), class):
			case strings.HasPrefix(method[len(method)-1], "~"):
				methods = slices.Insert(methods, 0, symbol)
			default:
				methods = append(methods, symbol)
			}
		}
	}
	return methods, holdsTable
}

// definedBeside looks for a class in the units of a few of its methods.
func (p *Program) definedBeside(m *module.Module, methods []objfile.Symbol, declared dwarf.Entry) *dwarf.Type {
	definitions := func(u *dwarf.Unit) iter.Seq[dwarf.Entry] { return u.Definitions(declared) }
	return aggregateIn(dwarf.InEach(p.unitsOf(m, methods), definitions))
}

// listedType finds a type by the module's own tables of names, or gives nil.
func (p *Program) listedType(m *module.Module, name string) *dwarf.Type {
	if p.DWARF(m) == nil || isPrivate(name) {
		return nil
	}
	return typeIn(firstUnits(p.DWARF(m).UnitsListing(name), maxTried), name)
}

// hintedType finds a type by those tables or by its methods, or gives nil. It never builds the index of names.
func (p *Program) hintedType(m *module.Module, name string) *dwarf.Type {
	if t := p.listedType(m, name); t != nil || p.DWARF(m) == nil || isPrivate(name) {
		return t
	}
	methods, _ := p.methodsOf(m, name, true)
	return typeIn(p.unitsOf(m, methods), name)
}

// isPrivate reports whether a name lies in an anonymous namespace or a function, so that each unit may mean another type by it.
func isPrivate(name string) bool { return strings.Contains(name, ")::") }

func typeIn(units iter.Seq[*dwarf.Unit], name string) *dwarf.Type {
	for u := range units {
		if t := u.TypeNamed(name); t != nil {
			return t
		}
	}
	return nil
}

// isClass reports whether a type, which may be nil, is a class of C++. Unlike in C, any one of its definitions will do.
func isClass(t *dwarf.Type) bool {
	return t != nil && t.Entry.IsAggregate() && t.Entry.Unit.IsCPlusPlus()
}

// TypeWithTable finds the C++ class or Rust type whose virtual table is at addr, or nil.
func (p *Program) TypeWithTable(addr arch.Addr, near *dwarf.Type) *dwarf.Type {
	addr = p.Modules.Memory.Arch.Untagged(addr)
	m := p.Modules.At(addr)
	if m == nil || p.DWARF(m) == nil || !near.Plain().Entry.Valid() {
		return nil
	}
	unit := near.Plain().Entry.Unit
	return p.tables.Get(addr, func() *dwarf.Type {
		if near.Plain().Language() == dwarf.Rust {
			return p.rustTypeWithTable(m, addr, unit)
		}
		symbol, _, _ := p.SymbolAt(addr - 1)
		class := names.ClassOfTable(symbol)
		if names.Same(class, near.Plain().QualifiedName()) && !near.Plain().Incomplete {
			return near.Plain()
		}
		return p.ClassWithTable(p.Context, m, addr, class)
	})
}

// ClassWithTable finds the C++ class of a name whose virtual table is at an address in a module, or nil.
// It tries the units of the table's first functions, where a virtual destructor usually is, before the index.
func (p *Program) ClassWithTable(ctx context.Context, m *module.Module, table arch.Addr, class string) *dwarf.Type {
	memory := p.Modules.Memory
	for slot := range int64(16 * maxHints) {
		method, err := memory.Pointer(table.Add(slot * int64(memory.Arch.WordSize)))
		if symbol, _, _ := p.SymbolAt(method); err != nil || symbol == "" {
			break
		} else if parts := names.Split(names.Demangle(symbol)); !names.Same(names.Join(parts[:len(parts)-1]), class) {
			continue
		}
		if f := p.CodeAt(method).Function; f.Function != nil {
			if owner := f.Declaration().Parent(); owner.IsAggregate() && !owner.AsType().Incomplete {
				return owner.AsType()
			}
		}
	}
	if t := p.hintedType(m, class); isClass(t) {
		return t
	}
	t, _ := soleAggregate(class, p.lookup(ctx, m, class, false))
	return t
}

// ClassOfMethod finds the class whose method begins at addr. It is nil where several functions share that code.
func (p *Program) ClassOfMethod(addr arch.Addr) *dwarf.Type {
	addr &= arch.Addr(p.Modules.Memory.Arch.CodeMask)
	f := p.CodeAt(addr).Function
	if f.Function == nil || p.FoldAt(addr) != nil {
		return nil
	}
	if owner := f.Declaration().Parent(); owner.IsAggregate() {
		return owner.AsType()
	}
	return nil
}

// rustTypeWithTable relies on rustc describing each table as a variable, whose type names the concrete one.
func (p *Program) rustTypeWithTable(m *module.Module, addr arch.Addr, near *dwarf.Unit) *dwarf.Type {
	for _, tables := range []iter.Seq[dwarf.Entry]{near.WithStem(names.RustTable), p.DWARF(m).WithStem(names.RustTable)} {
		var found *dwarf.Type
		for table := range tables {
			at, static := expr.StaticAddress(table.Location().Program(), p.Modules.Memory.Arch)
			if !static || at != m.Bias.ToFile(addr) || table.Unit.Data() != p.DWARF(m) {
				continue
			}
			if found == nil {
				found = table.Type().Owner()
			} else if found.QualifiedName() != table.Type().Owner().QualifiedName() {
				return nil // The optimiser has merged two tables that were alike.
			}
		}
		if found != nil {
			return found
		}
	}
	return nil
}
