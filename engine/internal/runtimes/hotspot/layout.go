package hotspot

import (
	"cmp"
	"iter"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/image/objfile"
	"cairn/engine/internal/runtimes/records"
)

// exports are the addresses of the symbols through which libjvm describes itself.
type exports map[string]arch.Addr

const exportPrefix = "gHotSpotVM"

// exportsOf finds them in one pass. It gives none for any other file.
func exportsOf(file *objfile.File, bias objfile.Bias) exports {
	found := exports{}
	for symbol := range file.Symbols().Prefixed(exportPrefix) {
		found[strings.TrimPrefix(symbol.Name, exportPrefix)] = bias.ToProcess(symbol.Addr)
	}
	return found
}

// layouts is what the tables of vmStructs.cpp say of the runtime's C++. It is a records.Layouts.
type layouts struct {
	members   map[[2]string]records.Member
	statics   map[string]static // By "Class::member".
	types     map[string]cppType
	constants map[string]int64
}

type cppType struct {
	base string
	size uint64
}

type static struct {
	addr arch.Addr
	size uint64
}

// maxBases is more than any chain of base classes, in C++ or in Java.
const maxBases = 256

// lacks is the error for a struct, a member or a constant that the tables do not have.
type lacks string

func (l lacks) Error() string { return "this JVM does not describe its " + string(l) }

func (l *layouts) Member(structure, path string) (records.Member, error) {
	for class, hops := structure, 0; class != "" && hops < maxBases; class, hops = l.types[class].base, hops+1 {
		if m, found := l.members[[2]string{class, path}]; found {
			return m, nil
		}
	}
	return records.Member{}, lacks(structure + "::" + path)
}

func (l *layouts) has(structure, path string) bool {
	_, err := l.Member(structure, path)
	return err == nil
}

func (l *layouts) SizeOf(structure string) (uint64, error) {
	if t, found := l.types[structure]; found {
		return t.size, nil
	}
	return 0, lacks(structure)
}

// scalarSize gives how many bytes of a member are read as a number. Pointers, handles and members of no stated type take a word.
func (l *layouts) scalarSize(typeName string) uint64 {
	typeName = strings.TrimPrefix(strings.TrimPrefix(typeName, "const "), "volatile ")
	return min(cmp.Or(l.types[typeName].size, word), word)
}

// table is one of the arrays that libjvm exports, along with the offsets of its columns.
type table struct {
	*records.Reader
	exports
	name string
}

func (t table) export(name string) arch.Addr {
	addr, found := t.exports[t.name+name]
	if !found {
		t.Fail(lacks(exportPrefix + t.name + name))
	}
	return t.Pointer(addr)
}

func (t table) column(name string) arch.Addr { return t.export("Entry" + name + "Offset") }

func (t table) text(at arch.Addr) string { return cString(t.Reader, t.Pointer(at)) }

// rows yields each row with the name in its key column. One with no name ends the table.
func (t table) rows(key string) iter.Seq2[arch.Addr, string] {
	const maxRows = 1 << 14
	return func(yield func(arch.Addr, string) bool) {
		row, stride, column := t.export("s"), t.export("EntryArrayStride"), t.column(key)
		for range maxRows {
			if name := t.text(row + column); name == "" || !yield(row, name) {
				return
			}
			row += stride
		}
		t.Fail(records.ErrDamaged)
	}
}

// cString reads one of the runtime's own names. A null pointer gives "".
func cString(r *records.Reader, addr arch.Addr) string {
	const longest = 256
	if addr == 0 || r.Err != nil {
		return ""
	}
	text, _, err := r.Memory.CString(addr, longest)
	r.Fail(err)
	return text
}

func readLayouts(r *records.Reader, from exports) *layouts {
	l := &layouts{map[[2]string]records.Member{}, map[string]static{}, map[string]cppType{}, map[string]int64{}}
	t := table{r, from, "Type"}
	base, size := t.column("SuperclassName"), t.column("Size")
	for row, name := range t.rows("TypeName") {
		l.types[name] = cppType{t.text(row + base), t.Uint(row+size, word)}
	}
	t.name = "Struct"
	member, typeName := t.column("FieldName"), t.column("TypeString")
	isStatic, offset, address := t.column("IsStatic"), t.column("Offset"), t.column("Address")
	for row, owner := range t.rows("TypeName") {
		name, size := t.text(row+member), l.scalarSize(t.text(row+typeName))
		if t.Uint(row+isStatic, 4) != 0 {
			l.statics[owner+"::"+name] = static{t.Pointer(row + address), size}
		} else {
			l.members[[2]string{owner, name}] = records.Member{Offset: t.Uint(row+offset, word), Size: size}
		}
	}
	for name, size := range map[string]uint64{"IntConstant": 4, "LongConstant": 8} {
		t.name = name
		value := t.column("Value")
		for row, name := range t.rows("Name") {
			l.constants[name] = r.Memory.Arch.Int(t.Bytes(row+value, size))
		}
	}
	return l
}
