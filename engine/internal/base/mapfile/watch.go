package mapfile

import (
	"sync"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A file that is written in place shows its new bytes through the old mapping. So work begins with a look at
// every mapped file, and the mapping of one that has changed is made to fault.
var watched struct {
	sync.Mutex
	files   map[*File]bool // Whether each has been made to fault.
	revoked atomic.Int64
	due     atomic.Pointer[time.Time] // When to look again.
}

// restFactor keeps those looks to a twentieth of the time, however often work begins.
const restFactor = 20

func watch(f *File) {
	watched.Lock()
	defer watched.Unlock()
	if watched.files == nil {
		watched.files = map[*File]bool{}
	}
	watched.files[f] = false
}

func unwatch(f *File) {
	watched.Lock()
	defer watched.Unlock()
	delete(watched.files, f)
}

// fileAt gives the file that is mapped at an address, or nil.
func fileAt(addr uintptr) *File {
	watched.Lock()
	defer watched.Unlock()
	for f := range watched.files {
		if f.offsetOf(addr) < uintptr(len(f.Data)) {
			return f
		}
	}
	return nil
}

func (f *File) offsetOf(addr uintptr) uintptr { return addr - uintptr(unsafe.Pointer(&f.Data[0])) }

// Revoked counts the mappings that have been made to fault so far. It costs next to nothing.
func Revoked() int64 {
	revokeChanged()
	return watched.revoked.Load()
}

func revokeChanged() {
	due := watched.due.Load()
	if due != nil && time.Until(*due) > 0 {
		return
	}
	watched.Lock()
	defer watched.Unlock()
	if watched.due.Load() != due { // Another has just looked.
		return
	}
	start := time.Now()
	for f, revoked := range watched.files {
		if !revoked && f.Changed() {
			_ = unix.Mprotect(f.Data, unix.PROT_NONE)
			watched.files[f] = true
			watched.revoked.Add(1)
		}
	}
	watched.due.Store(new(start.Add(min(restFactor*time.Since(start), 100*time.Millisecond))))
}

// Changed reports whether the mapped file itself was written to. One that was replaced or removed still holds what was mapped.
func (f *File) Changed() bool {
	var now syscall.Stat_t
	then := f.Info.Sys().(*syscall.Stat_t)
	return syscall.Stat(f.Path, &now) == nil && now.Dev == then.Dev && now.Ino == then.Ino && (now.Size != then.Size || now.Mtim != then.Mtim)
}
