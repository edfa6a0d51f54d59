package dwarf

import (
	"debug/dwarf"
	"iter"
	"sort"
)

// outline lists the entries that stand directly in a unit or its namespaces. Entries do not
// point to their parents, so this is the way to a name's scope, and to most functions.
type outline struct {
	offsets    []uint32
	parents    []int32 // Index of the namespace, or -1.
	functions  addressIndex
	imports    []uint32
	aggregates []uint32 // Those of the offsets that are of structs, classes and unions.
}

func (u *Unit) outlined() *outline {
	return u.outline.Get(func() *outline {
		o := &outline{}
		namespaces := []int32{-1}
		u.root.descendants(func(e Entry, depth int) bool {
			o.offsets, o.parents = append(o.offsets, e.offset), append(o.parents, namespaces[depth-1])
			o.functions.addFunction(e)
			if e.abbrev.tag == dwarf.TagImportedUnit {
				o.imports = append(o.imports, e.offset)
			}
			if e.IsAggregate() {
				o.aggregates = append(o.aggregates, e.offset)
			}
			if !e.isNamespace() {
				return false
			}
			namespaces = append(namespaces[:depth], int32(len(o.offsets)-1))
			return true
		})
		o.functions.sort()
		return o
	})
}

func (e Entry) isNamespace() bool {
	return e.abbrev.tag == dwarf.TagNamespace || e.abbrev.tag == dwarf.TagModule
}

// IsAggregate reports whether the entry is a struct, a class or a union.
func (e Entry) IsAggregate() bool {
	tag := e.Tag()
	return tag == dwarf.TagStructType || tag == dwarf.TagClassType || tag == dwarf.TagUnionType
}

// Parent is the entry that e stands beneath. At the top of a unit there is none.
func (e Entry) Parent() Entry {
	if !e.Valid() {
		return Entry{}
	}
	o := e.Unit.outlined()
	i := sort.Search(len(o.offsets), func(i int) bool { return o.offsets[i] > e.offset }) - 1
	switch {
	case i < 0 || (o.offsets[i] == e.offset && o.parents[i] < 0):
		return Entry{}
	case o.offsets[i] == e.offset:
		return e.Unit.entryAt(uint64(o.offsets[o.parents[i]]))
	}
	return e.parentWithin(e.Unit.entryAt(uint64(o.offsets[i])))
}

// enclosing yields the scopes that e is declared in, from the innermost out.
func (e Entry) enclosing(yield func(Entry) bool) {
	for outer, hops := e.Declaration().Parent(), 0; outer.Valid() && hops < MaxNesting && yield(outer); hops++ {
		outer = outer.Parent()
	}
}

// parentWithin finds an entry's parent in one pass from an entry above it. Damage can nest a whole unit, and a pass for each level would never end.
func (e Entry) parentWithin(above Entry) Entry {
	u, open := e.Unit, append(make([]Entry, 0, 8), above)
	if !above.Valid() || !above.abbrev.children {
		return Entry{}
	}
	c := u.cursorAt(above.body)
	u.skipAttrs(&c, above.abbrev)
	for c.More() && c.Pos() <= uint64(e.offset) && len(open) > 0 && len(open) < MaxNesting {
		entry := u.readEntry(&c)
		switch past := c; {
		case !entry.Valid():
			open = open[:len(open)-1]
		case entry.offset == e.offset:
			return open[len(open)-1]
		case u.jumpToSibling(&past, entry.abbrev) && past.Pos() <= uint64(e.offset):
			c = past
		default:
			u.skipAttrs(&c, entry.abbrev)
			if entry.abbrev.children {
				open = append(open, entry)
			}
		}
	}
	return Entry{}
}

// TopEntries yields the entries in the unit and its namespaces, then those of the units that it imports.
func (u *Unit) TopEntries() iter.Seq[Entry] {
	return u.top(func(o *outline) []uint32 { return o.offsets })
}

func (u *Unit) top(pick func(*outline) []uint32) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		queue, seen := []*Unit{u}, map[*Unit]bool{u: true, nil: true}
		for i := 0; i < len(queue); i++ {
			for _, offset := range pick(queue[i].outlined()) {
				if !yield(queue[i].entryAt(uint64(offset))) {
					return
				}
			}
			for _, offset := range queue[i].outlined().imports {
				if imported := queue[i].entryAt(uint64(offset)).Attr(dwarf.AttrImport).Entry().Unit; !seen[imported] {
					queue, seen[imported] = append(queue, imported), true
				}
			}
		}
	}
}
