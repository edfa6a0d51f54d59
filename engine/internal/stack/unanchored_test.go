package stack_test

import (
	"os"
	"path/filepath"
	"testing"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

// A debug file has no unwind tables, so without its binary the frame's base could only be guessed.
func TestNoValueFromAGuessedFrameBase(t *testing.T) {
	dir := t.TempDir()
	lab.Run(t, dir, "sh", "-ec", `gcc -g -O2 -shared -fPIC -DLIBRARY -Wl,--build-id=0x1234567890 -o libscale.so "$0"; mkdir -p debug/.build-id/12
		objcopy --only-keep-debug libscale.so debug/.build-id/12/34567890.debug; gcc -g -o shop "$0" -L. -lscale -Wl,-rpath,"$PWD"`, lab.Source("stacks/unanchored.c"))
	core := lab.Dump(t, filepath.Join(dir, "shop"))
	for _, want := range []string{"1200", "<no unwind table says where its frame begins>"} {
		s := inspect.Open(t, core, engine.Options{DebugDirs: []string{filepath.Join(dir, "debug")}})
		inspect.Match(t, "grams", inspect.Value(inspect.Frame(t, s.Threads(), "weigh"), "grams"), want)
		s.Close()
		_ = os.Remove(filepath.Join(dir, "libscale.so")) // It is gone the second time.
	}
}
