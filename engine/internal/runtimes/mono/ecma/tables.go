// Package ecma reads .NET assemblies (ECMA-335) and their symbol files, portable PDB and Mono's .mdb,
// in place, as far as a stack needs: names, signatures, lines and scopes.
package ecma

import (
	"errors"
	"math/bits"
	"sort"

	"cairn/engine/internal/base/binread"
)

var littleEndian = binread.Format{WordSize: 4}

// column is what a column holds. Below 64 it is a row of the table with that number.
type column uint8

// The tables that are read or pointed to: partition II, section 22, and the portable PDB's own.
const (
	moduleTable        column = 0x00
	typeRefTable       column = 0x01
	typeDefTable       column = 0x02
	fieldTable         column = 0x04
	methodTable        column = 0x06
	paramTable         column = 0x08
	constantTable      column = 0x0b
	signatureTable     column = 0x11
	eventTable         column = 0x14
	propertyTable      column = 0x17
	moduleRefTable     column = 0x1a
	typeSpecTable      column = 0x1b
	assemblyRefTable   column = 0x23
	nestedClassTable   column = 0x29
	documentTable      column = 0x30
	methodDebugTable   column = 0x31
	localScopeTable    column = 0x32
	localVariableTable column = 0x33
	localConstantTable column = 0x34
	importScopeTable   column = 0x35
	tableCount                = 64
)

// The other kinds of column: numbers, places in heaps, and coded indexes.
const (
	u16 column = tableCount + iota
	u32
	text
	guid
	blob
	typeDefOrRef
	hasConstant
	hasAttribute
	hasMarshal
	hasSecurity
	memberParent
	hasSemantics
	methodDefOrRef
	memberForwarded
	implementation
	attributeType
	resolutionScope
)

// codedTables lists the tables that each coded index chooses from (section 24.2.6). Their count gives the width of its tag.
var codedTables = [...][]column{
	typeDefOrRef:    {typeDefTable, typeRefTable, typeSpecTable},
	hasConstant:     {fieldTable, paramTable, propertyTable},
	hasAttribute:    {0x06, 0x04, 0x01, 0x02, 0x08, 0x09, 0x0a, 0x00, 0x0e, 0x17, 0x14, 0x11, 0x1a, 0x1b, 0x20, 0x23, 0x26, 0x27, 0x28, 0x2a, 0x2c, 0x2b},
	hasMarshal:      {fieldTable, paramTable},
	hasSecurity:     {typeDefTable, methodTable, 0x20},
	memberParent:    {typeDefTable, typeRefTable, moduleRefTable, methodTable, typeSpecTable},
	hasSemantics:    {eventTable, propertyTable},
	methodDefOrRef:  {methodTable, 0x0a},
	memberForwarded: {fieldTable, methodTable},
	implementation:  {0x26, assemblyRefTable, 0x27},
	attributeType:   {methodTable, methodTable, methodTable, 0x0a, 0x0a}, // Three of its five tags are unused.
	resolutionScope: {moduleTable, moduleRefTable, assemblyRefTable, typeRefTable},
}

// schema gives the columns of each table up to the last that is read, since a table starts where the one before it ends.
var schema = [tableCount][]column{
	moduleTable:        {u16, text, guid, guid, guid},
	typeRefTable:       {resolutionScope, text, text},
	typeDefTable:       {u32, text, text, typeDefOrRef, fieldTable, methodTable},
	0x03:               {fieldTable},
	fieldTable:         {u16, text, blob},
	0x05:               {methodTable},
	methodTable:        {u32, u16, u16, text, blob, paramTable},
	0x07:               {paramTable},
	paramTable:         {u16, u16, text},
	0x09:               {typeDefTable, typeDefOrRef},
	0x0a:               {memberParent, text, blob},
	constantTable:      {u16, hasConstant, blob},
	0x0c:               {hasAttribute, attributeType, blob},
	0x0d:               {hasMarshal, blob},
	0x0e:               {u16, hasSecurity, blob},
	0x0f:               {u16, u32, typeDefTable},
	0x10:               {u32, fieldTable},
	signatureTable:     {blob},
	0x12:               {typeDefTable, eventTable},
	0x13:               {eventTable},
	eventTable:         {u16, text, typeDefOrRef},
	0x15:               {typeDefTable, propertyTable},
	0x16:               {propertyTable},
	propertyTable:      {u16, text, blob},
	0x18:               {u16, methodTable, hasSemantics},
	0x19:               {typeDefTable, methodDefOrRef, methodDefOrRef},
	moduleRefTable:     {text},
	typeSpecTable:      {blob},
	0x1c:               {u16, memberForwarded, text, moduleRefTable},
	0x1d:               {u32, fieldTable},
	0x1e:               {u32, u32},
	0x1f:               {u32},
	0x20:               {u32, u16, u16, u16, u16, u32, blob, text, text},
	0x21:               {u32},
	0x22:               {u32, u32, u32},
	assemblyRefTable:   {u16, u16, u16, u16, u32, blob, text, text, blob},
	0x24:               {u32, assemblyRefTable},
	0x25:               {u32, u32, u32, assemblyRefTable},
	0x26:               {u32, text, blob},
	0x27:               {u32, u32, text, text, implementation},
	0x28:               {u32, u32, text, implementation},
	nestedClassTable:   {typeDefTable, typeDefTable},
	documentTable:      {blob, guid, blob, guid},
	methodDebugTable:   {documentTable, blob},
	localScopeTable:    {methodTable, importScopeTable, localVariableTable, localConstantTable, u32, u32},
	localVariableTable: {u16, u16, text},
}

// metadata is the streams of an assembly or a portable PDB. What lies outside them reads as zero or empty.
type metadata struct {
	streams map[string][]byte
	tables  [tableCount]table
}

type table struct {
	data    []byte
	rows    uint32
	offsets []int // Of each column, and of the next row.
}

var errMetadata = errors.New("its metadata is damaged")

func parseMetadata(data []byte) (*metadata, error) {
	c := binread.New(data, littleEndian)
	if string(c.Bytes(4)) != "BSJB" {
		return nil, errors.New("it holds no .NET metadata")
	}
	c.Skip(8)
	c.Counted(4) // The version.
	c.Skip(2)
	m := &metadata{streams: map[string][]byte{}}
	for range c.U16() {
		offset, size, name := c.Uint(4), c.Uint(4), c.CString()
		c.Align(4)
		stream := cursorAt(data, offset)
		m.streams[name] = stream.Bytes(size)
		if c.Err() != nil || stream.Err() != nil {
			return nil, errMetadata
		}
	}
	return m, m.layOutTables()
}

func cursorAt(data []byte, offset uint64) binread.Cursor {
	c := binread.New(data, littleEndian)
	c.SeekTo(offset)
	return c
}

func readCounts(c *binread.Cursor, present uint64, counts *[tableCount]uint32) {
	for ; present != 0; present &= present - 1 {
		counts[bits.TrailingZeros64(present)] = c.U32()
	}
}

func (m *metadata) layOutTables() error {
	var counts [tableCount]uint32
	external := cursorAt(m.streams["#Pdb"], 24) // A PDB points into its assembly's tables.
	readCounts(&external, external.U64(), &counts)
	c := cursorAt(m.streams["#~"], 6)
	wideHeaps, _, present, _ := c.U8(), c.U8(), c.U64(), c.U64()
	readCounts(&c, present, &counts)
	isWide := func(kind column) bool {
		switch {
		case kind < tableCount:
			return counts[kind] >= 1<<16
		case kind <= blob:
			return kind == u32 || kind >= text && wideHeaps>>(kind-text)&1 != 0
		}
		var most uint32
		for _, t := range codedTables[kind] {
			most = max(most, counts[t])
		}
		return most >= 1<<(16-bits.Len(uint(len(codedTables[kind])-1)))
	}
	for ; present != 0 && schema[bits.TrailingZeros64(present)] != nil; present &= present - 1 {
		number, size := bits.TrailingZeros64(present), 0
		t := table{rows: counts[number], offsets: []int{0}}
		for _, kind := range schema[number] {
			size += 2
			if isWide(kind) {
				size += 2
			}
			t.offsets = append(t.offsets, size)
		}
		t.data = c.Bytes(uint64(size) * uint64(t.rows))
		m.tables[number] = t
	}
	if c.Err() != nil {
		return errMetadata
	}
	return nil
}

// cell reads a column of a row. Rows count from 1.
func (m *metadata) cell(number column, row uint32, index int) uint32 {
	t := &m.tables[number]
	if row-1 >= t.rows {
		return 0
	}
	cells := t.data[int(row-1)*t.offsets[len(t.offsets)-1]:]
	return uint32(littleEndian.Uint(cells[t.offsets[index]:t.offsets[index+1]]))
}

// search gives the first row in which a sorted column holds at least key.
func (m *metadata) search(number column, index int, key uint32) uint32 {
	return 1 + uint32(sort.Search(int(m.tables[number].rows), func(i int) bool { return m.cell(number, uint32(i+1), index) >= key }))
}

// find gives the row in which a sorted column holds key, or 0.
func (m *metadata) find(number column, index int, key uint32) uint32 {
	if row := m.search(number, index, key); m.cell(number, row, index) == key {
		return row
	}
	return 0
}

// list gives the run of another table's rows that a row owns, up to but not including end.
func (m *metadata) list(number column, row uint32, index int) (first, end uint32) {
	end = m.tables[schema[number][index]].rows + 1
	if row < m.tables[number].rows {
		end = min(end, m.cell(number, row+1, index))
	}
	first = m.cell(number, row, index)
	if first == 0 {
		return 0, 0
	}
	return first, end
}

func (m *metadata) text(number column, row uint32, index int) string {
	c := cursorAt(m.streams["#Strings"], uint64(m.cell(number, row, index)))
	return c.CString()
}

func (m *metadata) blob(offset uint32) binread.Cursor {
	c := cursorAt(m.streams["#Blob"], uint64(offset))
	return c.Sub(uint64(Compressed(&c)))
}

func (m *metadata) guid(index uint32) []byte {
	c := cursorAt(m.streams["#GUID"], 16*uint64(index-1))
	return c.Bytes(16)
}

// Compressed takes an integer of one, two or four bytes (section 23.2), or of five as Mono extends them.
func Compressed(c *binread.Cursor) uint32 {
	value, _ := compressed(c)
	return value
}

func compressed(c *binread.Cursor) (value uint32, width int) {
	first, more := c.U8(), 0
	switch {
	case first == 0xff:
		more, width = 4, 32
	case first >= 0xc0:
		more, width = 3, 29
	case first >= 0x80:
		more, width = 1, 14
	default:
		width = 7
	}
	whole := uint64(first)<<(8*more) | binread.Format{BigEndian: true}.Uint(c.Bytes(uint64(more)))
	return uint32(whole & (1<<width - 1)), width
}

// compressedSigned takes an integer whose sign has been rotated into the lowest bit.
func compressedSigned(c *binread.Cursor) int {
	value, width := compressed(c)
	return int(value>>1) - int(value&1)<<(width-1)
}
