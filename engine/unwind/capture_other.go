//go:build !amd64 && !arm64

package unwind

// capture gives a size of zero where it is not implemented.
func capture([]byte) (pc, sp, fp, size uint64) { return 0, 0, 0, 0 }
