package heap

import (
	"math"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"cairn/engine/arch"
	"cairn/engine/internal/image/glibc"
)

// edge is a word that points into a block. Any word whose value fits is taken for a pointer.
type edge struct {
	to   uint32
	slot uint32 // The word's index in its own block, doubled, and 1 more if it points at the very start.
}

func (e edge) atStart() bool { return e.slot&1 != 0 }
func (e edge) index() uint64 { return uint64(e.slot >> 1) }

// pieceBits says how many blocks are scanned as one piece of work.
const pieceBits = 14

// piece is the edges of some blocks whose IDs follow each other.
type piece struct {
	ends  []uint32 // Of each block's edges.
	edges []edge
}

func (c *Census) edgesOf(id uint32) []edge {
	p, i := &c.pieces[id>>pieceBits], id&(1<<pieceBits-1)
	if i == 0 {
		return p.edges[:p.ends[0]]
	}
	return p.edges[p.ends[i-1]:p.ends[i]]
}

// scanner finds the pointers in memory. Each goroutine needs its own.
type scanner struct {
	*Census
	cursor
	last  *run // Most pointers lead where the one before did.
	found []edge
}

func (c *Census) newScanner() *scanner {
	return &scanner{Census: c, cursor: newCursor(c.reader.Memory), last: new(run)}
}

// scan adds the pointers in a span to found. One just past a block counts for it, as the end of an array does.
func (s *scanner) scan(start, end arch.Addr) {
	low, width, size, tag := s.bounds.Start, s.bounds.End-s.bounds.Start, int(s.size), s.space.Arch.TagMask
	for at, data := s.next(start, end); data != nil; at, data = s.next(at+arch.Addr(len(data)), end) {
		for i := 0; i+size <= len(data); i += size {
			value := s.decode(data[i:]) &^ tag
			if value-low >= width {
				continue
			}
			if !s.last.Holds(value) {
				r := s.runAt(value)
				if r == nil {
					continue
				}
				s.last = r
			}
			n, atStart := s.last.locate(value, s.shift)
			e := edge{s.last.first + n, uint32(min((at+arch.Addr(i)-start)>>(size/4+1), math.MaxInt32)) << 1}
			if atStart {
				e.slot++
			}
			s.found = append(s.found, e)
		}
	}
}

// scanBlocks reads each block that is not free once, in order of address, for its pointers and its virtual table.
func (c *Census) scanBlocks() error {
	c.pieces = make([]piece, (uint64(c.blocks)+1<<pieceBits-1)>>pieceBits)
	c.kindOf = make([]uint32, c.blocks)
	var workers errgroup.Group
	count := min(runtime.GOMAXPROCS(0), 8, len(c.pieces))
	for worker := range count {
		workers.Go(func() error {
			return c.reader.Read(func() {
				s, tables := c.newScanner(), c.newTables()
				for i := worker; i < len(c.pieces) && c.ctx.Err() == nil; i += count {
					s.scanPiece(i, tables)
				}
			})
		})
	}
	return workers.Wait()
}

func (s *scanner) scanPiece(index int, tables *tables) {
	first := uint32(index) << pieceBits
	p, r := piece{ends: make([]uint32, min(s.blocks-first, 1<<pieceBits))}, s.runOf(first)
	s.found = s.found[:0]
	var unshed glibc.Span
	for i := range p.ends {
		id := first + uint32(i)
		if int(id-r.first) == len(r.offsets) {
			r = s.runOf(id)
		}
		if status := r.statuses[id-r.first]; !status.isFree() && status != threadCache {
			start, end := s.extent(r, id-r.first)
			s.kindOf[id] = tables.kindOf(s.at(start), uint64(end-start))
			s.scan(start, end)
			if unshed.Start == 0 || end-unshed.Start > stride {
				s.shed(unshed.Start, unshed.End)
				unshed.Start = start
			}
			unshed.End = end
		}
		p.ends[i] = uint32(len(s.found))
	}
	s.shed(unshed.Start, unshed.End)
	p.edges = slices.Clone(s.found)
	s.pieces[index] = p
}

// What stands for a block's parent, beside 1 more than another block's ID.
const (
	unreached = 0
	rooted    = math.MaxUint32
)

// reach goes outwards from globals and threads, and then from other memory, so that each block's parent is on a shortest path.
func (c *Census) reach() {
	c.parents = make([]uint32, c.blocks)
	var level, next []uint32
	for _, other := range []bool{false, true} {
		for _, r := range c.roots {
			if (r.place == InOtherMemory) == other && c.parents[r.to] == unreached {
				c.parents[r.to], level = rooted, append(level, r.to)
			}
		}
		for ; len(level) > 0; level, next = next, level[:0] {
			for _, id := range level {
				for _, e := range c.edgesOf(id) {
					if c.parents[e.to] == unreached {
						c.parents[e.to], next = id+1, append(next, e.to)
					}
				}
			}
		}
	}
}
