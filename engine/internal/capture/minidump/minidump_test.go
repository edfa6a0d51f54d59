package minidump_test

import (
	"os"
	"slices"
	"testing"

	"cairn/engine"
	"cairn/engine/arch"
	"cairn/engine/internal/capture/minidump"
	"cairn/engine/internal/capture/target"
	"cairn/engine/internal/image/module"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

func TestEachWriterGivesWhatTheCoreGives(t *testing.T) {
	core := lab.Dump(t, inspect.BuildLedger(t, "gcc -g"))
	want := inspect.Open(t, core, engine.Options{})
	for name, style := range styles {
		s := inspect.Open(t, minidumpOf(t, core, style), engine.Options{})
		if got := inspect.Crash(s); got != inspect.Ledger || inspect.Functions(s.Threads()[0]) != inspect.Functions(want.Threads()[0]) {
			t.Errorf("%s: %s in %s", name, got, inspect.Functions(s.Threads()[0]))
		}
		if got := s.Findings()[0].Summary; got != want.Findings()[0].Summary || s.Problems() != nil || s.Origin.Time.Unix() != 1_700_000_000 {
			t.Errorf("%s: %s %q %v", name, got, s.Problems(), s.Origin)
		}
	}
}

func TestEachProcessor(t *testing.T) {
	for _, machine := range lab.Machines {
		at := slices.IndexFunc(arch.All, func(a *arch.Arch) bool { return a.Name == machine.Name })
		if contexts[arch.All[at]].layout == "" {
			continue // Its minidumps are not read.
		}
		core := machine.Dump(t, inspect.BuildLedger(t, machine.Compiler+" -g"))
		if got := inspect.Crash(inspect.Open(t, minidumpOf(t, core, style{}), engine.Options{})); got != inspect.Ledger {
			t.Errorf("%s: %s", machine.Name, got)
		}
	}
}

func TestStackOverflowWithNoMemoryMap(t *testing.T) {
	dump := minidumpOf(t, lab.Crash(t, "deep.c", "gcc -g -O2").Core, styles["crashpad"])
	s := inspect.Open(t, dump, engine.Options{})
	inspect.Contains(t, s.Findings()[0].Summary, "The stack overflowed", "repeats at least")
	inspect.Contains(t, s.Threads()[0].Stack().StoppedEarly, "left out of the dump")
}

func TestAnotherBuildIsRefused(t *testing.T) {
	exe := inspect.BuildLedger(t, "gcc -g")
	core, other := lab.Dump(t, exe), inspect.BuildLedger(t, "gcc -g -O1")
	dumps := []string{minidumpOf(t, core, styles["old breakpad"]), minidumpOf(t, core, styles["crashpad"])}
	lab.Run(t, "", "mv", other, exe)
	for _, dump := range dumps {
		inspect.Contains(t, inspect.Open(t, dump, engine.Options{}).Problems(), "is not the ledger that the process ran")
	}
}

// lldb 21 wrote this one of the demo's program.
func TestOfLLDB(t *testing.T) {
	s := inspect.Open(t, lab.Source("golden/lldb.dmp.gz"), engine.Options{Executable: lab.Source("../assets/demo/shop")})
	inspect.Contains(t, s.Findings()[0].Summary, "order->customer->address is null")
	inspect.Contains(t, inspect.Value(inspect.Frame(t, s.Threads(), "shipping_cost"), "grams"), "1200")
	if s.Crash.Signal != "SIGSEGV" || s.Crash.Address == nil || *s.Crash.Address != 8 {
		t.Errorf("%+v", s.Crash)
	}
}

func FuzzMinidump(f *testing.F) {
	core := lab.Dump(f, inspect.BuildLedger(f, "gcc -g"))
	for _, style := range styles {
		seed, _ := os.ReadFile(minidumpOf(f, core, style))
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := minidump.Parse(data)
		if err != nil {
			return
		}
		for i, chunk := range p.Memory.Chunks {
			if len(chunk.Data) == 0 || i > 0 && chunk.Start < p.Memory.Chunks[i-1].End() {
				t.Errorf("the chunk at %v is empty or overlaps", chunk.Start)
			}
		}
		p.Bundle = &target.Bundle{Sysroot: "/nonesuch"} // As in a pack, so that the fuzzer's paths are not opened.
		module.NewSet(p, module.Options{}).Close()
	})
}

func BenchmarkMinidump(b *testing.B) {
	dump := minidumpOf(b, lab.Crash(b, "threads.cpp", "g++ -g -O2 -pthread").Core, styles["crashpad"])
	for b.Loop() {
		s, err := engine.Open(b.Context(), dump, engine.Options{})
		if err != nil {
			b.Fatal(err)
		}
		for _, thread := range s.Threads() {
			inspect.Functions(thread)
		}
		s.Close()
	}
}
