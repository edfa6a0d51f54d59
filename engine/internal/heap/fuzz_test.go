package heap_test

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

// word is one of a core's, and where it lies in the file and in the process.
type word struct{ offset, addr, value uint64 }

// allocatorsWords lists the words of a core that may be the allocator's: sizes, and what points into the process.
func allocatorsWords(t testing.TB, path string, core []byte) (words []word) {
	s := inspect.Open(t, path, engine.Options{})
	file, err := elf.NewFile(bytes.NewReader(core))
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range file.Progs {
		for at := uint64(0); p.Type == elf.PT_LOAD && p.Flags&elf.PF_W != 0 && at < p.Filesz; at += 8 {
			w := word{p.Off + at, p.Vaddr + at, binary.LittleEndian.Uint64(core[p.Off+at:])}
			if w.value == 0 {
				continue
			}
			b, _ := s.BlockAt(engine.Addr(w.addr + 8))
			own, _ := s.BlockAt(engine.Addr(w.addr))
			_, points := s.BlockAt(engine.Addr(w.value + 16))
			if points || b.Start == engine.Addr(w.addr+8) || own.State == engine.Freed && engine.Addr(w.addr) < own.Start+16 || w.value%4096 == 0 {
				words = append(words, w)
			}
		}
	}
	return words
}

// FuzzHeap changes the allocator's words in a core, and reads all that follows from them.
// Each five bytes say which word, and what it becomes.
func FuzzHeap(f *testing.F) {
	f.Setenv("HEAP_LOG", filepath.Join(f.TempDir(), "log"))
	path := lab.Dump(f, "sh", "-c", `ulimit -s 128; exec "$0" 1 2`, lab.Build(f, "heap/churn.c", "gcc -w -g -O1 -pthread -static"))
	clean, _ := os.ReadFile(path)
	words := allocatorsWords(f, path, clean)
	for seed := range 8 {
		f.Add(rapid.SliceOfN(rapid.Byte(), 5, 300).Example(seed))
	}
	f.Fuzz(func(t *testing.T, changes []byte) {
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = file.Close() })
		write := func(w word, value uint64) {
			_, _ = file.WriteAt(binary.LittleEndian.AppendUint64(nil, value), int64(w.offset))
		}
		for ; len(changes) >= 5; changes = changes[5:] {
			pick := func(at int) word { return words[int(binary.LittleEndian.Uint16(changes[at:]))*len(words)>>16] }
			w, other := pick(0), pick(3)
			choices := []uint64{0, other.value, other.addr, other.addr - 8, w.addr, w.addr - 16, ^uint64(0), w.value + 16, w.value ^ 1<<(changes[3]%64)}
			write(w, choices[int(changes[2])%len(choices)])
			t.Cleanup(func() { write(w, w.value) })
		}
		s := inspect.Open(t, path, engine.Options{})
		h := heapOf(t, s)
		var blocks uint64
		for _, g := range h.Groups {
			blocks += g.Blocks
		}
		if blocks != h.InUse.Blocks || h.InUse.Bytes+h.Free.Bytes > 1<<62 {
			t.Errorf("the groups have %d blocks, of %+v in use and %+v free", blocks, h.InUse, h.Free)
		}
		for _, g := range h.Groups[:min(3, len(h.Groups))] {
			for _, b := range slices.Concat(h.Blocks(g, 0, 2), h.Leaks(g, 0, 1)) {
				h.PathTo(b)
				h.PointersTo(b, 3)
				h.Value(b, engine.Style{})
			}
		}
	})
}

// BenchmarkHeap times the account of each core's heap, leaks included.
func BenchmarkHeap(b *testing.B) {
	lab.EachCore(b, func(b *testing.B, core string) {
		for b.Loop() {
			s, err := engine.Open(b.Context(), core, engine.Options{})
			if err != nil {
				b.Fatal(err)
			}
			heapOf(b, s)
			s.Close()
		}
	})
}
