package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"syscall"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/target"
	"cairn/engine/internal/image/glibc"
	"cairn/engine/internal/stack"
)

const (
	// stackReach is how far below SP a function touches the stack, as stack probes do.
	stackReach = 64 << 10
	// redZone is more than any ABI lets a function use below SP by way of another register.
	redZone = 512
)

// ownStack gives the stack that the C library allocated for a thread.
func (c *Case) ownStack(t *stack.Thread) (glibc.Stack, bool) {
	return c.libc().Stack(c.libc().Descriptor(t.Registers))
}

// inGuard reports whether an access is to the guard of the thread's own stack.
func (c *Case) inGuard(f fault) bool {
	stack, found := c.ownStack(f.Thread)
	return found && stack.Start <= f.addr && f.addr < stack.Limit
}

// growsStack reports whether an access just below a shallow stack may only have been about to make it grow.
func (c *Case) growsStack(f fault) bool {
	const shallow = 256 << 10
	size, below := c.stackAbove(f)
	return below && c.Memory.RegionAt(f.addr) == nil && size < shallow
}

// stackAbove reports whether a fault lies at the tip of the thread's stack and below its memory, and gives the stack's size.
func (c *Case) stackAbove(f fault) (size uint64, below bool) {
	reach := arch.Addr(stackReach)
	if f.access != nil && f.access.Base != c.Memory.Arch.SP && !f.in.Probe {
		reach = redZone // Any further is a stray pointer or index.
	}
	if f.addr+reach < f.frame.SP || f.addr < nullPage || f.record != nil && f.record.Number != syscall.SIGSEGV {
		return 0, false
	}
	own, known := c.ownStack(f.Thread)
	for i := f.index; i < min(f.Len(), f.index+MaxPlumbing); i++ {
		frame := f.Frame(i)
		for _, addr := range []arch.Addr{frame.SP, frame.CFA} {
			start, end := own.Limit, own.End
			if !known || addr < own.Start || addr >= own.End {
				region := c.Memory.RegionAt(addr)
				if region == nil || !region.Writable {
					continue
				}
				start, end = region.Start, region.End
			}
			if f.record != nil && f.record.Code == target.NotMapped && start <= f.addr && f.addr < min(end, max(f.frame.CFA, f.frame.SP)) {
				return 0, true // A guard within the mapping, which the map does not show. Where the stack ends is not known.
			}
			return uint64(end - start), f.addr < start && f.frame.SP < start+stackReach
		}
	}
	return 0, false
}

func (c *Case) stackOverflow(f fault, size uint64) Finding {
	finding := Overflowed(f.Thread, f.index)
	if size == 0 {
		finding.Add(f.Thread, f.index, "The fault at %v is in a guard page at the tip of the stack", f.addr)
	} else {
		finding.Add(f.Thread, f.index, "The fault at %v is below the end of the stack, which has %d KiB", f.addr, size>>10)
	}
	if used := f.frame.CFA - f.frame.SP; !finding.NameRecursion(f.Thread, f.index) && size > 0 && f.frame.CFA > f.frame.SP && uint64(used) > size/2 {
		finding.Claim = fmt.Sprintf("The stack overflowed in %s, whose frame alone takes %d KiB", Where(f.frame), used>>10)
	}
	return finding
}

// Overflowed starts the finding of a stack overflow.
func Overflowed(t *stack.Thread, start int) Finding {
	return NewFinding(StackOverflow, t, "The stack overflowed%s", InOwnFrame(t, start))
}

// NameRecursion blames an overflow on a recursion, if one takes most of the stack.
func (f *Finding) NameRecursion(t *stack.Thread, innermost int) bool {
	const named = 6
	longest := t.Stack().LongestCycle()
	start, period, repeats := longest.Start, longest.Period, longest.Repeats
	if repeats == 0 {
		return false
	}
	outermost := min(start+period*repeats, t.Len()-1)
	tip, from, to := t.Frame(min(innermost, start)).SP, t.Frame(start).SP, t.Frame(outermost).SP
	if tip != 0 && tip < from && from < to && from-tip > to-from { // The frames that it called take more.
		return false
	}
	var cycle []string
	hasScript := false // Then the interpreter's own frames are no part of the story.
	for i := start; i < start+period; i++ {
		hasScript = hasScript || t.Frame(i).Kind == stack.Interpreted
	}
	for i := start + period - 1; i >= start; i-- {
		if !t.Frame(i).Machinery || !hasScript {
			cycle = append(cycle, t.Frame(i).Title())
		}
	}
	if len(slices.Compact(slices.Clone(cycle))) == 1 { // It was inlined into itself.
		cycle, repeats = cycle[:1], len(cycle)*repeats
	}
	first := slices.Index(cycle, slices.Min(cycle)) // The same cycle reads the same wherever the stack ran out.
	cycle = slices.Concat(cycle[first:], cycle[:first+1])
	if len(cycle) > named+1 {
		cycle = append(cycle[:named], "…")
	}
	f.Cause = InRecursion
	const claim = "The stack overflowed in the recursion %s, which repeats %s%d times"
	if walked := t.Stack(); walked.StoppedEarly != "" && outermost+len(cycle) >= walked.Len() { // A minidump has only a stack's tip.
		f.Claim = fmt.Sprintf(claim, strings.Join(cycle, " → "), "at least ", repeats)
		return true
	}
	f.Claim = fmt.Sprintf(claim, strings.Join(cycle, " → "), "", repeats)
	f.Add(t, outermost, "The recursion began in %s", Where(t.Frame(outermost)))
	return true
}
