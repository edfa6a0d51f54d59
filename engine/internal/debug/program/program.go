// Package program answers what spans a process's modules: which code lies at an address, where a call
// goes, and where a name, a type or a thread's variable is defined. It is safe for concurrent use.
package program

import (
	"context"
	"slices"
	"strings"
	"sync"

	"cairn/engine/arch"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/debug/plumbing"
	"cairn/engine/internal/image/glibc"
	"cairn/engine/internal/image/module"
	"cairn/engine/internal/image/objfile"
)

// Program is the modules of one process, with what has been learnt about them.
type Program struct {
	Modules *module.Set
	// Busy is told when work that can be slow begins, and gives what to call when it ends.
	Busy func(task string) (done func())
	// Context ends when the snapshot is closed. Slow work then gives up, and what it gives is not used.
	Context context.Context

	owners       sync.Map // The module of each *dwarf.Data in use.
	code         lazy.Map[arch.Addr, *Code]
	folds        lazy.Map[arch.Addr, *Fold]
	named        lazy.Map[nameIn, []arch.Addr]
	chains       lazy.Map[[2]arch.Addr, chain]
	reentrant    lazy.Map[Function, bool]
	definitions  lazy.Map[*dwarf.Type, definition]
	tables       lazy.Map[arch.Addr, *dwarf.Type]
	statics      lazy.Map[entryIn, Object]
	slots        lazy.Map[*module.Module, map[string]objfile.Addr]
	landmarks    lazy.Map[*module.Module, []landmark]
	demangled    lazy.Map[string, string]
	libc         lazy.Value[*glibc.Library]
	threadLocals lazy.Value[*glibc.ThreadLocals]
}

// Function is a function in a module. Its zero is none.
type Function struct {
	*dwarf.Function
	Module *module.Module
}

// Address is where the function is entered.
func (f Function) Address() arch.Addr { return f.Module.Bias.ToProcess(f.Start) }

// Code is what is known of one address. Any part may be missing.
type Code struct {
	Function
	Addr   objfile.Addr
	Unit   *dwarf.Unit
	Scopes []dwarf.Scope // The function, then the calls inlined into it.
}

// DWARF gives a module's debug information, or nil.
func (p *Program) DWARF(m *module.Module) *dwarf.Data {
	data := m.DWARF()
	if data != nil {
		p.owners.LoadOrStore(data, m)
	}
	return data
}

// ModuleOf gives the module whose debug information holds an entry.
func (p *Program) ModuleOf(e dwarf.Entry) *module.Module {
	owner, _ := p.owners.Load(e.Unit.Data())
	m, _ := owner.(*module.Module)
	return m
}

// CodeAt describes an address.
func (p *Program) CodeAt(addr arch.Addr) *Code {
	return p.code.Get(addr, func() *Code {
		m := p.Modules.At(addr)
		if m == nil {
			return &Code{}
		}
		code := &Code{Function: Function{Module: m}, Addr: m.Bias.ToFile(addr)}
		if data := p.DWARF(m); data != nil && data.Approach(p.Context, code.Addr) == nil {
			code.Unit = data.UnitAt(code.Addr)
		}
		if code.Unit != nil {
			code.Function.Function = code.Unit.FunctionAt(code.Addr)
			if code.Function.Function != nil {
				code.Scopes = code.ScopesAt(code.Addr)
			}
		}
		return code
	})
}

// Line gives the line of the code, in its innermost scope.
func (c *Code) Line() dwarf.Line {
	switch {
	case c.Function.Function != nil:
		return c.LineAt(c.Addr, c.Scopes)
	case c.Unit != nil:
		return c.Unit.LineAt(c.Addr)
	}
	return dwarf.Line{}
}

// SymbolAt gives the mangled name of the symbol around addr, and how far into it addr lies.
func (p *Program) SymbolAt(addr arch.Addr) (name string, offset uint64, found bool) {
	addr = p.Modules.Memory.Arch.Untagged(addr)
	m := p.Modules.At(addr)
	if m == nil {
		return "", 0, false
	}
	symbol, found := m.SymbolAt(addr)
	return symbol.Name, uint64(m.Bias.ToFile(addr) - symbol.Addr), found
}

// Demangle is names.Demangle, remembered: thousands of pointers lead to the same few symbols.
func (p *Program) Demangle(symbol string) string {
	return p.demangled.Get(symbol, func() string { return names.Demangle(symbol) })
}

// searchOrder lists the modules in which to look for a name: the one that asks, the executable, the rest.
func (p *Program) searchOrder(from *module.Module) []*module.Module {
	first := slices.Compact([]*module.Module{from, p.Modules.Main()})
	rest := slices.DeleteFunc(p.Modules.All(), func(m *module.Module) bool { return slices.Contains(first, m) })
	return slices.DeleteFunc(slices.Concat(first, rest), func(m *module.Module) bool { return m == nil })
}

// Libc gives what is known of the process's C library.
func (p *Program) Libc() *glibc.Library {
	return p.libc.Get(func() *glibc.Library { return &glibc.Library{Memory: p.Modules.Memory, Symbol: p.libcAddress} })
}

// ThreadID gives the ID of the thread that a pthread_t stands for, or 0.
func (p *Program) ThreadID(handle arch.Addr) int { return p.Libc().ID(glibc.Descriptor{Start: handle}) }

// HasLibrary reports whether the process has a module whose name begins so.
func (p *Program) HasLibrary(prefix string) bool {
	return slices.ContainsFunc(p.Modules.All(), func(m *module.Module) bool { return strings.HasPrefix(m.Name, prefix) })
}

// libcAddress finds one of that library's own symbols, or gives 0. It opens no other module's files.
func (p *Program) libcAddress(name string) (addr arch.Addr) {
	holders := slices.DeleteFunc(p.Modules.All(), func(m *module.Module) bool { return !slices.Contains(glibc.Stems, plumbing.Stem(m.Name)) })
	if main := p.Modules.Main(); len(holders) == 0 && main != nil {
		return main.AddressOf(name)
	}
	for i := 0; i < len(holders) && addr == 0; i++ {
		addr = holders[i].AddressOf(name)
	}
	return addr
}
