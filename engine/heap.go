package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"cairn/engine/internal/heap"
	"cairn/engine/internal/stack"
	"cairn/engine/internal/values/variable"
)

// Block is memory that glibc's malloc has handed out, or could.
type Block = heap.Block

// BlockState is what has become of a block.
type BlockState = heap.State

// The states of blocks.
const (
	InUse = heap.InUse
	Freed = heap.Freed
)

// HeapTotal counts some blocks, and the bytes that the program can use of them.
type HeapTotal = heap.Total

// HeapGroup is the blocks in use of one type, or those of one size that have none.
type HeapGroup = heap.Group

// MemoryShare is the address space of one kind of mapping.
type MemoryShare = heap.Share

// ErrPartial reports that a snapshot lacks the memory for an account of its heap.
var ErrPartial = errors.New("the snapshot does not hold all of the process's memory, so its heap cannot be counted")

// BlockAt gives the block that holds an address. It knows of none in a large heap until that has been walked.
func (s *Snapshot) BlockAt(addr Addr) (block Block, known bool) {
	block, _ = reading(s, func() Block {
		found, _ := s.heap.Find(addr)
		return found
	})
	return block, block.State != ""
}

// Block gives the block that a pointer leads into, as BlockAt does.
func (v *Variable) Block() (block Block, known bool) {
	if v.Target == 0 || v.frame == nil || v.frame.Language != "" { // A runtime's own heap may lie in one large block.
		return block, false
	}
	return v.frame.snapshot().BlockAt(v.Target)
}

// WalkHeap walks a heap that is too large to be walked unasked, and reports whether there is one.
// Values that are read afterwards know their blocks.
func (s *Snapshot) WalkHeap(ctx context.Context) (large bool, err error) {
	ctx, release := s.untilClosed(ctx)
	defer release()
	_, err = trying(s, func() (*heap.Heap, error) { return s.heap.Walk(ctx) })
	return err == nil && s.heap.Walked(), err
}

// Heap is an account of what a process's memory went to. It is valid while its snapshot is open.
// Its methods go by a block's address alone, so the block may be from another snapshot.
type Heap struct {
	Shares      []MemoryShare // All memory, by kind of mapping.
	Allocator   string        // "glibc", the name of another, or "".
	Counted     bool          // The blocks are glibc's, and the figures below count them.
	Partial     bool          // Some could not be walked, as Problems says.
	LeaksKnown  bool          // Unreachable blocks were looked for.
	InUse, Free HeapTotal
	Unreachable HeapTotal   // In use, and reached by no pointer: probable leaks.
	Mapped      HeapTotal   // In use, with a mapping of their own.
	Cached      HeapTotal   // Free, in threads' caches. mallinfo counts these as in use.
	Groups      []HeapGroup // The most bytes first.
	Problems    []string

	snapshot *Snapshot
	census   *heap.Census
}

// Heap reads every block, for its type and for what keeps it alive. It fails with ErrPartial where a full snapshot is needed.
func (s *Snapshot) Heap(ctx context.Context) (*Heap, error) {
	if s.Partial() {
		return nil, ErrPartial
	}
	ctx, release := s.untilClosed(ctx)
	defer release()
	c, err := trying(s, func() (*heap.Census, error) { return s.heap.Census(ctx) })
	if err != nil {
		return nil, err
	}
	h := &Heap{
		Shares: c.Shares, Allocator: c.Other, Counted: c.Read, Partial: c.Partial, LeaksKnown: c.LeaksKnown, InUse: c.InUse, Free: c.Free,
		Unreachable: c.Unreachable, Mapped: c.Mapped, Cached: c.Cached, Groups: c.Groups, Problems: each(c.Problems, Printable),
		snapshot: s, census: c,
	}
	if c.Read {
		h.Allocator = "glibc"
	}
	return h, nil
}

// Blocks lists up to count of a group's blocks by address, from index start on.
func (h *Heap) Blocks(g HeapGroup, start, count int) []Block {
	return h.census.BlocksOf(g, false, start, count)
}

// Leaks is Blocks for those that nothing reaches.
func (h *Heap) Leaks(g HeapGroup, start, count int) []Block {
	return h.census.BlocksOf(g, true, start, count)
}

// IsLeaked reports whether a block is in use, and nothing reaches it.
func (h *Heap) IsLeaked(b Block) bool {
	b, found := h.census.Find(b.Start)
	return found && h.census.IsLeaked(b)
}

// TypeOf names what a block holds, or gives "". That is certain where a virtual table tells it, and else taken from a pointer to it.
func (h *Heap) TypeOf(b Block) (name string, certain bool) {
	b, found := h.census.Find(b.Start)
	if !found {
		return "", false
	}
	return h.census.TypeOf(b), h.census.IsCertain(b)
}

// Value shows a block as its type, or as words.
func (h *Heap) Value(b Block, style Style) *Variable {
	b, found := h.census.Find(b.Start)
	for _, t := range h.snapshot.threads {
		if !found || t.Stack().Len() == 0 {
			continue
		}
		shown := t.Stack().Frame(0).Styled(style).read(func(f stack.Frame) []variable.Variable {
			offset, t := h.census.Contents(b)
			return []variable.Variable{f.ObjectAt(b.Start.String(), b.Start+Addr(offset), t)}
		})[0]
		if shown.Unavailable == "" && shown.Shape == RecordShape {
			shown.evaluated = fmt.Sprintf("(*(%s *)%v)", shown.Type, shown.Address)
		}
		return shown
	}
	return &Variable{Name: b.Start.String(), Unavailable: "there is no such block, or no frame to read it in"}
}

// Pointer is one that leads into a block.
type Pointer struct {
	Text    string  // What holds it, such as "the global cache[2]".
	Type    string  // What it is declared to point to, or "".
	Address Addr    // Where it lies. Zero for a register.
	From    *Block  // The block that holds it, or nil.
	To      Block   // The block that it leads into.
	Thread  *Thread // The thread that holds it, or nil.
	Frame   int
}

func (h *Heap) pointers(b Block, find func(Block) ([]heap.Pointer, int)) (found []Pointer, count int) {
	b, exists := h.census.Find(b.Start)
	if !exists {
		return nil, 0
	}
	found, _ = reading(h.snapshot, func() []Pointer {
		var inner []heap.Pointer
		inner, count = find(b)
		return each(inner, func(p heap.Pointer) Pointer {
			public := Pointer{Text: Printable(p.Text), Address: p.At, To: p.To, Frame: p.Frame}
			if p.Pointee != nil && !strings.Contains(p.Pointee.Name(), "::_") { // A library's private type says nothing.
				public.Type = Printable(p.Pointee.Name())
			}
			if p.Place == heap.InBlock {
				public.From = &p.From
			}
			if p.Thread != nil {
				public.Thread = h.snapshot.threadOf(p.Thread)
			}
			return public
		})
	})
	return found, count
}

// PointersTo lists up to most of the pointers into a block, named variables first, and counts them all.
func (h *Heap) PointersTo(b Block, most int) (found []Pointer, count int) {
	return h.pointers(b, func(b Block) ([]heap.Pointer, int) { return h.census.PointersTo(b, max(most, 0)) })
}

// PathEnds is how many pointers PathTo gives from each end of a long path.
const PathEnds = 12

// PathTo says why a block is alive: by a shortest chain of pointers from a global or a thread, or failing that from other memory.
// It is nil where nothing reaches the block. skipped is how many are left out after the first PathEnds.
func (h *Heap) PathTo(b Block) (path []Pointer, skipped int) {
	return h.pointers(b, func(b Block) ([]heap.Pointer, int) { return h.census.PathTo(b, PathEnds) })
}
