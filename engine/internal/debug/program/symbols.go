package program

import (
	"cmp"
	"context"
	"debug/elf"
	"iter"
	"slices"
	"sort"
	"strings"

	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/image/module"
	"cairn/engine/internal/image/objfile"
)

// maxTried is how many units that one kind of hint leads to are read before the index of names is.
const maxTried = 32

// Described adds to a variable's symbol its entry, where the debug information has one at its address, under any of its aliases.
func (p *Program) Described(ctx context.Context, o Object) Object {
	o = p.describedByHints(o)
	for _, alias := range o.Module.Aliases(o.Symbol) {
		if name, isIndexed := indexedName(alias.Name); isIndexed && !o.Entry.Valid() && p.index(ctx, o.Module) {
			o.Entry = variableIn(p.DWARF(o.Module).UnitsWithStem(names.Own(name)), o)
		}
	}
	return o
}

// indexedName gives a variable's name, unless its symbol is that of a function's static or of the compiler's own data.
func indexedName(symbol string) (name string, isIndexed bool) {
	symbol, suffix, _ := strings.Cut(symbol, ".")
	isRenamed := strings.HasPrefix(suffix, "lto_priv.") || strings.HasPrefix(suffix, "llvm.") || strings.HasPrefix(suffix, "__uniq.")
	if suffix != "" && !isRenamed && !strings.Contains(symbol, "$") || slices.Contains([]string{"_ZZ", "_ZG", "_ZT"}, symbol[:min(len(symbol), 3)]) {
		return "", false
	}
	return names.Demangle(symbol), true
}

// describedByHints is Described without the index of names. An entry proves itself by its address, so a hint cannot mislead.
func (p *Program) describedByHints(o Object) Object {
	data := p.DWARF(o.Module)
	if o.Entry.Valid() || data == nil || o.Symbol.Type != elf.STT_OBJECT && o.Symbol.Type != elf.STT_TLS {
		return o
	}
	name, _ := indexedName(o.Symbol.Name)
	for _, units := range []iter.Seq[*dwarf.Unit]{data.UnitsListing(name), p.unitsAround(o), p.unitsOfScope(o.Module, name)} {
		if !o.Entry.Valid() {
			o.Entry = variableIn(firstUnits(units, maxTried), o)
		}
	}
	return o
}

// firstUnits yields so many different units at most.
func firstUnits(units iter.Seq[*dwarf.Unit], most int) iter.Seq[*dwarf.Unit] {
	return func(yield func(*dwarf.Unit) bool) {
		var seen []*dwarf.Unit
		for u := range units {
			if u == nil || slices.Contains(seen, u) {
				continue
			}
			seen = append(seen, u)
			if !yield(u) || len(seen) == most {
				return
			}
		}
	}
}

// variableIn finds a symbol's entry. The name counts too, as linkers merge equal constants.
func variableIn(units iter.Seq[*dwarf.Unit], o Object) dwarf.Entry {
	for u := range units {
		entries := u.VariablesAt(storageOf(o.Symbol))
		if len(entries) == 0 {
			continue
		}
		for _, alias := range append([]objfile.Symbol{o.Symbol}, o.Module.Aliases(o.Symbol)...) {
			for _, e := range entries {
				if stem := names.Own(e.Name()); stem != "" && strings.Contains(alias.Name, stem) {
					return e
				}
			}
		}
	}
	return dwarf.Entry{}
}

func storageOf(symbol objfile.Symbol) dwarf.Storage {
	return dwarf.Storage{Addr: symbol.Addr, ThreadLocal: symbol.Type == elf.STT_TLS}
}

// landmark is a variable whose unit is known by the code of one of its functions.
type landmark struct {
	dwarf.Storage
	code objfile.Addr
}

func compareStorage(a, b dwarf.Storage) int {
	if a.ThreadLocal == b.ThreadLocal {
		return cmp.Compare(a.Addr, b.Addr)
	} else if a.ThreadLocal {
		return 1
	}
	return -1
}

func readLandmarks(m *module.Module) (all []landmark) {
	for _, table := range m.SymbolTables() {
		for symbol, code := range table.LocalVariables() {
			all = append(all, landmark{storageOf(symbol), code})
		}
	}
	slices.SortFunc(all, func(a, b landmark) int { return compareStorage(a.Storage, b.Storage) })
	return all
}

// unitsAround yields the units from that of the nearest static before a variable to that of the one behind it.
// Linkers fill a section in the order of the units, so the variable's own is likely among them.
func (p *Program) unitsAround(o Object) iter.Seq[*dwarf.Unit] {
	return func(yield func(*dwarf.Unit) bool) {
		data, own := p.DWARF(o.Module), storageOf(o.Symbol)
		all := p.landmarks.Get(o.Module, func() []landmark { return readLandmarks(o.Module) })
		section := sectionAround(o.Module, own)
		codeOf := func(i int) objfile.Addr {
			if i < 0 || i >= len(all) || all[i].ThreadLocal != own.ThreadLocal || !section.Contains(all[i].Addr) {
				return 0
			}
			return all[i].code
		}
		next := sort.Search(len(all), func(i int) bool { return compareStorage(all[i].Storage, own) >= 0 })
		before, behind := codeOf(next-1), codeOf(next)
		if next < len(all) && all[next].Storage == own {
			before = behind
		}
		if before != 0 || behind != 0 {
			data.UnitsFrom(before, behind)(yield)
		}
	}
}

func sectionAround(m *module.Module, place dwarf.Storage) dwarf.Range {
	for _, s := range m.DebugFile().Sections() {
		r := dwarf.Range{Low: s.Addr, High: s.Addr + objfile.Addr(s.Size())}
		if s.Flags&(elf.SHF_ALLOC|elf.SHF_TLS) == elf.SHF_ALLOC && r.Contains(place.Addr) && !place.ThreadLocal {
			return r
		}
	}
	return dwarf.Range{High: ^objfile.Addr(0)}
}

// unitsOfScope yields the units with the methods of a static member's class.
func (p *Program) unitsOfScope(m *module.Module, name string) iter.Seq[*dwarf.Unit] {
	return func(yield func(*dwarf.Unit) bool) {
		if parts := names.Split(name); len(parts) > 1 {
			methods, _ := p.methodsOf(m, names.Join(parts[:len(parts)-1]), true)
			p.unitsOf(m, methods)(yield)
		}
	}
}

// unitsOf yields the units of a few of a module's functions.
func (p *Program) unitsOf(m *module.Module, functions []objfile.Symbol) iter.Seq[*dwarf.Unit] {
	return firstUnits(func(yield func(*dwarf.Unit) bool) {
		for i := 0; i < len(functions) && p.DWARF(m) != nil && yield(p.DWARF(m).UnitAt(functions[i].Addr)); i++ {
		}
	}, maxHints)
}

// symbolsCalled lists the variables and functions that a qualified name may stand for, whatever their ABI tags and parameters.
// If none has that very name, they are those within deeper scopes, which may be inline namespaces.
func symbolsCalled(m *module.Module, name string) (exact []objfile.Symbol) {
	mangled, own, spelt := names.Mangle(name), names.Own(name), names.Spelling(name)
	if mangled == "" {
		return nil
	}
	prefix := strings.TrimSuffix(strings.TrimSuffix(mangled, "E"), spelt)
	if mangled == name {
		exact, prefix = m.Named(name), "_Z"+spelt
	}
	var deeper []objfile.Symbol
	for _, table := range m.SymbolTables() {
		for symbol := range table.Prefixed(prefix) {
			if !strings.Contains(symbol.Name, spelt) {
				continue
			}
			switch demangled, _, _ := strings.Cut(names.Demangle(symbol.Name), "[abi:"); {
			case demangled == name:
				exact = append(exact, symbol)
			case names.Own(demangled) == own:
				deeper = append(deeper, symbol)
			}
		}
	}
	if exact == nil {
		return deeper
	}
	return exact
}
