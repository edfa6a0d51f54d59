package dwarf

import (
	"debug/dwarf"
	"encoding/binary"
	"iter"
	"math"
	"slices"

	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/debug/names"
)

// The tables of names that compilers, linkers and gdb put into a file only say where to look first.
// They may leave out any unit or name, and damage to them cannot be told from that.

// maxListed bounds the entries that are read for one name.
const maxListed = 1 << 12

// UnitsListing yields the units that .debug_names and .gdb_index give for a qualified name.
func (d *Data) UnitsListing(name string) iter.Seq[*Unit] {
	return func(yield func(*Unit) bool) {
		parts := names.Split(name)
		places := d.gdbIndex().find(d, name)
		for _, table := range d.nameTables() {
			places = table.find(d, parts[len(parts)-1], places)
			if len(parts) > 1 { // Older releases of gdb write qualified names.
				places = table.find(d, name, places)
			}
		}
		seen := map[unitPlace]bool{}
		for _, place := range places {
			if seen[place] || place.offset >= place.section.Size() {
				continue
			}
			seen[place] = true
			if h, found := place.section.headerAround(place.offset); found && h.offset == place.offset {
				if u := place.section.wholeAt(h.offset); u != nil && !yield(u) {
					return
				}
			}
		}
	}
}

// foldedHash is the form of both tables' hashes. A name that is not ASCII may be folded otherwise, and is then not found.
func foldedHash(name string, hash, factor, less uint32) uint32 {
	for _, c := range []byte(name) {
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		hash = hash*factor + uint32(c) - less
	}
	return hash
}

// nameTable is one of the tables of .debug_names (DWARF 5, section 6.1.1.4). Unless the linker merges them, each unit has its own.
type nameTable struct {
	encoding
	units, typeUnits, buckets, hashes, entryOffsets, abbrevs, entries []byte

	sorted []uint64 // Of a table with no buckets, as gdb writes it: each name's hash above its number.
}

func (d *Data) readNameTables() (tables []nameTable) {
	section := d.file.Section(".debug_names")
	for offset := uint64(0); offset < section.Size() && len(d.info) > 0; {
		c, offsetSize, end := d.counted(section, offset)
		offset = end
		version, _ := c.U16(), c.U16()
		units, typeUnits, foreignUnits, buckets, count, abbrevSize := c.Uint(4), c.Uint(4), c.Uint(4), c.Uint(4), c.Uint(4), c.Uint(4)
		c.Skip((c.Uint(4) + 3) &^ 3) // The augmentation.
		size := uint64(offsetSize)
		t := nameTable{encoding: encoding{version: 5, offsetSize: uint8(size)}, units: c.Bytes(units * size), typeUnits: c.Bytes(typeUnits * size)}
		c.Skip(foreignUnits * 8)
		t.buckets, t.hashes = c.Bytes(buckets*4), c.Bytes(min(buckets, 1)*count*4)
		texts := c.Sub(count * size) // Where there is a hash it is enough, as the unit has the last word.
		t.entryOffsets, t.abbrevs, t.entries = c.Bytes(count*size), c.Bytes(abbrevSize), c.Rest()
		if version != 5 || c.Err() != nil {
			continue
		}
		for i := uint64(0); buckets == 0 && i < count; i++ {
			text, _ := d.str.CBytes(texts.Uint(offsetSize)) // A name that cannot be read is not found.
			t.sorted = append(t.sorted, nameHash(string(text))<<32|i)
		}
		slices.Sort(t.sorted)
		tables = append(tables, t)
	}
	return tables
}

// cell reads one of an array's numbers.
func cell(array []byte, size uint8, index uint64, format binread.Format) (n uint64, exists bool) {
	if index >= uint64(len(array))/uint64(size) {
		return 0, false
	}
	return format.Uint(array[index*uint64(size):][:size]), true
}

func nameHash(name string) uint64 { return uint64(foldedHash(name, 5381, 33, 0)) }

func (t *nameTable) find(d *Data, name string, places []unitPlace) []unitPlace {
	for _, i := range t.withHash(nameHash(name), d.file.Arch.Format) {
		offset, _ := cell(t.entryOffsets, t.offsetSize, i, d.file.Arch.Format)
		places = t.unitsOfEntries(d, offset, places)
	}
	return places
}

// withHash lists the numbers of a few names. Those that differ only in case share a hash.
func (t *nameTable) withHash(hash uint64, format binread.Format) (numbers []uint64) {
	const most = 16
	buckets := uint64(len(t.buckets) / 4)
	if buckets == 0 {
		for i, _ := slices.BinarySearch(t.sorted, hash<<32); i < len(t.sorted) && t.sorted[i]>>32 == hash && len(numbers) < most; i++ {
			numbers = append(numbers, t.sorted[i]&math.MaxUint32)
		}
		return numbers
	}
	first, _ := cell(t.buckets, 4, hash%buckets, format)
	for i := first - 1; len(numbers) < most; i++ { // A bucket counts from 1, and 0 is none.
		own, exists := cell(t.hashes, 4, i, format)
		if !exists || own%buckets != hash%buckets {
			break
		}
		if own == hash {
			numbers = append(numbers, i)
		}
	}
	return numbers
}

func (t *nameTable) unitsOfEntries(d *Data, offset uint64, places []unitPlace) []unitPlace {
	const indexCompileUnit, indexTypeUnit = 1, 2
	format, forms := d.file.Arch.Format, &Unit{unitHeader: unitHeader{encoding: t.encoding}}
	abbrevs, c := t.readAbbrevs(format), binread.New(t.entries, format)
	c.SeekTo(offset)
	for code := c.ULEB(); code != 0 && len(places) < maxListed; code = c.ULEB() {
		fields := abbrevs[code]
		unit, exists := cell(t.units, t.offsetSize, 0, format) // An entry need not name the only one.
		inTypeUnit := false
		for i := range fields {
			switch n := forms.readField(&c, &fields[i]).number; {
			case fields[i].attr == indexCompileUnit && !inTypeUnit:
				unit, exists = cell(t.units, t.offsetSize, n, format)
			case fields[i].attr == indexTypeUnit && n < uint64(len(t.typeUnits))/uint64(t.offsetSize): // Any other is in a split file.
				unit, exists = cell(t.typeUnits, t.offsetSize, n, format)
				inTypeUnit = true
			}
		}
		if fields == nil || !exists || c.Err() != nil {
			break
		}
		places = append(places, unitPlace{d.info[0], unit})
	}
	return places
}

func (t *nameTable) readAbbrevs(format binread.Format) map[uint64][]field {
	const mostFields = 16
	abbrevs, c := map[uint64][]field{}, binread.New(t.abbrevs, format)
	for code := c.ULEB(); code != 0; code = c.ULEB() {
		c.ULEB() // The tag.
		var fields []field
		for attr, f := c.ULEB(), form(c.ULEB()); attr != 0 && len(fields) < mostFields; attr, f = c.ULEB(), form(c.ULEB()) {
			fields = append(fields, field{attr: dwarf.Attr(attr), form: f, size: t.sizeOf(f)})
		}
		abbrevs[code] = fields
	}
	return abbrevs
}

// gdbIndex is .gdb_index, which is little-endian on every machine (gdb's manual, "Index Section Format").
type gdbIndex struct{ units, typeUnits, slots, pool []byte }

func (d *Data) readGDBIndex() gdbIndex {
	data, _ := d.file.Section(".gdb_index").Bytes()
	c := binread.New(data, binread.Format{})
	version := c.U32()
	starts := []uint64{c.Uint(4), c.Uint(4), c.Uint(4), c.Uint(4), c.Uint(4)}
	if version == 9 { // It has a table of shortcuts before the pool.
		starts = append(starts, c.Uint(4))
	}
	c.SeekTo(starts[0])
	var areas [][]byte
	for i := range len(starts) - 1 {
		areas = append(areas, c.Bytes(starts[i+1]-starts[i]))
	}
	if version < 7 || version > 9 || c.Err() != nil || len(d.info) == 0 {
		return gdbIndex{}
	}
	return gdbIndex{units: areas[0], typeUnits: areas[1], slots: areas[3], pool: c.Rest()}
}

func (x gdbIndex) find(d *Data, name string) []unitPlace {
	const slotSize, mostProbes = 8, 256
	count, hash := uint32(len(x.slots)/slotSize), foldedHash(name, 0, 67, 113)
	step := hash*17&(count-1) | 1
	for probe := range min(count, mostProbes) {
		slot := x.slots[slotSize*uint64((hash+probe*step)&(count-1)):]
		nameAt, unitsAt := binary.LittleEndian.Uint32(slot), binary.LittleEndian.Uint32(slot[4:])
		if nameAt == 0 && unitsAt == 0 {
			break
		}
		c := binread.New(x.pool, binread.Format{})
		c.SeekTo(uint64(nameAt))
		if string(c.Bytes(uint64(len(name)+1))) == name+"\x00" {
			c.SeekTo(uint64(unitsAt))
			return x.unitsOfVector(d, &c)
		}
	}
	return nil
}

// unitsOfVector reads the numbers of units, in which those of types follow the others.
func (x gdbIndex) unitsOfVector(d *Data, c *binread.Cursor) (places []unitPlace) {
	const numberMask, unitWords, typeUnitWords = 1<<24 - 1, 2, 3
	for range min(c.U32(), maxListed) {
		number := c.Uint(4) & numberMask
		if offset, exists := cell(x.units, 8, number*unitWords, c.Format); exists {
			places = append(places, unitPlace{d.info[0], offset})
		} else if offset, exists := cell(x.typeUnits, 8, (number-uint64(len(x.units)/8/unitWords))*typeUnitWords, c.Format); exists {
			places = append(places, unitPlace{d.info[len(d.info)-1], offset}) // That is .debug_types, if there is one.
		}
	}
	return places
}
