package engine

import (
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"cairn/engine/arch"
	"cairn/engine/internal/image/module"
	"cairn/engine/internal/image/objfile"
)

// Prepare reads the debug information that some threads' stacks need, in the best order and side by side.
// It changes no result: it only makes reading those stacks one by one quicker.
func (s *Snapshot) Prepare(threads []*Thread) {
	const enoughFrames = 1024 // Deeper ones are nearly always recursion.
	const enoughAlike, pageSize = 16, 4096
	_ = s.read(func() {
		wanted, walked := map[arch.PC]bool{}, map[[2]uint64]int{}
		for _, t := range threads {
			// Of the threads that stand at one address and equally deep, a few are enough to go by.
			pc, _ := t.registers.Word(s.Arch.PC)
			sp, _ := t.registers.Word(s.Arch.SP)
			likeness := [2]uint64{pc, sp % pageSize}
			if walked[likeness]++; walked[likeness] > enoughAlike || t.Goroutine {
				continue
			}
			t.visit()
			cursor := s.space.Start(t.registers)
			for i := 0; i < enoughFrames && (i == 0 || cursor.Step() == nil); i++ {
				wanted[cursor.PC()] = true
			}
		}
		s.prefetch(slices.Collect(maps.Keys(wanted)))
	})
}

// prefetch describes addresses. It runs within read.
func (s *Snapshot) prefetch(pcs []arch.PC) {
	byModule := map[*module.Module][]objfile.Addr{}
	for _, pc := range pcs {
		if m := s.modules.At(pc.Within()); m != nil {
			byModule[m] = append(byModule[m], m.Bias.ToFile(pc.Within()))
		}
	}
	var modules errgroup.Group
	modules.SetLimit(4 * runtime.GOMAXPROCS(0))
	for m, addrs := range byModule {
		modules.Go(func() error { return s.read(func() { s.prefetchModule(m, addrs) }) })
	}
	_ = modules.Wait() // The snapshot keeps any error.
}

// prefetchModule has one goroutine inflate the units in order, while others parse them and inflate the other sections.
func (s *Snapshot) prefetchModule(m *module.Module, addrs []objfile.Addr) {
	data := s.program.DWARF(m)
	if data == nil {
		return
	}
	data.InUnitOrder(addrs)
	inOrder := data.IsSlow() && !data.IsCached()
	if inOrder {
		defer s.busy("Reading debug information for " + m.Name)()
		var passing sync.WaitGroup
		var done atomic.Bool
		last := addrs[len(addrs)-1]
		passing.Go(func() { _ = s.read(func() { data.PassTo(last, done.Load) }) })
		defer passing.Wait()
		defer done.Store(true)
	}
	var parsers errgroup.Group
	first := m.Bias.ToProcess(addrs[0])
	parsers.Go(func() error { return s.read(func() { m.SymbolAt(first) }) }) // Symbols tell of folded code.
	for len(addrs) > 0 {
		unit := addrs[:data.SameUnit(addrs)]
		if addrs = addrs[len(unit):]; inOrder && !s.closed.Load() {
			data.Inflate(unit[0])
		}
		parsers.Go(func() error {
			return s.read(func() {
				for _, addr := range unit {
					s.program.CodeAt(m.Bias.ToProcess(addr)).Line()
				}
			})
		})
	}
	_ = parsers.Wait()
}
