package live

import (
	"encoding/binary"
	"iter"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"cairn/engine/arch"
)

// span is a range of addresses.
type span struct{ start, end arch.Addr }

func (s span) size() int { return int(s.end - s.start) }

// pageKind is what a process's page tables hold for a page, which decides how it can be read without a trace.
type pageKind uint8

const (
	untouched pageKind = iota // To read it through the process would map it, and could allocate it.
	zeroPage                  // The kernel's one page of zeros.
	guard                     // MADV_GUARD_INSTALL's.
	mapped                    // A file's page, or an anonymous one that is the process's alone.
	inherited                 // An anonymous page that others may share, as after fork.
	swapped
)

// pagemap reads a process's page tables: see the kernel's admin-guide/mm/pagemap.rst.
type pagemap struct {
	file    *os.File
	page    arch.Addr
	noScan  bool // The kernel is older than 6.7.
	regions []struct{ start, end, categories uint64 }
	entries []byte
}

const (
	// batchPages is how many pages in use one call looks at, so that a walk can be given up early.
	batchPages = 16 << 10
	// Of so few pages, it is quicker to read the entries than to scan first.
	fewPages = 64
)

// runs divides a range into runs of one kind, in order.
func (p *pagemap) runs(within span) iter.Seq2[span, pageKind] {
	return func(yield func(span, pageKind) bool) {
		for within.start < within.end {
			regions, end := p.scan(within)
			for _, r := range regions {
				if within.start < r.start && !yield(span{within.start, r.start}, untouched) {
					return
				}
				if r.zero && !yield(r.span, zeroPage) || !r.zero && !p.read(r.span, yield) {
					return
				}
				within.start = r.end
			}
			if within.start < end && !yield(span{within.start, end}, untouched) {
				return
			}
			within.start = end
		}
	}
}

// occupied is a range that may have entries.
type occupied struct {
	span
	zero bool
}

// scan finds what is occupied from the start of a range up to end. PAGEMAP_SCAN passes quickly over vast reservations.
func (p *pagemap) scan(within span) (found []occupied, end arch.Addr) {
	const (
		request                = 0xc0606610 // _IOWR('f', 16, struct pm_scan_arg)
		present, inSwap, zeros = 1 << 3, 1 << 4, 1 << 5
	)
	if p.noScan || within.size() <= fewPages*int(p.page) {
		return []occupied{{span: within}}, within.end
	}
	if p.regions == nil {
		p.regions = make([]struct{ start, end, categories uint64 }, 512)
	}
	arg := struct{ size, flags, start, end, walkEnd, vec, vecLen, maxPages, inverted, all, anyOf, returned uint64 }{
		size: 96, start: uint64(within.start), end: uint64(within.end), maxPages: batchPages, anyOf: present | inSwap, returned: zeros,
		vec: uint64(uintptr(unsafe.Pointer(&p.regions[0]))), vecLen: uint64(len(p.regions)),
	}
	n, _, errno := unix.Syscall(unix.SYS_IOCTL, p.file.Fd(), request, uintptr(unsafe.Pointer(&arg)))
	if errno != 0 || arg.walkEnd <= arg.start {
		p.noScan = true
		return p.scan(within)
	}
	end = arch.Addr(arg.walkEnd)
	for _, r := range p.regions[:n] {
		found = append(found, occupied{span{arch.Addr(r.start), arch.Addr(r.end)}, r.categories == zeros})
		end = max(end, arch.Addr(r.end)) // Some kernels report an end that is too early.
	}
	return found, end
}

// read yields the runs in a range by its entries, of eight bytes a page, and reports whether to go on.
func (p *pagemap) read(within span, yield func(span, pageKind) bool) bool {
	if p.entries == nil {
		p.entries = make([]byte, 8*batchPages)
	}
	run, kind := span{within.start, within.start}, untouched
	for run.end < within.end {
		entries := p.entries[:min(arch.Addr(len(p.entries)), (within.end-run.end)/p.page*8)]
		if _, err := p.file.ReadAt(entries, int64(run.end/p.page*8)); err != nil {
			break
		}
		for ; len(entries) > 0; entries = entries[8:] {
			next := kindOf(binary.NativeEndian.Uint64(entries))
			if next != kind && run.size() > 0 {
				if !yield(run, kind) {
					return false
				}
				run.start = run.end
			}
			run.end += p.page
			kind = next
		}
	}
	// Where the kernel will not tell, a page is taken for one that needs the most care.
	return (run.size() == 0 || yield(run, kind)) && (run.end == within.end || yield(span{run.end, within.end}, swapped))
}

func kindOf(entry uint64) pageKind {
	const exclusive, isGuard, ofFile, inSwap, present = 1 << 56, 1 << 58, 1 << 61, 1 << 62, 1 << 63
	switch {
	case entry&present != 0 && entry&(exclusive|ofFile) != 0:
		return mapped
	case entry&present != 0:
		return inherited
	case entry&isGuard != 0:
		return guard
	case entry&inSwap != 0:
		return swapped
	}
	return untouched
}
