package live

import (
	"cairn/engine/arch"
	"cairn/engine/internal/base/mapfile"
	"cairn/engine/internal/image/objfile"
)

// These bound what is read from the process.
const maxGoroutines, maxGoStack = 1 << 22, 1 << 31

// takeGoroutines takes each goroutine's record and stack, which Go keeps in its heap and moves at will.
// In every release a g begins with the bounds of its stack, and has its saved SP in its eighth word.
func (p *picker) takeGoroutines(allgs arch.Addr) (stacks []span) {
	const recordSize = 512
	word := arch.Addr(p.arch.WordSize)
	field := func(record, index arch.Addr) arch.Addr { return p.word(record + index*word) }
	p.takeNow(span{allgs, allgs + 2*word})
	list, count := field(allgs, 0), min(field(allgs, 1), maxGoroutines)
	p.takeNow(span{list, list + count*word})
	for i := range count {
		p.takeObject(span{field(list, i), field(list, i) + recordSize})
	}
	p.flush()
	for i := range count {
		g := field(list, i)
		stack, sp := span{field(g, 0), field(g, 1)}, field(g, 7)
		if sp > stack.start && sp < stack.end {
			stack.start = sp
		}
		if stack.end-stack.start <= maxGoStack && p.mappingAt(stack.start) != nil {
			p.takeObject(stack)
			stacks = append(stacks, stack)
		}
	}
	p.flush()
	return stacks
}

// findGoroutines gives the address of runtime.allgs in a Go program that has its symbols, or 0.
func findGoroutines(t task, entry arch.Addr) (addr arch.Addr) {
	_ = withExecutable(t, func(file *objfile.File) {
		if file.GoLineTable() != nil {
			for symbol := range file.Symbols().Named("runtime.allgs") {
				addr = (objfile.Bias(entry) - objfile.Bias(file.Entry)).ToProcess(symbol.Addr)
			}
		}
	})
	return addr
}

func withExecutable(t task, use func(*objfile.File)) error {
	mapped, err := mapfile.Open(t.path("exe"))
	if err != nil {
		return err
	}
	defer mapped.Close()
	return mapfile.Guard(func() error {
		file, err := objfile.Parse(mapped.Path, mapped.Data)
		if err == nil {
			defer file.Close()
			use(file)
		}
		return err
	})
}
