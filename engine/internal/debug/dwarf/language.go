package dwarf

import (
	"debug/dwarf"
	"slices"
)

// referredTo notes that one unit refers to another's entry. The units that dwz makes have no language but that of their users.
func (e Entry) referredTo(from *Unit) Entry {
	if e.Valid() && e.Unit.root.Tag() == dwarf.TagPartialUnit && e.Unit.user.Load() == nil {
		if user := from.withLanguage(); user.root.hasAny(dwarf.AttrLanguage) && !e.Unit.root.hasAny(dwarf.AttrLanguage) {
			e.Unit.user.CompareAndSwap(nil, user)
		}
	}
	return e
}

// withLanguage gives the unit that states this one's language.
func (u *Unit) withLanguage() *Unit {
	if user := u.user.Load(); user != nil {
		return user
	}
	return u
}

func (u *Unit) languageIn(codes ...uint64) bool {
	return slices.Contains(codes, u.withLanguage().root.Attr(dwarf.AttrLanguage).Uint())
}

func (u *Unit) isAda() bool { return u.languageIn(0x03, 0x0d, 0x2e, 0x2f) }

// IsFortran reports whether the unit, which may be nil, is in that language.
func (u *Unit) IsFortran() bool {
	return u != nil && u.languageIn(0x07, 0x08, 0x0e, 0x22, 0x23, 0x2d, 0x3f)
}

// IsOfCFamily reports whether the unit is in C, C++ or a language like them.
func (u *Unit) IsOfCFamily() bool { return u.withLanguage().Language == C && u.firstSubscript() == 0 }

// firstSubscript is the lower bound where none is stated (DWARF 5, table 7.17).
func (u *Unit) firstSubscript() int64 {
	if u.IsFortran() || u.isAda() || u.languageIn(0x05, 0x06, 0x09, 0x0a, 0x0f, 0x17, 0x1f) { // Cobol, Pascal, Modula, PL/I, Julia.
		return 1
	}
	return 0
}
