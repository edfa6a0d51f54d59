package v8

import (
	"cairn/engine/arch"
	"cairn/engine/internal/capture/live"
	"cairn/engine/internal/image/objfile"
)

// Collect is for runtimes.Plugin. It takes the functions, scripts and code that the stacks need, by reading them.
func Collect(file *objfile.File, bias objfile.Bias) func(live.Picker) {
	if !describesV8(file) {
		return nil
	}
	h, err := newHeap(file, bias)
	if err != nil {
		return nil
	}
	counts := findOpcodes(file) // The file is not open during the pause.
	h.opcodes = func() opcodes { return counts }
	return func(p live.Picker) {
		h.memory, h.regionAt = p.Memory(), p.RegionAt
		for _, thread := range p.Threads() {
			h.collect(p, thread.Registers)
		}
	}
}

// collect has no unwinder to get past native frames. So it takes each word on a stack for a frame's pointer if it points further up,
// and for a return address if it points to code.
func (h *heap) collect(p live.Picker, registers arch.Registers) {
	const deepest = 64 << 20
	value, _ := registers.Word(processor.SP)
	sp := arch.Addr(value)
	region := h.regionAt(sp)
	if region == nil {
		return
	}
	end, seen := min(region.End, sp+deepest), map[arch.Addr]bool{}
	visit := func(addr arch.Addr, isReturn bool) {
		if addr >= sp && addr < end && addr%word == 0 {
			h.collectFrame(addr, sp)
		} else if in := h.regionAt(addr); in != nil && in.Executable && in.Path == "" && !seen[addr] {
			seen[addr] = true
			h.collectCode(p, arch.PC{Addr: addr, Return: isReturn})
		}
	}
	for reg := range processor.PC + 1 {
		value, _ := registers.Word(reg)
		visit(arch.Addr(value), reg != processor.PC)
	}
	for at := sp; at < end; at += word {
		visit(p.Word(at), true)
	}
}

func (h *heap) collectFrame(fp, sp arch.Addr) {
	if in := h.contentsAt(fp, sp); in.function != nil && in.bytecode.is("BytecodeArray") {
		h.bytecodeSite(in.function, in.bytecode.Addr, 0)
	}
}

func (h *heap) collectCode(p live.Picker, pc arch.PC) {
	switch c := h.codeAt(pc.Within()); {
	case c == nil:
		p.Take(pc.Within(), 1) // It may be a copy of the builtins, which is known by its page.
	case c.tier == baseline:
		h.reader().bytes(h.bytecodeOf(c))
	case c.tier == optimised:
		h.optimisedSites(c, pc)
	}
}
