package inflate

import (
	"bytes"
	"io"

	"github.com/klauspost/compress/zstd"
)

// zstdSource can only start from the beginning, so its Stream keeps all that it passes.
type zstdSource struct {
	data []byte
}

func (z *zstdSource) restartBefore(uint64) (uint64, bool) { return 0, true }

// decoderAt asks for no concurrency: the decoder then runs on the goroutine that guards the mapped file, and needs no closing.
func (z *zstdSource) decoderAt(uint64) (io.Reader, error) {
	return zstd.NewReader(bytes.NewReader(z.data), zstd.WithDecoderConcurrency(1))
}

func (z *zstdSource) close() {}
