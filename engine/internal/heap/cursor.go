package heap

import (
	"encoding/binary"
	"sort"

	"cairn/engine/arch"
	"cairn/engine/internal/base/mapfile"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/image/glibc"
)

// cursor reads millions of words, most of them near the one before. Each goroutine needs its own.
type cursor struct {
	space *memory.Space
	chunk memory.Chunk
	size  arch.Addr
	plain bool // Words are 64 bits, least significant first.

	sought arch.Addr
	filled memory.Chunk // The first from there on.
}

func newCursor(space *memory.Space) cursor {
	return cursor{space: space, size: arch.Addr(space.Arch.WordSize), plain: space.Arch.WordSize == 8 && !space.Arch.BigEndian}
}

// decode reads the word at the start of some bytes.
func (c *cursor) decode(data []byte) arch.Addr {
	if c.plain {
		return arch.Addr(binary.LittleEndian.Uint64(data))
	}
	return c.decodeAny(data)
}

//go:noinline
func (c *cursor) decodeAny(data []byte) arch.Addr { return arch.Addr(c.space.Arch.Uint(data[:c.size])) }

// seek goes to the first chunk that ends after an address.
func (c *cursor) seek(addr arch.Addr) {
	chunks := c.space.Chunks
	c.chunk = memory.Chunk{}
	if i := sort.Search(len(chunks), func(i int) bool { return chunks[i].End() > addr }); i < len(chunks) {
		c.chunk = chunks[i]
	}
}

func (c *cursor) word(addr arch.Addr) (value arch.Addr, held bool) {
	if addr-c.chunk.Start >= arch.Addr(len(c.chunk.Data)) {
		c.seek(addr)
	}
	offset, length := addr-c.chunk.Start, arch.Addr(len(c.chunk.Data))
	if offset >= length || length-offset < c.size {
		return 0, false
	}
	return c.decode(c.chunk.Data[offset:]), true
}

// at is word, with 0 for one that is missing.
func (c *cursor) at(addr arch.Addr) arch.Addr {
	value, _ := c.word(addr)
	return value
}

// next gives the first bytes of a span that are held and not known to be zeros, and where they lie. It gives none at the end.
func (c *cursor) next(start, end arch.Addr) (at arch.Addr, data []byte) {
	if start >= end {
		return end, nil
	}
	if start < c.sought || start >= c.filled.End() {
		c.sought, c.filled = start, memory.Chunk{Start: ^arch.Addr(0)}
		for c.filled = range c.space.Filled(start) {
			break
		}
	}
	if start = max(start, c.filled.Start); start >= end {
		return end, nil
	}
	return start, c.filled.Data[start-c.filled.Start : min(end, c.filled.End())-c.filled.Start]
}

// firstMissing gives the first address of a span that the snapshot does not hold.
func (c *cursor) firstMissing(span glibc.Span) (addr arch.Addr, missing bool) {
	for addr = span.Start; addr < span.End; addr = c.chunk.End() {
		c.seek(addr)
		if addr < c.chunk.Start || addr >= c.chunk.End() {
			return addr, true
		}
	}
	return 0, false
}

func whyMissing(space *memory.Space, addr arch.Addr) error {
	if _, err := space.View(addr); err != nil {
		return err
	}
	return &memory.Error{Addr: addr, Absence: memory.LeftOut} // A file has it.
}

// stride is how much of a core is read before its pages are given back.
const stride = 2 << 20

// shed gives back the pages of a core that a span was read from.
func (c *cursor) shed(start, end arch.Addr) {
	for at, data := c.next(start, end); data != nil; at, data = c.next(at+arch.Addr(len(data)), end) {
		mapfile.Shed(data)
	}
}

// shedAtTimes gives back a core's pages now and then, in a pass that reads a little at each of many places.
func (c *cursor) shedAtTimes(count int) {
	const often = 16
	if count%often == often-1 {
		mapfile.ShedFile(c.chunk.Data)
	}
}

// shedder gives back a core's pages while it is read in an order that is not known beforehand.
// It leaves them where the reads jump about, as each would then have to be fetched again.
type shedder struct {
	place        arch.Addr
	steps, jumps int
}

func (r *shedder) visit(c *cursor, addr arch.Addr) {
	const placeBits, mostJumps, leastSteps = 16, 512, 8 // The kernel maps 64 kB at a time.
	r.steps++
	if addr>>placeBits == r.place {
		return
	}
	r.place = addr >> placeBits
	r.jumps++
	if r.jumps == mostJumps {
		if r.steps >= leastSteps*r.jumps {
			mapfile.ShedFile(c.chunk.Data)
		}
		r.steps, r.jumps = 0, 0
	}
}
