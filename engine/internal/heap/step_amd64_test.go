package heap

import (
	"encoding/binary"
	"fmt"
	"os"
	"strings"
	"testing"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/image/glibc"
	"cairn/testdata/lab"
	"cairn/testdata/step"
)

// StepThrough walks the heap of testdata/heap/churn.c after each of some instructions, most of them the allocator's.
func StepThrough(t *testing.T, exe string, steps int) {
	child := step.StartChild(t, arch.AMD64, exe, "1", "0", "steps")
	child.Run(0)
	slots, table := arch.Addr(step.SymbolNamed(exe, "slots")), make([]byte, 128*16)
	maps := strings.TrimSuffix(child.Memory.Name(), "mem") + "maps"
	buffers, checked, inFlux := map[glibc.Span][]byte{}, 0, 0
	for range steps {
		child.Step()
		var regions []memory.Region
		var chunks []memory.Chunk
		var data []glibc.Span
		afterLibc := false
		for line := range strings.Lines(string(step.Must(os.ReadFile(maps)))) {
			var span glibc.Span
			_, _ = fmt.Sscanf(line, "%x-%x", &span.Start, &span.End)
			isLibc := strings.Contains(line, "/libc.so") || strings.Contains(line, "/libc-")
			if isHeap := strings.Contains(line, "[heap]"); strings.Contains(line, " rw") && (isHeap || isLibc || afterLibc) {
				if buffers[span] == nil {
					buffers[span] = make([]byte, span.End-span.Start)
				}
				step.Must(0, child.ReadMemory(span.Start, buffers[span]))
				regions = append(regions, memory.Region{Start: span.Start, End: span.End, Readable: true, Writable: true})
				chunks = append(chunks, memory.Chunk{Start: span.Start, Data: buffers[span]})
				if !isHeap {
					data = append(data, span)
				}
			}
			afterLibc = isLibc
		}
		space := memory.NewSpace(arch.AMD64, regions, chunks)
		h := walk(t.Context(), space, glibc.FindMalloc(space, data), nil, 0)
		step.Must(0, child.ReadMemory(slots, table))
		for slot := table; len(slot) > 0; slot = slot[16:] {
			start, size := arch.Addr(binary.LittleEndian.Uint64(slot)), arch.Addr(binary.LittleEndian.Uint64(slot[8:]))
			for _, addr := range []arch.Addr{start, start + size - 1} {
				if b, found := h.Find(addr); start != 0 && b.State == Freed {
					pc, _ := child.Registers().Word(arch.AMD64.PC)
					t.Fatalf("at %#x, the block in use at %v is given as %+v", pc, start, b)
				} else if found {
					checked++
				}
			}
		}
		if len(h.Damage) > 0 {
			inFlux++
		}
	}
	if checked < 100*steps || inFlux == 0 {
		t.Errorf("only %d blocks were known in %d steps, of which %d showed a change half made", checked, steps, inFlux)
	}
}

func TestNoBlockInUseIsCalledFreedInsideMalloc(t *testing.T) {
	StepThrough(t, lab.Build(t, "heap/churn.c", "gcc -w -O1 -pthread -no-pie"), 3000)
}
