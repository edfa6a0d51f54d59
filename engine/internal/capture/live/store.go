package live

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"cairn/engine/internal/base/draft"
	"cairn/engine/internal/capture/memory"
)

// maxRead keeps one call short enough to be cancelled, and what it read in the processor's cache.
const maxRead = 4 << 20

// store keeps the pages that are copied, one after another: in our memory, or else in a file.
type store struct {
	data []byte
	used int

	file   *draft.File
	buffer []byte // What is read passes through here on its way to the file.
}

// inMemory makes room for limit bytes. It touches the first warm of them, since page faults cost more than the copying.
func inMemory(limit, warm uint64) (*store, error) {
	data, err := unix.Mmap(-1, 0, int(limit), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE)
	if err != nil {
		return nil, fmt.Errorf("there is no memory for its snapshot of %s: %w", memory.Size(warm), err)
	}
	_ = unix.Madvise(data, unix.MADV_DONTDUMP) // Its secrets stay out of any core of ours.
	_ = unix.Madvise(data, unix.MADV_HUGEPAGE)
	touch(data[:min(warm, limit)])
	return &store{data: data}, nil
}

// touch has the kernel allocate pages, on all processors.
func touch(data []byte) {
	const hugePage = 2 << 20
	var running sync.WaitGroup
	for share := range slices.Chunk(data, (len(data)/runtime.GOMAXPROCS(0)/hugePage+1)*hugePage) {
		running.Go(func() {
			for i := 0; i < len(share); i += os.Getpagesize() {
				share[i] = 0
			}
		})
	}
	running.Wait()
}

// inFile makes room for limit bytes in an empty file, which the store then owns.
func inFile(file *draft.File, limit uint64) (*store, error) {
	contents, err := file.Contents()
	var data []byte
	if err == nil {
		data, err = unix.Mmap(int(contents.Fd()), 0, int(limit), unix.PROT_READ, unix.MAP_SHARED)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return &store{data: data, file: file, buffer: make([]byte, maxRead)}, nil
}

// room gives the place to read into.
func (s *store) room() []byte {
	size := min(len(s.data)-s.used, maxRead)
	if s.file != nil {
		return s.buffer[:size]
	}
	return s.data[s.used:][:size]
}

// keep adds a part of what was read, and gives it in its place. The parts must come in order.
func (s *store) keep(part []byte) (kept []byte, err error) {
	kept = s.data[s.used:][:len(part):len(part)]
	s.used += len(part)
	if s.file != nil {
		_, err = s.file.Write(part)
	} else if &kept[0] != &part[0] {
		copy(kept, part)
	}
	return kept, err
}

// trim gives back the memory that was warmed in vain.
func (s *store) trim() {
	if s.file == nil {
		_ = unix.Madvise(s.data[s.used:], unix.MADV_DONTNEED)
	}
}

// discard frees the room of some pages. Zeros of untouched pages lie elsewhere, and are passed over.
func (s *store) discard(part []byte) {
	switch offset := uintptr(unsafe.Pointer(&part[0])) - uintptr(unsafe.Pointer(&s.data[0])); {
	case offset >= uintptr(s.used):
	case s.file != nil:
		s.file.Punch(int64(offset), int64(len(part)))
	default:
		_ = unix.Madvise(part, unix.MADV_DONTNEED)
	}
}

func (s *store) free() error {
	if s.file != nil {
		s.file.Close()
	}
	return unix.Munmap(s.data)
}
