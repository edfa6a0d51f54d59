// Package glibc holds what is known of the GNU C library's private layouts: its threads, its locks and its last message.
// None of it needs debug information, and each layout is recognised before it is trusted.
package glibc

import (
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/debug/plumbing"
	"cairn/engine/internal/debug/program"
	"cairn/engine/internal/image/module"
)

// Library is the C library of one process. It is safe for concurrent use.
type Library struct {
	Program *program.Program
	Memory  *memory.Space

	descriptors lazy.Value[descriptorLayout]
}

// address finds one of the library's own symbols, or gives 0. It opens no other module's files.
func (l *Library) address(name string) arch.Addr {
	var holders []*module.Module
	for _, m := range l.Program.Modules.All() {
		if stem := plumbing.Stem(m.Name); stem == "libc" || stem == "libpthread" { // They were two until 2.34.
			holders = append(holders, m)
		}
	}
	if main := l.Program.Modules.Main(); holders == nil && main != nil {
		holders = append(holders, main)
	}
	for _, m := range holders {
		for _, table := range m.SymbolTables() {
			for symbol := range table.Named(name) {
				return m.Bias.ToProcess(symbol.Addr)
			}
		}
	}
	return 0
}

// field reads a 32-bit field. One that is missing is 0.
func (l *Library) field(addr arch.Addr) uint64 {
	value, _ := l.Memory.Uint(addr, 4)
	return value
}

// AbortMessage reads what the library last printed before it aborted, in any thread: it keeps a copy, behind a 32-bit size.
func (l *Library) AbortMessage(limit int) string {
	record, err := l.Memory.Pointer(l.address("__abort_msg"))
	if err != nil || record == 0 {
		return ""
	}
	message, _, _ := l.Memory.CString(record+4, limit)
	return strings.TrimSpace(message)
}
