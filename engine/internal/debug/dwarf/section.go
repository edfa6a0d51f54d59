package dwarf

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"sync"

	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/image/objfile"
)

// The unit types of DWARF 5, table 7.2, that have more in their headers.
const (
	unitType         = 2
	unitSkeleton     = 4
	unitSplitCompile = 5
	unitSplitType    = 6
)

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
	h.isType = h.isType || kind == unitType || kind == unitSplitType
	if h.isType {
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

// unitAt reads the unit that starts at offset, or is nil. Only a split unit has a skeleton, and only a packaged one a share.
func (s *infoSection) unitAt(offset uint64, skeleton *Unit, share contribution) *Unit {
	return s.units.Get(offset, func() *Unit { return s.readUnit(offset, skeleton, share) })
}

// wholeAt gives the unit that holds the entries of the one at offset, or nil.
func (s *infoSection) wholeAt(offset uint64) *Unit {
	if u := s.unitAt(offset, nil, contribution{}); u != nil {
		return u.whole()
	}
	return nil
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

// entryAt finds the entry at an offset in the section. A split unit's neighbours share its skeleton.
func (s *infoSection) entryAt(offset uint64, skeleton *Unit, share contribution) Entry {
	h, found := s.headerAround(offset)
	if !found {
		return Entry{}
	}
	u := s.unitAt(h.offset, skeleton, share)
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
