package engine

import (
	"bytes"
	"context"
	"fmt"
	"iter"

	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/debug/names"
)

// Region is one mapping of the process.
type Region = memory.Region

// Regions lists the process's mappings by address.
func (s *Snapshot) Regions() []Region { return s.memory.Regions }

// MemoryError is how ReadMemory says which byte is missing, and why.
type MemoryError = memory.Error

// ReadMemory fills all of into from addr on, or says why it cannot.
func (s *Snapshot) ReadMemory(addr Addr, into []byte) (err error) {
	if failure := s.read(func() { err = s.memory.ReadMemory(addr, into) }); failure != nil {
		return failure
	}
	return err
}

// Describe says what lies at an address: a symbol, a place in a module, or a thread's stack. It is "" for any other.
func (s *Snapshot) Describe(addr Addr) string {
	description, _ := reading(s, func() string { return s.describe(addr) })
	return description
}

func (s *Snapshot) describe(addr Addr) string {
	addr = s.Arch.Untagged(addr)
	if symbol, offset, found := s.program.SymbolAt(addr); found && offset == 0 {
		return Printable(names.Demangle(symbol))
	} else if found {
		return fmt.Sprintf("%s+%#x", Printable(names.Demangle(symbol)), offset)
	}
	region := s.memory.RegionAt(addr)
	if m := s.modules.At(addr); m != nil && region != nil {
		return fmt.Sprintf("%s+%#x", Printable(m.Name), uint64(m.Bias.ToFile(addr)))
	}
	if thread := s.stacks.Get(s.findStacks)[region]; thread != nil {
		return fmt.Sprintf("stack of thread %d", thread.ID)
	} else if region != nil {
		return Printable(region.Path)
	}
	return ""
}

// findStacks tells which thread's stack each region is. One that holds several, as a heap can, is none's.
func (s *Snapshot) findStacks() map[*Region]*Thread {
	stacks := map[*Region]*Thread{}
	for _, thread := range s.threads {
		sp, _ := thread.registers.Word(s.Arch.SP)
		if region := s.memory.RegionAt(Addr(sp)); region != nil {
			if _, shared := stacks[region]; shared {
				thread = nil
			}
			stacks[region] = thread
		}
	}
	return stacks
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
