package golang

import (
	"cmp"
	"reflect"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/live"
	"cairn/engine/internal/image/objfile"
	"cairn/engine/internal/runtimes/records"
)

// Collect is for runtimes.Plugin. Go keeps its goroutines' stacks in the heap, where only their list leads to them.
func Collect(program *objfile.File, bias objfile.Bias) func(live.Picker) {
	l, err := readLayout(readTable(program, bias))
	if err != nil {
		return nil
	}
	labels := l.labelsKind()
	l.types = nil // The file is not open during the pause.
	return func(p live.Picker) {
		s := &scheduler{layout: l, memory: p.Memory(), bias: bias}
		s.labelKind.Get(func() reflect.Kind { return labels })
		s.collect(p)
	}
}

// collect asks for the records and then for the stacks, each all at once.
func (s *scheduler) collect(p live.Picker) {
	const maxStack = 1 << 31
	array, count, _ := s.list()
	word := arch.Addr(s.memory.Arch.WordSize)
	all := make([]arch.Addr, min(count, MaxGoroutines))
	p.Take(array, arch.Addr(len(all))*word)
	for i := range all {
		all[i] = p.Word(array + arch.Addr(i)*word)
	}
	for _, g := range all {
		p.Take(g, arch.Addr(s.gSize))
	}
	var stacks [][2]arch.Addr
	var running []arch.Addr
	labelSets := map[arch.Addr]bool{}
	for _, g := range all {
		field := func(m records.Member) arch.Addr { return p.Word(g + arch.Addr(m.Offset)) }
		low, high, sp, m := field(s.low), field(s.high), field(s.sp), field(s.thread)
		if thread := cmp.Or(m, field(s.lockedTo)); thread != 0 {
			running = append(running, thread)
		}
		if m == 0 && sp > low && sp < high { // The saved SP of one that is running may be stale.
			low = sp
		}
		if high-low <= maxStack {
			stacks = append(stacks, [2]arch.Addr{low, high - low})
		}
		labelSets[field(s.labels)] = true
	}
	for _, stack := range stacks {
		p.TakeStack(stack[0], stack[1])
	}
	for _, m := range running {
		p.Take(m, arch.Addr(s.mSize))
		p.Take(s.pointer(m, s.g0), arch.Addr(s.gSize))
		p.Take(s.pointer(m, s.signalG), arch.Addr(s.gSize))
	}
	for set := range labelSets {
		s.labelsAt(set)
	}
}
