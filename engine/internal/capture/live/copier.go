package live

import (
	"bytes"
	"errors"
	"math"
	"os"
	"sort"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/memory"
)

// maxVectors is IOV_MAX.
const maxVectors = 1024

// copier copies a stopped process's pages into a store. It reads each in the way that leaves the process as it was:
//
//   - A page that the process has to itself, or a file's, by process_vm_readv, which is quickest.
//   - One that it shares since a fork through /proc/PID/mem. process_vm_readv pins pages, which makes the kernel copy them first.
//   - One that it has not touched from the file behind it, or not at all. Through the process it would be allocated.
type copier struct {
	layout
	*store
	arch  *arch.Arch
	from  task
	files *ownFiles
	pages pagemap
	mem   *os.File

	queue  []transfer
	queued int // Bytes.
	chunks []memory.Chunk
	zeros  []span
	held   map[arch.Addr][]byte // The pages asked for so far, with those that came. Nil where none is asked for twice.

	limit     int   // How full the store may get for now.
	readLimit int64 // Pages of zeros take no room, but they do take time.
	read      int64 // Bytes.
	abandoned atomic.Bool
	err       error
}

// transfer is a range to copy: at an offset in a file, or else from the process.
type transfer struct {
	span
	file   *os.File
	offset int64
}

// open begins the copying, through one of the process's threads. The result ends it.
func (c *copier) open(from task) (closeAll func()) {
	c.from, c.limit, c.readLimit = from, len(c.data), math.MaxInt64
	c.pages.page = arch.Addr(os.Getpagesize())
	c.pages.file, _ = os.Open(from.path("pagemap"))
	c.mem, _ = os.Open(from.path("mem"))
	return func() {
		c.pages.file.Close()
		c.mem.Close()
		c.files.closeOpened()
	}
}

// done reports whether no more is to be copied for now.
func (c *copier) done() bool {
	return c.used >= c.limit || c.read >= c.readLimit || c.err != nil || c.abandoned.Load()
}

// after gives the index of the first mapping that ends above addr.
func (c *copier) after(addr arch.Addr) int {
	return sort.Search(len(c.mappings), func(i int) bool { return c.mappings[i].End > addr })
}

// around finds the mapping that holds addr, or nil.
func (c *copier) around(addr arch.Addr) *mapping {
	if i := c.after(addr); i < len(c.mappings) && c.mappings[i].Start <= addr {
		return &c.mappings[i]
	}
	return nil
}

// mappingAt finds the mapping around addr if it is one to copy from, or nil.
func (c *copier) mappingAt(addr arch.Addr) *mapping {
	if m := c.around(addr); m != nil && m.wanted {
		return m
	}
	return nil
}

// copyAll takes all that is in use, in the order of its addresses, and reports whether it got to the end.
func (c *copier) copyAll() bool {
	for i := range c.mappings {
		if m := &c.mappings[i]; m.wanted {
			c.take(m, m.span(), m.whole)
		} else if m.hasHeader() {
			c.take(m, span{m.Start, m.Start + c.pages.page}, true)
		}
	}
	c.flush()
	return !c.done()
}

// takeAt queues the pages that hold a range, in whichever mappings are wanted.
func (c *copier) takeAt(s span) {
	for i := c.after(s.start); i < len(c.mappings) && c.mappings[i].Start < s.end; i++ {
		if m := &c.mappings[i]; m.wanted {
			c.take(m, s, true)
		}
	}
}

// take queues the pages of m that hold a range. Untouched ones come from the file behind them only withFile.
func (c *copier) take(m *mapping, s span, withFile bool) {
	page := c.pages.page
	s = span{max(s.start, m.Start) &^ (page - 1), (min(s.end, m.End) + page - 1) &^ (page - 1)}
	if c.done() || s.start >= s.end {
		return
	}
	if m.Path == "[vdso]" { // The kernel's own pages, which nothing is allocated for.
		c.enqueue(transfer{span: s})
		return
	}
	for run, kind := range c.pages.runs(s) {
		// Shared pages leave the page tables when they are swapped out, so such an entry only marks a missing one.
		missing := kind == untouched || kind == swapped && m.shared
		switch {
		case kind == zeroPage || missing && m.zeroed():
			c.zeros = append(c.zeros, run)
		case missing && withFile:
			c.takeFromFile(m, run)
		case missing || kind == guard:
		case kind == mapped:
			c.enqueue(transfer{span: run})
		default:
			c.enqueue(transfer{run, c.mem, int64(run.start)})
		}
		if c.done() {
			return
		}
	}
}

// takeFromFile queues pages from the file that they are mapped from. Its holes are zeros, and what lies past its end is nothing.
func (c *copier) takeFromFile(m *mapping, run span) {
	const mostOpen = 256
	if len(c.files.opened) >= mostOpen {
		c.flush()
		c.files.closeOpened()
	}
	file, size := c.files.open(m)
	page, base := int64(c.pages.page), int64(m.Offset)-int64(m.Start)
	at, end := base+int64(run.start), min(base+int64(run.end), (size+page-1)&^(page-1))
	for at < end && !c.done() {
		data, hole := extent(file, at, end)
		data, hole = data&^(page-1), (hole+page-1)&^(page-1)
		if at < data {
			c.zeros = append(c.zeros, span{arch.Addr(at - base), arch.Addr(data - base)})
		}
		c.enqueue(transfer{span{arch.Addr(data - base), arch.Addr(hole - base)}, file, data})
		at = hole
	}
}

// enqueue adds the parts of a transfer that have not been asked for before.
func (c *copier) enqueue(t transfer) {
	for at := t.start; at < t.end && !c.done(); {
		room := (arch.Addr(c.limit-c.used-c.queued) + c.pages.page - 1) &^ (c.pages.page - 1)
		end := min(t.end, at+min(room, maxRead))
		if c.held != nil {
			at, end = c.claim(span{at, end})
		}
		if at < end {
			c.queue = append(c.queue, transfer{span{at, end}, t.file, t.offset + int64(at-t.start)})
			c.queued += int(end - at)
		}
		if len(c.queue) == maxVectors || c.queued >= min(maxRead, c.limit-c.used) {
			c.flush()
		}
		at = end
	}
}

// claim notes the first run of pages in s that is not yet asked for.
func (c *copier) claim(s span) (start, end arch.Addr) {
	asked := func(page arch.Addr) bool {
		_, known := c.held[page]
		return known
	}
	start = s.start
	for start < s.end && asked(start) {
		start += c.pages.page
	}
	for end = start; end < s.end && !asked(end); end += c.pages.page {
		c.held[end] = nil
	}
	return start, end
}

// flush copies what is queued.
func (c *copier) flush() {
	for queue := c.queue; len(queue) > 0 && c.err == nil && !c.abandoned.Load(); {
		room := c.room()
		got, err := c.fetch(queue, room)
		c.read += int64(got)
		switch {
		case errors.Is(err, unix.ESRCH) || got == 0 && err == nil && queue[0].file == c.mem:
			c.err = errEnded
		case got == 0 && (queue[0].file != nil || errors.Is(err, unix.EFAULT)): // As for a guard page, before Linux 6.15 marked them.
			queue = advance(queue, int(c.pages.page))
		default:
			c.err = err
		}
		for data := room[:got]; len(data) > 0; {
			n := min(len(data), queue[0].size())
			c.keepPages(queue[0].start, data[:n])
			queue, data = advance(queue, n), data[n:]
		}
	}
	c.queue, c.queued = c.queue[:0], 0
}

func advance(queue []transfer, n int) []transfer {
	queue[0].start += arch.Addr(n)
	queue[0].offset += int64(n)
	if queue[0].size() == 0 {
		return queue[1:]
	}
	return queue
}

// fetch reads the first of the transfers, and those after it that the same call can take. It gives whole pages.
func (c *copier) fetch(queue []transfer, room []byte) (got int, err error) {
	if first := queue[0]; first.file != nil {
		got, err = unix.Pread(int(first.file.Fd()), room[:min(len(room), first.size())], first.offset)
		got = max(got, 0)
		whole := (got + int(c.pages.page) - 1) &^ (int(c.pages.page) - 1)
		clear(room[got:whole]) // The page in which a file ends.
		return whole, err
	}
	var remote []unix.RemoteIovec
	asked := 0
	for i := 0; i < len(queue) && queue[i].file == nil && asked < len(room); i++ {
		n := min(queue[i].size(), len(room)-asked)
		remote = append(remote, unix.RemoteIovec{Base: uintptr(queue[i].start), Len: n})
		asked += n
	}
	local := []unix.Iovec{{Base: &room[0]}}
	local[0].SetLen(asked)
	got, err = unix.ProcessVMReadv(int(c.from), local, remote, 0)
	return max(got, 0), err
}

// keepPages stores what was read, but for the pages of zeros.
func (c *copier) keepPages(start arch.Addr, data []byte) {
	page := int(c.pages.page)
	isZero := func(at int) bool { return data[at] == 0 && bytes.Equal(data[at:at+page-1], data[at+1:at+page]) }
	for len(data) > 0 && c.err == nil {
		zero, n := isZero(0), page
		for n < len(data) && isZero(n) == zero {
			n += page
		}
		if zero {
			c.zeros = append(c.zeros, span{start, start + arch.Addr(n)})
		} else {
			chunk := memory.Chunk{Start: start}
			chunk.Data, c.err = c.keep(data[:n])
			c.chunks = append(c.chunks, chunk)
			for at := 0; at < n && c.held != nil; at += page {
				c.held[start+arch.Addr(at)] = chunk.Data[at : at+page]
			}
		}
		start, data = start+arch.Addr(n), data[n:]
	}
}

// space gives what was copied. partial is whether the copying ended before all was taken.
func (c *copier) space(partial bool) *memory.Space {
	regions := make([]memory.Region, len(c.mappings))
	for i, m := range c.mappings {
		regions[i] = m.Region
		if m.wanted && partial {
			regions[i].Absence = memory.NotCaptured
		} else if m.wanted && !m.zeroed() {
			regions[i].Absence = memory.Untouched
		}
	}
	chunks := c.chunks
	for _, s := range c.zeros {
		chunks = append(chunks, memory.Zeros(s.start, s.end)...)
	}
	// Zeros may have been noted more than once, and a shared hole may have been filled meanwhile.
	return memory.NewSpace(c.arch, regions, memory.Apart(chunks))
}
