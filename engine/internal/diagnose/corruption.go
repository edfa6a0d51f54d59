package diagnose

import (
	"slices"
	"strings"

	"cairn/engine/internal/heap"
)

// allocatorFunctions are the ways into glibc's allocator, and its own larger parts.
var allocatorFunctions = []string{
	"malloc", "malloc2", "calloc", "calloc2", "realloc", "free", "cfree", "memalign", "posix_memalign", "aligned_alloc", "malloc_trim",
	"int_malloc", "int_free", "int_free_chunk", "int_free_merge_chunk", "int_realloc", "malloc_consolidate", "unlink_chunk",
}

func isAllocator(function string) bool {
	name, _, _ := strings.Cut(strings.TrimPrefix(function, "__GI_"), ".")
	return slices.Contains(allocatorFunctions, strings.TrimPrefix(strings.TrimLeft(name, "_"), "libc_"))
}

// firstDamage gives the lowest damaged header, or else link.
func (c *Case) firstDamage() (heap.Damage, bool) {
	h, _ := c.Blocks.Walk(c.Program.Context)
	if h == nil || len(h.Damage) == 0 {
		return heap.Damage{}, false
	}
	return h.Damage[0], true
}

// addDamage says where the heap is damaged, in a finding that it is.
func (c *Case) addDamage(finding *Finding) {
	if d, found := c.firstDamage(); found {
		finding.Claim += "; " + d.Claim()
		c.addDamageEvidence(finding, d)
	}
}

func (c *Case) addDamageEvidence(finding *Finding, d heap.Damage) {
	t := finding.Evidence[0].Thread
	own, suspect := OwnFrame(t, finding.Evidence[0].Frame), d.Before.Start
	if d.Link {
		suspect = d.Start
		finding.addBlock(d.Start, t, own, "The freed block at %v has %#x for a link", d.Start, uint64(d.Found))
	} else {
		finding.addBlock(d.Start.Add(-int64(c.Arch.WordSize)), t, own, "The header of the block at %v holds %#x", d.Start, uint64(d.Found))
	}
	census, err := c.Blocks.Sketch(c.Program.Context)
	if err != nil {
		return
	}
	b, found := census.Find(suspect)
	if !found {
		return
	}
	if !d.Link {
		finding.addBlock(b.Start, t, own, "The block before it ends at %v", b.End())
	}
	pointers, _ := census.PointersTo(b, maxNamed)
	for _, p := range pointers {
		if p.Place <= heap.InBlock {
			finding.addBlock(b.Start, t, own, "%s points to that block", capitalised(p))
		}
	}
}

// faultInAllocator restates a fault in malloc or its kin, if the heap is damaged. Otherwise it was given a bad pointer.
func (c *Case) faultInAllocator(f fault, finding *Finding) bool {
	inside := false
	for i, frame := range plumbing(f.Thread, f.index) {
		inside = inside || isAllocator(frame.Function) || isAllocator(calledAs(f.Thread, i))
	}
	if !inside {
		return false
	}
	d, found := c.firstDamage()
	if found {
		finding.Kind, finding.Cause = HeapCorruption, ""
		finding.Claim = "The heap is corrupt, and the allocator faulted in " + Call(f.Thread, f.index) + "; " + d.Claim()
		c.addDamageEvidence(finding, d)
	}
	return found
}

// damageBeside tells of damage beside another fault, which it may have caused. It walks no large heap for that.
func (c *Case) damageBeside(f fault, finding *Finding) {
	if finding.Kind == NullDereference && !c.leadsThroughHeap(f) { // The commonest crash of all is seldom the heap's doing.
		return
	}
	if h := c.Blocks.Known(); h != nil && len(h.Damage) > 0 && !h.InFlux && (c.Blocks.IsSmall() || c.leadsThroughHeap(f)) {
		finding.Claim += "; the heap is corrupt too: " + h.Damage[0].Claim()
		c.addDamageEvidence(finding, h.Damage[0])
	}
}

// leadsThroughHeap reports whether the way to a fault led through an arena.
func (c *Case) leadsThroughHeap(f fault) bool {
	return slices.ContainsFunc(c.readsBefore(f), c.Blocks.InArena)
}
