package program

import (
	"cmp"
	"context"
	"debug/elf"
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

// Object is something with a name: as debug information describes it, or failing that, as a symbol.
type Object struct {
	Module *module.Module // Nil where there is no such object.
	Entry  dwarf.Entry
	Symbol objfile.Symbol
	Near   bool // It was found in the unit that asked.
}

// lookup yields the definitions of a qualified name in one module.
func (p *Program) lookup(ctx context.Context, m *module.Module, name string, exact bool) iter.Seq[dwarf.Entry] {
	if !p.index(ctx, m) {
		return func(func(dwarf.Entry) bool) {}
	}
	return p.DWARF(m).Lookup(name, exact)
}

// index indexes the names in a module's debug information. It reports false if there is none, or if ctx ends first.
func (p *Program) index(ctx context.Context, m *module.Module) bool {
	data := p.DWARF(m)
	if data == nil || ctx.Err() != nil {
		return false
	}
	if !data.IsIndexed() {
		defer p.Busy("Indexing the names in " + m.Name)()
	}
	return data.Index(ctx) == nil
}

// Symbol finds the symbol with a mangled name, an exported one before a local one.
func (p *Program) Symbol(name string, home *module.Module) (found Object) {
	groups := p.groups(Query{Home: home, OnlyType: true})
	for _, m := range slices.Concat(groups[:]...) {
		if !p.mayDefine(m, home, name+"\x00") {
			continue
		}
		for _, symbol := range m.Named(name) {
			if !symbol.Local {
				return Object{Module: m, Symbol: symbol}
			} else if found.Module == nil {
				found = Object{Module: m, Symbol: symbol}
			}
		}
	}
	return found
}

// entryIn is an entry in one of the modules that have loaded its file.
type entryIn struct {
	entry dwarf.Entry
	home  *module.Module
}

// Storage finds where a module's variable with static storage really is, when that is not where its own entry says: a static
// member is defined apart from its class, and the loader binds all who export a name to one of them. Otherwise it is the zero Object.
func (p *Program) Storage(e dwarf.Entry, home *module.Module) Object {
	return p.statics.Get(entryIn{e, home}, func() Object {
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
			copied := cmp.Or(p.takenOver(cmp.Or(e.LinkageName(), e.Name()), home), p.takenOver(own.Name, home))
			if copied.Module != home {
				return copied
			}
		}
		return Object{}
	})
}

// takenOver finds the variable that the loader has bound a module to, or gives the zero Object. Where the module's
// own table does not say, that is the executable's copy, if it exports one.
func (p *Program) takenOver(name string, home *module.Module) Object {
	main := p.Modules.Main()
	if home == nil || home == main {
		return Object{}
	}
	if o := p.bound(name, home); o.Module != nil {
		return o
	}
	if main != nil && home.Namespace() == 0 && main.Binary() != nil && main.Binary().Mentions(name+"\x00") {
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

// Address gives where an object that is known by its symbol lies, for a thread.
func (p *Program) Address(o Object, thread arch.Registers) (arch.Addr, error) {
	if o.Symbol.Type == elf.STT_TLS {
		return p.ThreadLocal(o.Module, thread, uint64(o.Symbol.Addr))
	}
	return o.Module.Bias.ToProcess(o.Symbol.Addr), nil
}
