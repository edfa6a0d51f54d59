package program

import (
	"cmp"
	"debug/elf"
	"iter"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/expr"
	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/image/module"
	"cairn/engine/internal/image/objfile"
)

// Object is something with a name: as debug information describes it, or failing that, as a symbol.
type Object struct {
	Module *module.Module // Nil where there is no such object.
	Entry  dwarf.Entry
	Symbol objfile.Symbol
}

// Lookup yields the definitions of a qualified name in one module.
func (p *Program) Lookup(m *module.Module, name string, exact bool) iter.Seq[dwarf.Entry] {
	if p.DWARF(m) == nil {
		return func(func(dwarf.Entry) bool) {}
	}
	return p.withIndex(m).Lookup(name, exact)
}

// withIndex gives the debug information of a module that has some, once its names are indexed.
func (p *Program) withIndex(m *module.Module) *dwarf.Data {
	data := p.DWARF(m)
	p.indexed.Get(m, func() bool {
		defer p.Busy("Indexing the names in " + m.Name)()
		data.Index()
		return true
	})
	return data
}

// Find yields the definitions of any of some qualified names: in a unit, which may be nil, then in its module, then in the others.
func (p *Program) Find(candidates []string, near *dwarf.Unit, home *module.Module) iter.Seq[Object] {
	return func(yield func(Object) bool) {
		search := func(m *module.Module, lookup func(name string) iter.Seq[dwarf.Entry]) bool {
			for _, name := range candidates {
				for e := range lookup(name) {
					if !yield(Object{Module: m, Entry: e}) {
						return false
					}
				}
			}
			return true
		}
		if near != nil && !search(home, func(name string) iter.Seq[dwarf.Entry] { return p.inUnit(near, name) }) {
			return
		}
		for _, m := range p.searchOrder(home) {
			if !search(m, func(name string) iter.Seq[dwarf.Entry] { return p.Lookup(m, name, false) }) {
				return
			}
		}
	}
}

// inUnit yields what a unit has under a name. A variable that it only declares needs no search of other
// units, where the declaration says all about its type and an exported symbol leads to it.
func (p *Program) inUnit(unit *dwarf.Unit, name string) iter.Seq[dwarf.Entry] {
	return func(yield func(dwarf.Entry) bool) {
		for e := range unit.Declarations(name) {
			if e.Type().Size() == 0 {
				continue
			}
			if storage := p.Storage(e); storage.Symbol.Name != "" && !storage.Symbol.Local && !yield(e) {
				return
			}
		}
		unit.Lookup(name)(yield)
	}
}

// Symbol finds the symbol with a mangled name, an exported one before a local one.
func (p *Program) Symbol(name string, home *module.Module) (found Object) {
	for _, m := range p.searchOrder(home) {
		if m != home && m != p.Modules.Main() && (m.Binary() == nil || !m.Binary().Mentions(name+"\x00")) {
			continue
		}
		for _, table := range m.SymbolTables() {
			for symbol := range table.Named(name) {
				if !symbol.Local {
					return Object{Module: m, Symbol: symbol}
				} else if found.Module == nil {
					found = Object{Module: m, Symbol: symbol}
				}
			}
		}
	}
	return found
}

// Storage finds where a variable with static storage really is, when that is not where its own entry says: a static member is
// defined apart from its class, and an executable takes over the libraries' variables that it refers to. Otherwise it is the zero Object.
func (p *Program) Storage(e dwarf.Entry) Object {
	return p.statics.Get(e, func() Object {
		home := p.ModuleOf(e)
		if e.IsDeclaration() {
			if definition := e.DefinitionInUnit(); definition.Valid() {
				return Object{Module: home, Entry: definition}
			}
			name := cmp.Or(e.LinkageName(), names.Mangle(e.QualifiedName()))
			if name == "" {
				return Object{}
			}
			if copied := p.takenOver(name, home); copied.Module != nil {
				return copied
			}
			return p.Symbol(name, home)
		}
		addr, static := expr.StaticAddress(e.Location().Program(), p.Modules.Memory.Arch)
		if !static || home == p.Modules.Main() {
			return Object{}
		}
		if own, found := home.SymbolAt(home.Bias.ToProcess(addr)); found && !own.Local && own.Addr == addr {
			return cmp.Or(p.takenOver(cmp.Or(e.LinkageName(), e.Name()), home), p.takenOver(own.Name, home))
		}
		return Object{}
	})
}

// takenOver finds the executable's own copy of a library's variable, or gives the zero Object. The loader binds only to one that it exports.
func (p *Program) takenOver(name string, home *module.Module) Object {
	if main := p.Modules.Main(); main != nil && main != home && main.Binary() != nil && main.Binary().Mentions(name+"\x00") {
		for symbol := range main.Binary().Symbols().Named(name) {
			if !symbol.Local && symbol.Type == elf.STT_OBJECT {
				return Object{Module: main, Symbol: symbol}
			}
		}
	}
	return Object{}
}

// Variables yields the symbols of variables whose names contain text, in any case, with their names as the source has them.
func (p *Program) Variables(text string, home *module.Module) iter.Seq2[string, Object] {
	text = strings.ToLower(text)
	last := text[strings.LastIndexAny(text, ":.")+1:]
	return func(yield func(string, Object) bool) {
		for _, m := range p.searchOrder(home) {
			for _, table := range m.SymbolTables() {
				for symbol := range table.All(elf.STT_OBJECT, elf.STT_TLS) {
					isVariable := !strings.HasPrefix(symbol.Name, "_ZT") && !strings.HasPrefix(symbol.Name, "_ZGV")
					if !isVariable || !strings.Contains(strings.ToLower(symbol.Name), last) {
						continue
					}
					if name := names.Demangle(symbol.Name); strings.Contains(strings.ToLower(name), text) && !yield(name, Object{Module: m, Symbol: symbol}) {
						return
					}
				}
			}
		}
	}
}

// Described adds to a variable's symbol its entry, where the debug information has one at its address, under any of its aliases.
func (p *Program) Described(o Object) Object {
	for _, table := range o.Module.SymbolTables() {
		for alias := range table.Aliases(o.Symbol) {
			name, _, _ := strings.Cut(names.Demangle(alias.Name), ".") // gcc numbers the statics of functions.
			for e := range p.Lookup(o.Module, name, false) {
				addr, static := expr.StaticAddress(e.Location().Program(), p.Modules.Memory.Arch)
				if e.Location().Present() && (addr == o.Symbol.Addr || (!static && o.Symbol.Type == elf.STT_TLS)) {
					return Object{o.Module, e, o.Symbol}
				}
			}
		}
	}
	return o
}

// Address gives where an object that is known by its symbol lies, for a thread.
func (p *Program) Address(o Object, thread arch.Registers) (arch.Addr, error) {
	if o.Symbol.Type == elf.STT_TLS {
		return p.ThreadLocal(o.Module, thread, uint64(o.Symbol.Addr))
	}
	return o.Module.Bias.ToProcess(o.Symbol.Addr), nil
}
