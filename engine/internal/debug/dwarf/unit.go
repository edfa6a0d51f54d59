package dwarf

import (
	"debug/dwarf"
	"errors"
	"strings"
	"sync/atomic"

	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/debug/expr"
	"cairn/engine/internal/image/objfile"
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
	user     atomic.Pointer[Unit] // Of a partial unit with no language: one with a language that refers to it.
	lowPC    objfile.Addr

	strOffsetsBase, addrBase, rnglistsBase, loclistsBase uint64

	full      lazy.Value[*Unit]
	byGCC     lazy.Value[bool]
	outline   lazy.Value[*outline]
	nested    lazy.Value[addressIndex]
	lines     lazy.Value[*lineTable]
	macros    lazy.Value[*macroTable]
	defined   lazy.Value[map[Entry]Entry]
	stored    lazy.Value[map[Storage][]Entry]
	byName    lazy.Value[map[string][]Entry]
	functions lazy.Map[uint32, *Function]
	types     lazy.Map[uint32, *Type]
}

func (u *Unit) readRoot() *Unit {
	u.root = u.entryAt(u.firstEntry)
	if !u.root.Valid() {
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

// entryInFile follows a reference that counts from the start of .debug_info.
func (u *Unit) entryInFile(offset uint64) Entry {
	if u.section.onlyTypes {
		return u.data.info[0].entryAt(offset, u.skeleton, u.share)
	}
	offset += u.share.info
	if offset >= u.offset && offset < u.end {
		return u.entryAt(offset - u.offset)
	}
	return u.section.entryAt(offset, u.skeleton, u.share)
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

// Name is the path of the unit's source file, or "" for a unit that only holds what others share.
func (u *Unit) Name() string {
	name, _, _ := strings.Cut(u.root.Attr(dwarf.AttrName).String(), "/@/") // rustc adds which part of the crate it is.
	return name
}

// ByGCC reports whether gcc compiled the unit.
func (u *Unit) ByGCC() bool {
	return u.byGCC.Get(func() bool { return strings.HasPrefix(u.root.Attr(dwarf.AttrProducer).String(), "GNU ") })
}

// IndexedAddress reads an entry of .debug_addr.
func (u *Unit) IndexedAddress(index uint64) (uint64, error) {
	return u.indexed(u.data.main.addr, u.addrBase, index, u.addrSize)
}

func (u *Unit) indexed(table *objfile.Section, base, index uint64, size uint8) (uint64, error) {
	entry, err := table.Range(base+index*uint64(size), uint64(size))
	if err == nil && len(entry) < int(size) {
		err = binread.ErrShort
	}
	return u.data.file.Arch.Uint(entry), err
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
	return u.languageIn(0x04, 0x19, 0x1a, 0x21, 0x2a, 0x2b, 0x3a)
}

func (u *Unit) isC() bool {
	return u.languageIn(0x01, 0x02, 0x0c, 0x1d, 0x2c, 0x3e)
}
