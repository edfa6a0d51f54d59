package pretty_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"testing"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/core"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/program"
	"cairn/engine/internal/image/module"
	"cairn/engine/internal/values/pretty"
	"cairn/engine/internal/values/value"
	"cairn/engine/internal/values/variable"
	"cairn/testdata/lab"
)

// nowhere is a frame that holds nothing.
type nowhere struct {
	value.Frame
	context *value.Context
}

func (n nowhere) Variable(e dwarf.Entry) value.Value {
	return n.context.Missing(e.Type(), errors.New("there is no frame"))
}

func (n nowhere) ReadMemory(addr arch.Addr, into []byte) error {
	return n.context.Memory.ReadMemory(addr, into)
}

// FuzzFormatters lays real types over memory that begins at address 0, so that small numbers are good pointers.
func FuzzFormatters(f *testing.F) {
	type sample struct {
		*program.Program
		t *dwarf.Type
	}
	var samples []sample
	for _, build := range [][3]string{
		{"containers.cpp", "g++ -g -std=c++20", "All"}, {"containers.cpp", "clang++ -g -std=c++20 -stdlib=libc++", "All"}, {"containers.rs", "rustc -g --edition 2021", "containers::All"},
	} {
		process, err := core.Open(f.Context(), lab.Crash(f, build[0], build[1]).Core, func(_, _ int64) {})
		if err != nil {
			f.Fatal(err)
		}
		p := &program.Program{Modules: module.NewSet(process, module.Options{}), Context: context.Background(), Busy: func(string) func() { return func() {} }}
		for e := range p.DWARF(p.Modules.Main()).Lookup(build[2], false) {
			for _, m := range e.AsType().Members() {
				samples = append(samples, sample{p, m.Type})
			}
			break
		}
	}
	if len(samples) < 100 {
		f.Fatalf("only %d types were found", len(samples))
	}
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 2 * len(samples) {
		var data []byte
		for range 64 {
			words := []uint64{0, random.Uint64N(4), 8 * random.Uint64N(64), 8 * random.Uint64N(64), -random.Uint64N(3)}
			data = append(data, arch.AMD64.Encode(words[random.IntN(len(words))], 8)...)
		}
		f.Add(uint8(i%len(samples)), data)
	}
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		s := samples[int(which)%len(samples)]
		space := memory.NewSpace(arch.AMD64, []memory.Region{{End: arch.Addr(len(data)), Readable: true}}, []memory.Chunk{{Data: data}})
		c := &value.Context{Memory: space, Program: s.Program}
		c.Frame = nowhere{context: c}
		check(t, pretty.Printer{}.Variable("v", c.At(0, s.t)), 3)
	})
}

func check(t *testing.T, v variable.Variable, depth int) {
	if (v.Text == "") == (v.Unavailable == "") || len(v.Text) > 4096 {
		t.Errorf("%s has the text %q and the reason %q", v.Type, v.Text, v.Unavailable)
	}
	if v.WholeText != nil {
		_, _ = v.WholeText(1 << 20)
	}
	if v.Parts != nil && depth > 0 {
		for _, part := range append(v.Parts.Page(nil, 0, 4), v.Parts.Page(nil, v.Parts.Len()-1, 4)...) {
			check(t, part, depth-1)
		}
	}
}
