package dwarf

import (
	"debug/dwarf"

	"cairn/engine/internal/binread"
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
	dense  []*abbrev
	sparse map[uint64]*abbrev
}

func (t *abbrevTable) find(code uint64) *abbrev {
	if code-1 < uint64(len(t.dense)) {
		return t.dense[code-1]
	}
	return t.sparse[code]
}

// readAbbrevs reads a table to its end, or only as far as the code last.
func (d *Data) readAbbrevs(key abbrevKey, last uint64) (table *abbrevTable) {
	d.damaged("abbreviations", d.readOpenEnded(d.abbrev, key.offset, func(c *binread.Cursor) {
		table = &abbrevTable{}
		var fields []field // One allocation serves many abbreviations.
		for code := c.ULEB(); code != 0; code = c.ULEB() {
			if fields = fields[len(fields):]; cap(fields) < 16 {
				fields = make([]field, 0, 16+16*min(len(table.dense), 32))
			}
			a := readAbbrev(c, key.encoding, fields)
			if fields = a.fields; c.Err() != nil {
				return
			}
			if code == uint64(len(table.dense))+1 {
				table.dense = append(table.dense, a)
			} else if table.sparse == nil {
				table.sparse = map[uint64]*abbrev{code: a}
			} else {
				table.sparse[code] = a
			}
			if code == last {
				return
			}
		}
	}))
	return table
}

func readAbbrev(c *binread.Cursor, enc encoding, fields []field) *abbrev {
	a := &abbrev{tag: dwarf.Tag(c.ULEB()), children: c.U8() != 0, fields: fields, sibling: -1}
	for {
		f := field{attr: dwarf.Attr(c.ULEB()), form: form(c.ULEB()), offset: a.size}
		if f.attr == 0 && f.form == 0 {
			return a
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
			if a.size += int32(f.size); f.size < 0 {
				a.size = -1
			}
		}
		a.hasCode = a.hasCode || f.attr == dwarf.AttrLowpc || f.attr == dwarf.AttrRanges
		a.filter[f.attr>>6&1] |= 1 << (f.attr & 63)
		a.fields = append(a.fields, f)
	}
}
