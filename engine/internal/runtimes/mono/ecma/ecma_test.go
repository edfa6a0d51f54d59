package ecma

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"cairn/engine/internal/base/binread"
	"cairn/testdata/lab"
)

// bank gives the bytes of an assembly and of its symbol file.
func bank(t testing.TB, kind string) (assembly, symbols []byte) {
	exe := lab.Assembly(t, "runtimes/Bank.cs", kind)
	assembly, _ = os.ReadFile(exe)
	symbols, _ = os.ReadFile(map[string]string{"mdb": exe + ".mdb", "pdb": strings.TrimSuffix(exe, "exe") + "pdb"}[kind])
	return assembly, symbols
}

// describe gives all that is known of each method, by name.
func describe(a *Assembly, symbols Symbols) map[string][]string {
	all := map[string][]string{}
	for row := range min(a.Methods(), 100) {
		method := MethodToken(row + 1)
		var facts []string
		for i, parameter := range a.Signature(method, Context{}).Parameters {
			facts = append(facts, parameter.Name+" "+a.ParameterNames(method)[i])
		}
		found, _ := symbols.Method(method)
		slots := a.Locals(method, Context{})
		for _, local := range found.Locals {
			if int(local.Slot) < len(slots) {
				facts = append(facts, slots[local.Slot].Name+" "+local.Name)
			}
		}
		for _, point := range found.Points {
			facts = append(facts, fmt.Sprintf("%s:%d", point.Path, found.LineAt(point.Offset).Number))
		}
		slices.Sort(facts)
		all[a.MethodName(method)] = slices.Compact(facts)
	}
	return all
}

func TestSymbolFilesAgree(t *testing.T) {
	var first map[string][]string
	other, _ := os.ReadFile(lab.Assembly(t, "runtimes/Ledger.cs", "pdb"))
	ledger, _ := ParseAssembly(other)
	for _, kind := range []string{"mdb", "pdb", "embedded"} {
		data, file := bank(t, kind)
		a, err := ParseAssembly(data)
		if err != nil {
			t.Fatal(err)
		}
		if file == nil {
			file = a.EmbeddedPDB()
		}
		symbols, err := a.ParseSymbols(file)
		if err != nil {
			t.Fatalf("%s: %v", kind, err)
		}
		got := describe(a, symbols)
		if first == nil {
			first = got
		} else if diff := cmp.Diff(first, got); diff != "" {
			t.Errorf("%s differs from mdb:\n%s", kind, diff)
		}
		if _, err := ledger.ParseSymbols(file); !errors.Is(err, errOtherBuild) {
			t.Errorf("%s: another assembly takes it with %v", kind, err)
		}
	}
	for _, want := range []string{"ref int count", "int[,] grid", "System.Collections.Generic.List<string> names", lab.Source("runtimes/Bank.cs") + ":67"} {
		if got := first["Bank.Ledger.Audit"]; !slices.Contains(got, want) {
			t.Errorf("Audit lacks %q among %q", want, got)
		}
	}
}

// The class library is large enough for wide indexes.
func TestClassLibrary(t *testing.T) {
	data, _ := os.ReadFile("/usr/lib/mono/4.5/mscorlib.dll")
	a, err := ParseAssembly(data)
	if err != nil {
		t.Fatal(err)
	}
	for row := range a.Methods() {
		if method := MethodToken(row + 1); a.MethodName(method) == "System.Collections.Generic.List.Enumerator.MoveNext" {
			if got := a.Locals(method, Context{Class: []Type{{Name: "int"}}}); len(got) == 0 || got[0].Name != "System.Collections.Generic.List<int>" {
				t.Errorf("its locals are %v", got)
			}
			return
		}
	}
	t.Error("a method of a nested class is not found")
}

// The examples are those of partition II, section 23.2.
func TestCompressedSigned(t *testing.T) {
	for data, want := range map[string]int{"\x06": 3, "\x7b": -3, "\x80\x80": 64, "\x01": -64, "\xc0\x00\x40\x00": 8192, "\x80\x01": -8192, "\xc0\x00\x00\x01": -268435456} {
		if c := binread.New([]byte(data), littleEndian); compressedSigned(&c) != want {
			t.Errorf("%x is not %d", data, want)
		}
	}
}

func FuzzAssembly(f *testing.F) {
	for _, kind := range []string{"mdb", "pdb"} {
		assembly, symbols := bank(f, kind)
		f.Add(assembly, symbols)
		f.Add(assembly, symbols[:len(symbols)*2/3])
	}
	f.Fuzz(func(t *testing.T, assembly, file []byte) {
		a, err := ParseAssembly(assembly)
		if err != nil {
			return
		}
		a.Enumerators(3)
		a.EmbeddedPDB()
		if symbols, err := a.ParseSymbols(file); err == nil && len(describe(a, symbols)) > int(a.Methods()) {
			t.Error("there are more names than methods")
		}
	})
}
