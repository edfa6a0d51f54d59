package lab

import (
	"os"
	"path/filepath"
	"testing"
)

// EachCore runs a benchmark on the cores that the pattern in CAIRN_CORES matches, or else on two that it makes.
func EachCore(b *testing.B, run func(b *testing.B, core string)) {
	cores, _ := filepath.Glob(os.Getenv("CAIRN_CORES"))
	for _, core := range cores {
		b.Run(filepath.Base(filepath.Dir(core)), func(b *testing.B) { run(b, core) })
	}
	if cores == nil {
		b.Run("threads", func(b *testing.B) { run(b, Crash(b, "threads.cpp", "g++ -g -O2 -pthread").Core) })
		b.Run("deep", func(b *testing.B) { run(b, Crash(b, "deep.c", "gcc -g -O2").Core) })
	}
}
