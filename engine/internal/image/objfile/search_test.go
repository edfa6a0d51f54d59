package objfile

import (
	"debug/elf"
	"os"
	"slices"
	"strings"
	"testing"

	"cairn/testdata/lab"
)

// The first few names are found by a scan, and the others through the index.
func TestEverySymbolIsFoundByItsName(t *testing.T) {
	path := lab.Build(t, "containers.cpp", "g++ -std=c++20 -static-libstdc++")
	data, _ := os.ReadFile(path)
	file, err := Parse(path, data)
	if err != nil {
		t.Fatal(err)
	}
	second, _ := elf.Open(path)
	defer second.Close()
	symbols, _ := second.Symbols()
	checked := 0
	for _, want := range symbols {
		if kind := elf.ST_TYPE(want.Info); want.Section == elf.SHN_UNDEF || (kind != elf.STT_FUNC && kind != elf.STT_OBJECT) {
			continue
		}
		name, _, _ := strings.Cut(want.Name, "@")
		found := slices.Collect(file.Symbols().Named(name))
		i := slices.IndexFunc(found, func(s Symbol) bool { return s.Addr == Addr(want.Value) })
		if checked++; i < 0 || slices.ContainsFunc(found, func(s Symbol) bool { return s.Name != name }) {
			t.Fatalf("%s at %#x is found as %+v", name, want.Value, found)
		}
		if !slices.Contains(slices.Collect(file.Symbols().Aliases(found[i])), found[i]) {
			t.Errorf("%s is not among its own aliases", name)
		}
	}
	if checked < 1000 {
		t.Errorf("only %d symbols were checked", checked)
	}
}
