package dwarf

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"io"
	"path/filepath"
	"testing"

	"github.com/klauspost/compress/zlib"
)

// BenchmarkInflate times the library alone on each file's .debug_info, which is the floor of a first open.
func BenchmarkInflate(b *testing.B) {
	for _, path := range debugFiles(b) {
		b.Run(filepath.Base(path), func(b *testing.B) {
			file := open(b, path).file
			headers, err := elf.NewFile(bytes.NewReader(file.Data))
			if err != nil {
				b.Fatal(err)
			}
			info := headers.Section(".debug_info")
			deflated := file.Data[info.Offset:][binary.Size(elf.Chdr64{}):info.FileSize]
			b.SetBytes(int64(info.Size))
			for b.Loop() {
				r, err := zlib.NewReader(bytes.NewBuffer(deflated))
				if err == nil {
					_, err = io.Copy(io.Discard, r)
				}
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
