package glibc

import (
	"slices"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/syscalls"
)

// Object is the sort of thing that a thread sleeps on.
type Object uint8

// The objects.
const (
	Unknown Object = iota
	Lock           // Of a sort that is not known, or that records no owner.
	Mutex
	RWLock
	Join
	Condition
	Semaphore
	Barrier
	Stream // The lock of a FILE.
	Once   // A pthread_once that another call is running.
	Guard  // Of a static that another call is initialising.
)

// Wait is what a thread sleeps on.
type Wait struct {
	Object Object
	Addr   arch.Addr // Of a lock.
	Owner  int       // The thread that must act, by its ID in the process's own PID namespace. Zero is unknown.
}

// The parts of a robust or priority-inheriting lock's word (futex(2)).
const ownerBits, waitersBit = 0x3fffffff, 0x80000000

// muslBusy is what musl writes into a plain mutex where other kinds have their owner's ID.
const muslBusy = 16

// What a futex holds while threads sleep on it: a plain mutex's, and either of a read-write lock's two when it is written.
const contended, written = 2, 3

// Threads is a process's threads.
type Threads interface {
	// Has reports whether there is one with an ID.
	Has(id int) bool
	// Holding gives the ID of the one whose descriptor holds addr, or 0.
	Holding(addr arch.Addr) int
	// At gives the ID of the one whose descriptor begins at addr, or 0.
	At(addr arch.Addr) int
}

// rwlockAround gives the read-write lock that has a futex, or 0. Both of its futexes lie in the second word.
func (l *Library) rwlockAround(f syscalls.Futex) arch.Addr {
	const readersWaiting = 4 // Then they sleep on the first field, which counts them.
	if l.Memory.Arch.WordSize != 8 || f.Expected > written && f.Expected&readersWaiting != 0 {
		return 0
	}
	return f.Word&^7 - 8
}

// Readers counts those that hold a read-write lock.
func (l *Library) Readers(rwlock arch.Addr) int {
	const writePhase, shift = 1, 3
	if state := l.field(rwlock); state&writePhase == 0 {
		return int(state >> shift)
	}
	return 0
}

// MayBeOnce reports whether a sleep has the form of pthread_once's: plain, on a word whose low bits say "in progress".
func MayBeOnce(f syscalls.Futex) bool { return !f.Bitset && !f.Shared && f.Expected&3 == 1 }

// MayBeInternal reports whether a sleep has the form of that on one of the library's own locks.
func MayBeInternal(f syscalls.Futex) bool { return !f.Bitset && !f.Shared && f.Expected == contended }

// Suspect reads from memory alone whose lock or end a sleep may be for. Other futexes can look the same, so Confirm has the last word.
func (l *Library) Suspect(f syscalls.Futex, threads Threads) Wait {
	const mutexOwner, rwlockWriter = 8, 24
	now, rwlock := l.field(f.Word), f.Word&^7-8
	switch {
	case f.PI, now == f.Expected && now&waitersBit != 0 && now != waitersBit|muslBusy:
		return Wait{Mutex, f.Word, int(now & ownerBits)}
	case now != f.Expected:
		return Wait{}
	}
	// The kernel clears a word of the descriptor when its thread ends: the ID until 2.42, and since then a state.
	// It wakes only shared sleeps, which tells them from those on the descriptor's locks.
	if f.Shared && now != 0 {
		if id := threads.Holding(f.Word); id != 0 {
			return Wait{Object: Join, Owner: id}
		}
	}
	switch {
	case f.Shared && now > written && threads.Has(int(now)): // Its descriptor is not known.
		return Wait{Object: Join, Owner: int(now)}
	case now == contended && !f.Bitset && !f.Shared && l.streamOwner(f.Word, threads) != 0:
		return Wait{Stream, f.Word, l.streamOwner(f.Word, threads)}
	case now == contended:
		return Wait{Mutex, f.Word, int(l.field(f.Word + mutexOwner))}
	case now == written && l.Memory.Arch.WordSize == 8:
		return Wait{RWLock, rwlock, int(l.field(rwlock + rwlockWriter))}
	}
	return Wait{}
}

// Confirm says what a sleep is for, given the names of the library's frames. A stripped library hides some of those.
func (l *Library) Confirm(f syscalls.Futex, threads Threads, functions []string) Wait {
	in := func(parts ...string) bool {
		return slices.ContainsFunc(functions, func(name string) bool {
			return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(name, part) })
		})
	}
	suspect := l.Suspect(f, threads)
	locking := in("mutex_lock", "mutex_timedlock", "mutex_clocklock", "mutex_cond_lock", "mtx_lock", "mtx_timedlock")
	direct := len(functions) == 0 || functions[0] == "syscall" // The program's own futex, which can have any layout.
	nameless := !slices.ContainsFunc(functions, func(name string) bool { return name != "" })
	var proved bool
	switch suspect.Object {
	case Join:
		proved = threads.Holding(f.Word) != 0 || in("join")
	case Stream:
		proved = !direct && !locking
	case RWLock:
		proved = in("pthread_rwlock")
	case Mutex:
		// A condition takes its mutex again by a plain wait, and sleeps by the other sort.
		retaking := in("pthread_cond_wait", "pthread_cond_timedwait", "pthread_cond_clockwait") && !f.Bitset && threads.Has(suspect.Owner)
		robust := f.Expected&waitersBit != 0 && !direct && !in("pthread_cond", "sem_", "barrier") && threads.Has(suspect.Owner)
		named := (locking || retaking) && !in("_private")
		proved = f.PI || robust || named || nameless && threads.Has(suspect.Owner) && l.isMutex(f.Word)
	}
	switch {
	case proved && suspect.Owner != 0:
		return suspect
	case in("pthread_rwlock"):
		return Wait{Object: RWLock, Addr: l.rwlockAround(f)}
	case locking, in("lock_wait", "pthread_mutex"):
		return Wait{Object: Lock, Addr: f.Word}
	case in("pthread_once"):
		return Wait{Object: Once, Addr: f.Word}
	case in("pthread_cond"):
		return Wait{Object: Condition}
	case in("sem_"), !direct && nameless && l.isSemaphore(f):
		return Wait{Object: Semaphore}
	case in("barrier"):
		return Wait{Object: Barrier}
	}
	return Wait{}
}

// isMutex recognises a held pthread_mutex_t by its other fields, where no frame has a name: it counts a user, and is of a plain kind.
func (l *Library) isMutex(addr arch.Addr) bool {
	const mostUsers, recursive, typeBits, flagBits = 1 << 22, 1, 3, 128 | 256 | 512
	count, users, kind := l.field(addr+4), l.field(addr+12), l.field(addr+16)
	if l.Memory.Arch.WordSize == 4 {
		users, kind = kind, users
	}
	return users > 0 && users < mostUsers && kind&^(typeBits|flagBits) == 0 && (count > 0) == (kind&typeBits == recursive)
}

// isSemaphore recognises a sem_t likewise: its value, the count of its sleepers, and whether it is shared.
func (l *Library) isSemaphore(f syscalls.Futex) bool {
	const shared = 128
	sleepers, sharing := l.field(f.Word+4), l.field(f.Word+8)
	isEmpty := l.Memory.Arch.WordSize == 8 && f.Bitset && f.Expected == 0 && f.Word%8 == 0
	return isEmpty && sleepers > 0 && (sharing == 0 && !f.Shared || sharing == shared && f.Shared)
}
