package stack

import (
	"context"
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
// It changes no result: it only makes reading those stacks one by one quicker. It gives up when ctx ends.
func (t *Target) Prepare(ctx context.Context, threads []*Thread) {
	const enoughAlike, pageSize = 16, 4096
	var sample []*Thread
	alike := map[[2]uint64]int{}
	for _, thread := range threads {
		// Of the threads that stand at one address and equally deep, a few are enough to go by.
		pc, _ := thread.Registers.Word(t.Arch.PC)
		sp, _ := thread.Registers.Word(t.Arch.SP)
		likeness := [2]uint64{pc, sp % pageSize}
		alike[likeness]++
		if alike[likeness] <= enoughAlike && thread.Task == nil {
			sample = append(sample, thread)
		}
	}
	wanted := map[arch.PC]bool{}
	for _, pcs := range Gather(t, sample, (*Thread).innerPCs) {
		for _, pc := range pcs {
			wanted[pc] = true
		}
	}
	t.prefetch(ctx, slices.Collect(maps.Keys(wanted)))
}

// innerPCs unwinds the thread with no debug information.
func (t *Thread) innerPCs() (pcs []arch.PC) {
	const enoughFrames = 1024 // Deeper ones are nearly always recursion.
	t.Visit()
	cursor := t.Start()
	for len(pcs) == 0 || len(pcs) < enoughFrames && cursor.Step() == nil {
		pcs = append(pcs, cursor.PC())
	}
	return pcs
}

// prefetch describes addresses.
func (t *Target) prefetch(ctx context.Context, pcs []arch.PC) {
	byModule := map[*module.Module][]objfile.Addr{}
	for _, pc := range pcs {
		if procedure, _ := t.Space.ProcedureAt(pc.Within()); procedure.Runtime || procedure.Signal { // DWARF is not asked about it.
			continue
		}
		if m := t.Modules.At(pc.Within()); m != nil {
			byModule[m] = append(byModule[m], m.Bias.ToFile(pc.Within()))
		}
	}
	var modules errgroup.Group
	modules.SetLimit(4 * runtime.GOMAXPROCS(0))
	for m, addrs := range byModule {
		modules.Go(func() error { return t.Read(func() { t.prefetchModule(ctx, m, addrs) }) })
	}
	_ = modules.Wait() // The snapshot keeps any error.
}

// prefetchModule has one goroutine inflate the units in order, while others parse them and inflate the other sections.
func (t *Target) prefetchModule(ctx context.Context, m *module.Module, addrs []objfile.Addr) {
	data := t.Program.DWARF(m)
	if data == nil {
		return
	}
	data.InUnitOrder(addrs)
	inOrder := data.IsSlow() && !data.IsCached()
	if inOrder {
		defer t.Program.Busy("Reading debug information for " + m.Name)()
		var passing sync.WaitGroup
		var done atomic.Bool
		last := addrs[len(addrs)-1]
		passing.Go(func() { _ = t.Read(func() { data.PassTo(last, done.Load) }) })
		defer passing.Wait()
		defer done.Store(true)
	}
	var parsers errgroup.Group
	first := m.Bias.ToProcess(addrs[0])
	parsers.Go(func() error { return t.Read(func() { m.SymbolAt(first) }) }) // Symbols tell of folded code.
	for len(addrs) > 0 {
		unit := addrs[:data.SameUnit(addrs)]
		addrs = addrs[len(unit):]
		if inOrder {
			_ = t.Read(func() { data.Inflate(ctx, unit[0]) })
		}
		if ctx.Err() != nil {
			break
		}
		parsers.Go(func() error {
			return t.Read(func() {
				for _, addr := range unit {
					t.Program.CodeAt(m.Bias.ToProcess(addr)).Line()
				}
			})
		})
	}
	_ = parsers.Wait()
}
