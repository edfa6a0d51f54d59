package unwind_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"cairn/engine/arch"
	"cairn/engine/unwind"
	"cairn/testdata/lab"
)

// partial are accessors that can withhold a program's unwind tables and symbols.
type partial struct {
	machine
	*unwind.Images
	tables, symbols bool
}

func (p partial) ReadMemory(addr arch.Addr, into []byte) error {
	if p.Images.ReadMemory(addr, into) == nil {
		return nil
	}
	return p.machine.ReadMemory(addr, into)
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

// call is an entry of the true call stack, which is kept by watching each instruction.
type call struct{ returnTo, sp arch.Addr }

type watcher struct {
	machine
	arch      *arch.Arch
	registers unwind.Thread
	pc, sp    arch.Addr
	link      arch.Addr
	files     *unwind.Images
	calls     []call
	called    map[arch.Addr]bool // Calls seen before, which may leave the link register as it was.
}

func (w *watcher) advance() {
	w.step()
	w.registers = w.thread()
	a, from, fromSP := w.arch, w.pc, w.sp
	word := func(reg arch.Reg) arch.Addr { return arch.Addr(a.Uint(w.registers.Bytes(reg))) }
	w.pc, w.sp = word(a.PC), word(a.SP)
	link := word(a.Return) & arch.Addr(a.CodeMask)
	if top := make([]byte, a.WordSize); a.Return == a.PC && w.sp < fromSP && w.ReadMemory(w.sp, top) == nil {
		link = arch.Addr(a.Uint(top))
	}
	if last := len(w.calls) - 1; last >= 0 && w.pc == w.calls[last].returnTo && w.sp >= w.calls[last].sp {
		w.calls = w.calls[:last]
	} else if link > from && link <= from+8 && (w.pc <= from || w.pc > link) && (link != w.link || w.called[from]) {
		w.calls, w.called[from] = append(w.calls, call{link, fromSP}), true
	}
	w.link = link
}

// compare walks from the current instruction, and says where the walk departs from the true calls.
func (w *watcher) compare(space *unwind.AddressSpace) error {
	cursor := space.Start(w.registers)
	for _, call := range slices.Backward(w.calls) {
		from := cursor
		if err := cursor.Step(); err != nil || cursor.PC().Addr != call.returnTo {
			symbol, _ := w.files.FindSymbol(from.PC().Within())
			return fmt.Errorf("from %v in %s: %v by %v, want %v (error: %w)", from.PC().Addr, symbol.Name, cursor.PC().Addr, cursor.FoundBy(), call.returnTo, err)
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
			w := &watcher{arch: target.arch, called: map[arch.Addr]bool{}}
			if target.qemu == "" {
				w.machine = startChild(t, target.arch, exe)
			} else {
				w.machine = startEmulated(t, target.arch, target.qemu, exe)
			}
			for early := w.images(); ; w.advance() {
				if symbol, _ := early.FindSymbol(w.pc); symbol.Name == "work" {
					break
				}
			}
			w.calls, w.files = w.calls[len(w.calls)-1:], w.images()
			kinds := []string{"with tables", "with symbols alone", "with neither"}
			var spaces []*unwind.AddressSpace
			for i := range kinds {
				if target.least[i] > 0 {
					spaces = append(spaces, unwind.New(target.arch, partial{w.machine, w.files, i == 0, i < 2}))
				}
			}
			var stops int
			var misses [3][]string
			for ; len(w.calls) > 0; w.advance() {
				stops++
				for i, space := range spaces {
					if err := w.compare(space); err != nil {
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
