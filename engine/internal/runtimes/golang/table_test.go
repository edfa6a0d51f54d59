package golang

import (
	"bytes"
	"debug/gosym"
	"os"
	"testing"

	"github.com/go-delve/delve/pkg/goversion"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/image/objfile"
	"cairn/engine/internal/runtimes/records"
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
	data, _ := lineTable(file).Bytes()
	return data, file
}

func TestTableAgreesWithGosym(t *testing.T) {
	data, file := builtTable(t)
	table := readTable(file, 0)
	theirs, err := gosym.NewTable(nil, gosym.NewLineTable(data, uint64(file.Section(".text").Addr)))
	if table.trees == nil || err != nil || len(theirs.Funcs) < 1000 {
		t.Fatal(len(table.trees), err)
	}
	for _, f := range theirs.Funcs {
		pc := (f.Entry + f.End) / 2
		wantFile, wantLine, _ := theirs.PCToLine(pc)
		got := table.At(arch.Addr(pc)) // gosym gives the host's name with the innermost line.
		if wantLine > 0 && (got[len(got)-1].Function != f.Name || got[0].File != wantFile || got[0].Line != wantLine) {
			t.Errorf("%#x: got %v, want %s %s:%d", pc, got, f.Name, wantFile, wantLine)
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
		for _, at := range table.At(arch.Addr(addr)) {
			if at.Line < 0 {
				t.Error(at)
			}
		}
		if procedure := table.Procedure(arch.Addr(addr)); procedure != nil {
			_, _ = procedure.StateAt(arch.Addr(addr))
		}
	})
}

// FuzzLayout changes a few bytes of the descriptors and of the module's record, and reads goroutines from the file itself.
func FuzzLayout(f *testing.F) {
	_, file := builtTable(f)
	table := readTable(file, 0)
	_, g := findTypes(table)
	_, fields := g.rest.Word(), file.Loaded(objfile.Addr(g.rest.Word()))
	parts := [][]byte{table.moduleData[:400], fields[:1500], file.Loaded(table.moduleField(37))}
	f.Add(uint8(1), uint32(16), []byte{0xff, 0xff})
	f.Fuzz(func(t *testing.T, which uint8, offset uint32, damage []byte) {
		part := parts[int(which)%len(parts)]
		part = part[int(offset)%len(part):]
		defer copy(part, bytes.Clone(part[:min(len(part), len(damage))]))
		copy(part, damage)
		l, err := readLayout(readTable(file, 0))
		if err != nil {
			return
		}
		const base = 0x400000
		heap := append(bytes.Repeat(damage, 16), make([]byte, 4096)...)
		s := &scheduler{layout: l, memory: memory.NewSpace(file.Arch, nil, []memory.Chunk{{Start: base, Data: heap}})}
		if g, err := s.goroutineAt(base); err == nil && g.State == "" {
			t.Error("a goroutine has no state")
		}
		s.labelsAt(base)
		readLabelMap(&records.Reader{Memory: s.memory}, base)
		_, _ = s.all()
	})
}
