package mapfile

import (
	"errors"
	"io/fs"
	"os"
	"sort"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A core can be gigabytes of holes, and to read those through a mapping fills memory with pages of zeros.
var sparse struct {
	sync.Mutex
	files map[*File]*extents
}

// extents is where a file has data, as far as that has been asked.
type extents struct {
	fd    int
	found []extent
	known int64 // They are all that begin before this offset.
}

type extent struct{ start, end int64 }

// hasHoles reports whether a file takes so much less room than its size that passing over its holes is worth a descriptor.
func hasHoles(info fs.FileInfo) bool {
	const worthwhile, blockSize = 16 << 20, 512
	return info.Size()-info.Sys().(*syscall.Stat_t).Blocks*blockSize >= worthwhile
}

func keepHoles(f *File, file *os.File) {
	if !hasHoles(f.Info) {
		return
	}
	fd, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return // Its holes are then read like the rest.
	}
	sparse.Lock()
	defer sparse.Unlock()
	if sparse.files == nil {
		sparse.files = map[*File]*extents{}
	}
	sparse.files[f] = &extents{fd: fd}
}

func forgetHoles(f *File) {
	sparse.Lock()
	defer sparse.Unlock()
	if e := sparse.files[f]; e != nil {
		_ = unix.Close(e.fd)
		delete(sparse.files, f)
	}
}

// Filled gives the bounds of the first stretch of part that is no hole in a mapped file. Both are its length if it is all a hole.
// Any other memory is filled throughout.
func Filled(part []byte) (from, to int) {
	if len(part) == 0 {
		return 0, 0
	}
	sparse.Lock()
	defer sparse.Unlock()
	for f, all := range sparse.files {
		if offset := f.offsetOf(uintptr(unsafe.Pointer(&part[0]))); offset < uintptr(len(f.Data)) {
			e := all.after(int64(offset), int64(len(f.Data)))
			within := func(at int64) int { return int(min(max(at-int64(offset), 0), int64(len(part)))) }
			return within(e.start), within(e.end)
		}
	}
	return 0, len(part)
}

// after gives the first extent that ends after an offset. Each is sought once, as the kernel may walk all its pages to find its end.
func (e *extents) after(offset, size int64) extent {
	for e.known <= offset {
		next := seekExtent(e.fd, e.known, size)
		e.found, e.known = append(e.found, next), next.end
	}
	return e.found[sort.Search(len(e.found), func(i int) bool { return e.found[i].end > offset })]
}

// seekExtent finds the first data from an offset on. Where the file system cannot tell, that is all the rest.
func seekExtent(fd int, from, size int64) extent {
	start, err := unix.Seek(fd, from, unix.SEEK_DATA)
	if errors.Is(err, unix.ENXIO) {
		if end, _ := unix.Seek(fd, 0, unix.SEEK_END); end >= size { // A file that was cut must fault, and not pass for zeros.
			return extent{size, size}
		}
	} else if end, _ := unix.Seek(fd, start, unix.SEEK_HOLE); err == nil && start >= from && end > start {
		return extent{start, end}
	}
	return extent{from, size}
}
