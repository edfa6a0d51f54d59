package module

import (
	"os"
	"testing"

	"cairn/engine/arch"
	"cairn/engine/internal/core"
	"cairn/testdata/lab"
)

func open(t *testing.T, path string, options Options) *Set {
	t.Helper()
	process, err := core.Open(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	set := NewSet(process, options)
	t.Cleanup(func() { set.Close(); process.Release() })
	return set
}

func crashPC(set *Set) arch.Addr {
	pc, _ := set.process.Threads[0].Registers.Word(set.Memory.Arch.PC)
	return arch.Addr(pc)
}

func TestModulesOfEachWriter(t *testing.T) {
	exe := lab.Build(t, "small.c", "gcc -g -O2")
	for writer, dump := range map[string]func(testing.TB, ...string) string{"kernel": lab.Dump, "gcore": lab.DumpWithGDB} {
		t.Run(writer, func(t *testing.T) {
			set := open(t, dump(t, exe), Options{})
			m, pc := set.Main(), crashPC(set)
			if m.Status() != Unread || m.Path != exe || set.At(pc) != m {
				t.Fatalf("main module is %s, %s", m.Path, m.Status())
			}
			if symbol, _ := m.SymbolAt(pc); symbol.Name != "parse" || m.Status() != DebugInfo {
				t.Errorf("crashed in %q, with status %s", symbol.Name, m.Status())
			}
			if _, err := set.Memory.Bytes(pc, 4); err != nil || !set.Memory.RegionAt(pc).Executable {
				t.Errorf("code is not readable and executable: %v", err)
			}
			for _, m := range set.All() {
				if m.Binary() == nil || m.BuildID == "" || m.LinkMap() == 0 {
					t.Errorf("%s: %s, build ID %q, link map %v", m.Path, m.Status(), m.BuildID, m.LinkMap())
				}
			}
			if len(set.All()) != 4 {
				t.Errorf("got %d modules, want the program, libc, the loader and the vDSO", len(set.All()))
			}
		})
	}
}

func TestRebuiltBinaryIsRefused(t *testing.T) {
	crashed := lab.Crash(t, "small.c", "gcc -g -O2")
	if err := os.Rename(lab.Build(t, "small.c", "gcc -g -O1"), crashed.Exe); err != nil {
		t.Fatal(err)
	}
	set := open(t, crashed.Core, Options{})
	if _, named := set.Main().SymbolAt(crashPC(set)); named || set.Main().Status() != Mismatch {
		t.Errorf("named: %v, status: %s", named, set.Main().Status())
	}
}
