package dwarf

import (
	"debug/dwarf"
	"slices"
	"sync"

	"cairn/engine/internal/base/binread"
)

// abbrev is the shape of an entry, with its sizes worked out so that entries can be passed over unread.
type abbrev struct {
	tag      dwarf.Tag
	children bool
	fields   []field
	fixed    int       // So many fields have a known offset.
	size     int32     // Of all fields, or -1 where it varies.
	sibling  int32     // Offset of a DW_FORM_ref4 sibling, or -1.
	filter   [2]uint64 // A bit for each attribute, by the low bits of its code, so that most absent ones need no search.
	hasCode  bool      // It has an address range.
	inherits bool      // It refers to another entry for some of its attributes.
}

type field struct {
	attr     dwarf.Attr
	form     form
	size     int8  // -1 where it varies.
	offset   int32 // Valid for the abbreviation's fixed fields.
	constant int64
}

type abbrevKey struct {
	offset uint64
	encoding
}

// abbrevTable finds abbreviations by code. Compilers number them from 1 without gaps.
type abbrevTable struct {
	dense  []abbrev
	sparse map[uint64]*abbrev
}

func (t *abbrevTable) find(code uint64) *abbrev {
	if code-1 < uint64(len(t.dense)) {
		return &t.dense[code-1]
	}
	return t.sparse[code]
}

// abbrevReader reads tables into room that serves again, so that each is valid only until the next.
type abbrevReader struct {
	table  abbrevTable
	fields []field
}

var abbrevReaders = sync.Pool{New: func() any { return new(abbrevReader) }}

// readAbbrevs reads a table to keep: to its end, or only as far as the code last.
func (d *Data) readAbbrevs(key abbrevKey, last uint64) *abbrevTable {
	r := abbrevReaders.Get().(*abbrevReader)
	defer abbrevReaders.Put(r)
	read := r.read(d, key, last)
	table, fields := &abbrevTable{slices.Clone(read.dense), read.sparse}, slices.Clone(r.fields)
	for i := range table.dense {
		a := &table.dense[i]
		a.fields, fields = fields[:len(a.fields)], fields[len(a.fields):]
	}
	return table
}

func (r *abbrevReader) read(d *Data, key abbrevKey, last uint64) *abbrevTable {
	t := &r.table
	d.damaged("abbreviations", d.readOpenEnded(d.abbrev, key.offset, func(c *binread.Cursor) {
		t.dense, t.sparse, r.fields = t.dense[:0], nil, r.fields[:0]
		for code := c.ULEB(); code != 0; code = c.ULEB() {
			a, fields := readAbbrev(c, key.encoding, r.fields)
			switch {
			case c.Err() != nil:
				return
			case code == uint64(len(t.dense))+1:
				t.dense, r.fields = append(t.dense, a), fields
			default:
				a.fields = slices.Clone(a.fields)
				if t.sparse == nil {
					t.sparse = map[uint64]*abbrev{}
				}
				t.sparse[code] = new(a)
			}
			if code == last {
				return
			}
		}
	}))
	return t
}

// readAbbrev appends the abbreviation's fields to all.
func readAbbrev(c *binread.Cursor, enc encoding, all []field) (abbrev, []field) {
	a := abbrev{tag: dwarf.Tag(c.ULEB()), children: c.U8() != 0, sibling: -1}
	for first := len(all); ; {
		f := field{attr: dwarf.Attr(c.ULEB()), form: form(c.ULEB()), offset: a.size}
		if f.attr == 0 && f.form == 0 {
			a.fields = all[first:]
			return a, all
		}
		if f.form == formImplicitConst {
			f.constant = c.SLEB()
		}
		f.size = enc.sizeOf(f.form)
		if a.size >= 0 {
			a.fixed++
			if f.attr == dwarf.AttrSibling && f.form == formRef4 {
				a.sibling = a.size
			}
			a.size += int32(f.size)
			if f.size < 0 {
				a.size = -1
			}
		}
		a.hasCode = a.hasCode || f.attr == dwarf.AttrLowpc || f.attr == dwarf.AttrRanges
		a.inherits = a.inherits || f.attr == dwarf.AttrAbstractOrigin || f.attr == dwarf.AttrSpecification || f.attr == dwarf.AttrSignature
		a.filter[f.attr>>6&1] |= 1 << (f.attr & 63)
		all = append(all, f)
	}
}
