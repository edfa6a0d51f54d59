package dwarf

import (
	"debug/dwarf"
	"iter"

	"cairn/engine/internal/debug/expr"
	"cairn/engine/internal/image/objfile"
)

// Storage is where a global or a static lies: at an address, or at an offset among a thread's variables.
type Storage struct {
	Addr        objfile.Addr
	ThreadLocal bool
}

// VariablesAt lists the unit's globals and statics, those of functions too, that lie at a place. It reads no names.
func (u *Unit) VariablesAt(place Storage) []Entry {
	return u.stored.Get(func() map[Storage][]Entry {
		stored, arch := map[Storage][]Entry{}, u.data.file.Arch
		u.root.descendants(func(e Entry, _ int) bool {
			if e.IsVariable() {
				program := e.Attr(dwarf.AttrLocation).Program()
				addr, static := expr.StaticAddress(program, arch)
				offset, threadLocal := expr.ThreadLocalOffset(program, arch)
				if static {
					stored[Storage{addr, false}] = append(stored[Storage{addr, false}], e)
				} else if threadLocal {
					stored[Storage{offset, true}] = append(stored[Storage{offset, true}], e)
				}
			}
			return e.isNamespace() || e.HoldsLocals()
		})
		return stored
	})[place]
}

// UnitsFrom yields the units in order, from the one with the code at an address, or the first for 0, up to the one with the code at another.
// It goes on to the end where no unit has that.
func (d *Data) UnitsFrom(first, last objfile.Addr) iter.Seq[*Unit] {
	return func(yield func(*Unit) bool) {
		offset, _ := d.unitOffset(first)
		end, bounded := d.unitOffset(last)
		for len(d.info) > 0 && offset < d.info[0].Size() && (!bounded || offset <= end) {
			h, sound := d.info[0].headerAt(offset)
			if !sound {
				return
			}
			if !h.isType {
				if u := d.info[0].wholeAt(offset); u != nil && !yield(u) {
					return
				}
			}
			offset = h.end
		}
	}
}
