package heap

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/image/glibc"
)

// walker makes a Heap. It goes from header to header first, and then calls free only what one of the allocator's lists holds.
type walker struct {
	*Heap
	*glibc.Malloc
	cursor
	ctx          context.Context
	caches       []arch.Addr // Blocks that have the size of a thread's cache.
	encoded      bool        // Links of singly linked lists are.
	threads      []arch.Addr // Their thread pointers.
	threadLocals map[arch.Addr]bool
	shedder      shedder
	searched     int // Pages, for mapped blocks.
}

// walk reads all arenas. It looks at no more than so many pages for mapped blocks. threads are their thread pointers.
func walk(ctx context.Context, space *memory.Space, malloc *glibc.Malloc, threads []arch.Addr, pages int) *Heap {
	h := &Heap{malloc: malloc, shift: uint(bits.TrailingZeros64(uint64(malloc.Align))), Problems: slices.Clone(malloc.Problems)}
	h.lacking = len(h.Problems) > 0
	w := &walker{Heap: h, Malloc: malloc, cursor: newCursor(space), ctx: ctx, threads: threads}
	for i := range malloc.Arenas {
		arena := &malloc.Arenas[i]
		h.InFlux = h.InFlux || arena.Locked
		for _, segment := range arena.Segments {
			w.walkSegment(arena, segment)
		}
	}
	w.searchMappings(pages)
	w.number()
	w.readLists()
	rank := map[bool]int{false: 0, true: 1}
	slices.SortStableFunc(h.Damage, func(a, b Damage) int { return cmp.Or(rank[a.Link]-rank[b.Link], cmp.Compare(a.Start, b.Start)) })
	return h
}

func (w *walker) number() {
	w.runs = slices.DeleteFunc(w.runs, func(r *run) bool { return len(r.offsets) == 0 })
	slices.SortFunc(w.runs, func(a, b *run) int { return cmp.Compare(a.Start, b.Start) })
	for _, r := range w.runs {
		r.first = w.blocks
		w.blocks += uint32(len(r.offsets))
		r.buildIndex()
		w.bounds = glibc.Span{Start: w.runs[0].Start, End: max(w.bounds.End, r.End)}
	}
}

func (w *walker) damaged(d Damage) {
	if len(w.Damage) < maxDamage && !slices.ContainsFunc(w.Damage, func(other Damage) bool { return other.Start == d.Start }) {
		w.Damage = append(w.Damage, d)
	}
}

func (w *walker) lacks(problem string) {
	if !w.lacking {
		w.Heap.Problems = append(w.Heap.Problems, problem)
	}
	w.lacking = true
}

// stretch is a segment as it is walked.
type stretch struct {
	glibc.Segment
	arena     *glibc.Arena
	limit     arch.Addr // No chunk goes past it.
	forbidden arch.Addr // Flags that no header has here.
}

func (w *walker) stretchOf(arena *glibc.Arena, segment glibc.Segment) stretch {
	s := stretch{segment, arena, segment.End - 2*w.Word, glibc.IsMapped | (w.Align-1)&^glibc.SizeFlags}
	if segment.Holds(arena.Top) {
		s.limit = arena.Top
	}
	if arena.Main {
		s.forbidden |= glibc.NonMainArena
	}
	return s
}

func (w *walker) isSound(s *stretch, at, head arch.Addr) bool {
	size := head &^ glibc.SizeFlags
	return head&s.forbidden == 0 && size >= w.MinChunk && at < s.limit && size <= s.limit-at
}

// isFence reports whether a header is one of those that end a segment which the arena has left for another.
func (w *walker) isFence(s *stretch, at, head arch.Addr) bool {
	size := head &^ glibc.PreviousInUse
	if s.arena.Main {
		return size == 2*w.Word && w.at(at+3*w.Word) == 2*w.Word|glibc.PreviousInUse
	}
	return s.End-at <= 2*w.MinChunk && s.limit != s.arena.Top && size <= w.MinChunk && w.at(at+size+w.Word) == glibc.PreviousInUse
}

func (w *walker) walkSegment(arena *glibc.Arena, segment glibc.Segment) {
	overlaps := func(other glibc.Span) bool { return segment.Start < other.End && other.Start < segment.End }
	if segment.End < segment.First+2*w.Word || segment.First < segment.Start || slices.ContainsFunc(w.segments, overlaps) {
		w.lacks(fmt.Sprintf("The bounds of the heap at %v make no sense.", segment.Start))
		return
	}
	s := w.stretchOf(arena, segment)
	for at := s.First; at != 0 && w.ctx.Err() == nil; {
		at = w.walkRun(&s, at)
	}
	if addr, missing := w.firstMissing(s.Span); missing {
		w.lacks(fmt.Sprintf("Not all of the heap can be walked: %v.", whyMissing(w.space, addr)))
	}
	w.segments = append(w.segments, s.Span)
}

// walkRun adds blocks until something comes between them, and gives the chunk at which to go on, or 0.
func (w *walker) walkRun(s *stretch, start arch.Addr) arch.Addr {
	const usualChunk, mostReserved = 64, 16 << 20
	r := &run{Span: glibc.Span{Start: start + 2*w.Word}}
	if start == s.First {
		room := min((s.End-start)/usualChunk, mostReserved)
		r.offsets, r.statuses = make([]uint32, 0, room), make([]status, 0, room)
	}
	w.runs = append(w.runs, r)
	smallestCache := w.ChunkFor(w.CacheSize(glibc.CacheLayouts[0]))
	largestCache := w.ChunkFor(w.CacheSize(glibc.CacheLayouts[len(glibc.CacheLayouts)-1])) + w.MinChunk
	at, kept, previous := start, start, arch.Addr(0)
	defer func() { w.shed(kept, at) }()
	for {
		r.End = at + w.Word
		head, held := w.word(at + w.Word)
		size, sound := head&^glibc.SizeFlags, w.isSound(s, at, head)
		fence := (!sound || s.End-at <= 2*w.MinChunk) && at != s.arena.Top && w.isFence(s, at, head)
		switch {
		case !held:
			return 0
		case head&glibc.PreviousInUse == 0 && previous != 0 && (sound || fence):
			if w.at(at) != previous {
				return w.skipDamage(s, r, at)
			}
			r.statuses[len(r.statuses)-1] = unlisted
		}
		switch {
		case (at-start)>>w.shift > math.MaxUint32:
			return at
		case fence:
			return w.pastFence(s, at)
		case at == s.arena.Top:
			w.addTop(s, r, head)
			return 0
		case !sound:
			return w.skipDamage(s, r, at)
		case size >= smallestCache && size < largestCache:
			w.caches = append(w.caches, at+2*w.Word)
		}
		r.offsets, r.statuses = append(r.offsets, uint32((at-start)>>w.shift)), append(r.statuses, used)
		at, previous = at+size, size
		if at-kept > stride {
			w.shed(kept, at)
			kept = at
			if w.ctx.Err() != nil {
				return 0
			}
		}
	}
}

func (w *walker) last(r *run) Block {
	if len(r.offsets) == 0 {
		return Block{}
	}
	return w.block(r, uint32(len(r.offsets)-1))
}

func (w *walker) addTop(s *stretch, r *run, head arch.Addr) {
	at, size := s.arena.Top, head&^glibc.SizeFlags
	if s.arena.Scattered && size <= s.End-at && (at+size)%glibc.Page == 0 {
		s.End = at + size
	}
	if head != (s.End-at)|glibc.PreviousInUse {
		w.damaged(Damage{Start: at + 2*w.Word, Found: head, Before: w.last(r)})
		if s.arena.Scattered { // Nothing else tells where it ends.
			return
		}
	}
	if s.End > at+2*w.Word {
		r.offsets, r.statuses = append(r.offsets, uint32((at+2*w.Word-r.Start)>>w.shift)), append(r.statuses, top)
		r.End = s.End
	}
}

// pastFence goes on behind memory that the program took from sbrk itself.
func (w *walker) pastFence(s *stretch, at arch.Addr) arch.Addr {
	switch {
	case s.arena.Scattered:
		s.End = min(s.End, (at+glibc.Page)&^(glibc.Page-1))
	case s.arena.Main:
		return w.resume(s, w.FirstChunk(at+4*w.Word))
	}
	return 0
}

// skipDamage notes the damage that ended a run, and finds where to go on.
func (w *walker) skipDamage(s *stretch, r *run, at arch.Addr) arch.Addr {
	// An overrun of a byte or two can leave a size that looks sound, and leads into the middle of a block.
	if last := w.last(r); len(r.offsets) > 1 && w.isFilled(last.Start-2*w.Word) {
		if chunk := last.Start - 2*w.Word; w.findChain(s, chunk+w.MinChunk, at) != 0 {
			at, r.End = chunk, chunk+w.Word
			r.offsets, r.statuses = r.offsets[:len(r.offsets)-1], r.statuses[:len(r.statuses)-1]
		}
	}
	d := Damage{Start: at + 2*w.Word, Found: w.at(at + w.Word), Before: w.last(r), Stopped: true}
	next := w.resume(s, at+w.MinChunk)
	if next != 0 {
		d.Resumed, d.Stopped = next+2*w.Word, false
	}
	w.damaged(d)
	return next
}

// isFilled reports whether the last byte before a chunk's size has been written to.
func (w *walker) isFilled(chunk arch.Addr) bool {
	data := w.space.Held(chunk + w.Word - 1)
	return len(data) > 0 && data[0] != 0
}

// resume finds the next chunk that can be trusted, or gives 0.
func (w *walker) resume(s *stretch, from arch.Addr) arch.Addr {
	at := w.findChain(s, from, s.limit+1)
	if at == 0 || at == s.arena.Top {
		return at
	}
	// A number in a block can look like a size that leads to a true header. Then there are others in between.
	if next := at + w.at(at+w.Word)&^glibc.SizeFlags; w.findChain(s, at+w.Align, next) != 0 {
		return next
	}
	return at
}

// findChain gives the first chunk in a range from which several sound headers follow each other, or 0.
func (w *walker) findChain(s *stretch, from, to arch.Addr) arch.Addr {
	const enough = 8
	for start, data := w.next(from, to+w.Word); data != nil; start, data = w.next(start+arch.Addr(len(data)), to+w.Word) {
		for at := max(from, w.FirstChunk(start-w.Word)); at < min(to, start+arch.Addr(len(data))); at += w.Align {
			if steps, ended := w.chain(s, at, enough); ended || steps == enough {
				return at
			}
		}
	}
	return 0
}

// chain counts the sound headers from a chunk on, up to most, and says whether they reach the end of the segment.
func (w *walker) chain(s *stretch, at arch.Addr, most int) (steps int, ended bool) {
	for previous := arch.Addr(0); steps < most; steps++ {
		head := w.at(at + w.Word)
		if at == s.arena.Top || steps > 0 && w.isFence(s, at, head) {
			return steps, true
		}
		if !w.isSound(s, at, head) || head&glibc.PreviousInUse == 0 && steps > 0 && w.at(at) != previous {
			break
		}
		previous = head &^ glibc.SizeFlags
		at += previous
	}
	return steps, false
}
