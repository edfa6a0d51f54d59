package core_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"cairn/engine"
	"cairn/engine/arch"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

func openAndWalk(b *testing.B, path string) {
	for b.Loop() {
		s := inspect.Open(b, path, engine.Options{})
		s.Findings()
		s.Modules()
		s.Close()
	}
}

func BenchmarkMappings(b *testing.B) {
	for _, count := range []arch.Addr{10_000, 100_000} {
		b.Run(fmt.Sprint(uint64(count)), func(b *testing.B) { openAndWalk(b, write(b, string(encode(b, withMappings(b, count, true))))) })
	}
}

// BenchmarkUnpack opens a packed core of Go's, beside the packer's own command unpacking it to a file.
func BenchmarkUnpack(b *testing.B) {
	b.Setenv("GOTRACEBACK", "crash")
	plain := lab.Dump(b, lab.Build(b, "golang/crowd.go", "go build"), "30000")
	info, _ := os.Stat(plain)
	for _, tool := range []string{"zstd", "gzip", "xz", "lz4"} {
		packed := write(b, lab.Run(b, "", tool, "-1", "-c", plain))
		b.Run(tool+"/cairn", func(b *testing.B) {
			for b.SetBytes(info.Size()); b.Loop(); {
				inspect.Open(b, packed, engine.Options{}).Close()
			}
		})
		b.Run(tool+"/"+tool, func(b *testing.B) {
			for b.SetBytes(info.Size()); b.Loop(); {
				lab.Run(b, "", "sh", "-c", `"$0" -dc <"$1" >"$2"; rm "$2"`, tool, packed, filepath.Join(b.TempDir(), "core"))
			}
		})
	}
}

// BenchmarkSave writes a whole core of a running process of 300 MiB, beside the time that the disk takes for as much.
func BenchmarkSave(b *testing.B) {
	pid, path := lab.Start(b, lab.Build(b, "live/service.c", "gcc -g -pthread -w"), "large").PID, filepath.Join(b.TempDir(), "core")
	b.Run("cairn", func(b *testing.B) {
		for b.Loop() {
			if _, err := engine.SaveProcess(b.Context(), pid, path, true, engine.Options{Full: true}); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("dd", func(b *testing.B) {
		for b.Loop() {
			lab.Run(b, "", "dd", "if=/dev/zero", "of="+path, "bs=1M", "count=300", "conv=fsync")
		}
	})
}
