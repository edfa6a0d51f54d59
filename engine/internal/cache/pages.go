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
// Every writer puts the same bytes in a page, so several can share the file, and one that is killed spoils at most a page.
type Pages struct {
	key, path string
	size      int64 // Of a page.
	start     int64 // Of the first page.
	sums      []byte
	file      *os.File // For reading.
	writer    *os.File
	budget    int64
}

// OpenPages opens the entry for count pages of a size. Without a key, or a cache, it holds nothing and keeps nothing.
func OpenPages(key string, count, size int) *Pages {
	p := &Pages{key: key, size: int64(size), start: (int64(count*crc32.Size)/int64(size) + 1) * int64(size), budget: Limit / 2}
	path, usable := pathOf(key)
	if !usable {
		return p
	}
	p.path = path
	if file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0); err == nil {
		p.file, p.sums = file, make([]byte, count*crc32.Size)
		_, _ = file.ReadAt(p.sums, 0) // What is cut off is absent.
		_ = os.Chtimes(path, time.Time{}, time.Now())
	}
	return p
}

// sum is never zero, which marks a page that is absent.
func (p *Pages) sum(index int, page []byte) uint32 {
	return (checksum(p.key, page) + 2*uint32(index)) | 1
}

// Has reports whether a page is said to be there.
func (p *Pages) Has(index int) bool {
	return p.sums != nil && binary.LittleEndian.Uint32(p.sums[index*crc32.Size:]) != 0
}

// Read fills into with a page that the entry Has, and reports whether it is sound. It is safe for concurrent use.
func (p *Pages) Read(index int, into []byte) bool {
	_, err := p.file.ReadAt(into, p.start+int64(index)*p.size)
	return err == nil && p.sum(index, into) == binary.LittleEndian.Uint32(p.sums[index*crc32.Size:])
}

// Exists reports whether the entry was there when it was opened.
func (p *Pages) Exists() bool { return p.file != nil }

// Write stores the pages from an index on. One goroutine at a time may call it.
func (p *Pages) Write(index int, data []byte) {
	if p.budget -= int64(len(data)); p.path == "" || p.budget < 0 {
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
	if p.file != nil {
		_ = p.file.Close()
	}
	if p.writer != nil {
		_ = p.writer.Close()
		trim(filepath.Dir(p.path), Limit)
	}
}
