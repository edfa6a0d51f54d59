//go:build amd64 || arm64

package unwind

// capture gives its caller's registers and the size of the goroutine's stack from there up, which it copies if into has room.
// It is in assembly so that the stack cannot move meanwhile.
//
//go:noescape
func capture(into []byte) (pc, sp, fp, size uint64)
