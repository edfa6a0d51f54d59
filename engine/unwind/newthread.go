package unwind

import (
	"bytes"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/code/codeflow"
)

// afterCloneReach is how far behind its system call clone has told the new thread from the old.
const afterCloneReach = 32

// followsClone reports whether pc is just behind the system call that starts a thread on a stack of its own.
// Both threads run that code, and its tables, if it has any, describe only the old one.
func (s *AddressSpace) followsClone(pc arch.Addr) bool {
	code := make([]byte, afterCloneReach)
	if s.target.ReadMemory(pc-afterCloneReach, code) != nil {
		return false
	}
	for _, instruction := range s.arch.Syscall.Instructions {
		if i := bytes.LastIndex(code, []byte(instruction)); i >= 0 && s.isCloneAt(pc-afterCloneReach+arch.Addr(i), pc) {
			return true
		}
	}
	return false
}

// isCloneAt tells clone's system call by its name, or in a stripped library by the code with no caller that it leads to.
func (s *AddressSpace) isCloneAt(call, pc arch.Addr) bool {
	if symbol, found := s.symbolAt(pc); found {
		name := strings.TrimLeft(strings.TrimPrefix(strings.TrimSuffix(symbol.Name, ".abi0"), "runtime."), "_")
		return symbol.Start <= call && (name == "clone" || name == "clone3")
	}
	for addr := pc + 1; addr < call+afterCloneReach; addr++ {
		if procedure, _ := s.find(addr); procedure != nil && procedure.Start > pc {
			state, err := procedure.StateAt(procedure.Start)
			rule, _ := state.Rule(state.Return)
			if err != nil || rule.Kind != Undefined {
				return false
			}
			_, reach := s.code().FromEntry(call, arch.PC{Addr: procedure.Start})
			return reach == codeflow.Reached
		}
	}
	return false
}

// isNewThread reports whether the frame is that of a thread which has only just begun, and so has no caller.
func (c *Cursor) isNewThread() bool {
	if !c.plan.cloning {
		return false
	}
	result, err := c.Register(c.space.arch.Syscall.Result)
	return err == nil && result == 0
}
