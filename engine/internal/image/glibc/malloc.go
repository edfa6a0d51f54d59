package glibc

import (
	"fmt"
	"slices"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/memory"
)

// The flags in the size of a chunk.
const (
	PreviousInUse = 1
	IsMapped      = 2
	NonMainArena  = 4
	SizeFlags     = 7
)

// Bins is how many doubly linked lists of free chunks an arena has. The last is never used.
const Bins = 127

// Page divides the size of a page on every processor.
const Page = 4096

// Span is a range of addresses.
type Span struct{ Start, End arch.Addr }

// Holds reports whether addr lies in the span.
func (s Span) Holds(addr arch.Addr) bool { return s.Start <= addr && addr < s.End }

// Malloc is the allocator's own bookkeeping. A chunk is two words of header, of which the first is lent to the chunk before, and a block.
type Malloc struct {
	Word, Align, MinChunk arch.Addr

	Arenas      []Arena // The main one first.
	Data        []Span  // The library's variables.
	MappedBytes uint64  // In all chunks that have a mapping of their own.
	MappedKnown bool
	// MappedDrifts says that MappedBytes may be too high: 2.43 adds two words too many at each mremap.
	MappedDrifts bool
	Problems     []string

	memory *memory.Space
	layout arenaLayout
}

// Arena is one struct malloc_state.
type Arena struct {
	Span
	Top       arch.Addr // The free chunk at its end.
	Fastbins  []arch.Addr
	FirstBin  arch.Addr // The address that the first bin has as a chunk. The others follow two words apart.
	Size      uint64    // What it has from the system.
	Main      bool
	Locked    bool
	Scattered bool // brk failed, so the main arena went on in mappings of which it keeps no list.
	Segments  []Segment
}

// Segment is memory that an arena divides into chunks.
type Segment struct {
	Span
	First arch.Addr // Its first chunk.
}

// arenaLayout is where a struct malloc_state has its top. All that follows that is the same in every release.
type arenaLayout struct{ fastbinsAt, fastbins, topAt, word arch.Addr }

func (l arenaLayout) lastBinAt() arch.Addr { return l.topAt + 2*Bins*l.word }
func (l arenaLayout) nextAt() arch.Addr    { return l.lastBinAt() + 2*l.word + 16 } // After the map of bins.
func (l arenaLayout) sizeAt() arch.Addr    { return l.nextAt() + 3*l.word }
func (l arenaLayout) size() arch.Addr      { return l.nextAt() + 5*l.word }

func alignUp(addr, to arch.Addr) arch.Addr { return (addr + to - 1) &^ (to - 1) }

// FindMalloc looks for the main arena among the library's variables, by its shape. It gives nil if none is there.
func FindMalloc(space *memory.Space, data []Span) *Malloc {
	word := arch.Addr(space.Arch.WordSize)
	m := &Malloc{Word: word, Align: 2 * word, Data: data, memory: space}
	if space.Arch.X86 { // For SSE, in either width.
		m.Align = 16
	}
	m.MinChunk = alignUp(4*word, m.Align)
	fastbins, fastbinsAt := arch.Addr(10), alignUp(12, word)
	if m.Align > 2*word {
		fastbins++
	}
	// 2.43 has no fastbins.
	layouts := []arenaLayout{{fastbinsAt, fastbins, fastbinsAt + fastbins*word, word}, {topAt: 8, word: word}}
	for at, value := range m.variables {
		for _, m.layout = range layouts {
			if start := at - m.layout.lastBinAt(); value == at-2*word && m.isMainArena(start) {
				m.readArenas(start)
				return m
			}
			if value == at-m.layout.nextAt() && space.Field(at, 2) == 1 && space.Field(value+m.layout.topAt, 0) == 0 {
				return m // It is as the compiler left it: nothing was ever allocated.
			}
		}
	}
	return nil
}

// variables yields each word of the library's variables.
func (m *Malloc) variables(yield func(at, value arch.Addr) bool) {
	for _, span := range m.Data {
		for at := alignUp(span.Start, m.Word); at < span.End; {
			data := m.memory.Held(at)
			if len(data) < int(m.Word) {
				break
			}
			for ; len(data) >= int(m.Word) && at < span.End; data, at = data[m.Word:], at+m.Word {
				if !yield(at, arch.Addr(m.memory.Arch.Uint(data[:m.Word]))) {
					return
				}
			}
		}
	}
}

func (m *Malloc) at(addr arch.Addr) arch.Addr { return m.memory.Field(addr, 0) }

func (m *Malloc) endsInEmptyBin(arena arch.Addr) bool {
	bin := arena + m.layout.lastBinAt()
	return m.at(bin) == bin-2*m.Word && m.at(bin+m.Word) == bin-2*m.Word
}

func (m *Malloc) isMainArena(start arch.Addr) bool {
	next := m.at(start + m.layout.nextAt())
	_, err := m.memory.Pointer(next)
	// The other arenas may be lost, as in a core that is cut short. Those lie just past the start of a mapping.
	lost := err != nil && m.memory.RegionAt(next) != nil && next%Page <= 8*m.Word && m.at(start+m.layout.sizeAt()) != 0
	return m.endsInEmptyBin(start) && (next == start || m.isOtherArena(next) || lost)
}

// isOtherArena reports whether an arena lies at an address, behind the heap_info that points to it.
func (m *Malloc) isOtherArena(start arch.Addr) bool {
	return start != 0 && m.at(start&^(Page-1)) == start && m.endsInEmptyBin(start)
}

func (m *Malloc) readArenas(main arch.Addr) {
	m.Arenas = []Arena{m.readArena(main)}
	m.findMainSegment(&m.Arenas[0])
	seen := map[arch.Addr]bool{}
	for at := m.at(main + m.layout.nextAt()); at != main; at = m.at(at + m.layout.nextAt()) {
		if seen[at] || !m.isOtherArena(at) {
			m.Problems = append(m.Problems, fmt.Sprintf("The list of arenas cannot be followed past %v.", at))
			return
		}
		seen[at] = true
		arena := m.readArena(at)
		m.findSegments(&arena, seen)
		m.Arenas = append(m.Arenas, arena)
	}
}

func (m *Malloc) readArena(at arch.Addr) Arena {
	const nonContiguous = 2
	lock, _ := m.memory.Uint(at, 4)
	flags, _ := m.memory.Uint(at+4, 4)
	a := Arena{
		Span: Span{at, at + m.layout.size()}, Top: m.at(at + m.layout.topAt), FirstBin: at + m.layout.topAt,
		Size: uint64(m.at(at + m.layout.sizeAt())), Main: len(m.Arenas) == 0, Locked: lock != 0,
	}
	a.Scattered = a.Main && flags&nonContiguous != 0
	for i := range int(m.layout.fastbins) {
		a.Fastbins = append(a.Fastbins, m.memory.Field(at+m.layout.fastbinsAt, i))
	}
	return a
}

// FirstChunk gives the first address from start on at which a chunk's block is aligned.
func (m *Malloc) FirstChunk(start arch.Addr) arch.Addr {
	return alignUp(start+2*m.Word, m.Align) - 2*m.Word
}

// findMainSegment takes the start from struct malloc_par, as the size of the top chunk is the first thing that an overrun destroys.
func (m *Malloc) findMainSegment(a *Arena) {
	base := a.Top + m.at(a.Top+m.Word)&^SizeFlags - arch.Addr(a.Size)
	byTop := base
	for at, value := range m.variables {
		if m.isBase(a, at, value) && (!m.MappedKnown || value == byTop) {
			base, m.MappedBytes, m.MappedKnown = value, uint64(m.memory.Field(at, -2)), true
		}
	}
	m.MappedDrifts = m.layout.fastbins == 0
	region := m.memory.RegionAt(base)
	switch {
	case a.Size == 0:
	case region == nil || a.Scattered && !m.MappedKnown:
		m.Problems = append(m.Problems, "The start of the main arena cannot be found.")
	case a.Scattered:
		a.Segments = []Segment{{Span{base, region.End}, m.FirstChunk(base)}}
	default:
		a.Segments = []Segment{{Span{base, base + arch.Addr(a.Size)}, m.FirstChunk(base)}}
	}
}

// isBase reports whether a variable is sbrk_base: behind two counts of mapped bytes, and before the limits of threads' caches.
func (m *Malloc) isBase(a *Arena, at, base arch.Addr) bool {
	if base == 0 || a.Holds(at) || !a.Scattered && (base > a.Top || uint64(a.Top-base) > a.Size || (uint64(base)+a.Size)%Page != 0) {
		return false
	}
	mapped, mostMapped := m.memory.Field(at, -2), m.memory.Field(at, -1)
	bins, largest, count := m.memory.Field(at, 1), m.memory.Field(at, 2), m.memory.Field(at, 3)
	region := m.memory.RegionAt(base)
	return (mapped|mostMapped)%(2*m.Word) == 0 && bins > 0 && bins <= 76 && largest < 1<<24 && count < 1<<16 &&
		region != nil && (region.Writable || region.FlagsUnknown)
}

// findSegments follows the list of heap_info back from the top. Each is aligned to the most that one may hold, which tunables change.
func (m *Malloc) findSegments(a *Arena, seen map[arch.Addr]bool) {
	first := a.Start &^ (Page - 1)
	heap := first
	for align := arch.Addr(1 << 20); align <= 1<<32; align <<= 1 {
		if start := a.Top &^ (align - 1); m.at(start) == a.Start && a.Top-start < m.memory.Field(start, 2) {
			heap = start
		}
	}
	for ; heap != first && heap%Page == 0 && m.at(heap) == a.Start && !seen[heap]; heap = m.memory.Field(heap, 1) {
		seen[heap] = true
		a.Segments = append(a.Segments, Segment{Span{heap, heap + m.memory.Field(heap, 2)}, heap + a.Start - first})
	}
	a.Segments = append(a.Segments, Segment{Span{first, first + m.memory.Field(first, 2)}, m.FirstChunk(a.End)})
	slices.Reverse(a.Segments)
	if heap != first || !a.Segments[len(a.Segments)-1].Holds(a.Top) {
		m.Problems = append(m.Problems, fmt.Sprintf("Not all memory of the arena at %v can be found.", a.Start))
	}
}

// Size adds up what the arenas have from the system.
func (m *Malloc) Size() (size uint64) {
	for i := range m.Arenas {
		size += m.Arenas[i].Size
	}
	return size
}

// ChunkFor gives the size of the chunk that serves a request.
func (m *Malloc) ChunkFor(request uint64) arch.Addr {
	return max(alignUp(arch.Addr(request)+m.Word, m.Align), m.MinChunk)
}

// FastbinOf gives the index of the fastbin for chunks of a size.
func (m *Malloc) FastbinOf(chunk arch.Addr) int { return int(chunk/(2*m.Word)) - 2 }

// Reveal decodes the link at an address in a singly linked list. They are encoded since 2.32.
func Reveal(at, link arch.Addr) arch.Addr { return link ^ at>>12 }
