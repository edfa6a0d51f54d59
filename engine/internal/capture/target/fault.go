package target

import (
	"syscall"

	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
)

// The codes of siginfo_t that are the same for all signals (sigaction(2)).
const (
	SentByKill    = 0    // SI_USER
	SentByQueue   = -1   // SI_QUEUE
	SentToThread  = -6   // SI_TKILL
	SentByKernel  = 0x80 // SI_KERNEL, as for a general protection fault. It comes with no address.
	NotMapped     = 1    // SEGV_MAPERR
	NotPermitted  = 2    // SEGV_ACCERR
	KeyForbids    = 4    // SEGV_PKUERR
	WrongTag      = 9    // SEGV_MTESERR
	Misaligned    = 1    // BUS_ADRALN
	NoPage        = 2    // BUS_ADRERR
	DeviceFailed  = 3    // BUS_OBJERR
	MemoryDamaged = 4    // BUS_MCEERR_AR
)

// ParseSignal reads a siginfo_t. One that is cut short has no HasInfo.
func ParseSignal(data []byte, a *arch.Arch) *Signal {
	c := binread.New(data, a.Format)
	number, _, code := syscall.Signal(c.U32()), c.U32(), int32(c.U32())
	c.Align(c.WordSize)
	s := &Signal{Number: number, Code: code, HasInfo: c.Left() >= 8}
	if code <= 0 { // SI_USER, SI_TKILL and the like.
		s.Sender, s.User = int(c.U32()), int(c.U32())
	} else {
		s.Addr = arch.Addr(c.Word())
	}
	return s
}

// HasSender reports whether a process sent the signal, so that Sender and User mean something. A timer's has other fields there.
func (s *Signal) HasSender() bool {
	return s.HasInfo && (s.Code == SentByKill || s.Code == SentByQueue || s.Code == SentToThread)
}

// IsFault reports whether the thread's instruction raised the signal, and the kernel recorded the address at fault.
func (s *Signal) IsFault() bool {
	if !s.HasInfo {
		return false
	}
	switch s.Number {
	case syscall.SIGSEGV:
		return s.Code == NotMapped || s.Code == NotPermitted || s.Code == KeyForbids || s.Code == WrongTag
	case syscall.SIGBUS: // x86 gives no address for a misaligned access.
		return s.Code == Misaligned && s.Addr != 0 || s.Code == NoPage || s.Code == DeviceFailed || s.Code == MemoryDamaged
	case syscall.SIGILL, syscall.SIGFPE:
		return s.Code > 0 && s.Code != SentByKernel
	}
	return false
}
