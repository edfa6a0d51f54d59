package inflate

import (
	"bytes"
	"encoding/binary"
	"io"
	"sort"
	"sync"

	"github.com/klauspost/compress/flate"

	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/base/mapfile"
	"cairn/engine/internal/image/cache"
)

// deflateSource restarts a zlib stream at the ends of its blocks.
type deflateSource struct {
	data    []byte
	key     string
	spacing int64

	mu       sync.Mutex
	restarts []flate.InflateCheckpoint // Nil until one is needed.
	cached   int                       // So many of them are in the cache.
}

func newDeflate(data []byte, size uint64, key string) *deflateSource {
	const zlibHeader, mostRestarts = 2, 256
	d := &deflateSource{data: data[min(zlibHeader, len(data)):], spacing: max(256<<10, int64(size/mostRestarts))}
	if size > small && key != "" {
		d.key = key + ".restarts"
	}
	return d
}

func (d *deflateSource) before(offset uint64) (restart flate.InflateCheckpoint, last bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.restarts == nil {
		d.load()
	}
	after := sort.Search(len(d.restarts), func(i int) bool { return uint64(d.restarts[i].UncompressedOffset) > offset })
	return d.restarts[after-1], after == len(d.restarts)
}

func (d *deflateSource) restartBefore(offset uint64) (uint64, bool) {
	restart, last := d.before(offset)
	return uint64(restart.UncompressedOffset), last
}

func (d *deflateSource) decoderAt(offset uint64) (io.Reader, error) {
	restart, _ := d.before(offset)
	rest := bytes.NewBuffer(d.data[min(restart.CompressedOffset, int64(len(d.data))):])
	return flate.NewReaderOpts(rest, flate.WithResumeFrom(restart), flate.WithEobCallback(d.note)), nil
}

func (d *deflateSource) note(restart flate.InflateCheckpoint) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if last := d.restarts[len(d.restarts)-1]; !restart.Final && restart.UncompressedOffset >= last.UncompressedOffset+d.spacing {
		mapfile.Shed(d.data[last.CompressedOffset:max(restart.CompressedOffset-64<<10, last.CompressedOffset)])
		restart.Window = bytes.Clone(restart.Window)
		d.restarts = append(d.restarts, restart)
	}
}

func (d *deflateSource) load() {
	d.restarts = []flate.InflateCheckpoint{{}}
	for c := binread.New(cache.Load(d.key), binread.Format{}); c.More(); {
		restart := flate.InflateCheckpoint{UncompressedOffset: int64(c.ULEB()), CompressedOffset: int64(c.ULEB()), BitOffset: c.U8(), Window: c.CountedULEB()}
		if c.Err() == nil {
			d.restarts = append(d.restarts, restart)
		}
	}
	d.cached = len(d.restarts)
}

func (d *deflateSource) close() {
	if d.key == "" || len(d.restarts) == d.cached {
		return
	}
	var parts [][]byte
	for _, restart := range d.restarts[1:] {
		header := binary.AppendUvarint(nil, uint64(restart.UncompressedOffset))
		header = append(binary.AppendUvarint(header, uint64(restart.CompressedOffset)), restart.BitOffset)
		parts = append(parts, binary.AppendUvarint(header, uint64(len(restart.Window))), restart.Window)
	}
	cache.Store(d.key, parts...)
}
