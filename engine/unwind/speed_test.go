package unwind_test

import (
	"cmp"
	"os"
	"strconv"
	"strings"
	"testing"

	"cairn/engine/arch"
	"cairn/engine/unwind"
	"cairn/testdata/lab"
	"cairn/testdata/step"
)

// ladder gives a cursor on the innermost frame of stacks/ladder.c.
func ladder(t testing.TB, exe string) unwind.Cursor {
	c, _ := stoppedChild(t, exe)
	return unwind.New(arch.AMD64, c.Images).Start(sample(c))
}

func walk(cursor unwind.Cursor) (frames int) {
	for frames = 1; cursor.Step() == nil; frames++ {
	}
	return frames
}

func TestWarmStepAllocatesNothing(t *testing.T) {
	for _, compiler := range []string{"gcc -O2", "gcc -O0", "gcc -O2 -mstackrealign -mincoming-stack-boundary=3"} {
		cursor, frames := ladder(t, lab.Build(t, "stacks/ladder.c", compiler)), 0
		if allocations := testing.AllocsPerRun(10, func() { frames = walk(cursor) }); allocations != 0 || frames < 200 {
			t.Errorf("%s: %v allocations in %d frames", compiler, allocations, frames)
		}
	}
}

// BenchmarkStep walks one stack with this package and with libunwind's unw_step, each with a warm cache.
// LIBUNWIND names the prefix under which libunwind's include and lib folders are, if not /usr.
func BenchmarkStep(b *testing.B) {
	b.Run("cairn", func(b *testing.B) {
		cursor, frames := ladder(b, lab.Build(b, "stacks/ladder.c", "gcc -O2")), 0
		b.ReportAllocs()
		for b.Loop() {
			frames += walk(cursor)
		}
		b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(frames), "ns/frame")
	})
	b.Run("libunwind", func(b *testing.B) {
		prefix := cmp.Or(os.Getenv("LIBUNWIND"), "/usr")
		library := prefix + "/lib/x86_64-linux-gnu"
		if _, err := os.Stat(library + "/libunwind-x86_64.so"); err != nil {
			b.Skip("libunwind-dev is not installed")
		}
		exe := lab.Build(b, "stacks/ladder.c", "gcc -O2 -DLIBUNWIND", "-I"+prefix+"/include/x86_64-linux-gnu", "-L"+library, "-Wl,-rpath,"+library, "-lunwind")
		output := lab.Run(b, ".", exe, strconv.Itoa(b.N))
		b.ReportMetric(step.Must(strconv.ParseFloat(strings.TrimSpace(output), 64)), "ns/frame")
		b.ReportMetric(0, "ns/op")
	})
}
