package dwarf

import (
	"bytes"
	"cmp"
	"context"
	"debug/dwarf"
	"iter"
	"slices"
	"strings"

	"cairn/engine/internal/debug/names"
)

// defines reports whether an entry defines something that has a name to be looked up by.
func (e Entry) defines() bool {
	switch e.Tag() {
	case dwarf.TagSubprogram:
		return e.abbrev.hasCode
	case dwarf.TagVariable:
		return e.Attr(dwarf.AttrLocation).Present() || e.Attr(dwarf.AttrConstValue).Present()
	}
	return e.Tag() == dwarf.TagEnumerator || (e.IsType() && (!e.IsDeclaration() || e.Attr(dwarf.AttrSignature).Present()))
}

// declaresVariable reports whether an entry stands for a global or a static member that is defined elsewhere.
func (e Entry) declaresVariable() bool {
	return (e.Tag() == dwarf.TagVariable || e.Tag() == dwarf.TagMember) && e.IsDeclaration()
}

// IsVariable reports whether the entry is a variable.
func (e Entry) IsVariable() bool { return e.Tag() == dwarf.TagVariable }

func (e Entry) isNamed() bool {
	return e.IsType() || e.IsVariable() || e.defines() || e.declaresVariable()
}

// named lists the unit's types, other definitions and declared variables under a name that has no scope and no template arguments.
// What stands within a class is found through that class.
func (u *Unit) named(stem string) []Entry {
	return u.byName.Get(func() map[string][]Entry {
		byStem := map[string][]Entry{}
		add := func(e Entry) {
			if e.isNamed() {
				stem := names.Stem(e.Inherited(dwarf.AttrName).Bytes())
				byStem[string(stem)] = append(byStem[string(stem)], e)
			}
		}
		for e := range u.TopEntries() {
			add(e)
			if e.Tag() == dwarf.TagEnumerationType {
				for enumerator := range e.Children() {
					add(enumerator)
				}
			}
		}
		return byStem
	})[stem]
}

// Lookup yields the definitions with a qualified name, however its template arguments are spelt.
func (u *Unit) Lookup(name string) iter.Seq[Entry] { return u.called(name, Entry.defines) }

// TypeNamed gives the unit's definition of a type, or nil. The unit may be nil too.
func (u *Unit) TypeNamed(name string) *Type {
	if u == nil {
		return nil
	}
	for e := range u.Lookup(name) {
		if e.IsType() {
			return e.AsType()
		}
	}
	return nil
}

// TypeDeclared gives a type that the unit declares outside all namespaces, or nil.
func (u *Unit) TypeDeclared(name string) *Type { return u.root.nested(name) }

// InlineNamespaces lists the namespaces around the entry whose members need no qualifier.
func (e Entry) InlineNamespaces() (inline []string) {
	for outer := range e.enclosing {
		if outer.Tag() == dwarf.TagNamespace && outer.Attr(dwarf.AttrExportSymbols).Flag() {
			inline = append(inline, outer.Name())
		}
	}
	return inline
}

// Declarations yields the variables with a qualified name that the unit declares.
func (u *Unit) Declarations(name string) iter.Seq[Entry] {
	return u.called(name, Entry.declaresVariable)
}

// Unplaced yields the unit's statics with a qualified name for which it gives neither a location nor a value.
func (u *Unit) Unplaced(name string) iter.Seq[Entry] {
	return u.called(name, func(e Entry) bool { return e.IsVariable() && !e.IsExternal() && !e.IsDeclaration() && !e.defines() })
}

// HoldsLocals reports whether the entry is a function or a block.
func (e Entry) HoldsLocals() bool { return e.Tag() == dwarf.TagSubprogram || e.isBlock() }

// Local finds a type or an enumerator that a function or a block declares.
func (e Entry) Local(name string) (found Entry) {
	for scope := range e.lineage {
		scope.descendants(func(child Entry, _ int) bool {
			if !found.Valid() && (child.IsType() || child.IsEnumerator()) && child.defines() && child.Name() == name {
				found = child
			}
			return child.Tag() == dwarf.TagEnumerationType && !child.Attr(dwarf.AttrEnumClass).Flag()
		})
	}
	return found
}

// Imports lists the namespaces and modules that a scope, or its unit, uses as a whole.
func (s Scope) Imports() (used []Entry) {
	declared := s.Declaration()
	for _, scope := range slices.Concat(s.Blocks, []Entry{s.Entry, s.Attr(dwarf.AttrAbstractOrigin).Entry()}) {
		for e := range scope.Children() {
			if e.Tag() == dwarf.TagImportedModule {
				used = append(used, e.Attr(dwarf.AttrImport).Entry())
			}
		}
	}
	for e := range declared.Unit.TopEntries() {
		if e.Tag() == dwarf.TagImportedModule && !e.Parent().Valid() {
			used = append(used, e.Attr(dwarf.AttrImport).Entry())
		}
	}
	return slices.DeleteFunc(used, func(e Entry) bool { return !e.Valid() })
}

func (u *Unit) called(name string, wanted func(Entry) bool) iter.Seq[Entry] {
	parts := names.Split(name)
	return where(u.lookup(parts[max(len(parts)-MaxNesting, 0):]), func(e Entry) bool { return wanted(e) && e.IsCalled(name) })
}

// where tests entries only as far as they are asked for, as a name takes time to spell.
func where(entries []Entry, wanted func(Entry) bool) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for _, e := range entries {
			if wanted(e) && !yield(e) {
				return
			}
		}
	}
}

// lookup lists the candidates for a name: by its last part, and within each class that the part before could be.
func (u *Unit) lookup(parts []string) (found []Entry) {
	for _, part := range parts {
		stem := string(names.Stem([]byte(part)))
		classes := found
		found = slices.Clone(u.named(stem))
		for _, class := range classes {
			if !class.IsType() {
				continue
			}
			class.descendants(func(e Entry, depth int) bool {
				if e.isNamed() && string(names.Stem(e.Inherited(dwarf.AttrName).Bytes())) == stem {
					found = append(found, e)
				}
				return depth == 1 && e.Tag() == dwarf.TagEnumerationType && class.Tag() != dwarf.TagEnumerationType
			})
		}
	}
	return found
}

// IsCalled reports whether name is the entry's. An enumerator answers with its enumeration's name or without.
func (e Entry) IsCalled(name string) bool {
	own := e.QualifiedName()
	if e.Tag() == dwarf.TagEnumerator && !names.Same(own, name) {
		parts := names.Split(own)
		own = names.Join(slices.Delete(parts, max(len(parts)-2, 0), len(parts)-1))
	}
	return names.Same(own, name) || (!e.IsType() && names.Same(e.seenFromOutside(own), name))
}

// seenFromOutside takes the anonymous and inline namespaces out of the entry's qualified name, as their members need no qualifier.
func (e Entry) seenFromOutside(name string) string {
	for outer := range e.enclosing {
		if outer.Tag() == dwarf.TagNamespace && (outer.Name() == "" || outer.Attr(dwarf.AttrExportSymbols).Flag()) {
			qualifier := outer.QualifiedName()
			parts := names.Split(qualifier)
			if rest, within := strings.CutPrefix(name, qualifier+"::"); within {
				name = names.Join(append(parts[:len(parts)-1], rest))
			}
		}
	}
	return name
}

// Lookup yields the definitions with a qualified name in any unit. The first call reads all units, or the cache.
// Unless the name is exactly as the compiler spells it, every unit with an instance of its template is read too.
func (d *Data) Lookup(name string, exact bool) iter.Seq[Entry] {
	parts := names.Split(name)
	last := []byte(parts[len(parts)-1])
	keys := [][]byte{last, shortened(names.Stem(last))}
	if !exact { // Typedefs within classes are not indexed, so their class is tried too.
		keys = append(keys, names.Stem(last), []byte(parts[max(len(parts)-2, 0)]))
	}
	return InEach(d.unitsWith(keys...), func(u *Unit) iter.Seq[Entry] { return u.Lookup(name) })
}

// Definitions yields the unit's definitions of a struct that another entry declares. Unlike Lookup it
// reads no names but those that match, which spares inflating the strings of a large unit.
func (u *Unit) Definitions(declared Entry) iter.Seq[Entry] {
	defines := func(e Entry) bool { return e.defines() && names.Same(e.QualifiedName(), declared.QualifiedName()) }
	return where(u.namesakes(declared.Declaration(), maxHops), defines)
}

func (u *Unit) namesakes(declared Entry, depth int) (found []Entry) {
	sameText := declared.Attr(dwarf.AttrName).comparison()
	collect := func(entries iter.Seq[Entry]) {
		for e := range entries {
			if e.IsAggregate() && sameText(e.Inherited(dwarf.AttrName)) {
				found = append(found, e)
			}
		}
	}
	collect(u.top(func(o *outline) []uint32 { return o.aggregates }))
	if outer := declared.Parent(); outer.IsType() && depth > 0 {
		for _, class := range u.namesakes(outer.Declaration(), depth-1) {
			collect(class.Children())
		}
	}
	return found
}

// comparison gives the test for being the same text as a. In a large file it relies on the linker having merged equal strings.
func (a Attr) comparison() func(Attr) bool {
	text := a.Bytes()
	table, offset := a.stringAt()
	return func(b Attr) bool {
		if other, at := b.stringAt(); other != nil && b.unit.data.Size() > Large {
			if other == table {
				return at == offset
			} else if b.form == formStrp && a.form == formString {
				return false // A compiler stores a name that short in place everywhere.
			}
		}
		return bytes.Equal(text, b.Bytes())
	}
}

// WithStem yields what the unit defines under a name that has no scope and no template arguments.
func (u *Unit) WithStem(stem string) iter.Seq[Entry] {
	return where(u.named(stem), Entry.defines)
}

// WithStem is Unit.WithStem for all units.
func (d *Data) WithStem(stem string) iter.Seq[Entry] {
	return InEach(d.UnitsWithStem(stem), func(u *Unit) iter.Seq[Entry] { return u.WithStem(stem) })
}

// UnitsWithStem yields the units that may define something under a name that has no scope and no template arguments.
func (d *Data) UnitsWithStem(stem string) iter.Seq[*Unit] { return d.unitsWith([]byte(stem)) }

// unitsWith yields the units that the index gives for each key in turn.
func (d *Data) unitsWith(keys ...[]byte) iter.Seq[*Unit] {
	return func(yield func(*Unit) bool) {
		_ = d.Index(context.Background()) // Only a context stops it.
		seen := map[*Unit]bool{nil: true}
		for _, key := range keys {
			for _, ref := range d.names.Load().unitsWith(key) {
				if u := d.unitIn(ref); !seen[u] {
					seen[u] = true
					if !yield(u) {
						return
					}
				}
			}
		}
	}
}

// InEach yields what a search finds in each of some units.
func InEach(units iter.Seq[*Unit], search func(*Unit) iter.Seq[Entry]) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for u := range units {
			for e := range search(u) {
				if !yield(e) {
					return
				}
			}
		}
	}
}

// HasNamespace reports whether the unit, which may be nil, has a namespace with a qualified name.
func (u *Unit) HasNamespace(name string) bool {
	if u == nil {
		return false
	}
	own := names.Own(name)
	for e := range u.TopEntries() {
		if e.isNamespace() && e.Name() == own && e.QualifiedName() == name {
			return true
		}
	}
	return false
}

// DefinitionInUnit finds where the unit that declares a static member or a global also defines it.
func (e Entry) DefinitionInUnit() Entry {
	return e.Unit.defined.Get(func() map[Entry]Entry {
		defined := map[Entry]Entry{}
		for top := range e.Unit.TopEntries() {
			if top.Tag() == dwarf.TagVariable && top.defines() {
				defined[top.Attr(dwarf.AttrSpecification).Entry()] = top
			}
		}
		return defined
	})[e]
}

// TypeOfGlobal gives the type of a variable that the unit defines or only declares, or nil.
func (u *Unit) TypeOfGlobal(name string) *Type {
	for e := range u.called(name, func(e Entry) bool { return e.Tag() == dwarf.TagVariable || e.declaresVariable() }) {
		return e.Type()
	}
	return nil
}

// Globals lists the variables that a unit defines outside functions, by name.
func (u *Unit) Globals() (globals []Entry) {
	for e := range u.TopEntries() {
		if e.Tag() == dwarf.TagVariable && e.Attr(dwarf.AttrLocation).Present() && e.Name() != "" && !e.Artificial() {
			globals = append(globals, e)
		}
	}
	slices.SortStableFunc(globals, func(a, b Entry) int { return cmp.Compare(a.Name(), b.Name()) })
	return globals
}
