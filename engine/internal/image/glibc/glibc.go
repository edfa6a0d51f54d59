// Package glibc holds what is known of the GNU C library's private layouts, and of how its releases differ: the loader's lists,
// thread-locals, threads, locks and its last message. None of it needs debug information.
package glibc

import (
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/capture/memory"
)

// Stems name the library's files, which were two until 2.34.
var Stems = []string{"libc", "libpthread"}

// Library is the C library of one process. It is safe for concurrent use.
type Library struct {
	Memory *memory.Space
	Symbol func(name string) arch.Addr // It finds one of the library's own, or gives 0.

	descriptors lazy.Value[descriptorLayout]
}

// field reads a 32-bit field. One that is missing is 0.
func (l *Library) field(addr arch.Addr) uint64 {
	value, _ := l.Memory.Uint(addr, 4)
	return value
}

// AbortMessage reads what the library last printed before it aborted, in any thread: it keeps a copy, behind a 32-bit size.
func (l *Library) AbortMessage(limit int) string {
	record, err := l.Memory.Pointer(l.Symbol("__abort_msg"))
	if err != nil || record == 0 {
		return ""
	}
	message, _, _ := l.Memory.CString(record+4, limit)
	return strings.TrimSpace(message)
}
