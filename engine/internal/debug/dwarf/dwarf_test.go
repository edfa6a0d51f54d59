package dwarf

import (
	"debug/dwarf"
	"debug/elf"
	"errors"
	"flag"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"cairn/engine/internal/debug/expr"
	"cairn/engine/internal/image/objfile"
	"cairn/testdata/lab"
)

var moreFiles = flag.String("debug-files", "", "more debug files, between commas, for TestEveryExpressionDecodes and BenchmarkInflate")

func TestMain(m *testing.M) { lab.Main(m) }

func open(t testing.TB, path string) *Data {
	t.Helper()
	contents, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	file, err := objfile.Parse(path, contents)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(file.Close)
	return Open(file, nil)
}

// eachEntry visits all entries of .debug_info, in order.
func eachEntry(d *Data, visit func(Entry)) {
	for h := range d.info[0].headers() {
		if u := d.info[0].readUnit(h.offset, nil, contribution{}); u != nil {
			visit(u.root)
			u.root.descendants(func(e Entry, _ int) bool { visit(e); return true })
		}
	}
}

var builds = []struct{ source, compiler string }{
	{"threads.cpp", "g++ -O2 -pthread -gdwarf-5"},
	{"threads.cpp", "clang++ -O2 -pthread -gdwarf-5"},
	{"calls.c", "gcc -O2 -gdwarf-2 -gstrict-dwarf"},
	{"calls.c", "gcc -O2 -gdwarf-4 -gz"},
	{"calls.c", "gcc -O2 -g -gdwarf64"},
	{"calls.c", "clang -O2 -gdwarf-4 -ffunction-sections"},
	{"calls.c", "s390x-linux-gnu-gcc -O2 -g"},
	{"calls.c", "i686-linux-gnu-gcc -O2 -g"},
}

func TestAgreesWithDebugDwarf(t *testing.T) {
	for _, build := range builds {
		t.Run(build.compiler, func(t *testing.T) {
			t.Parallel()
			path := lab.Build(t, build.source, build.compiler)
			file, err := elf.Open(path)
			if err != nil {
				t.Fatal(err)
			}
			defer file.Close()
			theirs, err := file.DWARF()
			if err != nil {
				t.Fatal(err)
			}
			ours, reader, count := open(t, path), theirs.Reader(), 0
			eachEntry(ours, func(e Entry) {
				want, _ := reader.Next()
				for want != nil && want.Tag == 0 {
					want, _ = reader.Next()
				}
				compareEntry(t, e, want, theirs)
				if count++; e.Tag() == dwarf.TagCompileUnit && !strings.Contains(build.compiler, "dwarf64") {
					compareLines(t, e.Unit, want, theirs)
				}
			})
			if count < 50 || len(ours.Problems()) > 0 {
				t.Errorf("read %d entries, with the problems %q", count, ours.Problems())
			}
		})
	}
}

func compareEntry(t *testing.T, e Entry, want *dwarf.Entry, theirs *dwarf.Data) {
	if want == nil || want.Tag != e.Tag() || uint64(want.Offset) != e.Unit.offset+uint64(e.offset) {
		t.Fatalf("at %#x: read %v, want %+v", e.offset, e.Tag(), want)
	}
	for _, field := range want.Field {
		var got any
		switch attr := e.Attr(field.Attr); field.Class {
		case dwarf.ClassString:
			got = attr.String()
		case dwarf.ClassReference:
			got = dwarf.Offset(attr.Entry().Unit.offset + uint64(attr.Entry().offset))
		case dwarf.ClassAddress:
			addr, _ := attr.Address()
			got = uint64(addr)
		case dwarf.ClassFlag:
			got = attr.Flag()
		default:
			if _, isNumber := field.Val.(int64); !isNumber || !attr.IsConstant() {
				continue
			}
			got = int64(attr.Uint())
		}
		if got != field.Val {
			t.Fatalf("at %#x: %v is %v, want %v", want.Offset, field.Attr, got, field.Val)
		}
	}
	var ranges []Range
	listed, _ := theirs.Ranges(want)
	for _, r := range listed {
		if r := (Range{objfile.Addr(r[0]), objfile.Addr(r[1])}); e.Unit.data.kept(r) {
			ranges = append(ranges, r)
		}
	}
	if got := e.Ranges(); !slices.Equal(got, ranges) {
		t.Fatalf("at %#x: ranges %x, want %x", want.Offset, got, ranges)
	}
}

// compareLines checks each address that has just one row.
func compareLines(t *testing.T, u *Unit, root *dwarf.Entry, theirs *dwarf.Data) {
	reader, err := theirs.LineReader(root)
	if err != nil {
		t.Fatal(err)
	}
	rows := map[uint64][]dwarf.LineEntry{}
	for row := (dwarf.LineEntry{}); !errors.Is(reader.Next(&row), io.EOF); {
		rows[row.Address] = append(rows[row.Address], row)
	}
	checked := 0
	for addr, at := range rows {
		if want := at[0]; len(at) == 1 && !want.EndSequence && want.Line != 0 && Covers(u.data.code(), objfile.Addr(addr)) {
			got := u.LineAt(objfile.Addr(addr))
			if checked++; got.Number != want.Line || !strings.HasSuffix(got.Path, want.File.Name[strings.LastIndex(want.File.Name, "/"):]) {
				t.Fatalf("%#x is at %s:%d, want %s:%d", addr, got.Path, got.Number, want.File.Name, want.Line)
			}
		}
	}
	if checked < 20 {
		t.Errorf("only %d addresses were compared", checked)
	}
}

func libcDebugFile(t testing.TB) string {
	id := open(t, strings.TrimSpace(lab.Run(t, ".", "gcc", "-print-file-name=libc.so.6"))).file.BuildID()
	return "/usr/lib/debug/.build-id/" + id[:2] + "/" + id[2:] + ".debug"
}

func debugFiles(t testing.TB) []string {
	return append(strings.FieldsFunc(*moreFiles, func(r rune) bool { return r == ',' }), libcDebugFile(t))
}

func TestEveryExpressionDecodes(t *testing.T) {
	lists := []dwarf.Attr{dwarf.AttrLocation, dwarf.AttrFrameBase}
	for _, path := range debugFiles(t) {
		d, count := open(t, path), 0
		eachEntry(d, func(e Entry) {
			for _, f := range e.abbrev.fields {
				if f.form != formExprloc && !slices.Contains(lists, f.attr) {
					continue
				}
				e.Attr(f.attr).Locations(func(location Location) {
					if count++; expr.Check(location.Program, d.file.Arch) != nil {
						t.Fatalf("%s: % x: %v", path, location.Code, expr.Check(location.Program, d.file.Arch))
					}
				})
			}
		})
		if t.Logf("%s: %d expressions", path, count); count < 10000 || len(d.Problems()) > 0 {
			t.Errorf("%s: only %d expressions, or the problems %q", path, count, d.Problems())
		}
	}
}

// The discarded function is longer than the distance from 0 to the program's code, so its range would cover that.
func TestDiscardedCodeClaimsNoAddress(t *testing.T) {
	for _, compiler := range []string{"gcc -gdwarf-5", "gcc -gdwarf-4 -fuse-ld=gold", "clang -gdwarf-5 -fuse-ld=lld -Wl,--icf=all", "clang -gdwarf-4 -fuse-ld=mold"} {
		d := open(t, lab.Build(t, "discarded.c", compiler+" -O1 -ffunction-sections -Wl,--gc-sections"))
		for symbol := range d.file.Symbols().All() {
			want := map[string]string{"kept": "kept", "main": "main", "_start": ""}
			if name, listed := want[symbol.Name]; listed {
				got := ""
				if u := d.UnitAt(symbol.Addr); u != nil && u.FunctionAt(symbol.Addr) != nil {
					got = u.FunctionAt(symbol.Addr).Name()
				}
				if got != name {
					t.Errorf("%s: %s is claimed by %q", compiler, symbol.Name, got)
				}
			}
		}
	}
}

func TestLookupAndTypeNames(t *testing.T) {
	want := map[string]string{
		"outer::inner::plain": "unsigned long",
		"pointer":             "const char *const",
		"grid":                "int[2][3]",
		"row":                 "int (*)[3]",
		"handlers":            "void (*[4])(int, ...)",
		"method":              "int (outer::Box<unsigned long, 4>::*)(char)",
		"outer::Box<unsigned long,4>::Lid::hinges": "short",
		"names": "std::map<std::string, std::vector<const char*>>",
	}
	for _, compiler := range []string{"g++ -g", "clang++ -g", "g++ -gdwarf-4 -fdebug-types-section", "clang++ -g -fdebug-types-section -stdlib=libc++"} {
		d := open(t, lab.Build(t, "names.cpp", compiler))
		for name, typeName := range want {
			found := slices.Collect(d.Lookup(name, false))
			if len(found) == 0 || found[0].Type().Name() != typeName {
				t.Errorf("%s: %s gives %d entries, want one of type %s", compiler, name, len(found), typeName)
				for _, e := range found {
					t.Log(e.Type().Name())
				}
			}
		}
		if found := slices.Collect(d.Lookup("plain", false)); len(found) > 0 {
			t.Errorf("%s: a name was found outside its namespace", compiler)
		}
	}
}

func TestInlinedVariableIsListedOnce(t *testing.T) {
	d, found := open(t, lab.Build(t, "threads.cpp", "g++ -g -O2 -pthread")), 0
	eachEntry(d, func(e Entry) {
		for _, v := range e.Variables() {
			if v.Name() == "longest" && len(e.Ranges()) > 0 {
				if found++; !v.Location().Present() {
					t.Error("it is listed without its location")
				}
			}
		}
	})
	if found != 1 {
		t.Errorf("it is listed in %d scopes", found)
	}
}
