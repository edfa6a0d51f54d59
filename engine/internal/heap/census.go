package heap

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"cairn/engine/arch"
	"cairn/engine/internal/image/glibc"
)

// Census is a heap with the pointers into and between its blocks, and what follows from those. It never changes.
type Census struct {
	*Heap
	InUse, Free, Unreachable Total
	Cached                   Total // Of the free blocks, those in threads' caches. mallinfo counts them as in use.
	Mapped                   Total // Of those in use, those with a mapping of their own.
	Unknown                  Total // Blocks whose state the allocator's records do not settle.
	Groups                   []Group
	Shares                   []Share
	Problems                 []string
	Other                    string // Another allocator that the process has.
	Read                     bool   // glibc's allocator was found, and is the program's or one of them.
	Partial                  bool   // Some blocks are not counted.
	LeaksKnown               bool   // All memory that may hold a pointer was read.

	reader  *Reader
	stacks  []threadStack
	pieces  []piece
	roots   []root   // Those that say most first.
	parents []uint32 // For each block.
	kindOf  []uint32
	kinds   []*kind // The first is that of blocks with no type.
	naming  sync.Mutex
	leads   map[declared]*lead
}

// Group is the blocks in use of one type, or those of one size that have none.
type Group struct {
	Type          string
	Size, MaxSize uint64    // Of the smallest and the largest block.
	Certain       bool      // A virtual table tells the type of each.
	Example       arch.Addr // Its first block, or the first that nothing reaches.
	Total
	Unreachable Total
}

// Census walks the heap, and follows its pointers.
func (r *Reader) Census(ctx context.Context) (*Census, error) {
	h, err := r.Walk(ctx)
	if err != nil {
		return nil, err
	}
	c, cancelled := r.census.get(ctx, func() *Census {
		defer r.Program.Busy("Following the heap's pointers")()
		c := &Census{Heap: h, reader: r, kinds: []*kind{{}}, leads: map[declared]*lead{}, stacks: r.stacks(), Other: r.otherAllocator()}
		if err = c.take(ctx); err != nil {
			return nil
		}
		return c
	})
	return c, cmp.Or(err, cancelled)
}

func (c *Census) take(ctx context.Context) error {
	if c.Heap == nil {
		c.Heap = &Heap{malloc: new(glibc.Malloc)}
		c.Shares = c.shares()
		if err := c.reader.whyNoBlocks(c.Other); err != nil {
			c.Problems = []string{"Nothing is known of the heap's blocks: " + err.Error() + "."}
		} else {
			c.Read, c.LeaksKnown = true, true
		}
		return nil
	}
	if err := c.scanBlocks(ctx); err != nil || ctx.Err() != nil {
		return err
	}
	missing := c.findRoots(ctx)
	var reaching sync.WaitGroup
	reaching.Go(c.reach) // It reads no mapped file.
	c.inferTypes(ctx)
	reaching.Wait()
	c.Read, c.Partial = true, c.lacking || len(c.Heap.Problems) > 0 || slices.ContainsFunc(c.Damage, Damage.Skips)
	c.LeaksKnown = !c.Partial && missing == nil
	c.count()
	c.Shares = c.shares()
	c.listProblems(missing)
	return nil
}

func (c *Census) listProblems(missing error) {
	add := func(format string, args ...any) { c.Problems = append(c.Problems, fmt.Sprintf(format, args...)) }
	if c.Other != "" {
		add("The program also uses %s, whose blocks Cairn does not read. Only glibc's are counted.", c.Other)
	}
	c.Problems = append(c.Problems, c.Heap.Problems...)
	for _, d := range c.Damage {
		add("%s", d.Sentence())
	}
	if len(c.Damage) == maxDamage {
		add("Any further damage is not listed.")
	}
	if c.Unknown.Blocks > 0 {
		add("The allocator's records do not say whether %d more blocks, of %d bytes, are in use or free.", c.Unknown.Blocks, c.Unknown.Bytes)
	}
	if c.InFlux && len(c.Problems) > 0 && (c.Partial && !c.lacking || len(c.Damage) > 0 || c.Unknown.Blocks > 0) {
		add("A thread may have been inside the allocator, so this may be only a change that was half made.")
	}
	switch {
	case c.Partial:
		add("The totals leave out what could not be walked, and leaks are not counted, as pointers may lie there.")
	case missing != nil:
		add("Leaks are not counted, as pointers may lie where %v.", missing)
	}
}

// IsLeaked reports whether a block is in use, and nothing reaches it. A thread's cache is the allocator's own.
func (c *Census) IsLeaked(b Block) bool {
	return c.LeaksKnown && b.State == InUse && c.parents[b.id] == unreached && b.status != threadCache
}

// groupKey tells groups apart: by type, or else by size.
type groupKey struct {
	name string
	size uint64
}

func (c *Census) count() {
	all, ofKind := map[groupKey]*Group{}, make([]*Group, len(c.kinds))
	var ofSize [256]*Group // The commonest sizes need no map.
	for b := range c.All {
		switch {
		case b.State == "":
			c.Unknown.add(b.Size)
			continue
		case b.State == Freed:
			c.Free.add(b.Size)
			if b.status == cached {
				c.Cached.add(b.Size)
			}
			continue
		case b.status == mapped:
			c.Mapped.add(b.Size)
		}
		kind, known := c.kindOf[b.id], new(*Group)
		if kind != 0 {
			known = &ofKind[kind]
		} else if b.status == used && b.Size>>c.shift < uint64(len(ofSize)) {
			known = &ofSize[b.Size>>c.shift]
		}
		if *known == nil {
			key := c.keyOf(b)
			if all[key] == nil {
				all[key] = &Group{Type: key.name, Size: b.Size, Example: b.Start, Certain: true}
			}
			*known = all[key]
			all[key].Certain = all[key].Certain && c.IsCertain(b)
		}
		g := *known
		g.Size, g.MaxSize = min(g.Size, b.Size), max(g.MaxSize, b.Size)
		g.add(b.Size)
		c.InUse.add(b.Size)
		if c.IsLeaked(b) {
			if g.Unreachable.Blocks == 0 {
				g.Example = b.Start
			}
			g.Unreachable.add(b.Size)
			c.Unreachable.add(b.Size)
		}
	}
	for _, g := range all {
		c.Groups = append(c.Groups, *g)
	}
	slices.SortFunc(c.Groups, func(a, b Group) int {
		return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Type, b.Type), cmp.Compare(a.Size, b.Size))
	})
}

func (c *Census) keyOf(b Block) groupKey {
	if name := c.TypeOf(b); name != "" {
		return groupKey{name: name}
	}
	return groupKey{size: b.Size}
}

// BlocksOf lists up to count of a group's blocks, or of those that nothing reaches, by address and from index start on.
func (c *Census) BlocksOf(g Group, leaked bool, start, count int) (found []Block) {
	key := groupKey{name: g.Type}
	if g.Type == "" {
		key.size = g.Size
	}
	for b := range c.All {
		if len(found) >= count {
			break
		}
		if b.State != InUse || b.Size < g.Size || b.Size > g.MaxSize || leaked && !c.IsLeaked(b) || c.keyOf(b) != key {
			continue
		}
		if start <= 0 {
			found = append(found, b)
		}
		start--
	}
	return found
}
