package core

import (
	"bytes"
	"slices"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/capture/target"
)

// dropUnread takes out the zeros that older releases of gcore leave for the rest of a mapping once they meet a guard page in it,
// as every thread's stack has from glibc 2.42 on. They are told by a thread with nothing but zeros at its SP and its thread pointer.
func dropUnread(p *target.Process) {
	const enoughWhole, maxStack = 4, 1 << 30
	space, whole := p.Memory, 0
	isZeros := func(addr arch.Addr) bool {
		page, err := space.Bytes(addr&^(pageSize-1), pageSize)
		return err == nil && bytes.Count(page, []byte{0}) == pageSize
	}
	for i := 0; i < len(p.Threads) && whole < enoughWhole; i++ { // To look at thousands would make all of their pages resident.
		word, _ := p.Threads[i].Registers.Word(p.Arch.SP)
		base, _ := p.Threads[i].Registers.ThreadPointer()
		sp, region := arch.Addr(word), space.RegionAt(base)
		if region == nil || space.Held(base) == nil {
			continue
		}
		if !isZeros(base) || !isZeros(sp) && space.Held(sp) != nil {
			whole++
			continue
		}
		start := base &^ (pageSize - 1)
		if region.Start <= sp && sp < base {
			start = sp &^ (pageSize - 1)
		}
		for start > region.Start && base-start < maxStack && isZeros(start-1) {
			start -= pageSize
		}
		region.Dumped, region.Absence = uint64(start-region.Start), memory.Unread
		at := slices.IndexFunc(space.Chunks, func(c memory.Chunk) bool { return c.Start == region.Start })
		if at >= 0 && start > region.Start {
			space.Chunks[at].Data = space.Chunks[at].Data[:region.Dumped]
		} else if at >= 0 {
			space.Chunks = slices.Delete(space.Chunks, at, at+1)
		}
	}
}
