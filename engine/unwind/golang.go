package unwind

import (
	"strings"

	"cairn/engine/arch"
)

// correctForGo amends a step, which may be nil, where the tables of a Go program say nothing of what its runtime does with stacks.
func (s *AddressSpace) correctForGo(t *step, pc arch.PC) *step {
	if s.namer == nil {
		return t
	}
	symbol, _ := s.namer.FindSymbol(pc.Within())
	switch name := strings.TrimSuffix(symbol.Name, ".abi0"); {
	case t != nil && (name == "runtime.sigpanic" || name == "runtime.asyncPreempt"): // A signal handler made these look called.
		t.interrupted = true
	case !pc.Return:
	case (name == "runtime.systemstack" || name == "runtime.asmcgocall") && s.arch == arch.AMD64:
		t = s.compile(s.frameRecordAt(s.arch.FP, 0), ByFramePointer)
		t.switches = true // Back to the goroutine's stack.
	case name == "runtime.systemstack", name == "runtime.asmcgocall", name == "runtime.mcall", name == "runtime.morestack", name == "runtime.goexit", name == "runtime.clone":
		t = s.compile(outermostState(s.arch), ByCFI)
	}
	return t
}
