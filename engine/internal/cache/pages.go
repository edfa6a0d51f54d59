package cache

import (
	"encoding/binary"
	"hash/crc32"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// Pages is an entry of equal pages, any of which may be there: a sparse file, after a table of their checksums.
// Every writer puts the same bytes in a page, so several can share the file, and one that is killed spoils at most a page.
type Pages struct {
	key, path string
	size      int64         // Of a page.
	total     int64         // Of all pages. The last may be short.
	start     int64         // Of the first page.
	mapped    []byte        // The file as it was when opened, or nil.
	sound     []atomic.Bool // By page: it has been checked.
	writer    *os.File
	budget    int64
}

// OpenPages opens the entry for total bytes in pages of a size. Without a key, or a cache, it holds nothing and keeps nothing.
func OpenPages(key string, total, size int64) *Pages {
	count := (total + size - 1) / size
	p := &Pages{key: key, size: size, total: total, start: (count*crc32.Size/size + 1) * size, budget: Limit / 2}
	path, usable := pathOf(key)
	if !usable {
		return p
	}
	p.path = path
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return p
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > p.start {
		p.mapped, _ = unix.Mmap(int(file.Fd()), 0, int(info.Size()), unix.PROT_READ, unix.MAP_SHARED)
		p.sound = make([]atomic.Bool, count)
		_ = os.Chtimes(path, time.Time{}, time.Now())
	}
	return p
}

// sum is never zero, which marks a page that is absent.
func (p *Pages) sum(index int, page []byte) uint32 {
	return (checksum(p.key, page) + 2*uint32(index)) | 1
}

// View gives the bytes between two offsets in place, or nil unless all their pages are there and sound.
// It is safe for concurrent use.
func (p *Pages) View(from, to int64) []byte {
	for index := from / p.size; index*p.size < to; index++ {
		end := p.start + min((index+1)*p.size, p.total)
		if end > int64(len(p.mapped)) {
			return nil
		}
		if !p.sound[index].Load() {
			stated := binary.LittleEndian.Uint32(p.mapped[index*crc32.Size:])
			if stated == 0 || stated != p.sum(int(index), p.mapped[p.start+index*p.size:end]) {
				return nil
			}
			p.sound[index].Store(true)
		}
	}
	return p.mapped[p.start+from : p.start+to : p.start+to]
}

// Exists reports whether the entry was there when it was opened.
func (p *Pages) Exists() bool { return p.mapped != nil }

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
	if p.mapped != nil {
		_ = unix.Munmap(p.mapped)
	}
	if p.writer != nil {
		_ = p.writer.Close()
		grown.Store(true)
	}
}
