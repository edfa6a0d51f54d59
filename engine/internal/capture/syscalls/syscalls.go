// Package syscalls names the system calls of Linux, and reads the one that a thread is in.
package syscalls

import (
	"debug/elf"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/capture/memory"
)

// Restart is the call by which the kernel resumes a sleep with a time limit, once a debugger or SIGSTOP has interrupted it.
const Restart = "restart_syscall"

var tables lazy.Map[*arch.Arch, []string]

// Name names a system call by its number.
func Name(a *arch.Arch, number int) string {
	names := tables.Get(a, func() []string { return strings.Fields(a.Syscall.Names) })
	if number < len(names) && names[number] != "-" {
		return names[number]
	}
	return "system call " + strconv.Itoa(number)
}

// Call is a system call that a thread is in. Its zero is none.
type Call struct {
	Name      string
	Arguments [4]uint64
}

// InProgress reads the call that a stopped thread was in. For one that was resumed it gives the original, where that can be told.
func InProgress(registers arch.Registers, space *memory.Space) (call Call) {
	a, convention := space.Arch, space.Arch.Syscall
	pc, _ := registers.Word(a.PC)
	general := binread.New(registers.Set(elf.NT_PRSTATUS), a.Format)
	general.Skip(uint64(convention.NumberAt))
	number := general.Int(a.WordSize)
	if number < 0 && registers.Lost != nil {
		number = interrupted(registers, space)
	}
	if convention.Arguments == nil || number < 0 || general.Err() != nil || convention.Rewinds && !isCallAt(space, arch.Addr(pc)) {
		return call
	}
	for i, register := range convention.Arguments {
		call.Arguments[i], _ = registers.Word(register)
	}
	call.Name = Name(a, int(number))
	if call.Name == Restart {
		call.Name = resumed(space, arch.Addr(pc), call.Arguments)
	}
	return call
}

// Interrupted reads the sleep on a futex that a signal's handler broke into, from the registers that were saved for it.
// The call's number is lost, unless it is to be made again, so its arguments have to fit.
func Interrupted(register func(arch.Reg) (uint64, error), pc arch.Addr, space *memory.Space) (f Futex, sleeps bool) {
	convention, call := space.Arch.Syscall, Call{Name: "futex"}
	if convention.Arguments == nil || !isCallAt(space, pc) && !isCallAt(space, pc-arch.Addr(len(convention.Instructions[0]))) {
		return f, false
	}
	for i, reg := range convention.Arguments {
		call.Arguments[i], _ = register(reg)
	}
	f, sleeps = call.Futex()
	word, err := space.Uint(f.Word, 4)
	return f, sleeps && err == nil && (word == f.Expected || f.PI)
}

func isCallAt(space *memory.Space, addr arch.Addr) bool {
	return slices.ContainsFunc(space.Arch.Syscall.Instructions, func(call string) bool {
		code, _ := space.Bytes(addr, uint64(len(call)))
		return string(code) == call
	})
}

// interrupted gives the number of the call that a thread is in, or -1, where the kernel's record of that is lost, as in a minidump.
// To stop a thread within a call, the kernel gives it a result that asks for a restart.
func interrupted(registers arch.Registers, space *memory.Space) int64 {
	const firstRestart, lastRestart = 512, 516 // ERESTARTSYS, ERESTART_RESTARTBLOCK
	a := space.Arch
	pc, _ := registers.Word(a.PC)
	if failure := -a.Int(registers.Bytes(a.Syscall.Result)); failure != int64(syscall.EINTR) && (failure < firstRestart || failure > lastRestart) {
		return -1
	}
	return loadedBefore(space, arch.Addr(pc))
}

// loadedBefore gives the constant that is loaded just before the call that ends at pc, or -1.
func loadedBefore(space *memory.Space, pc arch.Addr) int64 {
	load, call := space.Arch.Syscall.LoadNumber, space.Arch.Syscall.Instructions[0]
	size := len(load) + 4 + len(call)
	code, err := space.Bytes(pc-arch.Addr(size), uint64(size))
	if err != nil || load == "" || string(code[:len(load)]) != load || string(code[len(load)+4:]) != call {
		return -1
	}
	return int64(space.Arch.Uint(code[len(load):][:4]))
}

// The operations of futex(2) that wait, and its flags.
const (
	futexWait, futexLockPI, futexWaitBitset, futexLockPI2 = 0, 6, 9, 13
	futexPrivate, futexRealtime                           = 128, 256
)

// Futex is a thread's sleep on a futex.
type Futex struct {
	Word     arch.Addr
	Expected uint64 // What the word held when it began.
	Timed    bool
	Shared   bool // Other processes, or the kernel at a thread's end, can wake it.
	Bitset   bool // It is FUTEX_WAIT_BITSET.
	PI       bool // It is for a lock with priority inheritance, whose word holds its owner.
}

// Futex reads a call as a sleep on one futex. futex_waitv and its kin take other arguments, and are none.
func (c Call) Futex() (f Futex, sleeps bool) {
	flags := uint32(c.Arguments[1])
	operation := flags &^ (futexPrivate | futexRealtime)
	f = Futex{
		Word: arch.Addr(c.Arguments[0]), Expected: c.Arguments[2] & 0xffffffff, Timed: c.Arguments[3] != 0, Shared: flags&futexPrivate == 0,
		Bitset: operation == futexWaitBitset, PI: operation == futexLockPI || operation == futexLockPI2,
	}
	return f, (c.Name == "futex" || c.Name == "futex_time64") && (f.PI || f.Bitset || operation == futexWait)
}

// resumed names the call that restart_syscall stands for. Its number is lost, but its arguments are still in their registers,
// and only four calls are resumed in this way. Unless just one of them fits, the name stays Restart.
func resumed(space *memory.Space, pc arch.Addr, arguments [4]uint64) string {
	fits := map[string]bool{
		"futex":           fitsFutex(space, arguments),
		"poll":            fitsPoll(space, arguments),
		"nanosleep":       isTime(space, arguments[0]) && isOptional(space, arguments[1]),
		"clock_nanosleep": isClock(arguments[0]) && uint32(arguments[1]) == 0 && isTime(space, arguments[2]) && isOptional(space, arguments[3]),
	}
	if number := loadedBefore(space, pc); number >= 0 {
		loaded := Name(space.Arch, int(number))
		if _, resumable := fits[loaded]; resumable {
			return loaded
		}
	}
	only := Restart
	for name, fit := range fits {
		if fit && only != Restart {
			return Restart
		} else if fit {
			only = name
		}
	}
	return only
}

func fitsFutex(space *memory.Space, arguments [4]uint64) bool {
	f, sleeps := Call{"futex", arguments}.Futex()
	return sleeps && !f.PI && f.Word%4 == 0 && isMapped(space, arguments[0]) && isTime(space, arguments[3])
}

func fitsPoll(space *memory.Space, arguments [4]uint64) bool {
	const mostFiles, entrySize = 1 << 20, 8
	files, count, timeout := arguments[0], arguments[1], int64(arguments[2])
	if space.Arch.WordSize == 8 {
		count &= 0xffffffff
	}
	isInt := timeout>>32 == 0 || timeout>>31 == -1
	if !isInt || timeout == 0 || count > mostFiles {
		return false
	}
	if count == 0 { // It is a sleep, whose arguments are like clock_nanosleep's but for the pointer.
		return !isTime(space, arguments[2])
	}
	return isMapped(space, files) && isMapped(space, files+count*entrySize-1) && !fitsWaitingFutex(space, arguments)
}

// fitsWaitingFutex tells a futex from a poll of as many files as the number of its operation.
func fitsWaitingFutex(space *memory.Space, arguments [4]uint64) bool {
	word, err := space.Uint(arch.Addr(arguments[0]), 4)
	forEver := int32(arguments[2]) == -1 // As a poll's unused first file is.
	return fitsFutex(space, arguments) && !forEver && (err != nil || word == arguments[2]&0xffffffff)
}

// isClock accepts the fixed clocks, and those of a process's time, which are negative.
func isClock(id uint64) bool {
	const mostClocks = 16
	return id < mostClocks || int32(id) < 0 && (id>>32 == 0 || int64(id) < 0)
}

func isMapped(space *memory.Space, addr uint64) bool { return space.RegionAt(arch.Addr(addr)) != nil }

func isOptional(space *memory.Space, pointer uint64) bool {
	return pointer == 0 || isMapped(space, pointer)
}

// isTime reports whether addr may hold a struct timespec.
func isTime(space *memory.Space, addr uint64) bool {
	word := space.Arch.WordSize
	nanoseconds, err := space.Uint(arch.Addr(addr).Add(int64(word)), word)
	return addr%4 == 0 && isMapped(space, addr) && (err != nil || nanoseconds < 1e9)
}
