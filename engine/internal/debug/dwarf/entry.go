package dwarf

import (
	"debug/dwarf"
	"errors"
	"iter"
	"slices"
	"strings"

	"cairn/engine/internal/base/binread"
)

var errAbbrev = errors.New("an entry has no abbreviation")

// Entry is a debugging information entry, read in place. Its zero is an entry with nothing in it.
type Entry struct {
	Unit         *Unit
	abbrev       *abbrev
	offset, body uint32
}

func (u *Unit) entryAt(offset uint64) Entry {
	if offset >= uint64(len(u.bytes)) {
		return Entry{}
	}
	c := u.cursorAt(uint32(offset))
	e := u.readEntry(&c)
	u.data.damaged("entries", c.Err())
	return e
}

// readEntry takes an entry's code and leaves c at its attributes. The end of a list of children is not Valid.
func (u *Unit) readEntry(c *binread.Cursor) Entry {
	offset := c.Pos()
	code := c.ULEB()
	a := u.abbrevs.find(code)
	if a == nil {
		if code != 0 {
			c.Fail(errAbbrev)
		}
		return Entry{}
	}
	return Entry{u, a, uint32(offset), uint32(c.Pos())}
}

func (u *Unit) skipAttrs(c *binread.Cursor, a *abbrev) {
	if a.size >= 0 {
		c.Skip(uint64(a.size))
		return
	}
	c.Skip(uint64(a.fields[a.fixed-1].offset))
	u.skipFields(c, a.fields[a.fixed-1:])
}

// skipTree moves c from an entry's attributes to its next sibling.
func (u *Unit) skipTree(c *binread.Cursor, a *abbrev) {
	for depth := 0; ; a = u.readEntry(c).abbrev {
		switch {
		case a == nil:
			depth--
		case !u.jumpToSibling(c, a):
			u.skipAttrs(c, a)
			if a.children {
				depth++
			}
		}
		if depth <= 0 || !c.More() {
			return
		}
	}
}

func (u *Unit) jumpToSibling(c *binread.Cursor, a *abbrev) bool {
	if a.sibling < 0 || c.Left() < int(a.sibling)+4 {
		return false
	}
	sibling := c.Format.Uint(c.Rest()[a.sibling:][:4])
	if sibling <= c.Pos() {
		return false
	}
	c.SeekTo(sibling)
	return true
}

// Valid reports whether there is an entry.
func (e Entry) Valid() bool { return e.abbrev != nil }

// Tag is the entry's kind.
func (e Entry) Tag() dwarf.Tag {
	if !e.Valid() {
		return 0
	}
	return e.abbrev.tag
}

// Attr gives one of the entry's own attributes.
func (e Entry) Attr(attr dwarf.Attr) Attr {
	if e.abbrev == nil || e.abbrev.filter[attr>>6&1]&(1<<(attr&63)) == 0 {
		return Attr{}
	}
	return e.search(attr)
}

func (e Entry) search(attr dwarf.Attr) Attr {
	fields := e.abbrev.fields
	for i := range fields {
		if fields[i].attr != attr {
			continue
		}
		// Most values are numbers at a known offset.
		if f, at := &fields[i], int(e.body)+int(fields[i].offset); i < e.abbrev.fixed && f.size > 0 && f.size <= 8 && at+8 <= len(e.Unit.bytes) {
			return Attr{unit: e.Unit, form: f.form, number: e.Unit.data.file.Arch.Uint(e.Unit.bytes[at:][:f.size])}
		}
		known := min(i, e.abbrev.fixed-1)
		c := e.Unit.cursorAt(e.body + uint32(fields[known].offset))
		e.Unit.skipFields(&c, fields[known:i])
		if value := e.Unit.readField(&c, &fields[i]); !e.Unit.data.damaged("entries", c.Err()) {
			return value
		}
	}
	return Attr{}
}

// either gives an attribute under its standard code or the one that it had before.
func (e Entry) either(standard, earlier dwarf.Attr) Attr {
	if a := e.Attr(standard); a.Present() {
		return a
	}
	return e.Attr(earlier)
}

// origin is the entry that e is an instance of, the definition of, or a stand-in for.
func (e Entry) origin() Entry {
	if origin := e.either(dwarf.AttrAbstractOrigin, dwarf.AttrSpecification); origin.Present() {
		return origin.Entry()
	}
	return e.Attr(dwarf.AttrSignature).Entry()
}

// lineage yields e and then each entry that it inherits attributes from.
func (e Entry) lineage(yield func(Entry) bool) {
	for hops := 0; e.Valid() && hops < maxHops && yield(e); hops++ {
		e = e.origin()
	}
}

// Declaration is the entry that e stems from in the end, which stands in the right scope.
func (e Entry) Declaration() (last Entry) {
	for last = range e.lineage {
	}
	return last
}

// Inherited gives an attribute of the entry, or of one that it is an instance or the definition of.
func (e Entry) Inherited(attr dwarf.Attr) Attr {
	if e.Valid() && !e.abbrev.inherits {
		return e.Attr(attr)
	}
	for from := range e.lineage {
		if a := from.Attr(attr); a.Present() {
			return a
		}
	}
	return Attr{}
}

// Name is the entry's name, without its scope.
func (e Entry) Name() string { return e.Inherited(dwarf.AttrName).String() }

// LinkageName is the name of the entry's ELF symbol, where that differs from Name.
func (e Entry) LinkageName() string {
	for from := range e.lineage {
		if a := from.either(dwarf.AttrLinkageName, attrMIPSLinkageName); a.Present() {
			return a.String()
		}
	}
	return ""
}

// IsDeclaration reports whether the entry only declares what is defined elsewhere.
func (e Entry) IsDeclaration() bool { return e.Attr(dwarf.AttrDeclaration).Flag() }

// Artificial reports whether the compiler made the entry up, as it does "this".
func (e Entry) Artificial() bool { return e.Inherited(dwarf.AttrArtificial).Flag() }

// Children yields the entries directly beneath e.
func (e Entry) Children() iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		if !e.Valid() || !e.abbrev.children {
			return
		}
		u := e.Unit
		c := u.cursorAt(e.body)
		u.skipAttrs(&c, e.abbrev)
		for c.More() {
			child := u.readEntry(&c)
			if !child.Valid() || !yield(child) {
				break
			}
			u.skipTree(&c, child.abbrev)
		}
		u.data.damaged("entries", c.Err())
	}
}

// descendants visits the entries beneath e in one pass, with their depth below e from 1 on.
// It goes beneath an entry only where visit says so.
func (e Entry) descendants(visit func(entry Entry, depth int) (enter bool)) {
	if !e.Valid() || !e.abbrev.children {
		return
	}
	u := e.Unit
	c := u.cursorAt(e.body)
	u.skipAttrs(&c, e.abbrev)
	for depth := 1; depth > 0 && c.More(); {
		switch entry := u.readEntry(&c); {
		case !entry.Valid():
			depth--
		case visit(entry, depth) && entry.abbrev.children && depth < MaxNesting:
			u.skipAttrs(&c, entry.abbrev)
			depth++
		default:
			u.skipTree(&c, entry.abbrev)
		}
	}
	u.data.damaged("entries", c.Err())
}

// QualifiedName is the entry's name within its namespaces, classes and function: store::Shard::flush.
func (e Entry) QualifiedName() string { return e.qualifiedName(new(maxNameSteps)) }

func (e Entry) qualifiedName(steps *int) string {
	parts := []string{e.ownName(steps)}
	for scope := e.Declaration().Parent(); scope.Valid() && len(parts) < MaxNesting; scope = scope.Declaration().Parent() {
		if scope.Tag() != dwarf.TagLexDwarfBlock {
			parts = append(parts, scope.ownName(steps))
		}
	}
	slices.Reverse(parts)
	return strings.Join(parts, "::")
}

// IsClosure reports whether the entry is the class of a C++ lambda.
func (e Entry) IsClosure() bool {
	if !e.IsAggregate() || e.Name() != "" {
		return false
	}
	for member := range e.Children() {
		if member.Tag() == dwarf.TagSubprogram && strings.HasPrefix(member.Name(), "operator()") {
			return true
		}
	}
	return false
}

func (e Entry) ownName(steps *int) string {
	if name := e.Name(); name != "" {
		return e.withArguments(name, steps)
	}
	switch e.Tag() {
	case dwarf.TagNamespace:
		return "(anonymous namespace)"
	case dwarf.TagUnionType:
		return "{union}"
	case dwarf.TagEnumerationType:
		return "{enum}"
	case dwarf.TagStructType, dwarf.TagClassType:
		if e.IsClosure() {
			return "{lambda}"
		}
		return "{struct}"
	}
	return "{unnamed}"
}

// IsExternal reports whether other units can see what the entry names.
func (e Entry) IsExternal() bool { return e.Inherited(dwarf.AttrExternal).Flag() }

// IsEnumerator reports whether the entry is a value of an enumeration, which is its Parent.
func (e Entry) IsEnumerator() bool { return e.Tag() == dwarf.TagEnumerator }
