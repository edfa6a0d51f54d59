package target

import "syscall"

// IsFault reports whether the processor raised the signal, and the kernel recorded the address at fault.
func (s *Signal) IsFault() bool {
	const byKernel = 0x80 // SI_KERNEL, as for a general protection fault, comes with no address.
	switch s.Number {
	case syscall.SIGSEGV, syscall.SIGBUS, syscall.SIGILL, syscall.SIGFPE:
		return s.HasInfo && s.Code > 0 && s.Code != byKernel
	}
	return false
}
