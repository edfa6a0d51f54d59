package dwarf

import (
	"cmp"
	"debug/dwarf"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"
	"sync"

	"cairn/engine/internal/binread"
	"cairn/engine/internal/expr"
	"cairn/engine/internal/lazy"
	"cairn/engine/internal/objfile"
)

// The unit types of DWARF 5, table 7.2, that have more in their headers.
const (
	unitType         = 2
	unitSkeleton     = 4
	unitSplitCompile = 5
	unitSplitType    = 6
)

// Language is the family of source language that decides how values are written.
type Language uint8

// The languages that are told apart. C stands for C++ and all others too.
const (
	C Language = iota
	Rust
	Go
)

// Unit is a compilation, partial or type unit.
type Unit struct {
	unitHeader
	data     *Data
	section  *infoSection
	bytes    []byte // From the start of the header.
	abbrevs  *abbrevTable
	root     Entry
	skeleton *Unit        // Of a split unit: its part in the main file.
	share    contribution // Of a unit in a .dwp file: where its parts of the other sections begin.

	Language Language
	lowPC    objfile.Addr

	strOffsetsBase, addrBase, rnglistsBase, loclistsBase uint64

	full      lazy.Value[*Unit]
	outline   lazy.Value[*outline]
	nested    lazy.Value[addressIndex]
	lines     lazy.Value[*lineTable]
	defined   lazy.Value[map[Entry]Entry]
	byName    lazy.Value[map[string][]Entry]
	functions lazy.Map[uint32, *Function]
	types     lazy.Map[uint32, *Type]
}

type unitHeader struct {
	encoding
	offset, end  uint64
	abbrevOffset uint64
	firstEntry   uint64
	isType       bool
	id           uint64 // A type's signature, or what ties a split unit to its skeleton.
	typeOffset   uint64
}

// infoSection is a section of units.
type infoSection struct {
	*objfile.Section
	data      *Data
	onlyTypes bool
	units     lazy.Map[uint64, *Unit]

	mu     sync.Mutex
	walked []unitHeader // The units from the first on, as far as a reference has needed.
}

func (s *infoSection) headerAt(offset uint64) (h unitHeader, ok bool) {
	c := s.data.cursor(s.Section, offset, 64)
	length, offsetSize := c.InitialLength()
	h = unitHeader{offset: offset, end: offset + c.Pos() + length, isType: s.onlyTypes}
	version, kind := c.U16(), uint8(0)
	h.version, h.offsetSize = uint8(version), uint8(offsetSize)
	if version >= 5 {
		kind, h.addrSize, h.abbrevOffset = c.U8(), c.U8(), c.Uint(offsetSize)
	} else {
		h.abbrevOffset, h.addrSize = c.Uint(offsetSize), c.U8()
	}
	if h.isType = h.isType || kind == unitType || kind == unitSplitType; h.isType {
		h.id, h.typeOffset = c.U64(), c.Uint(offsetSize)
	} else if kind == unitSkeleton || kind == unitSplitCompile {
		h.id = c.U64()
	}
	h.firstEntry = c.Pos()
	switch {
	case version < 2 || version > 5:
		c.Fail(fmt.Errorf("DWARF version %d is unknown", version))
	case length > math.MaxInt32 || h.end > s.Size() || h.end < offset+h.firstEntry || (h.addrSize != 4 && h.addrSize != 8):
		c.Fail(errors.New("its header is impossible"))
	}
	return h, !s.data.damaged("a unit", c.Err())
}

// headers yields every unit's header, up to any that is damaged.
func (s *infoSection) headers() iter.Seq[unitHeader] {
	return func(yield func(unitHeader) bool) {
		for offset := uint64(0); offset < s.Size(); {
			h, ok := s.headerAt(offset)
			if !ok || !yield(h) {
				return
			}
			offset = h.end
		}
	}
}

// unitAt reads the unit that starts at offset, or is nil.
func (s *infoSection) unitAt(offset uint64) *Unit {
	return s.units.Get(offset, func() *Unit { return s.readUnit(offset, nil, contribution{}) })
}

func (s *infoSection) readUnit(offset uint64, skeleton *Unit, share contribution) *Unit {
	h, ok := s.headerAt(offset)
	if !ok {
		return nil
	}
	bytes, err := s.Range(offset, h.end-offset)
	if s.data.damaged("a unit", err) {
		return nil
	}
	return s.newUnit(h, bytes, skeleton, share)
}

// passingUnits yields every unit, each valid only until the next: a large section is never held whole.
func (s *infoSection) passingUnits() iter.Seq[*Unit] {
	return func(yield func(*Unit) bool) {
		var bytes []byte
		for h := range s.headers() {
			var err error
			if bytes, err = s.Borrow(h.offset, h.end-h.offset, bytes); s.data.damaged("a unit", err) {
				return
			}
			if u := s.newUnit(h, bytes, nil, contribution{}); u != nil && !yield(u) {
				return
			}
		}
	}
}

func (s *infoSection) newUnit(h unitHeader, bytes []byte, skeleton *Unit, share contribution) *Unit {
	key := abbrevKey{h.abbrevOffset + share.abbrev, h.encoding}
	abbrevs := s.data.abbrevs.Get(key, func() *abbrevTable { return s.data.readAbbrevs(key, 0) })
	return (&Unit{unitHeader: h, data: s.data, section: s, bytes: bytes, abbrevs: abbrevs, skeleton: skeleton, share: share}).readRoot()
}

// rootOnly reads a unit's root entry and none of the rest, or is nil.
func (s *infoSection) rootOnly(h unitHeader) *Unit {
	c := s.data.cursor(s.Section, h.offset, min(h.end-h.offset, 16<<10))
	bytes := c.Rest()
	c.SeekTo(h.firstEntry)
	abbrevs := s.data.readAbbrevs(abbrevKey{h.abbrevOffset, h.encoding}, c.ULEB())
	return (&Unit{unitHeader: h, data: s.data, section: s, bytes: bytes, abbrevs: abbrevs}).readRoot()
}

func (u *Unit) readRoot() *Unit {
	if u.root = u.entryAt(u.firstEntry); !u.root.Valid() {
		return nil
	}
	switch u.root.Attr(dwarf.AttrLanguage).Uint() {
	case 0x1c:
		u.Language = Rust
	case 0x16:
		u.Language = Go
	}
	if u.skeleton != nil {
		u.inheritFromSkeleton()
		return u
	}
	u.strOffsetsBase = u.root.Attr(dwarf.AttrStrOffsetsBase).Uint()
	u.addrBase = u.root.either(dwarf.AttrAddrBase, attrGNUAddrBase).Uint()
	u.rnglistsBase = u.root.Attr(dwarf.AttrRnglistsBase).Uint()
	u.loclistsBase = u.root.Attr(dwarf.AttrLoclistsBase).Uint()
	u.lowPC, _ = u.root.Attr(dwarf.AttrLowpc).Address()
	return u
}

// entryAt finds the entry at an offset in the section. A split unit's neighbours share its skeleton.
func (s *infoSection) entryAt(offset uint64, from *Unit) Entry {
	h, found := s.headerAround(offset)
	if !found {
		return Entry{}
	}
	u := s.units.Get(h.offset, func() *Unit {
		if from == nil {
			return s.readUnit(h.offset, nil, contribution{})
		}
		return s.readUnit(h.offset, from.skeleton, from.share)
	})
	if u == nil {
		return Entry{}
	}
	return u.entryAt(offset - u.offset)
}

func (s *infoSection) headerAround(offset uint64) (unitHeader, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for next := uint64(0); ; {
		if len(s.walked) > 0 {
			next = s.walked[len(s.walked)-1].end
		}
		if next > offset {
			break
		}
		h, ok := s.headerAt(next)
		if !ok {
			return h, false
		}
		s.walked = append(s.walked, h)
	}
	i, _ := slices.BinarySearchFunc(s.walked, offset, func(h unitHeader, offset uint64) int { return cmp.Compare(h.end-1, offset) })
	return s.walked[i], true
}

// entryInFile follows a reference that counts from the start of .debug_info.
func (u *Unit) entryInFile(offset uint64) Entry {
	section := u.section
	if section.onlyTypes {
		section = u.data.info[0]
	} else if offset += u.share.info; offset >= u.offset && offset < u.end {
		return u.entryAt(offset - u.offset)
	}
	return section.entryAt(offset, u)
}

// Resolve finds the entry that an expression refers to.
func Resolve(ref expr.Ref) Entry {
	u, _ := ref.Unit.(*Unit)
	switch {
	case u == nil:
		return Entry{}
	case ref.InUnit:
		return u.entryAt(ref.Offset)
	}
	return u.entryInFile(ref.Offset)
}

// Data is the debug information of the module that the unit belongs to.
func (u *Unit) Data() *Data { return u.data.main }

// ByGCC reports whether gcc compiled the unit.
func (u *Unit) ByGCC() bool {
	return strings.HasPrefix(u.root.Attr(dwarf.AttrProducer).String(), "GNU ")
}

// IndexedAddress reads an entry of .debug_addr.
func (u *Unit) IndexedAddress(index uint64) (uint64, error) {
	return u.indexed(u.data.main.addr, u.addrBase, index, u.addrSize)
}

func (u *Unit) indexed(table *objfile.Section, base, index uint64, size uint8) (uint64, error) {
	c := u.data.cursor(table, base+index*uint64(size), uint64(size))
	value := c.Uint(int(size))
	return value, c.Err()
}

// BaseType reads the type of a typed operation.
func (u *Unit) BaseType(offset uint64) (expr.Type, error) {
	if t := u.entryAt(offset).AsType(); t.Entry.Tag() == dwarf.TagBaseType {
		return t.Operand(), nil
	}
	return expr.Type{}, errors.New("a DWARF expression names a type that is not a base type")
}

func (u *Unit) cursorAt(offset uint32) binread.Cursor {
	c := binread.New(u.bytes, u.data.file.Arch.Format)
	c.SeekTo(uint64(offset))
	return c
}

// IsCPlusPlus reports whether the unit is of any version of C++.
func (u *Unit) IsCPlusPlus() bool {
	return slices.Contains([]uint64{0x04, 0x19, 0x1a, 0x21, 0x2a, 0x2b, 0x3a}, u.root.Attr(dwarf.AttrLanguage).Uint())
}
