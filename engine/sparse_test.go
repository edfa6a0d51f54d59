package engine_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
	"cairn/testdata/step"
)

func TestNothingIsLostBesideTheHolesOfACore(t *testing.T) {
	const page, mark, zeros = 4096, "\xe0\xe7\xee\xf5", "\x00\x00\x00"
	core := inspect.Open(t, lab.Crash(t, "sparse.c", "gcc -g").Core, engine.Options{})
	pack := filepath.Join(t.TempDir(), "pack")
	step.Must(core.SavePack(t.Context(), pack, false, engine.PackOptions{}))

	for _, s := range []*engine.Snapshot{core, inspect.Open(t, pack, engine.Options{})} {
		area := inspect.Frame(t, s.Threads(), "main").Evaluate("area").Target
		first, last := area+100*page, area+101*page-4
		for pattern, want := range map[string][]engine.Addr{zeros + mark: {first - 3, last - 3}, mark + zeros: {first, last}} {
			found := slices.Collect(s.SearchMemory(t.Context(), []byte(pattern)))
			inspect.Match(t, fmt.Sprintf("%q", pattern), fmt.Sprint(found), fmt.Sprint(want))
		}
		if heap := step.Must(s.Heap(t.Context())); heap.InUse.Bytes < 12345 || !heap.LeaksKnown || heap.Unreachable.Blocks != 0 {
			t.Errorf("the block that the area points to is counted as %+v in use, and %+v unreachable", heap.InUse, heap.Unreachable)
		}
	}
}
