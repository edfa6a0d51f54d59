package dwarf

import (
	"debug/dwarf"
	"strings"

	"cairn/engine/internal/debug/expr"
)

// VirtualMethod finds the method that a class itself declares for a slot of its virtual table.
func (t *Type) VirtualMethod(slot uint64) (method Entry, found bool) {
	for e := range t.Entry.Children() {
		// A destructor's slot is not recorded truly, and no pointer can lead to it.
		if location := e.Attr(dwarf.AttrVtableElemLoc); location.IsBlock() && !strings.HasPrefix(e.Name(), "~") {
			if at, constant := expr.Constant(location.Program(), e.Unit.data.file.Arch); constant && at == slot {
				return e, true
			}
		}
	}
	return Entry{}, false
}
