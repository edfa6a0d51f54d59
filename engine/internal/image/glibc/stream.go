package glibc

import (
	"fmt"

	"cairn/engine/arch"
)

// streamOwner reads an _IO_lock_t: a futex, a count, and the descriptor of the thread that holds it. It gives that thread's ID, or 0.
func (l *Library) streamOwner(lock arch.Addr, threads Threads) int {
	const deepest = 1 << 16
	owner := l.Memory.Field(lock+8, 0)
	if l.field(lock+4) > deepest || owner < Page || owner%16 != 0 {
		return 0
	}
	return threads.At(owner)
}

// Stream names the FILE that has a lock, as in "stdout", or gives "". The lock of one that was opened lies just behind it.
func (l *Library) Stream(lock arch.Addr) string {
	const descriptorField = 14 // In words, as is the lock's field on 64-bit processors.
	lockField, size := 17, arch.Addr(224)
	if l.Memory.Arch.WordSize == 4 {
		lockField, size = 18, 152
	}
	for _, name := range []string{"stdin", "stdout", "stderr"} {
		if file := l.Symbol("_IO_2_1_" + name + "_"); file != 0 && l.Memory.Field(file, lockField) == lock {
			return name
		}
	}
	if file := lock - size; l.Memory.Field(file, lockField) == lock {
		if number := int32(l.field(file + arch.Addr(descriptorField*l.Memory.Arch.WordSize))); number >= 0 {
			return fmt.Sprint("the stream on descriptor ", number)
		}
		return "a stream"
	}
	return ""
}
