package core_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"cairn/engine"
	"cairn/engine/arch"
	"cairn/engine/internal/capture/core"
	"cairn/engine/internal/capture/crashes"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/capture/target"
	"cairn/engine/internal/image/module"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

func write(t testing.TB, data string) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(data), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// report wraps a compressed core as apport does: its first ten bytes on one line, and the rest in blocks.
func report(packed string) string {
	text := "ProblemType: Crash\nDate: Tue Mar  4 10:20:30 2025\nExecutablePath: /usr/bin/ledger\nProcMaps:\n CoreDump: base64\nSignal: 11\nCoreDump: base64\n"
	for _, block := range append([][]byte{[]byte(packed[:10])}, slices.Collect(slices.Chunk([]byte(packed[10:]), 1000))...) {
		text += " " + base64.StdEncoding.EncodeToString(block) + "\n"
	}
	return text + "Uname: Linux\n"
}

func TestEveryWayOfStoringACore(t *testing.T) {
	exe := inspect.BuildLedger(t, "gcc -g")
	plain, spool := lab.Dump(t, exe), t.TempDir()
	pack := func(tool ...string) string { return lab.Run(t, "", append(tool, "-c", plain)...) }
	paths := map[string]string{"plain": plain, "gcore": lab.DumpWithGDB(t, exe)}
	for name, data := range map[string]string{
		"zstd": pack("zstd"), "zstd --long": pack("zstd", "--long=28"), "lz4": pack("lz4"), "xz": pack("xz"), "gzip": pack("gzip"),
		"apport": report(pack("gzip")), "apport with zstd and CRLF": strings.ReplaceAll(report(pack("zstd")), "\n", "\r\n"),
	} {
		paths[name] = write(t, data)
	}
	t.Setenv("TMPDIR", spool)
	for name, path := range paths {
		unpacking := false
		s := inspect.Open(t, path, engine.Options{Progress: func(p engine.Progress) {
			unpacking = unpacking || strings.HasPrefix(p.Task, "Unpacking") && p.Finished && p.Done > 0
		}})
		if got := inspect.Crash(s); got != inspect.Ledger || s.Crash.Signal != "SIGSEGV" || len(s.Problems()) > 0 || unpacking == (name == "plain" || name == "gcore") {
			t.Errorf("%s: got %s, %q, unpacking %v", name, got, s.Problems(), unpacking)
		}
	}
	if left, _ := os.ReadDir(spool); len(left) > 0 {
		t.Errorf("unpacking left %v", left)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := engine.Open(cancelled, paths["xz"], engine.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	t.Setenv("TMPDIR", spool+"/none")
	_, err := engine.Open(t.Context(), paths["xz"], engine.Options{})
	inspect.Contains(t, err, "cannot be unpacked", "TMPDIR")
}

func TestArgumentsAndEnvironment(t *testing.T) {
	long := strings.Repeat("long-", 40)
	t.Setenv("CAIRN_TEST", "a b")
	s := inspect.Open(t, lab.Dump(t, inspect.BuildLedger(t, "gcc"), "0", long), engine.Options{})
	inspect.Contains(t, []any{s.CommandLine, s.Environment()}, "ledger 0 "+long+" [", "CAIRN_TEST=a b")
}

func TestCutCore(t *testing.T) {
	lab.NeedsKernelCore(t, "gcore puts the threads last, so nothing is left of a core of its that is cut")
	path := lab.Dump(t, inspect.BuildLedger(t, "gcc -g"))
	whole, _ := os.ReadFile(path)
	packed := lab.Run(t, "", "gzip", "-c", path)
	for _, data := range []string{string(whole[:len(whole)/2]), packed[:len(packed)*3/4]} {
		s := inspect.Open(t, write(t, data), engine.Options{})
		inspect.Contains(t, s.Problems(), "The core is cut short: ")
		inspect.Contains(t, inspect.Functions(s.Threads()[0]), "parent_id post")
		inspect.Contains(t, inspect.Value(s.Threads()[0].Stack().Frame(1), "amount"), "cut short>")
	}
	for size := 4096; size < len(whole); size += 4096 {
		process, err := core.Parse(whole[:size])
		if err == nil {
			inspect.Contains(t, process.Problems, "cut short")
		} else {
			inspect.Contains(t, err, "cut short")
		}
	}
	damaged := []byte(packed)
	damaged[len(damaged)-6] ^= 1
	_, err := engine.Open(t.Context(), write(t, string(damaged)), engine.Options{})
	inspect.Contains(t, err, "its compressed data is damaged")
}

func TestWhatIsNotACore(t *testing.T) {
	exe := lab.Build(t, "small.c", "gcc")
	pipe := filepath.Join(t.TempDir(), "pipe")
	lab.Run(t, "", "mkfifo", pipe)
	for path, want := range map[string]string{
		exe: "it is an executable, not a core", write(t, ""): "it is empty", t.TempDir(): "it is a folder", pipe: "it is a pipe", "/dev/zero": "it is a device",
		write(t, "\xcf\xfa\xed\xfe\x07\x00\x00\x01"): "Mach-O", write(t, "MDMP\x93\xa7"): "it is a minidump that is cut short", write(t, "notes\n"): "it is a text file",
		write(t, "\x7fELF\x02\x01"): "cut short", write(t, "ProblemType: Crash\n"): "holds no core", exe + "-not": "no such file",
		write(t, lab.Run(t, "", "gzip", "-c", lab.Source("small.c"))): "it is a text file",
	} {
		_, err := engine.Open(t.Context(), path, engine.Options{})
		if inspect.Contains(t, err, "cannot open "+path+": ", want); strings.Count(fmt.Sprint(err), path) != 1 {
			t.Errorf("%v names the file twice", err)
		}
	}
}

func quietly(_, _ int64) {}

func encode(t interface{ Fatal(...any) }, p *target.Process) []byte {
	var out bytes.Buffer
	if err := core.Write(context.Background(), &out, p, quietly); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// withMappings adds mappings to a real core, as a process cannot have very many unless vm.max_map_count is raised. Each has a page of a file of its own, or nothing.
func withMappings(t testing.TB, count arch.Addr, ofFiles bool) *target.Process {
	process, err := core.Open(t.Context(), lab.Dump(t, inspect.BuildLedger(t, "gcc -g")), quietly)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = process.Release() })
	regions, chunks, page := process.Memory.Regions, process.Memory.Chunks, bytes.Repeat([]byte{1}, 4096)
	for i := range count {
		region := memory.Region{Start: 1<<32 + i<<13, End: 1<<32 + i<<13 + 4096}
		if ofFiles {
			region.Readable, region.Path = true, fmt.Sprint("/srv/segments/", uint64(i))
			chunks = append(chunks, memory.Chunk{Start: region.Start, Data: page})
		}
		regions = append(regions, region)
	}
	process.Memory = memory.NewSpace(process.Arch, regions, chunks)
	return process
}

func TestOver65535Mappings(t *testing.T) {
	process := withMappings(t, 70_000, false)
	// A newer processor's state is longer than any that is known today.
	sets := &process.Threads[0].Registers.Sets
	*sets = append(*sets, arch.RegisterSet{Type: 0x202, Data: make([]byte, 20_000)})
	data := encode(t, process)
	inspect.Contains(t, lab.Run(t, "", "readelf", "-h", write(t, string(data))), fmt.Sprintf("65535 (%d)", len(process.Memory.Regions)+1))
	inspect.Contains(t, inspect.Crash(inspect.Open(t, write(t, string(data)), engine.Options{})), inspect.Ledger)
	clear(data[40:48]) // e_shoff: the kernel puts the true count last, where a cut loses it.
	inspect.Contains(t, inspect.Crash(inspect.Open(t, write(t, string(data)), engine.Options{})), inspect.Ledger)
}

func TestWhatIsWrittenIsRead(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a := rapid.SampledFrom(arch.All).Draw(t, "arch")
		var regions []memory.Region
		var chunks []memory.Chunk
		pages := rapid.SliceOfN(rapid.IntRange(0, 3), 1, 20).Draw(t, "pages")
		for i, kind := range pages {
			start := arch.Addr(0x10000 + i*4096)
			if i%4 == 0 {
				regions = append(regions, memory.Region{Start: start, End: start + 4*4096, Readable: true, Writable: true, Absence: memory.NotCaptured})
			}
			if kind > 0 {
				chunks = append(chunks, memory.Chunk{Start: start, Data: bytes.Repeat([]byte{byte(kind - 1)}, 4096), Zero: kind == 1})
			}
		}
		general := rapid.SliceOfN(rapid.Byte(), 272, 272).Draw(t, "registers")
		thread := target.Thread{ID: 8, Name: "worker", Registers: arch.Registers{Arch: a, Sets: []arch.RegisterSet{{Type: 1, Data: general}}}}
		written := &target.Process{Arch: a, PID: 7, Name: "web", Threads: []target.Thread{thread, {ID: 9, Missing: "stuck"}}, Memory: memory.NewSpace(a, regions, chunks)}
		read, err := core.Parse(encode(t, written))
		if err != nil || read.Arch != a || read.PID != 7 || read.Name != "web" || read.Threads[1].Missing != "stuck" || !bytes.Equal(read.Threads[0].Registers.Set(1), general) {
			t.Fatalf("got %+v, %v", read, err)
		}
		for i := range len(pages) + 4 {
			addr := arch.Addr(0x10000 + i*4096)
			if got, want := fmt.Sprint(read.Memory.Uint(addr, 4)), fmt.Sprint(written.Memory.Uint(addr, 4)); got != want {
				t.Fatalf("at %v: got %s, want %s", addr, got, want)
			}
		}
	})
}

func TestKeptCrashes(t *testing.T) {
	dir, plain := t.TempDir(), lab.Dump(t, inspect.BuildLedger(t, "gcc -g"))
	const systemd = `core.my\x2eapp.1000.0123456789abcdef.4211.1700000000000000.zst`
	for name, data := range map[string]string{
		systemd: lab.Run(t, "", "zstd", "-c", plain), "_usr_bin_ledger.1000.crash": report(lab.Run(t, "", "gzip", "-c", plain)),
		"_usr_bin_script.1000.crash": "ProblemType: Crash\nTraceback: none\n", "_usr_bin_ledger.1000.upload": "",
	} {
		_ = os.WriteFile(filepath.Join(dir, name), []byte(data), 0o600)
	}
	noted := unix.Setxattr(filepath.Join(dir, systemd), "user.coredump.signal", []byte("6"), 0) == nil
	list := crashes.List(dir, dir+"/none")
	if len(list) != 2 || list[0].Program != "my.app" || noted && list[0].Signal != "SIGABRT" {
		t.Fatalf("got %v", list)
	}
	inspect.Contains(t, list[1], " ledger 2025-03-04 10:20:30", "SIGSEGV")
	for _, crash := range list {
		inspect.Contains(t, inspect.Crash(inspect.Open(t, crash.Path, engine.Options{})), inspect.Ledger)
	}
	for pattern, want := range map[string]string{
		"core\n": "ulimit -c", "|/usr/lib/systemd/systemd-coredump %P": "coredumpctl", "|/usr/share/apport/apport -p%p": "/var/crash", "/cores/%e": "/cores/%e", "|/bin/other": "/bin/other", "": "no cores",
	} {
		inspect.Contains(t, crashes.Advice(pattern), want)
	}
}

func FuzzCore(f *testing.F) {
	whole, _ := os.ReadFile(lab.Dump(f, lab.Build(f, "small.c", "gcc")))
	f.Add(whole[:min(len(whole), 40<<10)])
	f.Fuzz(func(t *testing.T, data []byte) {
		process, err := core.Parse(data)
		if err != nil {
			return
		}
		set := module.NewSet(process, module.Options{})
		defer set.Close()
		for _, m := range set.All() {
			if m.LinkMap(); m.Status() == "" || len(process.Threads) == 0 {
				t.Errorf("%s has no status, or the process no threads", m.Path)
			}
			m.SymbolAt(m.Start)
		}
	})
}

// Whether gcore gives up depends on its release and on the kernel's. Either way the value is the true one or none.
func TestGcorePastAGuard(t *testing.T) {
	s := inspect.Open(t, lab.DumpWithGDB(t, lab.Build(t, "stacks/guarded.c", "gcc -g -pthread")), engine.Options{})
	if mark := inspect.Frame(t, s.Threads(), "spin").Evaluate("mark"); mark.Text != "77" {
		inspect.Contains(t, mark.Unavailable, "was not read by gcore")
	}
}
