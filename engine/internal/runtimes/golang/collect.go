package golang

import (
	"cairn/engine/arch"
	"cairn/engine/internal/capture/live"
	"cairn/engine/internal/image/objfile"
)

// Collect is for runtimes.Plugin. Go keeps its goroutines' stacks in the heap, where only their list leads to them.
func Collect(program *objfile.File, bias objfile.Bias) func(live.Picker) {
	if lineTable(program) == nil {
		return nil
	}
	for list := range program.Symbols().Named("runtime.allgs") {
		word := arch.Addr(program.Arch.WordSize)
		return func(p live.Picker) { collect(p, bias.ToProcess(list.Addr), word) }
	}
	return nil
}

// collect relies on what holds in every release: a g begins with the bounds of its stack, and has its saved SP in its eighth word.
func collect(p live.Picker, allgs, word arch.Addr) {
	const recordSize, maxStack = 512, 1 << 31
	field := func(record, index arch.Addr) arch.Addr { return p.Word(record + index*word) }
	p.Take(allgs, 2*word)
	list, count := field(allgs, 0), min(field(allgs, 1), MaxGoroutines)
	p.Take(list, count*word)
	for i := range count {
		p.Take(field(list, i), recordSize)
	}
	for i := range count {
		g := field(list, i)
		low, high, sp := field(g, 0), field(g, 1), field(g, 7)
		if sp > low && sp < high {
			low = sp
		}
		if high-low <= maxStack {
			p.TakeStack(low, high-low)
		}
	}
}
