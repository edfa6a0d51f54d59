package heap

import (
	"slices"

	"cairn/engine/arch"
	"cairn/engine/internal/image/glibc"
)

// entry is a block as the lists are followed.
type entry struct {
	start, chunkSize arch.Addr
	status           *status
}

// entryAt finds the block of an arena that starts at an address.
func (w *walker) entryAt(start arch.Addr) (e entry, found bool) {
	r := w.runAt(start)
	if r == nil {
		return e, false
	}
	i, atStart := r.locate(start, w.shift)
	_, end := w.extent(r, i)
	return entry{start, end - start + w.Word, &r.statuses[i]}, atStart && r.statuses[i] != mapped
}

// isUnwalked reports whether an address is in a part of an arena that could not be walked.
func (w *walker) isUnwalked(addr arch.Addr) bool {
	inArena := slices.ContainsFunc(w.segments, func(s glibc.Span) bool { return s.Holds(addr) })
	return w.runAt(addr) == nil && (inArena || w.lacking && w.space.RegionAt(addr) != nil)
}

// list is a singly linked list of free blocks, whose neighbours' headers do not show them to be free.
type list struct {
	head   arch.Addr // A block.
	status status
	bin    int
	cache  arch.Addr // The thread's cache that it belongs to.
}

func (w *walker) fits(l list, e entry) bool {
	if l.status == fast {
		return w.FastbinOf(e.chunkSize) == l.bin
	}
	return w.FitsCacheBin(e.chunkSize, l.bin)
}

// successor gives the block that a block's link leads to, or 0. A fastbin links chunks.
func (w *walker) successor(l list, block arch.Addr, encoded bool) arch.Addr {
	next := w.at(block)
	if encoded {
		next = glibc.Reveal(block, next)
	}
	if next != 0 && l.status == fast {
		next += 2 * w.Word
	}
	return next
}

func (w *walker) readLists() {
	var lists []list
	for i := range w.Arenas {
		arena := &w.Arenas[i]
		for bin := range arch.Addr(glibc.Bins) {
			head := arena.FirstBin + 2*w.Word*bin
			if !w.followBin(head, 2, 3) {
				w.followBin(head, 3, 2)
			}
		}
		for bin, chunk := range arena.Fastbins {
			if chunk != 0 {
				lists = append(lists, list{head: chunk + 2*w.Word, status: fast, bin: bin})
			}
		}
	}
	lists = append(lists, w.findCaches()...)
	// No link decodes to the end of its list, or to a block, by chance.
	w.encoded = w.encoded || slices.ContainsFunc(lists, func(l list) bool {
		next := w.successor(l, l.head, true)
		e, found := w.entryAt(next)
		return next == 0 || found && w.fits(l, e)
	})
	var broken []list
	for _, l := range lists {
		if !w.followList(l) {
			broken = append(broken, l)
		}
	}
	w.doubt(broken)
}

// followBin marks the chunks of a doubly linked list, by the links in one word of each, and reports whether it came round.
func (w *walker) followBin(head, forward, back arch.Addr) bool {
	for from := head; ; {
		chunk := w.at(from + forward*w.Word)
		if chunk == head {
			return true
		}
		e, found := w.entryAt(chunk + 2*w.Word)
		w.shedder.visit(&w.cursor, chunk)
		linked := w.at(chunk+back*w.Word) == from
		switch {
		case found && *e.status == unlisted:
			*e.status = binned
		case found && *e.status == used && linked: // Its size or the next header is wrong, or is being changed.
			*e.status = doubtful
		default:
			if !found && from != head && !w.isUnwalked(chunk+2*w.Word) {
				w.damaged(Damage{Start: from + 2*w.Word, Link: true, Found: chunk})
			}
			return false
		}
		if !linked {
			if *e.status == binned && forward == 2 {
				w.damaged(Damage{Start: e.start, Link: true, Found: w.at(chunk + back*w.Word)})
			}
			return false
		}
		from = chunk
	}
}

// followList marks the blocks of a list, and reports whether it reached the end.
func (w *walker) followList(l list) bool {
	for block, from := l.head, arch.Addr(0); block != 0; block, from = w.successor(l, block, w.encoded), block {
		e, found := w.entryAt(block)
		w.shedder.visit(&w.cursor, block)
		// A link in the clear may be the program's own pointer, written after the block was freed or just before.
		trusted := from == 0 || w.encoded || l.status == fast || w.at(block+w.Word) == l.cache
		switch {
		case found && trusted && *e.status == used && w.fits(l, e):
			*e.status = l.status
			continue
		case found && trusted && *e.status == used:
			*e.status = doubtful
			before, _ := w.around(block - w.Word - 1)
			w.damaged(Damage{Start: block, Found: w.at(block - w.Word), Before: before})
		case found && *e.status == used:
			*e.status = doubtful
			w.damaged(Damage{Start: from, Link: true, Found: block})
		case !found && from != 0 && !w.isUnwalked(block):
			w.damaged(Damage{Start: from, Link: true, Found: w.at(from)})
		}
		return false
	}
	return true
}

// doubt withdraws the claim that a block is in use from each that looks like the lost rest of a broken list.
func (w *walker) doubt(broken []list) {
	slices.SortFunc(broken, func(a, b list) int { return a.bin*int(statuses) + int(a.status) - b.bin*int(statuses) - int(b.status) })
	broken = slices.CompactFunc(broken, func(a, b list) bool { return a.bin == b.bin && a.status == b.status })
	for i := 0; i < len(w.runs) && len(broken) > 0; i++ {
		r := w.runs[i]
		for n := range r.statuses {
			start, end := w.extent(r, uint32(n))
			e := entry{start, end - start + w.Word, &r.statuses[n]}
			if *e.status == used && slices.ContainsFunc(broken, func(l list) bool { return w.mayBeOn(l, e) }) {
				*e.status = doubtful
			}
		}
	}
}

func (w *walker) mayBeOn(l list, e entry) bool {
	if !w.fits(l, e) {
		return false
	}
	w.shedder.visit(&w.cursor, e.start)
	if w.successor(l, e.start, true) == 0 {
		return true
	}
	if next, found := w.entryAt(w.successor(l, e.start, true)); found && w.fits(l, next) {
		return true
	}
	if l.status == cached {
		return w.at(e.start+w.Word) == l.cache
	}
	next, found := w.entryAt(w.successor(l, e.start, false))
	return !w.encoded && (w.at(e.start) == 0 || found && w.fits(l, next))
}

// findCaches knows threads' caches by what they hold, which needs neither symbols nor the threads: fork leaves caches without any.
func (w *walker) findCaches() (lists []list) {
	var keys []arch.Addr
	var bins []glibc.CacheBin
	if len(w.caches) > 0 {
		keys = w.CacheKeys()
	}
	for _, start := range w.caches {
		e, found := w.entryAt(start)
		for _, layout := range glibc.CacheLayouts {
			if !found || *e.status != used || e.chunkSize-w.ChunkFor(w.CacheSize(layout)) >= w.MinChunk {
				continue
			}
			w.shedder.visit(&w.cursor, start)
			bins = w.ReadCache(start, layout, bins)
			if own := w.listsOfCache(start, bins, keys); own != nil {
				*e.status, lists = threadCache, append(lists, own...)
			}
		}
	}
	return lists
}

// listsOfCache gives the lists of a block that proves to be a cache: each has a count and starts with a block of its size,
// but for those that are being changed or are damaged. And a block on one bears the allocator's mark, or a thread points to it.
func (w *walker) listsOfCache(start arch.Addr, bins []glibc.CacheBin, keys []arch.Addr) (lists []list) {
	const mostFlaws = 2
	flaws, marked, random := 0, false, false
	for i, bin := range bins {
		l := list{head: bin.Head, status: cached, bin: i, cache: start}
		e, found := w.entryAt(bin.Head)
		switch {
		case bin.Head == 0 && bin.Count == 0:
			continue
		case found && bin.Count > 0 && w.fits(l, e):
			key := w.at(bin.Head + w.Word)
			_, isKey := slices.BinarySearch(keys, key)
			marked, random = marked || isKey || key == start, random || isKey && key != start
		case !found && bin.Count > 0 && bin.Head%w.Align == 0 && w.isUnwalked(bin.Head):
		default:
			flaws++
		}
		if flaws > mostFlaws {
			return nil
		}
		if bin.Head != 0 {
			lists = append(lists, l)
		}
	}
	if marked || lists != nil && flaws == 0 && w.isThreadLocal(start) {
		w.encoded = w.encoded || random // That mark is the younger of the two.
		return lists
	}
	return nil
}

// isThreadLocal reports whether a pointer to a block is among the variables that lie around some thread's pointer.
func (w *walker) isThreadLocal(block arch.Addr) bool {
	const near = 2 << 10
	if w.threadLocals == nil {
		w.threadLocals = map[arch.Addr]bool{}
		for _, thread := range w.threads {
			for offset := arch.Addr(0); offset < 2*near; offset += w.Word {
				w.threadLocals[w.at(thread-near+offset)] = true
			}
		}
	}
	return w.threadLocals[block]
}
