package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"syscall"

	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/capture/target"
	"cairn/engine/internal/code/instruction"
)

// nullPage is the low memory that a null pointer, plus a member's offset, leads to.
const nullPage = 4096

func (c *Case) badAccess(f fault) Finding {
	if size, below := c.stackAbove(f); below {
		return c.stackOverflow(f, size)
	}
	verb, where := "Accessed memory", culprit(f.Thread, f.index)
	if f.access != nil && f.access.Writes {
		verb = "Wrote"
	} else if f.access != nil {
		verb = "Read"
	}
	terms := c.termsOf(f)
	pointer, hasPointer := pointerAmong(terms)
	var finding Finding
	switch {
	case c.throughNull(f, terms):
		finding = NewFinding(NullDereference, f.Thread, "%s through a null pointer in %s", verb, where)
	case c.pastNull(f, terms):
		finding = NewFinding(NullDereference, f.Thread, "%s at %v, just past a null pointer, in %s", verb, f.addr, where)
	default:
		why, cause := c.whyBad(f)
		finding = NewFinding(BadAddress, f.Thread, "%s at %v, %s, in %s", verb, f.addr, why, where)
		finding.Cause = cause
	}
	if f.access != nil && !f.access.Reads { // To update is to read first, whether the compiler makes one instruction of it or two.
		finding.Cause = strings.TrimSpace(finding.Cause + " write")
	}
	if f.access != nil {
		finding.Add(f.Thread, f.index, "The instruction %s touches %v", f.in.Text, f.addr)
	} else {
		finding.Add(f.Thread, f.index, "The kernel reports a fault at %v here", f.addr)
	}
	// A pointer to memory in order is not at fault: what was added to it is.
	if hasPointer && (len(terms) == 1 || !c.permits(arch.Addr(pointer.value), *f.access)) {
		register, holds := c.Memory.Arch.RegisterName(pointer.reg), c.pointerText(pointer.value)
		is, has := "is", "holds"
		if now, err := f.frame.Register(pointer.reg); err != nil || now != pointer.value { // The address was computed from it since.
			is, has = "was", "held"
		}
		finding.Add(f.Thread, f.index, "%s %s %s", register, is, holds)
		if pointer.name != "" {
			finding.Claim += ": " + pointer.name + " is " + holds
			finding.Add(f.Thread, f.index, "%s %s %s", register, has, pointer.name)
		}
	}
	if own := OwnFrame(f.Thread, f.index); own != f.index {
		finding.Add(f.Thread, own, "%s made the call", f.Frame(own).Title())
	}
	return finding
}

func (c *Case) pointerText(pointer uint64) string {
	switch {
	case pointer == 0:
		return "null"
	case c.signed(pointer) == -1:
		return "-1, as MAP_FAILED is"
	}
	return fmt.Sprintf("%#x", pointer)
}

func (c *Case) signed(word uint64) int64 { return binread.SignExtend(word, 8*c.Arch.WordSize) }

// pointerAmong picks the term that is the pointer: one that the source declares so, or else the only one that is not scaled.
func pointerAmong(terms []term) (term, bool) {
	if i := slices.IndexFunc(terms, func(t term) bool { return t.isPointer }); i >= 0 {
		return terms[i], true
	}
	plain := slices.DeleteFunc(slices.Clone(terms), func(t term) bool { return t.scaled })
	if len(plain) != 1 {
		return term{}, false
	}
	return plain[0], true
}

// throughNull reports whether the address was made from a pointer that is 0.
func (c *Case) throughNull(f fault, terms []term) bool {
	const largestOffset = 1 << 22 // Any more is an array's own address, and the register an index.
	pointer, found := pointerAmong(terms)
	switch {
	case c.Memory.RegionAt(f.addr) != nil, !pointer.isPointer && f.frame.Library && c.holdsFailedMapping(f): // strlen rounds down.
		return false
	case !found:
		return f.addr == 0 && !wraps(terms)
	}
	return pointer.value == 0 && (pointer.isPointer || max(f.access.Offset, -f.access.Offset) < largestOffset)
}

// wraps reports whether a sum that came out low has a term that is not.
func wraps(terms []term) bool {
	return slices.ContainsFunc(terms, func(t term) bool { return t.value >= nullPage })
}

// pastNull reports whether an address is that of a member of a null pointer, which was worked out earlier.
// MAP_FAILED plus an offset is as low, but is misaligned, and is often still to be seen in a variable.
func (c *Case) pastNull(f fault, terms []term) bool {
	if f.addr >= nullPage || wraps(terms) || c.Memory.RegionAt(f.addr) != nil {
		return false
	}
	if f.access != nil && !f.frame.Library && f.access.Size <= c.Memory.Arch.WordSize && int(f.addr)%f.access.Size != 0 {
		return slices.ContainsFunc(terms, func(t term) bool { return t.value == 0 })
	}
	return !c.holdsFailedMapping(f)
}

// holdsFailedMapping reports whether a pointer in the program's innermost frames is MAP_FAILED.
func (c *Case) holdsFailedMapping(f fault) bool {
	return slices.ContainsFunc(f.pointersInFrames(), func(held arch.Addr) bool { return c.signed(uint64(held)) == -1 })
}

// whyBad says why an access was refused. Where a stray pointer lands is chance, so only some reasons are causes of their own.
func (c *Case) whyBad(f fault) (why, cause string) {
	region, code := c.Memory.RegionAt(f.addr), signalCode{}
	if f.record != nil {
		code = signalCode{f.record.Number, f.record.Code}
	}
	switch code {
	case signalCode{syscall.SIGSEGV, target.KeyForbids}:
		return "which a protection key forbids", "protection key"
	case signalCode{syscall.SIGSEGV, target.WrongTag}:
		return "whose tag is not the pointer's", "tag"
	case signalCode{syscall.SIGBUS, target.Misaligned}:
		return "which is misaligned", "misaligned"
	case signalCode{syscall.SIGBUS, target.MemoryDamaged}, signalCode{syscall.SIGBUS, target.DeviceFailed}:
		return "where the hardware failed", "hardware"
	case signalCode{syscall.SIGBUS, target.NoPage}:
		if region == nil || region.Path == "" {
			return "for which the kernel could get no page", "SIGBUS"
		}
		// The file's size at that moment is not recorded.
		return "which lies beyond the end of the mapped file " + region.Path + ", or where its file system was full or failed", "SIGBUS"
	}
	switch {
	case region == nil && code.code == target.NotPermitted: // gcore leaves such mappings out.
	case region == nil:
		return "which is not mapped", ""
	case region.FlagsUnknown:
	case !region.Readable && !region.Writable:
		return "which is closed to all access", ""
	case !region.Writable && (f.access == nil || f.access.Writes):
		return "which is read-only", "read-only"
	case code.code == target.NotMapped || c.inGuard(f):
		return "which is a guard page", ""
	}
	return "which the processor refused", ""
}

// termsOf gives the registers' values that were added up to make the address of a fault.
func (c *Case) termsOf(f fault) []term {
	if f.access == nil || f.access.Base == instruction.None && f.access.Index == instruction.None {
		return nil
	}
	t := c.traceTo(f.frame)
	addr, _ := f.access.Address(f.frame.Register, c.Memory.Arch.WordSize)
	return t.terms(*f.access, len(t.code), uint64(addr))
}
