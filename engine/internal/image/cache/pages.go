package cache

import (
	"encoding/binary"
	"hash/crc32"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// Pages is an entry of equal pages, any of which may be there: a sparse file, after a table of their checksums.
// Pages are copied out and then checked, so nothing that happens to the file can reach their reader.
// Every writer puts the same bytes in a page, so several can share the file, and one that is killed spoils at most a page.
type Pages struct {
	key, path string
	size      int64    // Of a page.
	start     int64    // Of the first page.
	reader    *os.File // Nil where the entry was not there.
	sums      []byte   // As they were when it was opened.
	writer    *os.File
	budget    int64
}

// OpenPages opens the entry for total bytes in pages of a size. Without a key, or a cache, it holds nothing and keeps nothing.
func OpenPages(key string, total, size int64) *Pages {
	count := (total + size - 1) / size
	p := &Pages{key: key, path: FilePath(key), size: size, start: (count*crc32.Size/size + 1) * size, budget: Limit / 2}
	file, err := os.OpenFile(p.path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return p
	}
	p.sums = make([]byte, count*crc32.Size)
	if _, err := file.ReadAt(p.sums, 0); err != nil {
		file.Close()
		return p
	}
	p.reader = file
	_ = os.Chtimes(p.path, time.Time{}, time.Now())
	return p
}

// sum is never zero, which marks a page that is absent.
func (p *Pages) sum(index int, page []byte) uint32 {
	return (checksum(p.key, page) + 2*uint32(index)) | 1
}

func (p *Pages) stated(index int) uint32 {
	return binary.LittleEndian.Uint32(p.sums[index*crc32.Size:])
}

// Has reports whether a page was there when the entry was opened.
func (p *Pages) Has(index int) bool { return p.Exists() && p.stated(index) != 0 }

// Read fills a page, and reports whether it is there and sound. It is safe for concurrent use.
func (p *Pages) Read(index int, page []byte) bool {
	if !p.Has(index) {
		return false
	}
	_, err := p.reader.ReadAt(page, p.start+int64(index)*p.size)
	return err == nil && p.stated(index) == p.sum(index, page)
}

// Exists reports whether the entry was there when it was opened.
func (p *Pages) Exists() bool { return p.reader != nil }

// Write stores the pages from an index on. One goroutine at a time may call it.
func (p *Pages) Write(index int, data []byte) {
	p.budget -= int64(len(data))
	if p.path == "" || p.budget < 0 {
		return
	}
	if p.writer == nil {
		_ = os.MkdirAll(filepath.Dir(p.path), 0o700) // The open says if it failed.
		var err error
		if p.writer, err = os.OpenFile(p.path, os.O_WRONLY|os.O_CREATE|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0o600); err != nil {
			p.budget = 0
			return
		}
	}
	var sums []byte
	for i := 0; int64(i)*p.size < int64(len(data)); i++ {
		sums = binary.LittleEndian.AppendUint32(sums, p.sum(index+i, data[int64(i)*p.size:min(int64(i+1)*p.size, int64(len(data)))]))
	}
	if _, err := p.writer.WriteAt(data, p.start+int64(index)*p.size); err == nil {
		_, _ = p.writer.WriteAt(sums, int64(index*crc32.Size))
	}
}

// Close ends the use of the entry.
func (p *Pages) Close() {
	if p.reader != nil {
		_ = p.reader.Close()
	}
	if p.writer != nil {
		_ = p.writer.Close()
		grown.Store(true)
	}
}
