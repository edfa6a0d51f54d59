package dwarf

import (
	"debug/elf"
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"cairn/engine/internal/image/objfile"
	"cairn/testdata/lab"
)

var fuzzedSections = []string{"info", "abbrev", "line", "str", "line_str", "str_offsets", "addr", "loclists", "rnglists", "loc", "ranges", "aranges", "names"}

// assemble wraps debug sections in an ELF file whose code covers low memory.
func assemble(contents [][]byte) []byte {
	names, file := []byte{0}, make([]byte, 64)
	sections := []elf.Section64{{}, {Type: uint32(elf.SHT_NOBITS), Flags: uint64(elf.SHF_EXECINSTR), Addr: 0x1000, Size: 1 << 20}}
	add := func(name string, data []byte) {
		sections = append(sections, elf.Section64{Name: uint32(len(names)), Type: uint32(elf.SHT_PROGBITS), Off: uint64(len(file)), Size: uint64(len(data))})
		names, file = append(append(names, name...), 0), append(file, data...)
	}
	for i, data := range contents {
		add(".debug_"+fuzzedSections[i], data)
		if fuzzedSections[i] == "names" {
			add(".gdb_index", data)
		}
	}
	add("", names)
	header := elf.Header64{Machine: uint16(elf.EM_X86_64), Shoff: uint64(len(file)), Shentsize: 64, Shnum: uint16(len(sections)), Shstrndx: uint16(len(sections) - 1)}
	copy(header.Ident[:], elf.ELFMAG+"\x02\x01\x01")
	_, _ = binary.Encode(file, binary.LittleEndian, header)
	file, _ = binary.Append(file, binary.LittleEndian, sections)
	return file
}

// FuzzDWARF asks everything of every entry. The only wrong answers are a panic and no end.
func FuzzDWARF(f *testing.F) {
	for _, build := range [][2]string{{"small.c", "gcc -g -O2"}, {"small.c", "clang -g -O2"}, {"small.c", "gcc -gdwarf-3 -O2"}, {"classes.cpp", "g++ -g -O1"}} {
		file := open(f, lab.Build(f, build[0], build[1])).file
		var s [12][]byte
		for i, name := range fuzzedSections[:len(s)] {
			s[i], _ = file.Section(".debug_" + name).Bytes()
		}
		f.Add(s[0], s[1], s[2], s[3], s[4], s[5], s[6], s[7], s[8], s[9], s[10], s[11])
	}
	f.Fuzz(func(t *testing.T, s0, s1, s2, s3, s4, s5, s6, s7, s8, s9, s10, s11 []byte) {
		file, err := objfile.Parse("fuzzed", assemble([][]byte{s0, s1, s2, s3, s4, s5, s6, s7, s8, s9, s10, s11}))
		if err != nil {
			t.Fatal(err)
		}
		d := Open(file, nil)
		if len(d.info) == 0 {
			return
		}
		eachEntry(d, func(e Entry) {
			if e.Location().Locations(func(Location) {}); len(e.QualifiedName()) == 0 {
				t.Fatal("an entry has no name at all")
			}
			for range d.Lookup(e.Name(), false) {
			}
			e.Unit.VariablesAt(Storage{})
			e.Declared()
			e.Parameters()
			e.DefinitionInUnit()
			exerciseType(e.Type())
			for _, r := range e.Ranges() {
				exerciseAddress(d, r.Low)
			}
		})
	})
}

// FuzzNameTables reads its input as both tables of names. Whatever they say, only true units may come of it, and no problem.
func FuzzNameTables(f *testing.F) {
	others := []string{lab.Source("lookup/inner.cpp"), lab.Source("lookup/outer.cpp")}
	file := open(f, lab.Build(f, "lookup/main.cpp", "clang++ -gdwarf-5 -gpubnames", others...)).file
	var sound [][]byte
	for _, name := range fuzzedSections {
		data, _ := file.Section(".debug_" + name).Bytes()
		sound = append(sound, data)
	}
	linked := open(f, lab.Build(f, "lookup/main.cpp", "clang++ -gdwarf-5 -ggnu-pubnames -fuse-ld=lld -Wl,--gdb-index", others...))
	index, _ := linked.file.Section(".gdb_index").Bytes()
	f.Add(sound[len(sound)-1])
	f.Add(index)
	f.Fuzz(func(t *testing.T, table []byte) {
		file, err := objfile.Parse("fuzzed", assemble(append(slices.Clone(sound[:len(sound)-1]), table)))
		if err != nil {
			t.Fatal(err)
		}
		d := Open(file, nil)
		for _, name := range []string{"", "main", "level", "app::level", "Config", "store::Engine", "twin", "absent"} {
			for u := range d.UnitsListing(name) {
				if !strings.HasSuffix(u.Name(), ".cpp") {
					t.Fatalf("%s is listed in the unit %q", name, u.Name())
				}
			}
		}
		if len(d.Problems()) > 0 {
			t.Fatal(d.Problems())
		}
	})
}

func exerciseType(t *Type) {
	t.Name()
	t.Size()
	t.Alignment()
	t.Operand()
	t.Sized()
	t.Uninhabited()
	if t.Unresolved() {
		_, _ = t.Resolve(constants{})
	}
	t.Plain().Members()
	t.Plain().Enumerators()
	t.Plain().TemplateArguments()
}

func exerciseAddress(d *Data, addr objfile.Addr) {
	u := d.UnitAt(addr)
	if u == nil {
		return
	}
	if u.LineAt(addr); u.FunctionAt(addr) != nil {
		for _, scope := range u.FunctionAt(addr).ScopesAt(addr) {
			scope.CalledAt()
			scope.Variables()
		}
		for _, call := range u.FunctionAt(addr).CallSites() {
			call.Arguments()
			call.Callee().AsFunction()
		}
	}
}
