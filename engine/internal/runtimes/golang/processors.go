package golang

import (
	"cairn/engine/arch"
	"cairn/engine/unwind"
)

// processor is what Go's runtime does differently on one. Where a field is zero, it does no such thing or that is not known.
type processor struct {
	inDelve       bool
	reference     reference
	alignment     int         // Of what that reads.
	savesFP       bool        // A parked goroutine has its frame pointer recorded.
	vdsoByFP      bool        // The functions that call the vDSO on the thread's stack keep their frame pointer meanwhile.
	spillsAt      int         // The word from the caller's SP on where a function keeps its first argument.
	injectedFrame arch.Addr   // The room in which an injected call saves the link register.
	cCalls        []cCallSlot // Each layout that asmcgocall's frame has had.
	outerCallback int         // The word at which cgocallback saves the SP of the call back before it.

	// These step over functions whose tables are wrong.
	leaveCrosscall, leaveSigtramp func(*walker, *unwind.Cursor) error
}

// cCallSlot gives the words in which asmcgocall saves the g, and the depth in its stack.
type cCallSlot struct{ g, depth int }

var processors = map[*arch.Arch]processor{
	arch.AMD64: {
		inDelve: true, reference: ripRelative, alignment: 1, savesFP: true, vdsoByFP: true,
		cCalls:         []cCallSlot{{1, 0}, {6, 5}}, // The second is before Go 1.22.
		leaveCrosscall: (*walker).leaveAMD64Crosscall,
	},
	arch.ARM64: {
		inDelve: true, reference: arm64PageAndOffset, alignment: 4, savesFP: true, injectedFrame: 16, spillsAt: 1,
		cCalls: []cCallSlot{{0, 1}}, outerCallback: 2,
		leaveCrosscall: (*walker).leaveARM64Crosscall, leaveSigtramp: (*walker).leaveByLink,
	},
	arch.I386:    {inDelve: true, reference: absolute, alignment: 1, cCalls: []cCallSlot{{2, 1}}},
	arch.ARM:     {reference: absolute, alignment: 4, injectedFrame: 4, spillsAt: 1},
	arch.S390X:   {reference: s390xRelative, alignment: 2, injectedFrame: 8, spillsAt: 1},
	arch.PPC64LE: {reference: ppc64leHighAndLow, alignment: 4, injectedFrame: 32, spillsAt: 4},
}

// leaveAMD64Crosscall restores the registers that C expects crosscall2 to preserve, as runtime/cgo saves them.
func (w *walker) leaveAMD64Crosscall(c *unwind.Cursor) error {
	sp, registers := c.SP(), map[arch.Reg]uint64{}
	if err := c.Step(); err != nil || c.FoundBy().IsGuess() {
		return err
	}
	for i, reg := range []arch.Reg{3, 12, 13, 14, 15} {
		registers[reg] = uint64(w.word(sp, 3+i))
	}
	registers[w.memory.Arch.FP] = uint64(w.word(c.SP(), -2))
	return c.SwitchTo(c.PC(), c.SP(), registers)
}

func (w *walker) leaveARM64Crosscall(c *unwind.Cursor) error {
	sp, registers := c.SP(), map[arch.Reg]uint64{}
	for i := range 10 {
		registers[arch.Reg(19+i)] = uint64(w.word(sp, 4+i))
	}
	registers[w.memory.Arch.FP] = uint64(w.word(sp, 22))
	return c.SwitchTo(arch.PC{Addr: w.word(sp, 23), Return: true}, sp+24*8, registers)
}
