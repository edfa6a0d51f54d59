package live

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"sort"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/memory"
)

// maxVectors is IOV_MAX, and maxRead keeps one call short enough to be cancelled.
const maxVectors, maxRead = 1024, 16 << 20

// copier copies a stopped process's pages into an arena, each at most once.
type copier struct {
	layout
	from  task
	files map[string]string
	page  arch.Addr
	pages pagemap

	arena []byte
	used  int
	zeros []byte                 // Address space that stands for every untouched page.
	taken map[arch.Addr]struct{} // The pages asked for so far; nil where none can be asked for twice.

	queue  []span
	chunks []memory.Chunk // In the order of their copying.
	blank  []span         // Untouched pages.

	short     bool // The arena ran out.
	stacksCut bool // It did so before all stacks were taken.
	abandoned atomic.Bool
	err       error
}

// newCopier makes room for limit bytes. It touches the first warm of them, since page faults cost more than the copying.
func newCopier(limit, warm uint64) (*copier, error) {
	arena, err := unix.Mmap(-1, 0, int(limit), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE)
	if err != nil {
		return nil, fmt.Errorf("there is no memory for its snapshot of %s: %w", memory.Size(limit), err)
	}
	_ = unix.Madvise(arena, unix.MADV_DONTDUMP) // Its secrets stay out of any core of ours.
	_ = unix.Madvise(arena, unix.MADV_HUGEPAGE)
	c := &copier{arena: arena, page: arch.Addr(os.Getpagesize())}
	for i := 0; i < int(min(warm, limit)); i += int(c.page) {
		arena[i] = 0
	}
	return c, nil
}

func (c *copier) free() error {
	if c.zeros != nil {
		_ = unix.Munmap(c.zeros)
	}
	return unix.Munmap(c.arena)
}

func (c *copier) done() bool { return c.short || c.err != nil || c.abandoned.Load() }

// mappingAt finds the mapping around addr if it is one to copy from, or nil.
func (c *copier) mappingAt(addr arch.Addr) *mapping {
	i := sort.Search(len(c.mappings), func(i int) bool { return c.mappings[i].Start > addr }) - 1
	if i < 0 || addr >= c.mappings[i].End || c.mappings[i].Absence != memory.NotCaptured {
		return nil
	}
	return &c.mappings[i]
}

// want queues the pages of m that hold the range and are in use.
func (c *copier) want(m *mapping, start, end arch.Addr) {
	within := span{max(start, m.Start) &^ (c.page - 1), (min(end, m.End) + c.page - 1) &^ (c.page - 1)}
	if c.done() || within.start >= within.end {
		return
	}
	// For a page or two, asking costs more than copying.
	if small := c.taken != nil && within.end-within.start <= 2*c.page; !m.served && (!m.zeroed() || small) {
		c.queue = c.fresh(c.queue, within)
		return
	}
	at := within.start
	for _, used := range append(c.pages.inUse(within), span{within.end, within.end}) {
		if at < used.start && m.zeroed() {
			c.blank = append(c.blank, span{at, used.start})
		}
		c.queue, at = c.fresh(c.queue, used), used.end
	}
}

// fresh appends the parts of s that have not been asked for before.
func (c *copier) fresh(spans []span, s span) []span {
	if c.taken == nil {
		return append(spans, s)
	}
	for at, first := s.start, len(spans); at < s.end && len(c.taken) <= len(c.arena)/int(c.page); at += c.page {
		if _, taken := c.taken[at]; !taken {
			c.taken[at] = struct{}{}
			spans = append(spans[:first], appendSpan(spans[first:], span{at, at + c.page})...)
		}
	}
	return spans
}

// flush copies what is queued, as far as the arena goes.
func (c *copier) flush() {
	queue, remote := c.queue, make([]unix.RemoteIovec, 0, maxVectors)
	for c.queue = nil; !c.done(); {
		for len(queue) > 0 && queue[0].start == queue[0].end {
			queue = queue[1:]
		}
		room := min(len(c.arena)-c.used, maxRead)
		if c.short = len(queue) > 0 && room == 0; len(queue) == 0 || c.short {
			return
		}
		remote = remote[:0]
		asked := 0
		for i := 0; i < min(len(queue), maxVectors) && asked < room; i++ {
			n := int(min(queue[i].end-queue[i].start, arch.Addr(room-asked)))
			remote, asked = append(remote, unix.RemoteIovec{Base: uintptr(queue[i].start), Len: n}), asked+n
		}
		local := []unix.Iovec{{Base: &c.arena[c.used]}}
		local[0].SetLen(asked)
		got, err := unix.ProcessVMReadv(int(c.from), local, remote, 0)
		if errors.Is(err, unix.EFAULT) { // A page beyond the end of its file, or a guard.
			queue[0].start += c.page
			continue
		}
		c.err = err
		for i := 0; got > 0; i++ {
			if n := min(got, remote[i].Len); n > 0 {
				c.chunks = append(c.chunks, memory.Chunk{Start: queue[i].start, Data: c.arena[c.used : c.used+n : c.used+n]})
				queue[i].start, c.used, got = queue[i].start+arch.Addr(n), c.used+n, got-n
			}
		}
	}
}

// space gives what was copied.
func (c *copier) space(a *arch.Arch) *memory.Space {
	regions := make([]memory.Region, len(c.mappings))
	for i, m := range c.mappings {
		regions[i] = m.Region
	}
	var longest arch.Addr
	for _, s := range c.blank {
		longest = max(longest, s.end-s.start)
	}
	c.zeros, _ = unix.Mmap(-1, 0, int(longest), unix.PROT_READ, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE)
	chunks := c.chunks
	for _, s := range c.blank {
		if c.zeros != nil {
			chunks = append(chunks, memory.Chunk{Start: s.start, Data: c.zeros[:s.end-s.start], Zero: true})
		}
	}
	// An untouched page may have been copied too, for a pointer to it.
	slices.SortFunc(chunks, func(a, b memory.Chunk) int { return cmp.Compare(a.Start, b.Start) })
	var apart []memory.Chunk
	var end arch.Addr
	for _, chunk := range chunks {
		if chunk.End() > end {
			skip := max(end, chunk.Start) - chunk.Start
			chunk.Start, chunk.Data = chunk.Start+skip, chunk.Data[skip:]
			apart, end = append(apart, chunk), chunk.End()
		}
	}
	return memory.NewSpace(a, regions, apart)
}
