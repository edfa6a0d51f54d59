package program_test

import (
	"debug/elf"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

// crashed gives the program's innermost frame, and what tells whether its names have been indexed.
func crashed(t *testing.T, core string) (frame *engine.Frame, indexed *atomic.Bool) {
	indexed = new(atomic.Bool)
	s := inspect.Open(t, core, engine.Options{Progress: func(p engine.Progress) {
		if p.Task == "Indexing the names in main" {
			indexed.Store(true)
		}
	}})
	return inspect.Frame(t, s.Threads(), "app::crash"), indexed
}

func evaluatesWithoutIndex(t *testing.T, frame *engine.Frame, indexed *atomic.Bool, patterns map[string]string) {
	t.Helper()
	for expression, pattern := range patterns {
		inspect.Match(t, expression, inspect.Shown(frame.Evaluate(expression)), pattern)
		if indexed.Swap(false) {
			t.Errorf("the names were indexed for %s", expression)
		}
	}
}

var (
	bySymbols = map[string]string{
		"level": "2", "::level": "1", "depth": "12", "tally": "7", "tagged": "6", "store::Engine::made": "4", "sizeof(store::Engine)": "16",
		"&store::Engine::run": "0x... <store::Engine::run>",
	}
	byTables = map[string]string{"sizeof(store::Plain)": "24", "sizeof(Config)": "3", "own": "8"}
	byIndex  = map[string]string{
		"Red": "Red", "twin": "<...each have a static of this name...>", "absent": "<...nothing has this name...>",
		"other_shape->theirs": "2", "shape->theirs": "<...>",
	}
)

// build links the program, with inner.cpp compiled in one way and the rest in another.
func build(t *testing.T, inner, rest string) string {
	return lab.Build(t, "lookup/main.cpp", rest+" -g", lab.Build(t, "lookup/inner.cpp", inner+" -g -c"), lab.Source("lookup/outer.cpp"))
}

func TestSymbolsSpareTheIndex(t *testing.T) {
	for _, compiler := range []string{"g++", "g++ -O2 -fdata-sections -fvisibility=hidden", "clang++"} {
		t.Run(compiler, func(t *testing.T) {
			t.Parallel()
			frame, indexed := crashed(t, lab.Dump(t, build(t, compiler, compiler)))
			inspect.Match(t, "a function's static", inspect.Listed(frame.FindGlobals(t.Context(), "calls_so_far")), "count()::calls_so_far=9")
			evaluatesWithoutIndex(t, frame, indexed, bySymbols)
			inspect.Evaluates(t, frame, byTables)
			inspect.Evaluates(t, frame, byIndex)
		})
	}
}

func TestTablesSpareTheIndex(t *testing.T) {
	for _, way := range []struct{ flags, linker, tool string }{
		{flags: "clang++ -gdwarf-5 -gpubnames"},
		{flags: "clang++ -gdwarf-5 -gpubnames -gdwarf64", linker: "-fuse-ld=lld"},
		{flags: "clang++ -gdwarf-5 -gpubnames -gsplit-dwarf", linker: "-fuse-ld=lld"},
		{flags: "clang++ -ggnu-pubnames", linker: "-fuse-ld=lld -Wl,--gdb-index"},
		{flags: "g++ -ggnu-pubnames", linker: "-fuse-ld=mold -Wl,--gdb-index"},
		{flags: "g++ -gdwarf-4 -fdebug-types-section", linker: "-fuse-ld=gold -Wl,--gdb-index"},
		{flags: "g++", tool: "gdb-add-index"},
		{flags: "g++", tool: "gdb-add-index -dwarf-5"},
	} {
		t.Run(way.flags+" "+way.linker+way.tool, func(t *testing.T) {
			t.Parallel()
			exe := build(t, way.flags, way.flags+" "+way.linker)
			if way.tool != "" {
				lab.Run(t, filepath.Dir(exe), append(strings.Fields(way.tool), exe)...)
			}
			frame, indexed := crashed(t, lab.Dump(t, exe))
			evaluatesWithoutIndex(t, frame, indexed, bySymbols)
			evaluatesWithoutIndex(t, frame, indexed, byTables)
			inspect.Evaluates(t, frame, byIndex)
		})
	}
}

// The tables have the farther namesakes of what inner.cpp defines, and none of its own names. Then they are damaged too.
func TestPartialAndDamagedTables(t *testing.T) {
	for section, flags := range map[string]string{".debug_names": "-gdwarf-5 -gpubnames", ".gdb_index": "-ggnu-pubnames -fuse-ld=lld -Wl,--gdb-index"} {
		t.Run(section, func(t *testing.T) {
			t.Parallel()
			exe := build(t, "clang++", "clang++ "+flags)
			core := lab.Dump(t, exe)
			file, err := elf.Open(exe)
			if err != nil {
				t.Fatal(err)
			}
			defer file.Close()
			sound, _ := os.ReadFile(exe)
			table := file.Section(section)
			for _, stride := range []uint64{table.Size, 97, 41, 23} {
				damaged := slices.Clone(sound)
				for at := stride; at < table.Size; at += stride {
					damaged[table.Offset+at] ^= 1
				}
				if err := os.Remove(exe); err != nil || os.WriteFile(exe, damaged, 0o700) != nil {
					t.Fatal("the program cannot be replaced")
				}
				frame, _ := crashed(t, core)
				for _, names := range []map[string]string{bySymbols, byTables, byIndex} {
					inspect.Evaluates(t, frame, names)
				}
			}
		})
	}
}

// The table is that of the same sources in another order, so it is sound, and gives wrong units or none.
func TestTablesOfAnotherBuild(t *testing.T) {
	for section, flags := range map[string]string{".debug_names": "-gdwarf-5 -gpubnames", ".gdb_index": "-ggnu-pubnames -fuse-ld=lld -Wl,--gdb-index"} {
		t.Run(section, func(t *testing.T) {
			t.Parallel()
			compiler, folder := "clang++ "+flags, t.TempDir()
			other := lab.Build(t, "lookup/main.cpp", compiler+" -g", lab.Source("lookup/outer.cpp"), lab.Source("lookup/inner.cpp"))
			lab.Run(t, folder, "objcopy", "--dump-section", section+"=table", other, "unused")
			exe := lab.Build(t, "lookup/main.cpp", compiler+" -g", lab.Source("lookup/inner.cpp"), lab.Source("lookup/outer.cpp"))
			lab.Run(t, folder, "objcopy", "--update-section", section+"=table", exe, "main")
			frame, _ := crashed(t, lab.Dump(t, filepath.Join(folder, "main")))
			for _, names := range []map[string]string{bySymbols, byTables, byIndex} {
				inspect.Evaluates(t, frame, names)
			}
		})
	}
}

func TestLibraryStaticSparesLargeProgram(t *testing.T) {
	t.Parallel()
	others := []string{lab.Build(t, "lookup/namesake.c", "gcc -g -c"), lab.Build(t, "lookup/padding.S", "gcc -c")}
	frame, indexed := crashed(t, lab.Dump(t, lab.Build(t, "lookup/main.cpp", "g++ -g", others...)))
	evaluatesWithoutIndex(t, frame, indexed, map[string]string{"main_arena.next == &main_arena": "true"})
	inspect.Evaluates(t, frame, map[string]string{"global_max_fast + 0": "5"})
}

func TestStaticOfRustFunctionInAnotherCrate(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	lab.Run(t, folder, "rustc", "-g", "--crate-type", "rlib", lab.Source("lookup/counter.rs"))
	crash := lab.Crash(t, "lookup/counted.rs", "rustc -g --edition 2021 --extern counter -L "+folder)
	frame := inspect.Frame(t, inspect.Open(t, crash.Core, engine.Options{}).Threads(), "counter::count")
	inspect.Evaluates(t, frame, map[string]string{"CALLS": "42"})
}
