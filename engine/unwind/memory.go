package unwind

import "cairn/engine/arch"

// ReadMemory reads the target's memory as the cursor sees it, which is with a sample's stack in place.
func (c *Cursor) ReadMemory(addr arch.Addr, into []byte) error {
	if sample, sampled := c.thread.(*Sample); sampled {
		if data := within(sample.Stack, sample.StackStart, addr); len(data) >= len(into) {
			copy(into, data)
			return nil
		}
	}
	if err := c.space.target.ReadMemory(addr, into); err != nil {
		return unreadable(err)
	}
	return nil
}

func (c *Cursor) wordAt(addr arch.Addr) (uint64, error) {
	a := c.space.arch
	data := within(c.stack, c.stackStart, addr)
	if len(data) < a.WordSize {
		data = c.view(addr)
	}
	if len(data) < a.WordSize {
		word, err := c.space.pointerAt(addr)
		return uint64(word), err
	}
	return a.Uint(data[:a.WordSize]), nil
}

// view gives the memory from addr on that is at hand in place, and keeps it for the next read.
func (c *Cursor) view(addr arch.Addr) []byte {
	if sample, sampled := c.thread.(*Sample); sampled {
		c.stack, c.stackStart = sample.Stack, sample.StackStart
	} else if c.space.viewer != nil {
		// Saved registers lie below the return address, so begin at the frame's lowest address where that is held.
		for _, c.stackStart = range [...]arch.Addr{min(c.sp, addr), addr} {
			c.stack, _ = c.space.viewer.View(c.stackStart) // ReadMemory gives the reason for a failure.
			if len(within(c.stack, c.stackStart, addr)) > 0 {
				break
			}
		}
	}
	return within(c.stack, c.stackStart, addr)
}

// within gives the part from addr on of data, which lies at start.
func within(data []byte, start, addr arch.Addr) []byte {
	return data[min(uint64(addr-start), uint64(len(data))):]
}
