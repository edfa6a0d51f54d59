package program

import (
	"debug/elf"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/dwarf"
	"cairn/engine/internal/expr"
	"cairn/engine/internal/module"
	"cairn/engine/internal/names"
)

// maxHints is how many units that symbols point to are tried before the index of names is.
const maxHints = 4

type definition struct {
	t   *dwarf.Type
	err error
}

// Definition finds a type that is only declared where it is used.
func (p *Program) Definition(declared *dwarf.Type) (*dwarf.Type, error) {
	found := p.definitions.Get(declared, func() definition {
		t, err := p.define(declared.QualifiedName(), p.ModuleOf(declared.Entry), declared.Entry.Unit)
		return definition{t, err}
	})
	return found.t, found.err
}

// define looks where it is cheap first. A class is defined in the units that hold its methods, and symbols lead to those.
func (p *Program) define(name string, home *module.Module, near *dwarf.Unit) (*dwarf.Type, error) {
	if t := aggregateIn(near.Lookup(name)); t != nil {
		return t, nil
	}
	owners := []*module.Module{home}
	if mangled, simple := mangledScope(name); simple {
		for _, m := range p.searchOrder(home) {
			if m != home && (m.Binary() == nil || !m.Binary().Mentions(mangled)) {
				continue
			}
			for _, unit := range p.unitsOfMethods(m, mangled) {
				if t := aggregateIn(unit.Lookup(name)); t != nil {
					return t, nil
				}
			}
		}
	}
	for _, m := range p.searchOrder(home)[1:] {
		if m.Status() == module.DebugInfo && p.DWARF(m) != nil && p.DWARF(m).Size() <= dwarf.Large {
			owners = append(owners, m)
		}
	}
	for _, m := range owners {
		if t, err := soleAggregate(name, p.Lookup(m, name, true)); t != nil || err != nil {
			return t, err
		}
	}
	return nil, fmt.Errorf("%s is only declared: its definition is not in the debug information at hand", names.Short(name))
}

func isAggregate(e dwarf.Entry) bool {
	kind := e.AsType().Kind
	return kind == dwarf.Struct || kind == dwarf.Union
}

func aggregateIn(entries iter.Seq[dwarf.Entry]) *dwarf.Type {
	for e := range entries {
		if isAggregate(e) {
			return e.AsType()
		}
	}
	return nil
}

// soleAggregate refuses to choose among definitions that differ, as C allows them to.
func soleAggregate(name string, entries iter.Seq[dwarf.Entry]) (found *dwarf.Type, err error) {
	for e := range entries {
		switch t := e.AsType(); {
		case !isAggregate(e):
		case found == nil:
			found = t
		case t.Size() != found.Size() || !slices.EqualFunc(t.Members(), found.Members(), func(a, b dwarf.Member) bool { return a.Static || a.Name == b.Name }):
			return nil, fmt.Errorf("%s is only declared here, and has several different definitions", names.Short(name))
		}
	}
	return found, nil
}

// mangledScope mangles a class's name as its methods' symbols have it, unless it has template arguments.
func mangledScope(name string) (mangled string, simple bool) {
	if strings.ContainsAny(name, "<({") {
		return "", false
	}
	for i, part := range names.Split(name) {
		if i == 0 && part == "std" {
			mangled = "St"
		} else {
			mangled += strconv.Itoa(len(part)) + part
		}
	}
	return mangled, true
}

// unitsOfMethods lists a few units with methods of a class, its destructor's first.
func (p *Program) unitsOfMethods(m *module.Module, mangled string) (units []*dwarf.Unit) {
	for _, prefix := range []string{"_ZN" + mangled + "D", "_ZN" + mangled, "_ZNK" + mangled} {
		for _, table := range m.SymbolTables() {
			for symbol := range table.WithPrefix(prefix) {
				if symbol.Type != elf.STT_FUNC || p.DWARF(m) == nil {
					continue
				}
				if unit := p.DWARF(m).UnitAt(symbol.Addr); unit != nil && !slices.Contains(units, unit) {
					if units = append(units, unit); len(units) == maxHints {
						return units
					}
				}
			}
		}
	}
	return units
}

// TypeWithTable finds the C++ class or Rust type whose virtual table is at addr, or nil.
func (p *Program) TypeWithTable(addr arch.Addr, near *dwarf.Type) *dwarf.Type {
	m := p.Modules.At(addr)
	if m == nil || p.DWARF(m) == nil || !near.Plain().Entry.Valid() {
		return nil
	}
	unit := near.Plain().Entry.Unit
	return p.tables.Get(addr, func() *dwarf.Type {
		if unit.Language == dwarf.Rust {
			return p.rustTypeWithTable(m, addr, unit)
		}
		symbol, _, _ := p.SymbolAt(addr - 1)
		return p.classWithTable(m, addr, names.ClassOfTable(symbol), unit)
	})
}

// classWithTable tries the units of the table's first functions, where a virtual destructor usually is, before the index.
func (p *Program) classWithTable(m *module.Module, table arch.Addr, class string, near *dwarf.Unit) *dwarf.Type {
	local := strings.Contains(class, "(anonymous namespace)")
	if t := aggregateIn(near.Lookup(class)); t != nil && !local {
		return t
	}
	memory := p.Modules.Memory
	for slot := range int64(16 * maxHints) {
		method, err := memory.Pointer(table.Add(slot * int64(memory.Arch.WordSize)))
		if symbol, _, _ := p.SymbolAt(method); err != nil || symbol == "" {
			break
		} else if parts := names.Split(names.Demangle(symbol)); !names.Same(names.Join(parts[:len(parts)-1]), class) {
			continue
		}
		if f := p.CodeAt(method).Function; f.Function != nil {
			if owner := f.Declaration().Parent(); isAggregate(owner) && !owner.AsType().Incomplete {
				return owner.AsType()
			}
		}
	}
	t, _ := soleAggregate(class, p.Lookup(m, class, false))
	return t
}

// rustTypeWithTable relies on rustc describing each table as a variable, whose type names the concrete one.
func (p *Program) rustTypeWithTable(m *module.Module, addr arch.Addr, near *dwarf.Unit) *dwarf.Type {
	for _, tables := range []iter.Seq[dwarf.Entry]{near.WithStem(names.RustTable), p.DWARF(m).WithStem(names.RustTable)} {
		for table := range tables {
			at, static := expr.StaticAddress(table.Location().Program(), p.Modules.Memory.Arch)
			if static && at == m.Bias.ToFile(addr) && p.ModuleOf(table) == m {
				return table.Type().Owner()
			}
		}
	}
	return nil
}
