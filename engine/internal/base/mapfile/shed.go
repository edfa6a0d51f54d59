package mapfile

import (
	"math"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Shed lets the pages around a part of a mapped file leave this process until they are read again. Any other memory is left alone.
func Shed(part []byte) {
	const around = 64 << 10 // What the kernel maps along with the page that faults.
	shed(part, around)
}

// ShedFile is Shed for all of the file in which part lies.
func ShedFile(part []byte) { shed(part, math.MaxInt/2) }

func shed(part []byte, around int) {
	if len(part) == 0 {
		return
	}
	watched.Lock() // Also keeps the file from being closed meanwhile.
	defer watched.Unlock()
	for f := range watched.files {
		if start := f.offsetOf(uintptr(unsafe.Pointer(&part[0]))); start < uintptr(len(f.Data)) {
			from := max(int(start)-around, 0) &^ (os.Getpagesize() - 1)
			_ = unix.Madvise(f.Data[from:min(int(start)+len(part)+around, len(f.Data))], unix.MADV_DONTNEED)
		}
	}
}
