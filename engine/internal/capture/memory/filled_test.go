package memory_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"cairn/engine/arch"
	"cairn/engine/internal/base/mapfile"
	"cairn/engine/internal/capture/memory"
	"cairn/testdata/step"
)

func TestFilledPassesOverHolesAndNothingElse(t *testing.T) {
	const size, start = 1 << 30, 0x10000000
	path := filepath.Join(t.TempDir(), "sparse")
	rapid.Check(t, func(t *rapid.T) {
		skew := rapid.IntRange(0, 5000).Draw(t, "skew") // gcore does not align its segments.
		written := rapid.SliceOfN(rapid.IntRange(skew, size-1), 0, 20).Draw(t, "written")
		file := step.Must(os.Create(path))
		defer file.Close()
		step.Must(0, file.Truncate(size))
		for _, offset := range written {
			step.Must(file.WriteAt([]byte{1}, int64(offset)))
		}
		mapped := step.Must(mapfile.Map(file))
		defer mapped.Close()
		space := memory.NewSpace(nil, nil, []memory.Chunk{{Start: start, Data: mapped.Data[skew:]}})

		filled, total, end := slices.Collect(space.Filled(0)), 0, arch.Addr(0)
		for _, c := range filled {
			if c.Start < end || c.Start%4096 != 0 || len(c.Data) == 0 {
				t.Fatalf("%d bytes at %v follow those up to %v", len(c.Data), c.Start, end)
			}
			total, end = total+len(c.Data), c.End()
		}
		for _, offset := range written {
			addr := start + arch.Addr(offset-skew)
			if !slices.ContainsFunc(filled, func(c memory.Chunk) bool { return c.Start <= addr && addr < c.End() && c.Data[addr-c.Start] == 1 }) {
				t.Fatalf("%v was passed over", addr)
			}
		}
		if total > size/10 {
			t.Fatalf("%d bytes are to be read for %d that were written", total, len(written))
		}
	})
}
