package heap

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"cairn/engine/arch"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/image/glibc"
	"cairn/engine/internal/image/module"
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
	ctx     context.Context // Of the call that takes it.
	sketch  bool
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
	return r.census.get(ctx, func() (*Census, error) { return r.newCensus(ctx, false) })
}

// Sketch is a Census for a finding, which must not wait for all of a large program's names and stacks.
// It knows fewer types, and tells only what points to a block.
func (r *Reader) Sketch(ctx context.Context) (*Census, error) { return r.newCensus(ctx, true) }

func (r *Reader) newCensus(ctx context.Context, sketch bool) (*Census, error) {
	h, err := r.Walk(ctx)
	if err != nil {
		return nil, err
	}
	defer r.Program.Busy("Following the heap's pointers")()
	c := &Census{Heap: h, reader: r, ctx: ctx, sketch: sketch, kinds: []*kind{{}}, leads: map[declared]*lead{}, stacks: r.stacks()}
	if !sketch {
		c.Other = r.otherAllocator()
	}
	return c, c.take()
}

// maySearch reports whether a module's debug information may be searched by name.
func (c *Census) maySearch(m *module.Module) bool {
	return m != nil && m.DWARF() != nil && (!c.sketch || m.DWARF().Size() <= dwarf.Large)
}

func (c *Census) take() error {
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
	if err := c.scanBlocks(); err != nil || c.ctx.Err() != nil {
		return cmp.Or(err, c.ctx.Err())
	}
	missing := c.findRoots()
	if c.sketch {
		c.inferTypes()
		return nil
	}
	var reaching sync.WaitGroup
	reaching.Go(c.reach) // It reads no mapped file.
	c.inferTypes()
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
func (c *Census) IsLeaked(b Block) bool { return c.isLeaked(b.id, b.status) }

func (c *Census) isLeaked(id uint32, s status) bool {
	return c.LeaksKnown && (s == used || s == mapped) && c.parents[id] == unreached
}

// groupKey tells groups apart: by type, or else by size.
type groupKey struct {
	name string
	size uint64
}

// tally adds blocks to their groups. Those of a kind, and of the commonest sizes, find theirs without a map.
type tally struct {
	groups map[groupKey]*Group
	ofKind []*Group
	ofSize [256]*Group
}

func (c *Census) groupOf(t *tally, r *run, i uint32, size uint64) *Group {
	var remembered **Group
	if kind := c.kindOf[r.first+i]; kind != 0 {
		remembered = &t.ofKind[kind]
	} else if r.statuses[i] == used && size>>c.shift < uint64(len(t.ofSize)) {
		remembered = &t.ofSize[size>>c.shift]
	}
	if remembered != nil && *remembered != nil {
		return *remembered
	}
	b := c.block(r, i)
	key := c.keyOf(b)
	if t.groups[key] == nil {
		t.groups[key] = &Group{Type: key.name, Size: size, Example: b.Start, Certain: true}
	}
	g := t.groups[key]
	g.Certain = g.Certain && c.IsCertain(b)
	if remembered != nil {
		*remembered = g
	}
	return g
}

func (c *Census) count() {
	t := &tally{groups: map[groupKey]*Group{}, ofKind: make([]*Group, len(c.kinds))}
	var totals [statuses]Total
	for _, r := range c.runs {
		for i, status := range r.statuses {
			start, end := c.extent(r, uint32(i))
			size := uint64(end - start)
			totals[status].add(size)
			if !status.isUsed() {
				continue
			}
			g := c.groupOf(t, r, uint32(i), size)
			g.Size, g.MaxSize = min(g.Size, size), max(g.MaxSize, size)
			g.add(size)
			if c.isLeaked(r.first+uint32(i), status) {
				if g.Unreachable.Blocks == 0 {
					g.Example = start
				}
				g.Unreachable.add(size)
				c.Unreachable.add(size)
			}
		}
	}
	c.InUse, c.Unknown, c.Free = sum(totals[:unlisted]), sum(totals[unlisted:cached]), sum(totals[cached:])
	c.Mapped, c.Cached = totals[mapped], totals[cached]
	for _, g := range t.groups {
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
