// Package syscalls names the system calls of Linux, and reads the one that a thread is in.
package syscalls

import (
	"strconv"
	"strings"
	"sync"

	"cairn/engine/arch"
)

var tables = sync.OnceValue(func() map[*arch.Arch][]string {
	tables := map[*arch.Arch][]string{}
	for _, a := range arch.All {
		tables[a] = strings.Fields(a.Syscall.Names)
	}
	return tables
})

// Name names a system call by its number.
func Name(a *arch.Arch, number int) string {
	if names := tables()[a]; number < len(names) && names[number] != "-" {
		return names[number]
	}
	return "system call " + strconv.Itoa(number)
}
