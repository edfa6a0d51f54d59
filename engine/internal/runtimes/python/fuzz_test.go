package python

import (
	"encoding/binary"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/live"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/stack"
	"cairn/testdata/lab"
)

// overlay gives a space like another, but for some words. It notes in read those that are asked for.
func overlay(space *memory.Space, words map[arch.Addr]uint64, read map[arch.Addr]bool) *memory.Space {
	const block = 256
	damaged := map[arch.Addr][]byte{}
	for addr, held := range words {
		if damaged[addr/block] == nil {
			data, _ := space.Bytes(addr&^(block-1), block)
			damaged[addr/block] = append(slices.Clone(data), make([]byte, block-len(data))...)
		}
		binary.LittleEndian.PutUint64(damaged[addr/block][addr%block:], held)
	}
	over := memory.NewSpace(space.Arch, []memory.Region{{End: ^arch.Addr(0), Readable: true}}, nil)
	over.FromFile = func(_ *memory.Region, addr arch.Addr) []byte {
		if data := damaged[addr/block]; data != nil {
			return data[addr%block:]
		}
		data, _ := space.View(addr)
		if read != nil && data != nil {
			read[addr&^(word-1)] = true
		}
		return data[:min(len(data), int(block-addr%block))]
	}
	return over
}

// readAll reads every frame, task and value, and counts the frames.
func readAll(space *memory.Space, e exports) int {
	h, err := recognise(space, e)
	if err != nil {
		return 0
	}
	c := collection{heap: h, seen: map[arch.Addr]bool{}}
	frames := c.takeFrames()
	c.takeValues(frames)
	for _, f := range frames {
		if f.code.bareName == "classes" || f.code.bareName == "containers" {
			for _, expression := range []string{"cart.lines[0][1]", "point.y", "keys[1, 2]", "queue[-1]", "ordered['a']", "len(stack.label)", "Cart.x"} {
				(&scope{h, f}).Evaluate(stack.Frame{}, expression)
			}
			h.reader().nameOf(1, []frame{f})
		}
	}
	return len(frames)
}

// FuzzHeap changes words that a clean reading depends on. Each five bytes say which word, and what it becomes.
func FuzzHeap(f *testing.F) {
	running := lab.Start(f, "/usr/bin/python3", "-B", lab.Source("python/shop.py"))
	process, err := live.Capture(f.Context(), running.PID, live.Options{})
	if err != nil {
		f.Fatal(err)
	}
	program, _ := os.ReadFile("/usr/bin/python3")
	process.Memory.FromFile = func(region *memory.Region, addr arch.Addr) []byte {
		if !strings.Contains(region.Path, "bin/python3") {
			return nil
		}
		return program[min(region.Offset+uint64(addr-region.Start), uint64(len(program))):]
	}
	e, read := exportsOfProcess(f, running.PID), map[arch.Addr]bool{}
	if frames := readAll(overlay(process.Memory, nil, read), e); frames < 300 {
		f.Fatalf("a clean reading has %d frames", frames)
	}
	used := slices.Sorted(maps.Keys(read))
	for seed := range 20 {
		f.Add(rapid.SliceOfN(rapid.Byte(), 500, 500).Example(seed))
	}
	f.Fuzz(func(_ *testing.T, changes []byte) {
		words := map[arch.Addr]uint64{}
		for ; len(changes) >= 5; changes = changes[5:] {
			pick := func(at int) arch.Addr { return used[int(binary.LittleEndian.Uint16(changes[at:]))*len(used)>>16] }
			addr, other := pick(0), pick(3)
			old, theirs := uint64(process.Memory.Field(addr, 0)), uint64(process.Memory.Field(other, 0))
			choices := []uint64{0, theirs, theirs, uint64(other), uint64(addr), uint64(addr) - word, ^uint64(0), 1 << 39, old + 1, old ^ 1<<(changes[3]%64)}
			words[addr] = choices[int(changes[2])%len(choices)]
		}
		readAll(overlay(process.Memory, words, nil), e)
	})
}

// FuzzTables covers the line tables of all versions, and the parser of expressions.
func FuzzTables(f *testing.F) {
	f.Add([]byte("\x80\x00\xf0\x43\x01\x01\x05\x09\xff"))
	f.Add([]byte(`len((1, -2.5, b'\x00', "é"))[0].x`))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, decode := range []func([]byte, int) []lineRun{decodeLnotab, decodeLineTable, decodeLocations} {
			if c := (code{lines: decode(data, 1)}); c.lineAt(2) < 0 {
				t.Error("a line is negative")
			}
		}
		h := &heap{layout: layoutOf(version{minor: 11}), memory: memory.NewSpace(arch.AMD64, nil, nil)}
		(&scope{h, frame{code: new(code)}}).Evaluate(stack.Frame{}, string(data))
	})
}
