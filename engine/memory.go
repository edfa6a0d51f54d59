package engine

import (
	"bytes"
	"cmp"
	"context"
	"iter"

	"cairn/engine/internal/base/mapfile"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/code/instruction"
)

// Region is one mapping of the process.
type Region = memory.Region

// Regions lists the process's mappings by address.
func (s *Snapshot) Regions() []Region { return s.memory.Regions }

// MemoryError is how ReadMemory says which byte is missing, and why.
type MemoryError = memory.Error

// ReadMemory fills all of into from addr on, or says why it cannot.
func (s *Snapshot) ReadMemory(addr Addr, into []byte) error {
	return s.try(func() error { return s.memory.ReadMemory(addr, into) })
}

// Describe says what lies at an address: a symbol, a place in a module, a freed block or a thread's stack. It is "" for any other.
func (s *Snapshot) Describe(addr Addr) string {
	description, _ := reading(s, func() string { return s.target.Describe(addr) })
	return description
}

// IntelSyntax writes an instruction as Intel does. One of another processor's stays as it is.
func (s *Snapshot) IntelSyntax(in Instruction) string {
	text, _ := reading(s, func() string { return instruction.Intel(s.memory, in.Address) })
	return cmp.Or(text, in.Text)
}

// SearchMemory yields each address at which the snapshot holds a pattern, in order.
// A pattern of zeros is not found in the pages that the process never touched.
func (s *Snapshot) SearchMemory(ctx context.Context, pattern []byte) iter.Seq[Addr] {
	const stride = 4 << 20
	return func(yield func(Addr) bool) {
		var done Addr
		for chunk := range s.memory.Filled(0) {
			for start := chunk.Start; start < chunk.End() && len(pattern) > 0; start = done {
				end := start + min(stride, chunk.End()-start)
				found, err := reading(s, func() []Addr { return s.matches(done, start, chunk.Data[start-chunk.Start:end-chunk.Start], pattern) })
				if err != nil || ctx.Err() != nil {
					return
				}
				for _, addr := range found {
					if !yield(addr) {
						return
					}
				}
				done = end
			}
		}
	}
}

// matches finds a pattern that has a byte in the data at start, and does not begin before done.
func (s *Snapshot) matches(done, start Addr, data, pattern []byte) (found []Addr) {
	across := func(from, to Addr) {
		for addr := from; addr < to; addr++ {
			if there, _ := s.memory.Bytes(addr, uint64(len(pattern))); bytes.Equal(there, pattern) {
				found = append(found, addr)
			}
		}
	}
	end, overlap := start+Addr(len(data)), Addr(len(pattern)-1)
	defer mapfile.Shed(data)
	if pattern[0] == 0 { // It may begin in zeros that were passed over.
		across(start-min(overlap, start-min(done, start)), start)
	}
	for at := 0; ; at++ {
		i := bytes.Index(data[at:], pattern)
		if i < 0 {
			break
		}
		at += i
		found = append(found, start+Addr(at))
	}
	across(end-min(overlap, end-start), end)
	return found
}
