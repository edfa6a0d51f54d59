package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/heap"
	"cairn/engine/internal/stack"
)

// Limits on the pointers into a block: how many are weighed, and how many are named.
const (
	maxPointers = 64
	maxNamed    = 3
)

// source is a word in an arena from which a fault's address came.
type source struct {
	at     arch.Addr
	traced bool // The code shows that it was read. Otherwise it only holds the same value, and a pointer at hand leads to it.
}

// consultHeap adds what the heap says of a finding. A large heap is walked only if the way to a fault led through it.
func (c *Case) consultHeap(finding *Finding) {
	if c.Blocks == nil || len(finding.Evidence) == 0 || finding.Evidence[0].Thread == nil || finding.Evidence[0].Thread.Task != nil {
		return
	}
	switch finding.Kind {
	case HeapCorruption:
		c.addDamage(finding)
	case NullDereference, BadAddress, BadJump:
		f := c.faultAt(finding.Evidence[0].Thread, finding.Evidence[0].Frame)
		if f.frame.Language == "" && !c.faultInAllocator(f, finding) && !c.useAfterFree(f, finding) {
			c.damageBeside(f, finding)
		}
	}
}

// addBlock adds evidence that leads to a block as well as to a frame.
func (f *Finding) addBlock(block arch.Addr, t *stack.Thread, frame int, format string, args ...any) {
	f.Add(t, frame, format, args...)
	f.Evidence[len(f.Evidence)-1].Block = block
}

func upperFirst(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

func lowerFirst(claim string) string { return strings.ToLower(claim[:1]) + claim[1:] }

// useAfterFree restates a fault whose address came from a block that is freed, or that seems to have been handed out again.
func (c *Case) useAfterFree(f fault, finding *Finding) bool {
	traced, atHand := c.readsBefore(f), c.pointersAtHand(f)
	if finding.Kind == NullDereference { // Zeros are everywhere, so only the code can tell which one it was.
		atHand = nil
	}
	if !slices.ContainsFunc(slices.Concat(traced, atHand), c.Blocks.InArena) {
		return false
	}
	h, err := c.Blocks.Walk(c.Program.Context)
	if err != nil {
		return false
	}
	sources := c.sourcesOf(f, h, traced, atHand)
	for _, from := range sources {
		if b, _ := h.Find(from.at); b.State == heap.Freed {
			c.restateFreed(f, finding, b, from)
			return true
		}
	}
	// A null member is the commonest crash of all, and seldom a sign of reuse. It is not worth a long search.
	if finding.Kind == NullDereference && !c.Blocks.IsSmall() {
		return false
	}
	return len(sources) > 0 && c.restateReused(f, finding, sources[0])
}

func (c *Case) restateFreed(f fault, finding *Finding, b heap.Block, from source) {
	verdict, came := "Use after free", "came"
	if !from.traced || b.IsTop() {
		verdict, came = "Probably a use after free", "probably came"
	}
	finding.Kind, finding.Cause = UseAfterFree, ""
	finding.Claim = fmt.Sprintf("%s: %s; that %s from a freed block", verdict, lowerFirst(finding.Claim), came)
	own := OwnFrame(f.Thread, f.index)
	finding.addBlock(b.Start, f.Thread, own, "The block of %d bytes at %v is free, and is %s", b.Size, b.Start, b.Whereabouts())
	census, err := c.Blocks.Sketch(c.Program.Context)
	if err != nil {
		return
	}
	pointers, _ := census.PointersTo(b, maxPointers)
	// Freed neighbours are merged, and the pointers to those are beside the point.
	start := b.Start
	for _, p := range pointers {
		if p.Value <= from.at && (p.AtStart || p.Pointee != nil && uint64(from.at-p.Value) < p.Pointee.Size()) {
			start = max(start, p.Value)
		}
	}
	pointers = slices.DeleteFunc(pointers, func(p heap.Pointer) bool { return p.Place > heap.InBlock || p.Value < start || p.Value > from.at })
	// What outlasts the calls is what kept the pointer.
	lasting := slices.DeleteFunc(slices.Clone(pointers), func(p heap.Pointer) bool { return p.Place == heap.InFrame })
	if len(lasting) > 0 {
		pointers = lasting
	}
	for i, p := range pointers[:min(len(pointers), maxNamed)] {
		if i == 0 {
			finding.Claim += ", to which " + p.Text + " still points"
		}
		finding.addBlock(b.Start, f.Thread, own, "%s still points to it", capitalised(p))
	}
}

// capitalised starts a sentence with the words for a pointer, unless they begin with a name.
func capitalised(p heap.Pointer) string {
	if p.Name != "" && strings.HasPrefix(p.Text, p.Name) {
		return p.Text
	}
	return upperFirst(p.Text)
}

func (c *Case) restateReused(f fault, finding *Finding, from source) bool {
	census, err := c.Blocks.Sketch(c.Program.Context)
	if err != nil {
		return false
	}
	b, found := census.Find(from.at)
	if !found {
		return false
	}
	pointers, _ := census.PointersTo(b, maxPointers)
	stale, owner, found := census.Conflict(b, uint64(from.at-b.Start), inFrameFirst(pointers, f.Thread))
	if !found {
		return false
	}
	finding.Kind, finding.Cause = UseAfterFree, ""
	const claim = "Probably a use after free: %s; that came from a block which was probably reused, as %s points to it too"
	finding.Claim = fmt.Sprintf(claim, lowerFirst(finding.Claim), owner.Text)
	own := OwnFrame(f.Thread, f.index)
	finding.addBlock(b.Start, f.Thread, own, "The block of %d bytes at %v is in use", b.Size, b.Start)
	finding.addBlock(b.Start, f.Thread, own, "%s takes it for %s", capitalised(owner), owner.Pointee.Name())
	for _, p := range pointers {
		if p.Place != heap.InFrame && p.Pointee != nil && p.Pointee.Plain().Name() == stale.Pointee.Plain().Name() {
			stale = p
			break
		}
	}
	finding.addBlock(b.Start, f.Thread, own, "%s takes it for %s", capitalised(stale), stale.Pointee.Name())
	return true
}

// inFrameFirst puts a thread's variables first, the innermost before the others, as the fault went through one of those.
func inFrameFirst(pointers []heap.Pointer, t *stack.Thread) []heap.Pointer {
	rank := func(p heap.Pointer) int {
		if p.Place == heap.InFrame && p.Thread == t {
			return p.Frame
		}
		return t.Len()
	}
	return slices.SortedStableFunc(slices.Values(pointers), func(a, b heap.Pointer) int { return rank(a) - rank(b) })
}
