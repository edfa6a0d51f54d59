package unwind

import (
	"slices"

	"cairn/engine/arch"
)

// A cursor tracks where registers are saved in a fixed number of slots, so that it is a plain value.
// Every preserved register has one, and so do as many other integer registers as fit.
type (
	slot    uint8
	slotSet uint32
)

const (
	slotCount      = 28
	pcSlot    slot = 0
	spSlot    slot = 1
	noSlot    slot = 0xff
)

// slots is an architecture's assignment of registers to slots.
type slots struct {
	registers                    []arch.Reg
	preserved, perThread, floats slotSet
}

func assignSlots(a *arch.Arch) slots {
	s := slots{registers: []arch.Reg{a.PC, a.SP}, preserved: 1<<pcSlot | 1<<spSlot}
	add := func(r *arch.Register) {
		if len(s.registers) == slotCount || s.of(r.Number) != noSlot {
			return
		}
		bit := slotSet(1) << len(s.registers)
		s.registers = append(s.registers, r.Number)
		if r.Preserved {
			s.preserved |= bit
		}
		if r.PerThread {
			s.perThread |= bit
		}
		if r.Float {
			s.floats |= bit
		}
	}
	add(a.Register(a.Return))
	for _, preserved := range []bool{true, false} {
		for _, r := range a.Registers {
			if r.Preserved == preserved && (preserved || !r.Float) {
				add(&r)
			}
		}
	}
	return s
}

func (s *slots) of(reg arch.Reg) slot { return slot(slices.Index(s.registers, reg)) }

func (set slotSet) has(s slot) bool { return set>>s&1 != 0 }
