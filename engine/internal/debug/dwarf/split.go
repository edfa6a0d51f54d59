package dwarf

import (
	"debug/dwarf"
)

// contribution is where a unit's parts begin in the sections of a .dwp file.
type contribution struct {
	inTypes                                       bool
	info, abbrev, line, loc, strOffsets, rnglists uint64
}

// unitPlace is where a unit starts.
type unitPlace struct {
	section *infoSection
	offset  uint64
}

// whole gives the unit that holds u's entries: its split unit, where it is a skeleton and that is found.
func (u *Unit) whole() *Unit {
	return u.full.Get(func() *Unit {
		name := u.splitName()
		if name == "" || u.skeleton != nil || u.data.links == nil {
			return u
		}
		for file := range u.data.links.Split(name, u.root.Attr(dwarf.AttrCompDir).String()) {
			split := u.data.splitFiles.Get(file, func() *Data { return newData(file, ".dwo", u.data) })
			if found := split.splitUnit(u); found != nil {
				return found
			}
		}
		u.data.complain("The debug information in %s needs its split part, %s or a .dwp file, and none of this build was found, so variables are missing.", u.data.file.Path, name)
		return u
	})
}

func (u *Unit) splitName() string { return u.root.either(dwarf.AttrDwoName, attrGNUDwoName).String() }

func (u *Unit) splitID() uint64 {
	if u.version >= 5 {
		return u.id
	}
	return u.root.Attr(attrGNUDwoID).Uint()
}

func (d *Data) splitUnit(skeleton *Unit) *Unit {
	if len(d.packaged()) > 0 {
		return d.packagedUnit(skeleton.splitID(), skeleton)
	}
	for _, s := range d.info {
		for h := range s.headers() {
			if h.isType {
				continue
			}
			if u := s.readUnit(h.offset, skeleton, contribution{}); u != nil && u.splitID() == skeleton.splitID() {
				return u
			}
		}
	}
	return nil
}

func (d *Data) packagedUnit(id uint64, skeleton *Unit) *Unit {
	share, found := d.packaged()[id]
	for _, s := range d.info {
		if found && s.onlyTypes == share.inTypes {
			return s.unitAt(share.info, skeleton, share)
		}
	}
	return nil
}

// inheritFromSkeleton sets a split unit's bases. Its tables begin right behind their headers.
func (u *Unit) inheritFromSkeleton() {
	u.addrBase, u.lowPC = u.skeleton.addrBase, u.skeleton.lowPC
	u.strOffsetsBase, u.loclistsBase, u.rnglistsBase = u.share.strOffsets, u.share.loc, u.share.rnglists
	if u.version >= 5 {
		length := 2*uint64(u.offsetSize) - 4
		u.strOffsetsBase += length + 4
		u.loclistsBase += length + 8
		u.rnglistsBase += length + 8
	}
}

// readPackageIndex reads the tables of a .dwp file (DWARF 5, section 7.3.5, and GNU's version 2).
func (d *Data) readPackageIndex() map[uint64]contribution {
	shares := map[uint64]contribution{}
	for _, name := range []string{".debug_cu_index", ".debug_tu_index"} {
		section := d.file.Section(name)
		if section.Size() == 0 {
			continue
		}
		c := d.cursor(section, 0, section.Size())
		gnu, columns, _, slots := c.U32() == 2, c.Uint(4), c.U32(), c.Uint(4)
		ids, rows, kinds := c.Sub(8*slots), c.Sub(4*slots), c.Sub(4*columns)
		for table := c.Rest(); rows.More() && c.Err() == nil && columns <= 16; {
			if id, row := ids.U64(), rows.Uint(4); row != 0 && row*columns*4 <= uint64(len(table)) {
				var share contribution
				for kinds, cell := kinds, table[(row-1)*columns*4:]; kinds.More(); cell = cell[4:] {
					share.set(kinds.U32(), c.Format.Uint(cell[:4]), gnu)
				}
				shares[id] = share
			}
		}
		d.damaged("the index of units", c.Err())
	}
	return shares
}

func (c *contribution) set(column uint32, offset uint64, gnu bool) {
	switch column {
	case 1, 2:
		c.info, c.inTypes = offset, column == 2
	case 3:
		c.abbrev = offset
	case 4:
		c.line = offset
	case 5:
		c.loc = offset
	case 6:
		c.strOffsets = offset
	case 8:
		if !gnu {
			c.rnglists = offset
		}
	}
}

func (d *Data) readSignatures() map[uint64]unitPlace {
	places := map[uint64]unitPlace{}
	for _, s := range d.info {
		for h := range s.headers() {
			if h.isType {
				places[h.id] = unitPlace{s, h.offset}
			}
		}
	}
	return places
}

// typeWithSignature finds a type that has a unit of its own.
func (u *Unit) typeWithSignature(signature uint64) Entry {
	var found *Unit
	if len(u.data.packaged()) > 0 {
		found = u.data.packagedUnit(signature, u.skeleton)
	} else if place, known := u.data.signatures()[signature]; known {
		found = place.section.unitAt(place.offset, u.skeleton, contribution{})
	}
	if found == nil {
		return Entry{}
	}
	return found.entryAt(found.typeOffset)
}
