// Package target is one moment of a process, as a core or an attach yields it.
// Everything downstream reads this, and so is the same code for both.
package target

import (
	"syscall"
	"time"

	"cairn/engine/arch"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/capture/memory"
)

// Process is a process at one moment.
type Process struct {
	Arch        *arch.Arch
	PID         int
	Parent      int    // Of a live process.
	Users       []int  // Those that it ran as, by every ID that is known of them.
	Forked      bool   // It was made by fork, and has started no program since.
	Name        string // The kernel's short name for the program.
	CommandLine string
	Environment []string // As the process was started with it.
	Threads     []Thread // The one that took the signal comes first.
	Signal      *Signal  // Nil where no signal ended the process.
	Memory      *memory.Space
	Modules     []Module // Only a minidump lists them, the program first.
	Auxv        map[uint64]uint64
	Problems    []string // Sentences on what is missing from the whole.

	Host, Path string    // The machine, and the core's path there.
	Time       time.Time // Zero where it is not known.
	Dump       []byte    // The core itself, unpacked.
	Bundle     *Bundle   // Nil unless files came with it.

	Live    bool
	Pause   time.Duration     // How long a live process stood still.
	Partial bool              // Some of its memory was beyond the budget.
	Root    string            // Its root folder, where that is not ours.
	Files   map[string]string // For the path of each file that it runs code from, one that opens that very file.

	// Outside, if not nil, gives what the kernel knew of it besides. It may have to wait.
	Outside func() *Surroundings
	// Noted is what runtimes found outside the process when it was first opened, and could not find the same later.
	Noted lazy.Map[string, any]

	Release func() error // Frees what Memory and the registers point into.
	// Discard, if not nil, frees the room of a part of a chunk, which must not be read again.
	Discard func(part []byte)
}

// Module is the program or a library, as a minidump lists it.
type Module struct {
	Path       string
	ID         string // Its build ID, or what the writer has in place of one.
	Start, End arch.Addr
}

// ForkedFlag is the kernel's PF_FORKNOEXEC, among a process's flags.
const ForkedFlag = 0x40

// Thread is one of the kernel's threads.
type Thread struct {
	ID        int
	InnerID   int    // Its ID as the process knows it, which in a container is not ID. Zero where that is not recorded.
	Name      string // Cores do not record it.
	State     string // Of a live thread, in words.
	Syscall   string // The system call that it is in.
	Registers arch.Registers
	Missing   string // Why there are no registers.
}

// Signal is the signal that ended a process.
type Signal struct {
	Number  syscall.Signal
	Thread  int
	HasInfo bool      // The fields below were recorded.
	Code    int32     // si_code.
	Addr    arch.Addr // Of a fault.
	Sender  int       // The process that sent it, where one did.
	User    int       // That process's user.
}
