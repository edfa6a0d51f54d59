package heap

import (
	"encoding/binary"
	"fmt"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/image/glibc"
	"cairn/testdata/lab"
	"cairn/testdata/step"
)

// copyHeap copies a child's main arena, and the variables of its C library.
func copyHeap(child *step.Child, buffers map[glibc.Span][]byte) (*memory.Space, []glibc.Span) {
	maps := strings.TrimSuffix(child.Memory.Name(), "mem") + "maps"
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
	return memory.NewSpace(arch.AMD64, regions, chunks), data
}

// StepThrough walks the heap of testdata/heap/churn.c after each of some instructions, most of them the allocator's.
func StepThrough(t *testing.T, exe string, steps int) {
	child := step.StartChild(t, arch.AMD64, exe, "1", "0", "steps")
	child.Run(0)
	slots, table := arch.Addr(step.SymbolNamed(exe, "slots")), make([]byte, 128*16)
	buffers, checked, inFlux := map[glibc.Span][]byte{}, 0, 0
	for range steps {
		child.Step()
		space, data := copyHeap(child, buffers)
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

// FuzzWalk changes words of a small heap and of its arena. Each five bytes say which word, and what it becomes.
func FuzzWalk(f *testing.F) {
	child := step.StartChild(f, arch.AMD64, lab.Build(f, "heap/churn.c", "gcc -w -O1 -pthread -no-pie"), "1", "0", "steps")
	child.Run(0)
	space, data := copyHeap(child, map[glibc.Span][]byte{})
	var words []arch.Addr
	for _, chunk := range space.Chunks {
		for at := chunk.Start; at < chunk.End(); at += 8 {
			if space.Field(at, 0) != 0 {
				words = append(words, at)
			}
		}
	}
	for seed := range 50 {
		f.Add(rapid.SliceOfN(rapid.Byte(), 5, 100).Example(seed))
	}
	f.Fuzz(func(t *testing.T, changes []byte) {
		write := func(at, value arch.Addr) { binary.LittleEndian.PutUint64(space.Held(at), uint64(value)) }
		for ; len(changes) >= 5; changes = changes[5:] {
			pick := func(at int) arch.Addr { return words[int(binary.LittleEndian.Uint16(changes[at:]))*len(words)>>16] }
			at, other := pick(0), pick(3)
			old := space.Field(at, 0)
			choices := []arch.Addr{0, space.Field(other, 0), other, other - 8, at, glibc.Reveal(at, other), ^arch.Addr(0), old + 16, old ^ 1<<(changes[3]%64)}
			write(at, choices[int(changes[2])%len(choices)])
			defer write(at, old)
		}
		malloc := glibc.FindMalloc(space, data)
		if malloc == nil {
			return
		}
		h, end := walk(t.Context(), space, malloc, nil, fewPages), arch.Addr(0)
		for b := range h.All {
			if found, _ := h.around(b.End() - 1); b.Start < end || b.End() <= b.Start || found != b {
				t.Fatalf("%+v follows %v, and its last byte is in %+v", b, end, found)
			}
			end = b.End()
		}
	})
}
