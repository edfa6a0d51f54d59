package unwind_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"cairn/engine/arch"
	"cairn/engine/unwind"
	"cairn/testdata/lab"
	"cairn/testdata/step"
)

// partial are accessors that can withhold a program's unwind tables and symbols.
type partial struct {
	step.Machine
	*unwind.Images
	tables, symbols bool
}

func (p partial) ReadMemory(addr arch.Addr, into []byte) error {
	if p.Images.ReadMemory(addr, into) == nil {
		return nil
	}
	return p.Machine.ReadMemory(addr, into)
}

func (p partial) FindProcedure(addr arch.Addr) (*unwind.Procedure, error) {
	if !p.tables {
		return nil, nil
	}
	return p.Images.FindProcedure(addr)
}

func (p partial) FindSymbol(addr arch.Addr) (unwind.Symbol, bool) {
	symbol, found := p.Images.FindSymbol(addr)
	return symbol, found && p.symbols
}

// FindMapping adds one stack, which is all that the images leave.
func (p partial) FindMapping(addr arch.Addr) (unwind.Mapping, bool) {
	if mapping, found := p.Images.FindMapping(addr); found {
		return mapping, true
	}
	return unwind.Mapping{End: ^arch.Addr(0)}, true
}

// compare walks from the current instruction, and says where the walk departs from the true calls.
func compare(w *step.Watcher, files *unwind.Images, space *unwind.AddressSpace) error {
	cursor := space.Start(w.Registers)
	for _, call := range slices.Backward(w.Calls) {
		from := cursor
		if err := cursor.Step(); err != nil || cursor.PC().Addr != call.ReturnTo {
			symbol, _ := files.FindSymbol(from.PC().Within())
			return fmt.Errorf("from %v in %s: %v by %v, want %v (error: %w)", from.PC().Addr, symbol.Name, cursor.PC().Addr, cursor.FoundBy(), call.ReturnTo, err)
		}
	}
	return nil
}

// TestEveryInstruction stops a program at each instruction of work and its callees in the C library,
// the loader and the vDSO, and wants the true callers up to main. With -v it gives the shares.
func TestEveryInstruction(t *testing.T) {
	for _, target := range []struct {
		arch           *arch.Arch
		compiler, qemu string
		least          [3]float64 // The share to get right: with tables, with symbols alone, and with neither.
	}{
		{arch.AMD64, "gcc -O2", "", [3]float64{1, 0.99, 0.99}},
		{arch.I386, "i686-linux-gnu-gcc -O2 -static", "", [3]float64{1, 0.99, 0.99}},
		{arch.ARM64, "aarch64-linux-gnu-gcc -O2 -static", "qemu-aarch64", [3]float64{1, 0.99, 0.99}},
		{arch.S390X, "s390x-linux-gnu-gcc -O2 -static", "qemu-s390x", [3]float64{1}},
		{arch.ARM, "arm-linux-gnueabihf-gcc -O2 -static -funwind-tables", "qemu-arm", [3]float64{0.99, 0.99, 0.99}},
	} {
		t.Run(target.arch.Name, func(t *testing.T) {
			t.Parallel()
			exe := lab.Build(t, "stacks/work.c", target.compiler)
			w := step.Watch(t, target.arch, target.qemu, exe, "work")
			files := w.Files()
			kinds := []string{"with tables", "with symbols alone", "with neither"}
			var spaces []*unwind.AddressSpace
			for i := range kinds {
				if target.least[i] > 0 {
					spaces = append(spaces, unwind.New(target.arch, partial{w.Machine, files, i == 0, i < 2}))
				}
			}
			var stops int
			var misses [3][]string
			for ; len(w.Calls) > 0; w.Advance() {
				stops++
				for i, space := range spaces {
					if err := compare(w, files, space); err != nil {
						misses[i] = append(misses[i], err.Error())
					}
				}
			}
			for i := range spaces {
				share := 1 - float64(len(misses[i]))/float64(stops)
				t.Logf("%s: %d of %d stops are right, %.2f%%", kinds[i], stops-len(misses[i]), stops, 100*share)
				if distinct := slices.Compact(misses[i]); share < target.least[i] || stops < 5000 {
					t.Errorf("want %.0f%%; the first misses:\n%s", 100*target.least[i], strings.Join(distinct[:min(len(distinct), 12)], "\n"))
				}
			}
		})
	}
}
