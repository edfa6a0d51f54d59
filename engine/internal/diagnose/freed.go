package diagnose

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/base/printable"
	"cairn/engine/internal/code/instruction"
	"cairn/engine/internal/debug/dwarf"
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

// withHeap adds what the heap says of some findings. A large heap is walked only if the way to a fault led through it.
func (c *Case) withHeap(found []Finding) []Finding {
	for i := range found {
		finding := &found[i]
		if c.Blocks == nil || len(finding.Evidence) == 0 || finding.Evidence[0].Thread == nil {
			continue
		}
		switch finding.Kind {
		case HeapCorruption:
			c.addDamage(finding)
		case NullDereference, BadAddress, BadJump:
			f := c.faultAt(finding.Evidence[0].Thread, finding.Evidence[0].Frame)
			if !c.faultInAllocator(f, finding) && !c.useAfterFree(f, finding) {
				c.damageBeside(f, finding)
			}
		}
	}
	return found
}

// addBlock adds evidence that leads to a block as well as to a frame.
func (f *Finding) addBlock(block arch.Addr, t *stack.Thread, frame int, format string, args ...any) {
	f.Evidence = append(f.Evidence, Evidence{Text: printable.String(fmt.Sprintf(format, args...)), Thread: t, Frame: frame, Block: block})
}

func lowered(claim string) string { return strings.ToLower(claim[:1]) + claim[1:] }

// useAfterFree restates a fault whose address came from a block that is freed, or that seems to have been handed out again.
func (c *Case) useAfterFree(f fault, finding *Finding) bool {
	traced, atHand := c.readsBefore(f), c.pointersAtHand(f)
	if finding.Kind == NullDereference { // Zeros are everywhere, so only the code can tell which one it was.
		atHand = nil
	}
	if !slices.ContainsFunc(slices.Concat(traced, atHand), c.Blocks.InArena) {
		return false
	}
	h, _ := c.Blocks.Walk(context.Background())
	sources := c.sourcesOf(f, h, traced, atHand)
	for _, from := range sources {
		if b, _ := h.Find(from.at); b.State == heap.Freed {
			c.restateFreed(f, finding, b, from)
			return true
		}
	}
	// A null member is the commonest crash of all, and seldom a sign of reuse. It is not worth a long search.
	if main := c.Modules.Main(); finding.Kind == NullDereference && (!c.Blocks.IsSmall() || main == nil || isLarge(main.DWARF())) {
		return false
	}
	return len(sources) > 0 && c.restateReused(f, finding, sources[0])
}

func isLarge(data *dwarf.Data) bool { return data != nil && data.Size() > dwarf.Large }

func (c *Case) restateFreed(f fault, finding *Finding, b heap.Block, from source) {
	verdict, came := "Use after free", "came"
	if !from.traced || b.IsTop() {
		verdict, came = "Probably a use after free", "probably came"
	}
	finding.Kind, finding.Cause = UseAfterFree, ""
	finding.Claim = fmt.Sprintf("%s: %s; that %s from a freed block", verdict, lowered(finding.Claim), came)
	own := OwnFrame(f.Thread, f.index)
	finding.addBlock(b.Start, f.Thread, own, "The block of %d bytes at %v is free, and is %s", b.Size, b.Start, b.Whereabouts())
	census, err := c.Blocks.Census(context.Background())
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
		finding.addBlock(b.Start, f.Thread, own, "%s still points to it", capitalised(p.Text, p))
	}
}

// capitalised starts a sentence with the words for a pointer, unless they begin with a name.
func capitalised(text string, p heap.Pointer) string {
	if p.Name != "" && strings.HasPrefix(text, p.Name) {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

func (c *Case) restateReused(f fault, finding *Finding, from source) bool {
	census, err := c.Blocks.Census(context.Background())
	if err != nil {
		return false
	}
	b, found := census.Find(from.at)
	if !found {
		return false
	}
	pointers, _ := census.PointersTo(b, maxPointers)
	stale, owner, found := census.Rivals(b, uint64(from.at-b.Start), inFrameFirst(pointers, f.Thread))
	if !found {
		return false
	}
	finding.Kind, finding.Cause = UseAfterFree, ""
	const claim = "Probably a use after free: %s; that came from a block which was probably reused, as %s points to it too"
	finding.Claim = fmt.Sprintf(claim, lowered(finding.Claim), owner.Text)
	own := OwnFrame(f.Thread, f.index)
	finding.addBlock(b.Start, f.Thread, own, "The block of %d bytes at %v is in use", b.Size, b.Start)
	finding.addBlock(b.Start, f.Thread, own, "%s takes it for %s", capitalised(owner.Text, owner), owner.Pointee.Name())
	for _, p := range pointers {
		if p.Place != heap.InFrame && p.Pointee != nil && p.Pointee.Plain().Name() == stale.Pointee.Plain().Name() {
			stale = p
			break
		}
	}
	finding.addBlock(b.Start, f.Thread, own, "%s takes it for %s", capitalised(stale.Text, stale), stale.Pointee.Name())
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

// readsBefore lists where the code read the pointers that led to a fault, the last first.
func (c *Case) readsBefore(f fault) (reads []arch.Addr) {
	registers := []arch.Reg{f.in.Source}
	if f.in.Kind != instruction.Call && f.in.Kind != instruction.Jump {
		registers = nil
	}
	for _, access := range f.in.Accesses {
		addr, known := access.Address(f.frame.Register, c.Arch.WordSize)
		if !c.permits(addr, access) || !known {
			registers = append(registers, access.Base, access.Index)
		} else if f.in.Kind == instruction.Call || f.in.Kind == instruction.Jump { // It has read where to go.
			reads, registers = append(reads, addr), append(registers, access.Base)
		}
	}
	t := c.traceTo(f.frame)
	for _, reg := range registers {
		if reg == instruction.None {
			continue
		}
		held, err := f.frame.Register(reg)
		origin := f.frame.OriginOf(reg, f.frame.PC.Addr)
		if err == nil && origin != nil && origin.Name == "" && c.Memory.Field(origin.From, 0) == arch.Addr(held) {
			for ; origin != nil && origin.Name == ""; origin = origin.Base {
				reads = append(reads, origin.From)
			}
		}
		reads = append(reads, t.reads(reg, len(t.code))...)
	}
	return reads
}

// reads follows a register back through the instructions just before, and lists where they read.
func (t trace) reads(reg arch.Reg, before int) (reads []arch.Addr) {
	at := t.writer(reg, before)
	if reg == instruction.None || at < 0 {
		return nil
	}
	switch in := t.code[at]; {
	case in.Kind == instruction.Copy:
		return t.reads(in.Source, at)
	case in.Kind == instruction.Load:
		if addr, known := t.address(at); known {
			reads = []arch.Addr{addr}
		}
		return append(reads, t.reads(in.Accesses[0].Base, at)...)
	case in.Sum != nil:
		return t.reads(in.Sum.Base, at)
	}
	return nil
}

// pointersAtHand lists the pointers in the program's innermost frames, and what the registers hold.
func (c *Case) pointersAtHand(f fault) (pointers []arch.Addr) {
	const framesSearched = 3
	own := OwnFrame(f.Thread, f.index)
	for i := own; i < min(own+framesSearched, f.Len()); i++ {
		for _, v := range f.Frame(i).Objects() {
			if v.Type == nil || !isPointer(v.Type.Plain()) {
				continue
			}
			if held, err := v.Uint(); err == nil {
				pointers = append(pointers, arch.Addr(held))
			}
		}
	}
	for _, register := range c.Arch.Registers {
		if held, err := f.frame.Register(register.Number); err == nil && !register.Float {
			pointers = append(pointers, arch.Addr(held))
		}
	}
	return pointers
}

// refused lists the addresses at which a fault's instruction cannot go on.
func (c *Case) refused(f fault) (addresses []arch.Addr) {
	if !c.executable(f.frame.PC.Addr) {
		return []arch.Addr{f.frame.PC.Addr}
	}
	if signal := c.Process.Signal; f.index == 0 && signal != nil && signal.IsFault() {
		addresses = append(addresses, signal.Addr)
	}
	for _, access := range f.in.Accesses {
		if addr, known := access.Address(f.frame.Register, c.Arch.WordSize); known && !c.permits(addr, access) {
			addresses = append(addresses, addr)
		}
	}
	if to, known := c.operand(f.in, f.frame.Register); known && (f.in.Kind == instruction.Call || f.in.Kind == instruction.Jump) {
		addresses = append(addresses, arch.Addr(to))
	}
	return addresses
}

// sourcesOf lists the words of blocks that the code read on its way to a fault, and then those near a pointer at hand that would lead there.
func (c *Case) sourcesOf(f fault, h *heap.Heap, traced, atHand []arch.Addr) (sources []source) {
	const mostWords, roundedDown = 128, 64 // strlen and its kin round an address down.
	for _, at := range traced {
		if _, found := h.Find(c.Arch.Untagged(at)); found {
			sources = append(sources, source{c.Arch.Untagged(at), true})
		}
	}
	refused, word := c.refused(f), arch.Addr(c.Arch.WordSize)
	leadsThere := func(value arch.Addr) bool {
		near := func(addr arch.Addr) bool { return addr-value+roundedDown < nullPage }
		return value >= nullPage && slices.ContainsFunc(refused, near) && c.Memory.RegionAt(value) == nil
	}
	for _, pointer := range atHand {
		pointer = c.Arch.Untagged(pointer)
		b, found := h.Find(pointer)
		for at := pointer &^ (word - 1); found && at < min(b.End(), pointer+mostWords*word); at += word {
			value := c.Memory.Field(at, 0)
			if leadsThere(value) || at == pointer && b.State == heap.Freed && c.isTableOf(value, f.frame.PC.Addr) {
				sources = append(sources, source{at, false})
			}
		}
	}
	return sources
}

// isTableOf reports whether a virtual call through what an object holds for its table would have left the code for pc.
func (c *Case) isTableOf(table, pc arch.Addr) bool {
	const mostMethods = 32
	for i := 0; i < mostMethods && !c.executable(pc); i++ {
		if method, err := c.Memory.Pointer(table.Add(int64(i * c.Arch.WordSize))); err == nil && method == pc {
			return true
		}
	}
	return false
}
