package golang

import (
	"debug/gosym"
	"os"
	"testing"

	"github.com/go-delve/delve/pkg/goversion"

	"cairn/engine/arch"
	"cairn/engine/internal/image/objfile"
	"cairn/testdata/lab"
)

func TestUnknownReleasesAreRefused(t *testing.T) {
	for producer, known := range map[string]bool{"go1.12.3": false, "go1.22.1": true, "go1.26.0": true, "go1.99": false} {
		if err := checkVersion(goversion.ParseProducer("Go cmd/compile " + producer)); (err == nil) != known {
			t.Errorf("%s: %v", producer, err)
		}
	}
}

func builtTable(t testing.TB) ([]byte, *objfile.File) {
	contents, _ := os.ReadFile(lab.Build(t, "golang/orders.go", "go build -ldflags=-s"))
	file, err := objfile.Parse("", contents)
	if err != nil {
		t.Fatal(err)
	}
	data, _ := file.GoLineTable().Bytes()
	return data, file
}

func TestTableAgreesWithGosym(t *testing.T) {
	data, file := builtTable(t)
	text, found := textStart(file)
	table := parseTable(data, file.Arch, arch.Addr(text))
	theirs, err := gosym.NewTable(nil, gosym.NewLineTable(data, uint64(file.Section(".text").Addr)))
	if !found || err != nil || len(theirs.Funcs) < 1000 {
		t.Fatal(found, err)
	}
	for _, f := range theirs.Funcs {
		pc := (f.Entry + f.End) / 2
		wantFile, wantLine, _ := theirs.PCToLine(pc)
		if name, file, line := table.At(arch.Addr(pc)); wantLine > 0 && (name != f.Name || file != wantFile || line != wantLine) {
			t.Errorf("%#x: got %s %s:%d, want %s %s:%d", pc, name, file, line, f.Name, wantFile, wantLine)
		}
	}
}

func FuzzTable(f *testing.F) {
	header := []byte{0xf1, 0xff, 0xff, 0xff, 0, 0, 1, 4}
	for _, word := range []uint64{1, 0, 0, 40, 40, 40, 87, 40, 0, 12, 64, 0, 0, 0, 0, 1, 1, 1, 0, 0, 0x40120a02} {
		header = append(header, arch.I386.Encode(word, 4)...)
	}
	f.Add(header, uint16(5))
	f.Fuzz(func(t *testing.T, data []byte, addr uint16) {
		table := parseTable(data, arch.I386, 0)
		if _, _, line := table.At(arch.Addr(addr)); line < 0 {
			t.Error(line)
		}
		if procedure := table.Procedure(arch.Addr(addr)); procedure != nil {
			_, _ = procedure.StateAt(arch.Addr(addr))
		}
	})
}
