package dwarf

import (
	"debug/dwarf"
	"debug/elf"
	"fmt"
	"slices"

	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/debug/expr"
	"cairn/engine/internal/image/objfile"
)

// Range is the addresses from Low up to but not including High.
type Range struct{ Low, High objfile.Addr }

// Contains reports whether addr is in the range.
func (r Range) Contains(addr objfile.Addr) bool { return r.Low <= addr && addr < r.High }

// Covers reports whether any of the ranges contains addr.
func Covers(ranges []Range, addr objfile.Addr) bool {
	return slices.ContainsFunc(ranges, func(r Range) bool { return r.Contains(addr) })
}

func (d *Data) codeRanges() (code []Range) {
	for _, s := range d.file.Sections() {
		if s.Flags&elf.SHF_EXECINSTR != 0 {
			code = append(code, Range{s.Addr, s.Addr + objfile.Addr(s.Size())})
		}
	}
	return code
}

// kept reports whether a range is of code that was linked in. Linkers leave that of discarded code at 0, 1 or -1.
func (d *Data) kept(r Range) bool { return r.Low < r.High && Covers(d.main.code(), r.Low) }

// Ranges gives the addresses of the entry's code.
func (e Entry) Ranges() (ranges []Range) {
	if !e.Valid() || !e.abbrev.hasCode {
		return nil
	}
	if list := e.Attr(dwarf.AttrRanges); list.Present() {
		e.Unit.readList(list, false, func(item Location) { ranges = append(ranges, item.Range) })
	} else if low, known := e.Attr(dwarf.AttrLowpc).Address(); known {
		end := e.Attr(dwarf.AttrHighpc)
		high, absolute := end.Address()
		if !absolute {
			high = low + objfile.Addr(end.Uint())
		}
		ranges = []Range{{low, high}}
	}
	return slices.DeleteFunc(ranges, func(r Range) bool { return !e.Unit.data.kept(r) })
}

// Location is an expression, and the addresses at which it holds.
type Location struct {
	Range
	expr.Program
}

// displacedBase is where the location lists count from whose code the linker dropped. No code is there.
const displacedBase objfile.Addr = 1 << 62

var everywhere = Range{0, ^objfile.Addr(0)}

// Locations calls each for the locations of an attribute, whichever way they are stored.
func (a Attr) Locations(each func(Location)) {
	switch {
	case a.IsBlock():
		each(Location{everywhere, a.Program()})
	case a.Present():
		a.unit.readList(a, true, each)
	}
}

// LocationAt picks the location that holds at addr.
func (a Attr) LocationAt(addr objfile.Addr) (best Location, found bool) {
	a.Locations(func(location Location) {
		if location.Contains(addr) && (!found || best.Range == everywhere) {
			best, found = location, true
		}
	})
	return best, found
}

// LocationOnEntry picks the first location at a function's start, which may hold for no instruction at all.
func (a Attr) LocationOnEntry(start objfile.Addr) (first Location, found bool) {
	a.Locations(func(l Location) {
		if !found && (l.Low == start || l.Contains(start)) {
			first, found = l, true
		}
	})
	return first, found
}

// The kinds of entry in a location list (DWARF 5, table 7.10). Range lists lack listDefault.
const (
	listEnd = iota
	listBaseIndex
	listIndexIndex
	listIndexLength
	listOffsetPair
	listDefault
	listBase
	listStartEnd
	listStartLength
	listGNUViewPair
)

// listReader reads a range list or a location list. They differ in whether expressions follow the ranges.
type listReader struct {
	*binread.Cursor
	unit      *Unit
	locations bool
	base      objfile.Addr
	dead      bool // The base is that of discarded code.
	each      func(Location)
	given     int // So many items went to each before the data ran short.
	count     int
}

func (u *Unit) readList(a Attr, locations bool, each func(Location)) {
	section, offset, err := u.findList(a, locations)
	var r listReader
	if err == nil {
		err = u.data.readOpenEnded(section, offset, func(c *binread.Cursor) {
			c.WordSize = int(u.addrSize)
			r = listReader{Cursor: c, unit: u, locations: locations, base: u.lowPC, each: each, given: r.count}
			if u.version >= 5 || (locations && u.skeleton != nil) {
				r.readKinds()
			} else {
				r.readPairs()
			}
		})
	}
	u.data.damaged("a list of ranges", err)
}

func (u *Unit) findList(a Attr, locations bool) (*objfile.Section, uint64, error) {
	section, base, share := u.data.rnglists, u.rnglistsBase, u.share.rnglists
	switch {
	case u.version < 5 && locations:
		return u.data.loc, u.share.loc + a.number, nil
	case u.version < 5 && u.skeleton != nil:
		return u.data.main.ranges, u.skeleton.root.Attr(attrGNURangesBase).Uint() + a.number, nil
	case u.version < 5:
		return u.data.ranges, a.number, nil
	case locations:
		section, base, share = u.data.loclists, u.loclistsBase, u.share.loc
	}
	if a.form != formLoclistx && a.form != formRnglistx {
		return section, share + a.number, nil
	}
	offset, err := u.indexed(section, base, a.number, u.offsetSize)
	return section, base + offset, err
}

// readPairs reads the lists of DWARF 2 to 4.
func (r *listReader) readPairs() {
	for {
		low, high := r.address(), r.address()
		switch {
		case low == 0 && high == 0:
			return
		case low == r.allOnes():
			r.base = high
		default:
			r.add(r.base+low, r.base+high)
		}
	}
}

// readKinds reads the lists of DWARF 5, and GNU's for split DWARF 4, from which they grew.
func (r *listReader) readKinds() {
	for {
		kind := r.U8()
		if !r.locations && kind >= listDefault {
			kind++
		}
		switch kind {
		case listEnd:
			return
		case listBaseIndex:
			r.setBase(r.indexedAddress())
		case listBase:
			r.setBase(r.address())
		case listIndexIndex:
			r.add(r.indexedAddress(), r.indexedAddress())
		case listStartEnd:
			r.add(r.address(), r.address())
		case listIndexLength:
			low := r.indexedAddress()
			r.add(low, low+r.length())
		case listStartLength:
			low := r.address()
			r.add(low, low+r.length())
		case listOffsetPair:
			low, high := r.base+r.length(), r.base+r.length()
			if r.dead && r.locations && r.base == 0 {
				low, high = low+displacedBase, high+displacedBase
			} else if r.dead {
				high = low
			}
			r.add(low, high)
		case listDefault:
			r.add(everywhere.Low, everywhere.High)
		case listGNUViewPair:
			r.ULEB()
			r.ULEB()
		default:
			r.Fail(fmt.Errorf("entry kind %d is unknown", kind))
		}
	}
}

func (r *listReader) allOnes() objfile.Addr { return ^objfile.Addr(0) >> (64 - 8*r.WordSize) }

func (r *listReader) setBase(base objfile.Addr) {
	r.base, r.dead = base, base == 0 || base == r.allOnes()
}

func (r *listReader) address() objfile.Addr { return objfile.Addr(r.Word()) }

func (r *listReader) indexedAddress() objfile.Addr {
	addr, err := r.unit.IndexedAddress(r.ULEB())
	if err != nil {
		r.Fail(err)
	}
	return objfile.Addr(addr)
}

func (r *listReader) length() objfile.Addr {
	if r.unit.version < 5 {
		return objfile.Addr(r.U32())
	}
	return objfile.Addr(r.ULEB())
}

func (r *listReader) add(low, high objfile.Addr) {
	item := Location{Range{low, high}, expr.Program{Unit: r.unit}}
	switch {
	case r.locations && r.unit.version >= 5:
		item.Code = r.CountedULEB()
	case r.locations:
		item.Code = r.Counted(2)
	}
	if r.Err() == nil {
		r.count++
		if r.count > r.given {
			r.each(item)
		}
	}
}
