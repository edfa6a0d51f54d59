package live

import (
	"encoding/binary"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"cairn/engine/arch"
)

// span is a range of addresses.
type span struct{ start, end arch.Addr }

func appendSpan(spans []span, s span) []span {
	if n := len(spans); n > 0 && spans[n-1].end == s.start {
		spans[n-1].end = s.end
		return spans
	}
	return append(spans, s)
}

// pagemap tells which pages a process has in use: present, or swapped out.
type pagemap struct {
	file    *os.File
	page    arch.Addr
	noScan  bool // The kernel is older than 6.7.
	results []struct{ start, end, categories uint64 }
	entries []byte
}

// inUse lists the pages of a range that are in use. Where the kernel will not tell, that is all of them.
func (p *pagemap) inUse(within span) []span {
	if p.file == nil {
		return []span{within}
	}
	if !p.noScan {
		if spans, ok := p.scan(within); ok {
			return spans
		}
		p.noScan = true
	}
	return p.read(within)
}

// scan uses PAGEMAP_SCAN, which passes quickly over vast reservations.
func (p *pagemap) scan(within span) (spans []span, ok bool) {
	const (
		request          = 0xc0606610 // _IOWR('f', 16, struct pm_scan_arg)
		present, swapped = 1 << 3, 1 << 4
	)
	if p.results == nil {
		p.results = make([]struct{ start, end, categories uint64 }, 1024)
	}
	arg := struct{ size, flags, start, end, walkEnd, vec, vecLen, maxPages, inverted, all, anyOf, returned uint64 }{
		size: 96, start: uint64(within.start), end: uint64(within.end), anyOf: present | swapped, returned: present | swapped,
		vec: uint64(uintptr(unsafe.Pointer(&p.results[0]))), vecLen: uint64(len(p.results)),
	}
	for arg.start < arg.end {
		n, _, errno := unix.Syscall(unix.SYS_IOCTL, p.file.Fd(), request, uintptr(unsafe.Pointer(&arg)))
		if errno != 0 || arg.walkEnd <= arg.start {
			return nil, false
		}
		arg.start = arg.walkEnd
		for _, result := range p.results[:n] {
			spans = appendSpan(spans, span{arch.Addr(result.start), arch.Addr(result.end)})
			arg.start = max(arg.start, result.end) // Some kernels report an end that is too early.
		}
	}
	return spans, true
}

// read uses the file's entries, of eight bytes a page.
func (p *pagemap) read(within span) (spans []span) {
	const presentOrSwapped = 3 << 62
	if p.entries == nil {
		p.entries = make([]byte, 256<<10)
	}
	for at := within.start; at < within.end; {
		entries := p.entries[:min(arch.Addr(len(p.entries)), (within.end-at)/p.page*8)]
		if _, err := p.file.ReadAt(entries, int64(at/p.page*8)); err != nil {
			return appendSpan(spans, span{at, within.end})
		}
		for ; len(entries) > 0; entries, at = entries[8:], at+p.page {
			if binary.NativeEndian.Uint64(entries)&presentOrSwapped != 0 {
				spans = appendSpan(spans, span{at, at + p.page})
			}
		}
	}
	return spans
}
