package program

import (
	"debug/elf"
	"iter"
	"slices"

	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/debug/plumbing"
	"cairn/engine/internal/image/module"
)

// maxNamesakes bounds the search for another static of one name, as a header can give one to every unit.
const maxNamesakes = 64

// Query is a name to look up from a place in the program.
type Query struct {
	Name       string
	Candidates []string    // The qualified names that it may stand for, the nearest first.
	Unit       *dwarf.Unit // It may be nil.
	Home       *module.Module
	OnlyType   bool
	OnlyOwn    bool // No variable or function of the system's libraries will do, unless that is Home.
}

// Find yields what a name may stand for, the likeliest first: what the unit has, then the program's globals, its
// other files' statics, and last the globals and statics of the system's libraries, whose names the program never saw.
func (p *Program) Find(q Query) iter.Seq[Object] {
	return func(yield func(Object) bool) {
		if q.Unit != nil && !p.inUnit(q, yield) {
			return
		}
		for _, group := range p.groups(q) {
			for _, global := range []bool{true, false} {
				for _, m := range group {
					if !p.inModule(q, m, global, yield) {
						return
					}
				}
			}
		}
	}
}

// groups parts the modules into the program's own and the system's: those that share the asker's namespace, then those that do not.
func (p *Program) groups(q Query) (groups [4][]*module.Module) {
	for _, m := range p.searchOrder(q.Home) {
		rank := 0
		if plumbing.IsLibrary(m) && !q.OnlyType {
			rank++
		}
		if rank > 0 && q.OnlyOwn && m != q.Home {
			continue
		}
		if q.Home != nil && m.Namespace() != q.Home.Namespace() {
			rank += 2
		}
		groups[rank] = append(groups[rank], m)
	}
	return groups
}

// inUnit yields what the query's unit has under the name. A variable that it only declares needs no search of other
// units, where the declaration says all about its type and an exported symbol leads to it.
func (p *Program) inUnit(q Query, yield func(Object) bool) bool {
	for _, name := range q.Candidates {
		var found []dwarf.Entry
		for e := range q.Unit.Declarations(name) {
			if q.OnlyType || e.Type().Size() == 0 {
				continue
			}
			if storage := p.Storage(e, q.Home); storage.Symbol.Name != "" && !storage.Symbol.Local {
				found = append(found, e)
			}
		}
		found = slices.AppendSeq(found, q.Unit.Lookup(name))
		for e := range q.Unit.Unplaced(name) {
			if len(found) == 0 && !q.OnlyType {
				found = append(found, p.placed(e, q.Home))
			}
		}
		for _, e := range found {
			if !yield(Object{Module: q.Home, Entry: e, Near: true}) {
				return false
			}
		}
	}
	return true
}

// placed finds the entry in which link-time optimisation has given a static its place. If there is none, it was optimised away.
func (p *Program) placed(static dwarf.Entry, m *module.Module) dwarf.Entry {
	for e := range p.Lookup(m, static.QualifiedName(), true) {
		if e.Declaration() == static.Declaration() {
			return e
		}
	}
	return static
}

// inModule yields either a module's globals of a name, or the rest.
func (p *Program) inModule(q Query, m *module.Module, global bool, yield func(Object) bool) bool {
	exports := !q.OnlyType && p.mayDefine(m, q.Home, names.Own(q.Name))
	if global && !exports {
		return true
	}
	for _, name := range q.Candidates {
		for e := range p.Lookup(m, name, false) {
			isGlobal := exports && (e.IsExternal() || (e.IsAggregate() && e.Unit.IsCPlusPlus()))
			if isGlobal == global && !yield(Object{Module: m, Entry: e}) {
				return false
			}
		}
	}
	if q.OnlyType || !p.mayDefine(m, q.Home, q.Name+"\x00") {
		return true
	}
	for _, symbol := range m.Named(q.Name) {
		// A function with no entry is likely the C library's, in a static program.
		isGlobal := !symbol.Local && symbol.Type != elf.STT_FUNC
		if isGlobal == global && !yield(p.typed(Object{Module: m, Symbol: symbol})) {
			return false
		}
	}
	return true
}

// mayDefine spares reading the symbols of libraries that export nothing with some text in its name.
func (p *Program) mayDefine(m, home *module.Module, text string) bool {
	return m == home || m == p.Modules.Main() || (m.Binary() != nil && m.Binary().Mentions(text))
}

// typed finds the entry for a symbol, which is a library's where the executable has taken the variable over.
func (p *Program) typed(o Object) Object {
	o = p.Described(o)
	if o.Entry.Valid() || o.Module != p.Modules.Main() {
		return o
	}
	for _, m := range p.searchOrder(nil)[1:] {
		if !p.mayDefine(m, nil, o.Symbol.Name+"\x00") {
			continue
		}
		for _, symbol := range m.Named(o.Symbol.Name) {
			if symbol.Local || symbol.Type != o.Symbol.Type || symbol.Size != o.Symbol.Size {
				continue
			}
			theirs := p.Described(Object{Module: m, Symbol: symbol})
			if theirs.Entry.Valid() && p.Storage(theirs.Entry, m).Module == o.Module {
				return theirs
			}
		}
	}
	return o
}

// Namesake finds a static variable that another file of the module defines under the name of a static.
func (p *Program) Namesake(o Object) (other dwarf.Entry, exists bool) {
	if !o.Entry.IsVariable() || o.Entry.IsExternal() {
		return other, false
	}
	seen := 0
	for other = range p.Lookup(o.Module, o.Entry.QualifiedName(), true) {
		// A constant from a header is the same in every unit.
		shared := other.Type().IsConst() && other.Declared().Path == o.Entry.Declared().Path
		if other.IsVariable() && !shared && other.Declaration() != o.Entry.Declaration() {
			return other, true
		}
		seen++
		if seen == maxNamesakes {
			break
		}
	}
	return other, false
}
