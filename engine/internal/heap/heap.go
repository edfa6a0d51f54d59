// Package heap reads what glibc's malloc has handed out. A Reader walks the arenas into a Heap, which knows the block at any address.
// Its Census follows the pointers between blocks, for their types and for what keeps them alive.
//
// All of it reads mapped files, so it runs within stack.Target.Read.
package heap

import (
	"math/bits"
	"sort"

	"cairn/engine/arch"
	"cairn/engine/internal/image/glibc"
)

// State is what has become of a block.
type State string

// The states.
const (
	InUse State = "in-use"
	Freed State = "freed"
)

// Block is memory that malloc has handed out, or could. Freed neighbours may have been merged into one.
type Block struct {
	Start arch.Addr
	Size  uint64 // As malloc_usable_size gives it.
	State State  // It is "" where the allocator's records do not agree.

	id     uint32
	status status
}

// End is the address after the block.
func (b Block) End() arch.Addr { return b.Start + arch.Addr(b.Size) }

// Whereabouts says in a few words where the allocator keeps a block, if there is anything to say.
func (b Block) Whereabouts() string {
	return [statuses]string{
		mapped: "a mapping of its own", threadCache: "a thread's cache itself", cached: "in a thread's cache", fast: "in a fastbin",
		binned: "in a bin, with any free neighbours", top: "the free end of its arena",
	}[b.status]
}

// IsTop reports whether the block is the free end of an arena, which may never have been handed out.
func (b Block) IsTop() bool { return b.status == top }

// status is a block's state as the allocator has it.
type status uint8

const (
	used status = iota
	mapped
	threadCache
	unlisted // The next header calls it free, but no list has been seen to hold it.
	doubtful
	cached
	fast
	binned
	top
	statuses
)

func (s status) isUsed() bool { return s <= threadCache }
func (s status) isFree() bool { return s >= cached }

// Total counts some blocks.
type Total struct{ Blocks, Bytes uint64 }

func (t *Total) add(size uint64) { t.Blocks, t.Bytes = t.Blocks+1, t.Bytes+size }

func sum(totals []Total) (all Total) {
	for _, t := range totals {
		all = Total{all.Blocks + t.Blocks, all.Bytes + t.Bytes}
	}
	return all
}

// Heap is every block that could be walked. It never changes.
type Heap struct {
	Damage   []Damage // Damaged headers first, by address.
	Problems []string // On what could not be read.
	InFlux   bool     // A thread may have been in the allocator, so that damage may be only a change half made.

	malloc   *glibc.Malloc
	runs     []*run       // By address.
	segments []glibc.Span // All memory of the arenas.
	mappings []glibc.Span // That of the blocks that have their own.
	blocks   uint32
	bounds   glibc.Span
	shift    uint // Blocks are aligned to 1<<shift.
	lacking  bool // Some of the arenas' memory is not in the snapshot.
	cutShort bool // The search for mapped blocks was cut short.
}

// run is blocks that follow each other, with a header between each two.
type run struct {
	glibc.Span
	first    uint32   // The ID of its first block.
	offsets  []uint32 // Of the blocks, in units of alignment.
	statuses []status
	index    []rank
}

// rank finds a block in constant time: it has a bit for each of 64 units, set where one starts.
type rank struct {
	starts uint64
	before uint32 // How many blocks start earlier in the run.
}

func (r *run) buildIndex() {
	if len(r.offsets) == 0 {
		return
	}
	r.index = make([]rank, r.offsets[len(r.offsets)-1]/64+1)
	for _, offset := range r.offsets {
		r.index[offset/64].starts |= 1 << (offset % 64)
	}
	for i := 1; i < len(r.index); i++ {
		r.index[i].before = r.index[i-1].before + uint32(bits.OnesCount64(r.index[i-1].starts))
	}
}

// locate gives the last block that starts at or before an address in the run, and whether it starts just there.
func (r *run) locate(addr arch.Addr, shift uint) (i uint32, atStart bool) {
	unit := uint64(addr-r.Start) >> (shift & 63)
	if unit/64 >= uint64(len(r.index)) {
		return uint32(len(r.offsets) - 1), false
	}
	entry := r.index[unit/64]
	upTo := entry.starts << (63 - unit%64)
	return entry.before + uint32(bits.OnesCount64(upTo)) - 1, upTo>>63 != 0 && unit<<(shift&63) == uint64(addr-r.Start)
}

func (h *Heap) runAt(addr arch.Addr) *run {
	low, high := 0, len(h.runs)
	for low < high {
		if middle := (low + high) / 2; h.runs[middle].Start <= addr {
			low = middle + 1
		} else {
			high = middle
		}
	}
	if low == 0 || addr >= h.runs[low-1].End {
		return nil
	}
	return h.runs[low-1]
}

func (h *Heap) extent(r *run, i uint32) (start, end arch.Addr) {
	start, end = r.Start+arch.Addr(r.offsets[i])<<h.shift, r.End
	if int(i)+1 < len(r.offsets) {
		end = r.Start + arch.Addr(r.offsets[i+1])<<h.shift - h.malloc.Word
	}
	return start, end
}

func (h *Heap) block(r *run, i uint32) Block {
	start, end := h.extent(r, i)
	b := Block{Start: start, Size: uint64(end - start), id: r.first + i, status: r.statuses[i]}
	if b.status.isUsed() {
		b.State = InUse
	} else if b.status.isFree() {
		b.State = Freed
	}
	return b
}

func (h *Heap) runOf(id uint32) *run {
	return h.runs[sort.Search(len(h.runs), func(i int) bool { return h.runs[i].first > id })-1]
}

func (h *Heap) numbered(id uint32) Block {
	r := h.runOf(id)
	return h.block(r, id-r.first)
}

// All yields every block, by address.
func (h *Heap) All(yield func(Block) bool) {
	for _, r := range h.runs {
		for i := range r.offsets {
			if !yield(h.block(r, uint32(i))) {
				return
			}
		}
	}
}

// around gives the block that holds an address, whatever is known of its state.
func (h *Heap) around(addr arch.Addr) (Block, bool) {
	r := h.runAt(addr)
	if r == nil {
		return Block{}, false
	}
	i, _ := r.locate(addr, h.shift)
	b := h.block(r, i)
	return b, addr < b.End()
}

// Find gives the block that holds an address, if its state is known. A header is in no block, so a pointer just past one is in none.
func (h *Heap) Find(addr arch.Addr) (Block, bool) {
	b, found := h.around(addr)
	// The cache that holds a small block may be in the memory that is missing.
	mayBeCached := h.lacking && b.status == used && arch.Addr(b.Size) < h.malloc.LargestCached()
	if !found || b.State == "" || mayBeCached {
		return Block{}, false
	}
	return b, true
}
