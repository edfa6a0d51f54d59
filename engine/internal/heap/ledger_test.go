package heap_test

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

func heapOf(t testing.TB, s *engine.Snapshot) *engine.Heap {
	t.Helper()
	h, err := s.Heap(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return h
}

// logged runs a program that keeps the log of testdata/heap/ledger.h, and holds its core against that.
// unlogged is how many blocks the C library may have allocated for itself.
func logged(t *testing.T, unlogged int, dump func(testing.TB, ...string) string, command ...string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "log")
	t.Setenv("HEAP_LOG", path)
	s := inspect.Open(t, dump(t, command...), engine.Options{})
	log, _ := os.ReadFile(path)
	sizes := map[engine.Addr]uint64{}
	for ; len(log) > 0 && binary.LittleEndian.Uint64(log) != 0; log = log[16:] {
		sizes[engine.Addr(^binary.LittleEndian.Uint64(log))] = binary.LittleEndian.Uint64(log[8:])
	}
	arenas, free, mapped := sizes[1], sizes[2], sizes[3]&^4095 // 2.43 counts a little too much after mremap.
	h, word := heapOf(t, s), uint64(s.Arch.WordSize)
	if len(h.Problems) > 0 || h.Partial || !h.Counted {
		t.Fatalf("a sound heap has the problems %q", h.Problems)
	}
	var used, freed int
	for addr, size := range sizes {
		switch b, found := s.BlockAt(addr); {
		case addr <= 3:
		case size > 0 && (b.State != engine.InUse || b.Start != addr || b.Size != size):
			t.Fatalf("the block in use of %d bytes at %v is given as %+v", size, addr, b)
		case size > 0:
			used++
		case found && b.State == engine.Freed:
			freed++
		}
	}
	// Each block in use is the log's, so no freed one is called that.
	if others := int(h.InUse.Blocks) - used; others < 0 || others > unlogged || freed < 100 {
		t.Errorf("%d blocks are in use, and the log has %d; %d of its others are freed", h.InUse.Blocks, used, freed)
	}
	// mallinfo counts a header with each block, two with a top, and takes threads' caches to be in use.
	const mostArenas, mostOverhead, takenBySbrk = 8, 8 * 2400, 4 * 5000
	ours := h.Free.Bytes - h.Cached.Bytes + word*(h.Free.Blocks-h.Cached.Blocks)
	if tops := free - ours; tops < word || tops > mostArenas*word {
		t.Errorf("%d bytes are free, and mallinfo has %d", ours, free)
	}
	shares := map[string]uint64{}
	for _, share := range h.Shares {
		shares[share.Kind] = share.Bytes
	}
	if shares["malloc's arenas"] != arenas || shares["malloc's mapped blocks"] != mapped {
		t.Errorf("the shares are %v, and mallinfo has %d in arenas and %d mapped", shares, arenas, mapped)
	}
	inArenas := h.InUse.Bytes - h.Mapped.Bytes + h.Cached.Bytes + word*(h.InUse.Blocks-h.Mapped.Blocks+h.Cached.Blocks)
	if overhead := arenas - free - inArenas; overhead > mostOverhead && (command[len(command)-1] != "sbrk" || overhead > takenBySbrk+512) {
		t.Errorf("%d bytes of the arenas are in use, and mallinfo has %d", inArenas, arenas-free)
	}
}

// churn holds random programs against their logs: with threads, with arenas in several parts, and with a main arena that is broken up.
func churn(t *testing.T, dump func(testing.TB, ...string) string, exe string, modes ...string) {
	for seed, mode := range modes {
		t.Run(mode, func(t *testing.T) {
			threads := map[string]int{"threads": 4, "arenas": 2}[mode]
			logged(t, 8+2*threads, dump, exe, fmt.Sprint(seed+1), fmt.Sprint(threads), mode)
		})
	}
}

func TestEveryBlockAgreesWithALogOfTheCalls(t *testing.T) {
	exe := lab.Build(t, "heap/churn.c", "gcc -w -O1 -pthread")
	churn(t, lab.Dump, exe, "alone", "threads", "threads", "arenas", "sbrk", "wall")
	t.Run("gcore", func(t *testing.T) { churn(t, lab.DumpWithGDB, exe, "threads") })
	t.Run("no caches", func(t *testing.T) {
		t.Setenv("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0")
		churn(t, lab.Dump, exe, "threads")
	})
}

func TestEveryProcessorAgreesWithALog(t *testing.T) {
	for _, machine := range lab.Machines {
		t.Run(machine.Name, func(t *testing.T) {
			exe := lab.Build(t, "heap/churn.c", machine.Compiler+" -w -O1 -pthread -static -s")
			churn(t, machine.Dump, exe, "alone")
			if machine.Emulator == "" {
				churn(t, machine.Dump, exe, "arenas")
			}
		})
	}
}

func TestARealProgramAgreesWithALog(t *testing.T) {
	const script = `import json, os, threading
kept = []
def work(): kept.append([json.loads(json.dumps({str(i): list(range(i % 40))})) for i in range(1000)][::3])
for _ in range(3):
    thread = threading.Thread(target=work); thread.start(); thread.join()
while len(os.listdir("/proc/self/task")) > 1: pass
os.abort()`
	logger := lab.Build(t, "heap/preload.c", "gcc -w -O1 -shared -fPIC")
	logged(t, 4, lab.Dump, "env", "LD_PRELOAD="+logger, "PYTHONMALLOC=malloc", "/usr/bin/python3", "-B", "-c", script)
}
