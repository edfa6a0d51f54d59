package engine

import (
	"bytes"
	"cmp"
	"context"
	"iter"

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
func (s *Snapshot) SearchMemory(ctx context.Context, pattern []byte) iter.Seq[Addr] {
	const stride = 4 << 20
	return func(yield func(Addr) bool) {
		for _, chunk := range s.memory.Chunks {
			for start := chunk.Start; start < chunk.End() && len(pattern) > 0 && !chunk.Zero; start += stride {
				found, err := reading(s, func() []Addr { return s.matches(start, min(start+stride, chunk.End()), pattern) })
				if err != nil || ctx.Err() != nil {
					return
				}
				for _, addr := range found {
					if !yield(addr) {
						return
					}
				}
			}
		}
	}
}

// matches finds a pattern that begins between two addresses, even where it runs on into the next chunk.
func (s *Snapshot) matches(start, end Addr, pattern []byte) (found []Addr) {
	data := s.memory.Held(start)[:end-start]
	for at := 0; ; at++ {
		i := bytes.Index(data[at:], pattern)
		if i < 0 {
			break
		}
		at += i
		found = append(found, start+Addr(at))
	}
	for addr := end - Addr(min(len(pattern)-1, len(data))); addr < end; addr++ {
		if there, _ := s.memory.Bytes(addr, uint64(len(pattern))); bytes.Equal(there, pattern) {
			found = append(found, addr)
		}
	}
	return found
}
