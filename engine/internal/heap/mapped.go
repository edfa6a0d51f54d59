package heap

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/image/glibc"
)

// without gives what is left of some spans when others are taken out. Both are sorted by address.
func without(spans, taken []glibc.Span) (left []glibc.Span) {
	for _, span := range spans {
		for len(taken) > 0 && taken[0].End <= span.Start {
			taken = taken[1:]
		}
		for i := 0; i < len(taken) && taken[i].Start < span.End; i++ {
			if taken[i].Start > span.Start {
				left = append(left, glibc.Span{Start: span.Start, End: taken[i].Start})
			}
			span.Start = max(span.Start, taken[i].End)
		}
		if span.Start < span.End {
			left = append(left, span)
		}
	}
	return left
}

func sorted(lists ...[]glibc.Span) []glibc.Span {
	spans := slices.Concat(lists...)
	slices.SortFunc(spans, func(a, b glibc.Span) int { return cmp.Compare(a.Start, b.Start) })
	return spans
}

func isAnonymous(r *memory.Region) bool {
	return r.Path == "" || r.Path[0] == '[' || r.Path == "/anon_hugepage (deleted)"
}

// unexplained lists the anonymous memory that is not yet known to be the allocator's. mprotect and madvise can split a block's mapping.
func (w *walker) unexplained() []glibc.Span {
	var spans []glibc.Span
	for i := range w.space.Regions {
		r := &w.space.Regions[i]
		if isAnonymous(r) && (r.Writable || r.FlagsUnknown || r.Dumped > 0) {
			spans = append(spans, glibc.Span{Start: r.Start, End: r.End})
		}
	}
	return without(spans, sorted(w.segments, w.mappings))
}

// searchMappings finds what the allocator has mapped and keeps no list of: large blocks, and a main arena that brk has failed.
// Most lie at the start of a region or behind each other. Only while some are missing is every page looked at, up to a number.
func (w *walker) searchMappings(pages int) {
	if len(w.Arenas) == 0 {
		return
	}
	main, taken := &w.Arenas[0], sorted(w.segments)
	var found, scattered uint64
	for _, s := range w.segments {
		if len(main.Segments) > 0 && s.Start == main.Segments[0].Start {
			scattered = uint64(s.End - s.Start)
		}
	}
	seeksBlocks := func() bool { return !w.MappedKnown || found+glibc.Page <= w.MappedBytes }
	seeksArena := func() bool { return main.Scattered && scattered+glibc.Page <= main.Size }
	for _, everyPage := range []bool{false, true} {
		spans, reached := w.unexplained(), arch.Addr(0)
		for i, span := range spans {
			w.shedAtTimes(i)
			at := max(reached, (span.Start+glibc.Page-1)&^(glibc.Page-1))
			for kept := at; at < span.End && (seeksBlocks() || seeksArena()); {
				if end := w.addMapped(at, taken); end != 0 {
					found, at, reached = found+uint64(end-at), end, end
					continue
				}
				if seeksArena() && w.addScattered(main, glibc.Span{Start: at, End: span.End}) {
					end := w.segments[len(w.segments)-1].End
					scattered, at = scattered+uint64(end-at), end
					continue
				}
				w.cutShort = everyPage && w.searched >= pages
				if !everyPage || w.cutShort || w.ctx.Err() != nil {
					break
				}
				w.searched++
				at, _ = w.next(at+glibc.Page, span.End)
				if at-kept > stride || at == span.End {
					w.shed(kept, at)
					kept = at
				}
			}
		}
		taken = sorted(w.segments, w.mappings)
	}
	isCut := func(span glibc.Span) bool {
		_, missing := w.firstMissing(span)
		return missing
	}
	if w.MappedKnown && (found > w.MappedBytes || seeksBlocks() && (!w.MappedDrifts || slices.ContainsFunc(w.unexplained(), isCut))) {
		const text = "The allocator counts %d bytes in blocks with mappings of their own, and %d were found."
		w.Heap.Problems = append(w.Heap.Problems, fmt.Sprintf(text, w.MappedBytes, found))
	}
	if seeksArena() {
		w.lacks(fmt.Sprintf("The main arena has %d bytes in several places, and %d were found.", main.Size, scattered))
	}
}

// mappingEnd gives the end of the mapping at base if a chunk has the header of its block, or else 0.
func (w *walker) mappingEnd(base, chunk arch.Addr) (end, blockEnd arch.Addr) {
	const onHugePages = 1 // Since 2.43.
	head := w.at(chunk + w.Word)
	end = chunk + head&^glibc.SizeFlags
	switch {
	case head&glibc.SizeFlags != glibc.IsMapped || w.at(chunk)&^onHugePages != chunk-base || end <= chunk+2*w.Word:
	case end%glibc.Page == 0:
		return end, end
	case (end+2*w.Word)%glibc.Page == 0: // Since 2.43 the size leaves room for a next header.
		return end + 2*w.Word, end + w.Word
	}
	return 0, 0
}

// addMapped adds the block whose mapping starts at an address, and gives the end of that, or 0 if there is none.
func (w *walker) addMapped(base arch.Addr, taken []glibc.Span) arch.Addr {
	chunk := w.FirstChunk(base)
	end, blockEnd := w.mappingEnd(base, chunk)
	if end == 0 {
		return 0
	}
	// memalign leaves the first header as it was, and writes another where the block is aligned.
	for align := 2 * w.Align; align != 0 && align < end-base; align *= 2 {
		aligned := (base+2*w.Word+align-1)&^(align-1) - 2*w.Word
		for _, inner := range []arch.Addr{aligned, aligned + align} {
			if innerEnd, innerBlockEnd := w.mappingEnd(base, inner); innerEnd != 0 && inner > chunk && inner < end {
				chunk, end, blockEnd = inner, innerEnd, innerBlockEnd
			}
		}
	}
	next, _ := slices.BinarySearchFunc(taken, base, func(s glibc.Span, addr arch.Addr) int { return cmp.Compare(s.Start, addr) })
	if next < len(taken) && taken[next].Start < end || w.MappedKnown && uint64(end-base) > w.MappedBytes {
		return 0
	}
	for at := base; at < end; {
		region := w.space.RegionAt(at)
		if region == nil || !isAnonymous(region) || region.End <= at {
			return 0
		}
		at = region.End
	}
	w.mappings = append(w.mappings, glibc.Span{Start: base, End: end})
	w.runs = append(w.runs, &run{Span: glibc.Span{Start: chunk + 2*w.Word, End: blockEnd}, offsets: []uint32{0}, statuses: []status{mapped}})
	return end
}

// addScattered walks a part of the main arena if one starts a span: its headers lead to a fence or to the top.
func (w *walker) addScattered(main *glibc.Arena, span glibc.Span) bool {
	s := w.stretchOf(main, glibc.Segment{Span: span, First: w.FirstChunk(span.Start)})
	if w.at(s.First) != 0 || w.at(s.First+w.Word)&glibc.PreviousInUse == 0 {
		return false
	}
	count := len(w.segments)
	if _, ended := w.chain(&s, s.First, math.MaxInt); ended {
		w.walkSegment(main, s.Segment)
	}
	return len(w.segments) > count
}
