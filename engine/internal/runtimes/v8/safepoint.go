package v8

import (
	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
)

// safepoint is a call in optimised code, after which that may be deoptimised.
type safepoint struct {
	behind int // The offset of its return address.
	point  int // Its index in the data for deoptimisation.
}

// safepointAt finds one by its return address. Once code is thrown away, its frames return to a way out instead.
func (h *heap) safepointAt(c *code, addr arch.Addr) (s safepoint, found bool) {
	s, found = c.safepoints.Get(func() map[int]safepoint {
		// Newer releases put the frame's size first. Maglev adds counts of slots to the header, and one to each entry.
		for _, form := range []safepointForm{{0, 0, 0}, {4, 0, 0}, {4, 4, 2}, {4, 4, 1}, {0, 8, 1}, {0, 4, 1}} {
			if all := form.read(c.metadata, len(c.instructions)); all != nil {
				return all
			}
		}
		return nil
	})[int(addr-c.start)]
	return s, found
}

// safepointForm is the bytes that a table has besides those that all have.
type safepointForm struct{ beforeHeader, afterHeader, inEntry uint64 }

// read gives nil unless the table has this form: its entries ascend, and each way out lies behind all calls.
func (f safepointForm) read(data []byte, codeSize int) map[int]safepoint {
	table := binread.New(data, processor.Format)
	table.Skip(f.beforeHeader)
	count, sizes := int(table.U32()), table.U32()
	table.Skip(f.afterHeader)
	registersSize, pcSize, indexSize := uint64(sizes>>1&7), int(sizes>>4&7), int(sizes>>7&7)
	if sizes&1 == 0 || pcSize == 0 || indexSize == 0 || max(pcSize, indexSize) > 4 || count == 0 || count > codeSize {
		return nil
	}
	all, last, lastExit := map[int]safepoint{}, 0, 0
	for range count {
		pc, index, exit := int(table.Uint(pcSize)), table.Uint(indexSize), int(table.Uint(pcSize))-1
		table.Skip(f.inEntry + registersSize)
		if table.Err() != nil || pc <= last || max(pc, exit) > codeSize || (index == 0) != (exit < 0) {
			return nil
		}
		last = pc
		if exit < 0 {
			continue
		}
		if exit <= lastExit || exit < pc {
			return nil
		}
		all[pc], lastExit = safepoint{pc, int(index) - 1}, exit
		all[exit] = all[pc]
	}
	if len(all) == 0 {
		return nil
	}
	return all
}
