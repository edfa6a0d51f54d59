package live

import (
	"strconv"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/syscalls"
)

// activity is what a thread was doing before it was stopped, which stopping it hides.
type activity struct {
	name, syscall string
	state         state
	first, sp     uint64 // The call's first argument, and SP.
}

func (t task) activity(a *arch.Arch) (now activity) {
	now.name, now.state = t.state()
	// The file holds "running", or a call's number or -1, any arguments, SP and PC.
	if words := strings.Fields(string(t.read("syscall"))); len(words) >= 3 {
		now.sp, _ = strconv.ParseUint(words[len(words)-2], 0, 64)
		if number, err := strconv.ParseUint(words[0], 10, 31); err == nil {
			now.syscall = syscalls.Name(a, int(number))
			now.first, _ = strconv.ParseUint(words[1], 0, 64)
		}
	}
	return now
}
