package program

import (
	"context"
	"debug/elf"
	"iter"
	"slices"
	"strings"

	"cairn/engine/internal/base/lazy"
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
	Local      int         // So many of those lie within a function, which only Unit can know.
	Unit       *dwarf.Unit // It may be nil.
	Home       *module.Module
	OnlyType   bool
	OnlyOwn    bool // No variable or function of the system's libraries will do, unless that is Home.
}

// Find yields what a name may stand for, the likeliest first: what the unit has, then the program's globals, its
// other files' statics, and last the globals and statics of the system's libraries, whose names the program never saw.
// Once ctx has ended it passes over what needs an index of names, so what it yields then must not be used.
func (p *Program) Find(ctx context.Context, q Query) iter.Seq[Object] {
	return func(yield func(Object) bool) {
		if q.Unit != nil && !p.inUnit(ctx, q, yield) {
			return
		}
		s := &search{Program: p, Query: q, ctx: ctx, groups: p.groups(q), yield: yield}
		s.Candidates = q.Candidates[q.Local:]
		for _, group := range s.groups {
			for _, step := range []func(*module.Module) bool{s.exported, s.globals, s.rest} {
				for _, m := range group {
					if !step(m) {
						return
					}
				}
			}
		}
		for _, m := range s.postponed {
			if !s.indexed(m, true) || !s.indexed(m, false) {
				return
			}
		}
	}
}

// search is one query on its way through the modules. Its steps report whether it is to go on.
type search struct {
	*Program
	Query
	ctx       context.Context
	groups    [4][]*module.Module
	yield     func(Object) bool
	inLibrary lazy.Value[bool]
	postponed []*module.Module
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
func (p *Program) inUnit(ctx context.Context, q Query, yield func(Object) bool) bool {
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
				found = append(found, p.placed(ctx, e, q.Home))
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
func (p *Program) placed(ctx context.Context, static dwarf.Entry, m *module.Module) dwarf.Entry {
	for e := range p.lookup(ctx, m, static.QualifiedName(), true) {
		if e.Declaration() == static.Declaration() {
			return e
		}
	}
	return static
}

func (s *search) exports(m *module.Module) bool {
	return !s.OnlyType && s.mayDefine(m, s.Home, names.Own(s.Name))
}

// exported yields the global that a module may export, if its symbol leads to it.
func (s *search) exported(m *module.Module) bool { return !s.exports(m) || s.bySymbol(m) }

// globals yields all that a module may export.
func (s *search) globals(m *module.Module) bool {
	return !s.exports(m) || s.byHints(m) && (s.postpones(m) || s.indexed(m, true)) && s.bare(m, true)
}

// rest yields a module's statics and types, and the globals that it keeps to itself.
func (s *search) rest(m *module.Module) bool {
	if !s.exports(m) && (!s.OnlyType && !s.bySymbol(m) || !s.byHints(m)) {
		return false
	}
	return (s.postpones(m) || s.indexed(m, false)) && s.bare(m, false)
}

// bySymbol yields the nearest candidate that has a symbol, if that is a global's and its entry can be found without the index.
func (s *search) bySymbol(m *module.Module) bool {
	if s.DWARF(m) == nil {
		return true
	}
	for _, name := range s.Candidates {
		symbols := symbolsCalled(m, name)
		for _, symbol := range symbols[:min(len(symbols), maxHints)] {
			e := s.describedByHints(Object{Module: m, Symbol: symbol}).Entry
			if symbol.Type == elf.STT_FUNC {
				if f := s.CodeAt(m.Bias.ToProcess(symbol.Addr)).Function; f.Function != nil {
					e = f.Entry
				}
			}
			if e.Valid() && e.IsExternal() && e.IsCalled(name) {
				return s.yield(Object{Module: m, Entry: e})
			}
		}
		if len(symbols) > 0 {
			break
		}
	}
	return true
}

// byHints yields a type that its methods or the module's own tables of names lead to. Those need not have all types,
// so it stops at a namespace that may have a nearer one, unless the name has a scope of its own.
func (s *search) byHints(m *module.Module) bool {
	if s.DWARF(m) == nil {
		return true
	}
	for _, name := range s.Candidates {
		if t := s.hintedType(m, name); t != nil {
			return !s.OnlyType && !isClass(t) || s.yield(Object{Module: m, Entry: t.Entry})
		}
		if scope, within := strings.CutSuffix(name, "::"+s.Name); within && len(names.Split(s.Name)) == 1 && s.Unit.HasNamespace(scope) {
			break
		}
	}
	return true
}

// postpones puts a large module last if its strings lack a name that a system library has, which spares indexing it.
func (s *search) postpones(m *module.Module) bool {
	data := s.DWARF(m)
	if s.OnlyType || data == nil || plumbing.IsLibrary(m) || !data.IsSlowToIndex() {
		return false
	}
	inLibrary := s.inLibrary.Get(func() bool {
		return slices.ContainsFunc(s.groups[1], func(library *module.Module) bool { return len(symbolsCalled(library, s.Name)) > 0 })
	})
	if !inLibrary || data.MayMention(names.Own(s.Name)) {
		return false
	}
	if !slices.Contains(s.postponed, m) {
		s.postponed = append(s.postponed, m)
	}
	return true
}

// indexed yields either the globals that a module's index of names has, or the rest.
func (s *search) indexed(m *module.Module, global bool) bool {
	exports := s.exports(m)
	for _, name := range s.Candidates {
		for e := range s.lookup(s.ctx, m, name, false) {
			isGlobal := exports && (e.IsExternal() || (e.IsAggregate() && e.Unit.IsCPlusPlus()))
			if isGlobal == global && !s.yield(Object{Module: m, Entry: e}) {
				return false
			}
		}
	}
	return true
}

// bare yields either the globals that have the name as their symbol, or the rest.
func (s *search) bare(m *module.Module, global bool) bool {
	if s.OnlyType || !s.mayDefine(m, s.Home, s.Name+"\x00") {
		return true
	}
	for _, symbol := range m.Named(s.Name) {
		// A function with no entry is likely the C library's, in a static program.
		isGlobal := !symbol.Local && symbol.Type != elf.STT_FUNC
		if isGlobal == global && !s.yield(s.typed(s.ctx, Object{Module: m, Symbol: symbol})) {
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
func (p *Program) typed(ctx context.Context, o Object) Object {
	o = p.Described(ctx, o)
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
			theirs := p.Described(ctx, Object{Module: m, Symbol: symbol})
			if theirs.Entry.Valid() && p.Storage(theirs.Entry, m).Module == o.Module {
				return theirs
			}
		}
	}
	return o
}

// Namesake finds a static variable that another file of the module defines under the name of a static.
func (p *Program) Namesake(ctx context.Context, o Object) (other dwarf.Entry, exists bool) {
	if !o.Entry.IsVariable() || o.Entry.IsExternal() {
		return other, false
	}
	seen := 0
	for other = range p.lookup(ctx, o.Module, o.Entry.QualifiedName(), true) {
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
