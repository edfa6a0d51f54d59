package heap

import (
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/image/glibc"
)

// tables knows blocks by the virtual table that their first word points to. Each goroutine needs its own.
type tables struct {
	*Census
	modules glibc.Span
	seen    map[arch.Addr]*class
	last    *class
}

// class is what is known of an address that may be a virtual table's.
type class struct {
	table     arch.Addr
	one, many *kind // Nil where it is not.
}

func (c *Census) newTables() *tables {
	t := &tables{Census: c, seen: map[arch.Addr]*class{}, last: new(class), modules: glibc.Span{Start: ^arch.Addr(0)}}
	for _, m := range c.reader.Modules.All() {
		t.modules = glibc.Span{Start: min(t.modules.Start, m.Start), End: max(t.modules.End, m.End)}
	}
	return t
}

// kindOf gives the ID of the kind of a block that starts with a word, or 0.
func (t *tables) kindOf(first arch.Addr, size uint64) uint32 {
	if first != t.last.table {
		if !t.modules.Holds(first) || first&(t.malloc.Word-1) != 0 || t.runAt(first) != nil {
			return 0
		}
		found := t.seen[first]
		if found == nil {
			if t.reader.Modules.At(first) == nil {
				return 0
			}
			found = t.classAt(first)
			t.seen[first] = found
		}
		t.last = found
	}
	switch one := t.last.one; {
	case one == nil, size < one.size:
		return 0
	case one.size > 0 && size >= 2*one.size && !t.fitsOne(one.t, size):
		return t.last.many.id
	default:
		return one.id
	}
}

func (t *tables) classAt(table arch.Addr) *class {
	found, name := &class{table: table}, t.classOfTable(table)
	if name == "" {
		return found
	}
	var definition *dwarf.Type
	// The library's own would need its debug information.
	if m := t.reader.Modules.At(table); (!strings.HasPrefix(name, "std::") || isMadeShared(name)) && t.maySearch(m) {
		definition = t.reader.Program.ClassWithTable(t.ctx, m, table, name)
	}
	if arguments := names.Arguments(name); isMadeShared(name) && len(arguments) > 0 {
		name = "std::make_shared<" + arguments[0] + ">"
	}
	name = names.Short(name)
	found.one = t.newKind(kind{name: name, t: definition, certain: true})
	found.many = t.newKind(kind{name: name + "[]", t: definition, shape: array, certain: true})
	return found
}

func isMadeShared(class string) bool {
	return strings.HasPrefix(class, "std::_Sp_counted_ptr_inplace<") || strings.HasPrefix(class, "std::__1::__shared_ptr_emplace<")
}

// classOfTable names the class whose whole objects point to an address, or gives "". The two words before a table are
// the offset of the whole object and its type_info, which has the name even in a stripped program (Itanium C++ ABI 2.5.2, 2.9.5).
func (t *tables) classOfTable(table arch.Addr) string {
	const longest = 4096
	space, modules := t.reader.Memory, t.reader.Modules
	if toWhole, err := space.Pointer(table - 2*t.malloc.Word); err != nil || toWhole != 0 {
		return ""
	}
	if symbol, _, found := t.reader.Program.SymbolAt(table - 1); found && strings.HasPrefix(symbol, "_ZTV") {
		return names.ClassOfTable(symbol)
	} else if found {
		return ""
	}
	info := space.Field(table, -1)
	if modules.At(info) == nil || modules.At(space.Field(info, 1)) == nil {
		return ""
	}
	kindOfInfo, _, _ := space.CString(space.Field(space.Field(space.Field(info, 0), -1), 1), longest)
	mangled, whole, _ := space.CString(space.Field(info, 1), longest)
	if !whole || !strings.HasSuffix(kindOfInfo, "class_type_infoE") {
		return ""
	}
	return names.TypeOfInfo(mangled)
}
