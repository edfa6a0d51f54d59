package module_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

// shell runs a script in the program's folder, with $id as the place of its debug file in a build-ID tree.
func shell(t *testing.T, exe, script string) {
	t.Helper()
	const findID = `id=.build-id/$(readelf -n ledger 2>/dev/null | sed -n 's|.*Build ID: \(..\)|\1/|p').debug; `
	lab.Run(t, filepath.Dir(exe), "sh", "-ec", findID+script)
}

const split = "objcopy --only-keep-debug ledger ledger.dbg; strip ledger; "

func TestEveryWayOfStoringDebugInformation(t *testing.T) {
	for name, way := range map[string]struct{ compiler, script, missing string }{
		"plain":          {"gcc -g", "", ""},
		"DWARF 2":        {"gcc -gdwarf-2", "", ""},
		"DWARF 3":        {"gcc -gdwarf-3", "", ""},
		"DWARF 4":        {"gcc -gdwarf-4", "", ""},
		"DWARF64":        {"gcc -g -gdwarf64", "", ""},
		"clang":          {"clang -g", "", ""},
		"clang DWARF64":  {"clang -g -gdwarf64", "", ""},
		"zlib":           {"gcc -g -gz=zlib", "", ""},
		"zdebug":         {"gcc -g", "objcopy --compress-debug-sections=zlib-gnu ledger", ""},
		"zstd":           {"gcc -g", "objcopy --compress-debug-sections=zstd ledger", ""},
		"type units 4":   {"gcc -gdwarf-4 -fdebug-types-section", "", ""},
		"type units 5":   {"gcc -gdwarf-5 -fdebug-types-section", "", ""},
		"LTO":            {"gcc -g -flto", "", ""},
		"static PIE":     {"gcc -g -fPIE -static-pie", "", ""},
		"debug link":     {"gcc -g", split + "objcopy --add-gnu-debuglink=ledger.dbg ledger", ""},
		"link checksum":  {"gcc -g -Wl,--build-id=none", split + "objcopy --add-gnu-debuglink=ledger.dbg ledger; mkdir .debug; mv ledger.dbg .debug; gcc -g -O1 -o ledger.dbg *.o", ""},
		"build-ID tree":  {"gcc -g", split + "install -D ledger.dbg tree/$id", ""},
		"eu-strip":       {"gcc -g", "mkdir -p $(dirname tree/$id); eu-strip -f tree/$id ledger", ""},
		"dwz":            {"gcc -g", "cp ledger twin; dwz -m shared.dwz -M $PWD/shared.dwz ledger twin", "shared.dwz"},
		"dwz in a tree":  {"gcc -gdwarf-4", split + "install -D ledger.dbg tree/$id; dwz -m tree/shared.dwz -r tree/$id ledger.dbg", "tree/shared.dwz"},
		"dwz, DWARF 5":   {"gcc -g", "cp ledger twin; dwz -5 -m shared.sup ledger twin", "shared.sup"},
		"dwo 4":          {"gcc -gdwarf-4 -gsplit-dwarf", "", "ledger.dwo"},
		"dwo 5":          {"gcc -gdwarf-5 -gsplit-dwarf", "", "ledger.dwo"},
		"dwo from clang": {"clang -g -gsplit-dwarf", "", "ledger.dwo"},
		"dwp 4":          {"gcc -gdwarf-4 -gsplit-dwarf", "dwp -o ledger.dwp *.dwo; rm *.dwo", "ledger.dwp"},
		"dwp 5":          {"clang -gdwarf-5 -gsplit-dwarf", "llvm-dwp -o ledger.dwp *.dwo; rm *.dwo", "ledger.dwp"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			exe := inspect.BuildLedger(t, way.compiler)
			core, options := lab.Dump(t, exe), engine.Options{DebugDirs: []string{filepath.Dir(exe) + "/tree"}}
			shell(t, exe, way.script)
			s := inspect.Open(t, core, options)
			if got := inspect.Crash(s); got != inspect.Ledger || len(s.Problems()) > 0 && name != "link checksum" {
				t.Errorf("got %s\nwant %s\n%q", got, inspect.Ledger, s.Problems())
			}
			if way.missing == "" {
				return
			}
			s.Close()
			shell(t, exe, "mkdir away; mv "+way.missing+" away")
			s = inspect.Open(t, core, options)
			inspect.Crash(s)
			inspect.Contains(t, s.Problems(), strings.Replace(filepath.Base(way.missing), ".dwp", ".dwo", 1))
			options.Files = []string{filepath.Dir(exe) + "/away"}
			again, err := s.Reload(options)
			if err != nil {
				t.Fatal(err)
			}
			defer again.Close()
			inspect.Contains(t, inspect.Crash(again), inspect.Ledger)
		})
	}
}

func TestNamesWithoutDebugInformation(t *testing.T) {
	const mini = "objcopy --only-keep-debug ledger mini; strip -g mini; xz mini; strip ledger; objcopy --add-section .gnu_debugdata=mini.xz ledger"
	for script, want := range map[string]string{"strip -g ledger": "post settle main", mini: "post settle main", "strip ledger": "post ? main", "llvm-objcopy --strip-sections ledger": "post ? main"} {
		exe := inspect.BuildLedger(t, "gcc -g -rdynamic")
		shell(t, exe, script)
		s := inspect.Open(t, lab.Dump(t, exe), engine.Options{})
		inspect.Contains(t, inspect.Functions(s.Threads()[0]), want)
		inspect.Contains(t, inspect.Module(t, s, "ledger").Status(), "symbols")
		inspect.Contains(t, s.Advice(), "lacks debug information for ledger")
	}
}

func TestAnotherBuildIsRefused(t *testing.T) {
	for _, flags := range []string{"", " -Wl,--build-id=none"} {
		exe := inspect.BuildLedger(t, "gcc -g"+flags)
		core, kept := lab.Dump(t, exe), filepath.Join(t.TempDir(), "kept")
		shell(t, exe, "mv ledger "+kept+"; mv "+inspect.BuildLedger(t, "gcc -g -O1"+flags)+" ledger")
		s := inspect.Open(t, core, engine.Options{Executable: exe})
		if got := inspect.Functions(s.Threads()[0]); !strings.HasPrefix(got, "? ") || strings.Contains(got, "post") {
			t.Errorf("named %s", got)
		}
		inspect.Contains(t, inspect.Module(t, s, "ledger").Status(), "mismatch")
		inspect.Contains(t, s.Problems(), exe+" is not the ledger that the process ran", "lacks the file of ledger")

		s = inspect.Open(t, core, engine.Options{Files: []string{kept}})
		inspect.Contains(t, inspect.Crash(s), inspect.Ledger)
		if flags != "" {
			t.Run("with no build ID, the right build is unverified", func(t *testing.T) {
				lab.NeedsKernelCore(t, "gcore holds enough of the file to verify it")
				inspect.Contains(t, inspect.Module(t, s, "ledger").Status(), "unverified")
			})
		}
	}
}

func TestFilesAreFoundElsewhere(t *testing.T) {
	built := inspect.BuildLedger(t, "gcc -g")
	exe := filepath.Join(filepath.Dir(built), "a café")
	shell(t, built, "cp ledger 'a café'")
	// Run through a descriptor, so that it is deleted by the time that it crashes.
	core := lab.Dump(t, "sh", "-c", `exec 3<"$0"; rm "$0"; exec /proc/self/fd/3`, exe)
	s := inspect.Open(t, core, engine.Options{})
	m := inspect.Module(t, s, "a café")
	inspect.Contains(t, []any{s.Threads()[0].Stack().Place(0).Title(), m.Path, m.Status(), m.Searched()}, "a café+0x", exe+" (deleted) missing", exe+" no such file")

	for name, place := range map[string]func(dir string) (string, engine.Options){
		"named": func(dir string) (string, engine.Options) {
			return "cp ledger " + dir, engine.Options{Executable: dir + "/ledger"}
		},
		"by ID": func(dir string) (string, engine.Options) {
			return "install -D ledger " + dir + "/${id%.debug}", engine.Options{DebugDirs: []string{dir}}
		},
		"behind an absolute link in a sysroot": func(dir string) (string, engine.Options) {
			return "install -D ledger " + dir + "/opt/real; mkdir -p " + dir + "$PWD; ln -s /../opt/real '" + dir + exe + "'", engine.Options{Sysroot: dir}
		},
	} {
		script, options := place(t.TempDir())
		if shell(t, built, script); inspect.Crash(inspect.Open(t, core, options)) != inspect.Ledger {
			t.Errorf("%s: not found", name)
		}
	}
	shell(t, built, "mkfifo 'a café'; cp ledger '"+filepath.Dir(core)+"/a café'")
	s = inspect.Open(t, core, engine.Options{})
	inspect.Contains(t, inspect.Crash(s), inspect.Ledger)
	inspect.Contains(t, inspect.Module(t, s, "a café").Searched(), "it is a pipe", filepath.Dir(core)+"/a café used")
}

// filtered dumps the kinds of memory that a coredump_filter names.
func filtered(t *testing.T, filter, exe string) string {
	return lab.Dump(t, "sh", "-c", `echo "$0" >/proc/self/coredump_filter; exec "$1"`, filter, exe)
}

func TestWhatTheDumpHolds(t *testing.T) {
	exe := inspect.BuildLedger(t, "gcc -g -rdynamic")
	t.Run("no ELF headers", func(t *testing.T) {
		s := inspect.Open(t, filtered(t, "0x3", exe), engine.Options{})
		inspect.Contains(t, inspect.Crash(s), inspect.Ledger)
		inspect.Contains(t, inspect.Functions(s.Threads()[0]), "__libc_start_main")
		inspect.Contains(t, s.Problems(), "Nothing shows that the files used for ledger")
	})
	t.Run("no private memory", func(t *testing.T) {
		s := inspect.Open(t, filtered(t, "0x10", exe), engine.Options{})
		if balance := s.Threads()[0].Stack().Frame(0).Evaluate("balance"); !strings.Contains(balance.Unavailable, "left out") {
			t.Errorf("got %+v, whose initial value is 1", balance)
		}
	})
	t.Run("all of a missing file", func(t *testing.T) {
		core := filtered(t, "0x37", exe)
		shell(t, exe, "rm ledger")
		s := inspect.Open(t, core, engine.Options{})
		inspect.Contains(t, inspect.Functions(s.Threads()[0]), "post ? main")
		inspect.Contains(t, []any{s.Threads()[0].Stack().Frame(2).FoundBy, inspect.Module(t, s, "ledger").Status()}, "[cfi missing]")
	})
}

func TestCoresWithNoFileList(t *testing.T) {
	t.Run("qemu", func(t *testing.T) {
		exe := inspect.BuildLedger(t, "aarch64-linux-gnu-gcc -g")
		root := filepath.Dir(filepath.Dir(strings.TrimSpace(lab.Run(t, "", "aarch64-linux-gnu-gcc", "-print-file-name=libc.so.6")))) + "/"
		root = strings.TrimSpace(lab.Run(t, "", "realpath", root))
		s := inspect.Open(t, lab.Machine{Emulator: "qemu-aarch64"}.Dump(t, "-L", root, exe), engine.Options{Sysroot: root})
		inspect.Contains(t, inspect.Crash(s), inspect.Ledger)
		inspect.Contains(t, inspect.Functions(s.Threads()[0]), "__libc_start_main _start")
		core := lab.Machine{Emulator: "qemu-aarch64"}.Dump(t, "-L", root, root+"/lib/ld-linux-aarch64.so.1", exe)
		inspect.Contains(t, inspect.Crash(inspect.Open(t, core, engine.Options{Sysroot: root})), inspect.Ledger)
	})
	t.Run("kernel", func(t *testing.T) {
		lab.NeedsKernelCore(t, "gcore leaves out the mappings that only its list names")
		core := lab.Dump(t, inspect.BuildLedger(t, "gcc -g"))
		data, _ := os.ReadFile(core)
		_ = os.WriteFile(core, bytes.Replace(data, []byte("ELIFCORE"), []byte("NONECORE"), 1), 0o600)
		s := inspect.Open(t, core, engine.Options{})
		inspect.Contains(t, inspect.Crash(s), inspect.Ledger)
		if libc := inspect.Module(t, s, "libc.so"); libc.BuildID == "" || len(s.Modules()) != 4 || len(s.Problems()) > 0 {
			t.Errorf("%+v among %d modules: %q", libc, len(s.Modules()), s.Problems())
		}
	})
}

func TestAFileThatChangesWhileOpen(t *testing.T) {
	other := inspect.BuildLedger(t, "gcc -g -O1")
	for _, script := range []string{": >ledger", "cat " + other + " >ledger", "dd if=" + other + " of=ledger conv=notrunc", ": >core"} {
		exe := inspect.BuildLedger(t, "gcc -g")
		core := filepath.Join(filepath.Dir(exe), "core")
		shell(t, exe, "mv "+lab.Dump(t, exe)+" core; touch -d yesterday ledger core")
		s := inspect.Open(t, core, engine.Options{})
		frame := s.Threads()[0].Stack().Frame(1)
		shell(t, exe, script)
		time.Sleep(100 * time.Millisecond) // The longest that a change goes unseen.
		inspect.Contains(t, frame.Parameters()[0].Unavailable, "changed on disk")
		inspect.Contains(t, s.Problems(), "changed on disk")
	}
	exe := inspect.BuildLedger(t, "gcc -g")
	s := inspect.Open(t, lab.Dump(t, exe), engine.Options{})
	s.Threads()[0].Stack()
	shell(t, exe, "cp "+other+" new; mv new ledger") // As a linker does it, which leaves the old file whole.
	inspect.Contains(t, inspect.Crash(s), inspect.Ledger)
}

func TestNothingLeaks(t *testing.T) {
	exe := inspect.BuildLedger(t, "gcc -g -gz -gsplit-dwarf")
	core := lab.Dump(t, exe)
	lab.Run(t, "", "zstd", "-q", core)
	service := lab.Start(t, lab.Build(t, "live/service.c", "gcc -g -pthread -w"), "idle")
	cycle := func() (held [2]int, size int) {
		for range 10 {
			for _, s := range []*engine.Snapshot{inspect.Open(t, core+".zst", engine.Options{}), inspect.Attach(t, service.PID, engine.Options{})} {
				again, _ := s.Reload(engine.Options{})
				inspect.Crash(s)
				s.Close()
				inspect.Crash(again)
				again.Close()
			}
		}
		maps, _ := os.ReadFile("/proc/self/maps")
		descriptors, _ := os.ReadDir("/proc/self/fd")
		statm, _ := os.ReadFile("/proc/self/statm")
		_, _ = fmt.Sscan(string(statm), &size)
		return [2]int{bytes.Count(maps, []byte(" /")), len(descriptors)}, size * os.Getpagesize()
	}
	before, small := cycle()
	goroutines := runtime.NumGoroutine()
	if after, large := cycle(); after != before || large-small > 2<<30 {
		t.Errorf("files mapped and descriptors went from %v to %v, and the address space from %d to %d", before, after, small, large)
	}
	// One that has been waited for is still counted until the scheduler has ended it.
	lab.Eventually(t, "no more goroutines than before", func() bool { return runtime.NumGoroutine() <= goroutines })
}

func TestSources(t *testing.T) {
	for compiler, differs := range map[string]string{"clang -g": "its checksum differs", "gcc -gdwarf-4": "newer than the program"} {
		dir, moved := t.TempDir(), filepath.Join(t.TempDir(), "src")
		lab.Run(t, dir, "sh", "-c", "mkdir src; cp "+lab.Source("files/*")+" src; touch -d yesterday src/*; "+compiler+" -o ledger src/*.c; mv src "+moved)
		core := lab.Dump(t, dir+"/ledger")
		s := inspect.Open(t, core, engine.Options{})
		place := s.Threads()[0].Stack().Place(0)
		if _, err := s.Source(place); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("got %v", err)
		}
		s = inspect.Open(t, core, engine.Options{SourceMap: []engine.PathMapping{{From: dir + "/sr", To: "/"}, engine.MappingFor(place.File, moved+"/ledger.c")}})
		place = s.Threads()[0].Stack().Place(3)
		if source, err := s.Source(place); err != nil || source.Differs != "" || !bytes.Contains(source.Text, []byte("settle")) {
			t.Fatalf("%s: got %+v, %v", compiler, source, err)
		}
		lab.Run(t, moved, "sh", "-c", "echo >>main.c; touch -d tomorrow main.c")
		source, _ := s.Source(place)
		inspect.Contains(t, source.Differs, differs)
	}
}
