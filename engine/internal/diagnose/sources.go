package diagnose

import (
	"slices"

	"cairn/engine/arch"
	"cairn/engine/internal/code/instruction"
	"cairn/engine/internal/heap"
)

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

// pointersInFrames lists the pointers in the program's innermost frames.
func (f fault) pointersInFrames() (pointers []arch.Addr) {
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
	return pointers
}

// pointersAtHand adds to those what the registers hold.
func (c *Case) pointersAtHand(f fault) []arch.Addr {
	pointers := f.pointersInFrames()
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
