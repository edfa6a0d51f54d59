package diagnose_test

import (
	"bytes"
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

// findings gives each finding as "kind: summary", and checks that its evidence leads to frames.
func findings(t *testing.T, s *engine.Snapshot) string {
	t.Helper()
	var lines []string
	for _, f := range s.Findings() {
		lines = append(lines, f.Kind+": "+f.Summary)
		if len(f.Evidence) == 0 || slices.ContainsFunc(f.Evidence, func(e engine.Evidence) bool { return e.Frame < 0 || e.Frame >= e.Thread.Stack().Len() }) {
			t.Errorf("%q has the evidence %v", f.Summary, f.Evidence)
		}
	}
	return strings.Join(lines, "\n")
}

// expect crashes a program with each list of arguments. No finding may be there but those wanted.
func expect(t *testing.T, machine lab.Machine, exe string, cases ...map[string]string) {
	t.Helper()
	for _, table := range cases {
		for arguments, want := range table {
			t.Run(arguments, func(t *testing.T) {
				if arguments == "fiber-overflow" && machine.Emulator == "" {
					lab.NeedsKernelCore(t, "gcore cannot read a mapping with a guard page in it")
				}
				s := inspect.Open(t, machine.Dump(t, append([]string{exe}, strings.Fields(arguments)...)...), engine.Options{Executable: exe})
				got := findings(t, s)
				inspect.Match(t, arguments, got, want)
				if strings.Count(got, "\n") != strings.Count(want, "\n") {
					t.Errorf("too many findings:\n%s", got)
				}
			})
		}
	}
}

var host = lab.Machines[0]

// Each kind stands beside its near misses. A second argument installs a handler that raises the signal again.
var (
	faults = map[string]string{
		"null-member":         "null-dereference: Read through a null pointer in read_next (failures.c:...): node->next is null.",
		"null-member handled": "null-dereference: Read through a null pointer in read_next (failures.c:...): node->next is null.",
		"null-global":         "null-dereference: Wrote through a null pointer in write_current (failures.c:...): current is null.",
		"null-in-libc":        "null-dereference: Read through a null pointer in ..., called by measure (failures.c:...",
		"wild":                "bad-address: Read at 0x7000000, which is not mapped, in read_next (failures.c:...): node->next is 0x7000000.",
		"read-only":           "bad-address: Wrote at 0x..., which is read-only, in write_current (failures.c:...): current is 0x....",
		"null-call":           "bad-jump: Called a null function pointer in call_hook (failures.c:...).",
		"null-call handled":   "bad-jump: Called a null function pointer in call_hook (failures.c:...).",
		"recursion":           "stack-overflow: The stack overflowed in the recursion even → odd → even, which repeats ... times.",
		"recursion handled":   "stack-overflow: The stack overflowed in the recursion even → odd → even, which repeats ... times.",
		"huge-frame":          "stack-overflow: The stack overflowed in huge_frame (failures.c:...), whose frame alone takes 3276... KiB.",
		"overrun":             "bad-address: Read at 0x..., in overrun (failures.c:...",
		"trap":                "signal: main (failures.c:...) reached a trap, ...",
	}
	x86Faults = map[string]string{
		"divide":          "division-by-zero: Divided by zero in divide (failures.c:...).",
		"divide handled":  "division-by-zero: Divided by zero in divide (failures.c:...).",
		"divide-overflow": "signal: An integer division by zero, or one that overflowed, failed in divide (failures.c:...).",
		"past-file":       "bad-address: Wrote at 0x..., which lies beyond the end of the mapped file ..., in write_current ...",
		"raise":           "signal: The program sent itself SIGSEGV, which arrived in main (failures.c:...).",
	}
	amd64Faults = map[string]string{
		"impossible": "bad-address: Read at 0xdeadbeefdeadbeef, which is not mapped, in read_next (failures.c:...): node->next is 0xdeadbeefdeadbeef.",
		"smash":      "bad-jump: smash (failures.c:...) was returning to 0x4141414141414141, which is not code, so its return address or its stack pointer was overwritten.",
	}
	aborts = map[string]string{
		"assert":         `assertion: An assertion failed in check (failures.c:...): "balance >= 0".`,
		"assert handled": `assertion: An assertion failed in check (failures.c:...): "balance >= 0".`,
		"abort":          "abort: give_up (failures.c:...) called abort.",
		"abort handled":  "abort: give_up (failures.c:...) called abort.",
		"timer":          "abort: abort_in_handler (failures.c:...) called abort.",
	}
	heap  = map[string]string{"double-free": `heap-corruption: The heap is corrupt, as the allocator found when free_twice (failures.c:...) called it: "free(): double free detected in tcache 2".`}
	hangs = map[string]string{
		"deadlock":     "deadlock: Deadlock: thread ... waits for the mutex to->lock at 0x..., held by thread ...; thread ... waits for the mutex to->lock at 0x..., held by thread ...." + killed,
		"join-holding": "deadlock: Deadlock: ... waits for the mutex ledger, held by thread ...." + killed,
		"relock":       "deadlock: Deadlock: thread ... waits for the mutex ledger, which it holds itself." + killed,
		"patient":      killed[1:],
		"contended":    killed[1:],
	}
	amd64Hangs = map[string]string{"join-writing": "deadlock: Deadlock: ... waits for the read-write lock table, held by thread ...." + killed}
)

const killed = "\nsignal: SIGABRT was sent by process ..., of user ..., and arrived in ...."

func TestFailuresOfC(t *testing.T) {
	for _, compiler := range []string{"gcc -g -O0", "gcc -g -O2", "clang -g -O2", "gcc -g -O2 -static"} {
		t.Run(compiler, func(t *testing.T) {
			t.Parallel()
			expect(t, host, lab.Build(t, "failures.c", compiler+" -fno-stack-protector"), faults, x86Faults, amd64Faults, aborts, heap, hangs, amd64Hangs)
		})
	}
}

func TestFailuresOnOtherMachines(t *testing.T) {
	// Only the instruction tells of a fault in qemu's cores, which lack the signal's details, and Cairn decodes no accesses on arm and s390x.
	undecoded := map[string]string{"null-member": "signal: SIGSEGV arrived in read_next (failures.c:...).", "null-call": faults["null-call"]}
	cases := map[string][]map[string]string{"386": {faults, x86Faults, aborts, heap, hangs}, "arm64": {faults, aborts, heap}, "arm": {undecoded, aborts}, "s390x": {undecoded, aborts, heap}}
	cases["ppc64le"] = cases["s390x"]
	for _, machine := range lab.Machines[1:] {
		t.Run(machine.Name, func(t *testing.T) {
			t.Parallel()
			expect(t, machine, lab.Build(t, "failures.c", machine.Compiler+" -g -O2 -fno-pie -no-pie"), cases[machine.Name]...)
		})
	}
}

// libcWithoutDebugFile gives a folder with a copy of the C library under another build ID.
func libcWithoutDebugFile(t *testing.T) string {
	t.Helper()
	path, dir := strings.TrimSpace(lab.Run(t, "", "gcc", "-print-file-name=libc.so.6")), t.TempDir()
	library, _ := os.ReadFile(path)
	file, err := elf.NewFile(bytes.NewReader(library))
	if err != nil {
		t.Fatal(err)
	}
	note := file.Section(".note.gnu.build-id")
	library[note.Offset+note.Size-1]++
	if err := os.WriteFile(filepath.Join(dir, "libc.so.6"), library, 0o700); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestFailuresWithoutTheLibrarysDebugInformation(t *testing.T) {
	t.Parallel()
	exe := lab.Build(t, "failures.c", "gcc -g -O2 -Wl,-rpath,"+libcWithoutDebugFile(t))
	expect(t, host, exe, aborts, heap, hangs, amd64Hangs)
	abort := inspect.Crashed(t, lab.Dump(t, exe, "abort"), "abort")
	inspect.Match(t, "libc", fmt.Sprint(abort.Module.Status()), "symbols")
}

func TestFailuresOfAStrippedStaticProgram(t *testing.T) {
	t.Parallel()
	expect(t, host, lab.Build(t, "failures.c", "gcc -O2 -static -s"), map[string]string{
		"null-member":  "null-dereference: Read through a null pointer in failures+0x....",
		"abort":        "abort: The program sent itself SIGABRT, which arrived in failures+0x....",
		"contended":    killed[1:],
		"join-holding": "deadlock: Deadlock: thread ... waits for thread ... to end; thread ... waits for the mutex at 0x..., held by ..." + killed,
	})
}

func TestSmashedReturnAddresses(t *testing.T) {
	t.Parallel()
	expect(t, host, lab.Build(t, "failures.c", "gcc -g -O2 -fstack-protector-all"), map[string]string{
		"smash": `abort: The stack protector found that a buffer on the stack of smash (failures.c:...) was overrun: "*** stack smashing detected ***: terminated".`,
	})
	i386 := lab.Machines[1] // There the return succeeds, and the fault is at its target.
	expect(t, i386, lab.Build(t, "failures.c", i386.Compiler+" -g -O2 -fno-stack-protector"), map[string]string{
		"smash": "bad-jump: Jumped or returned to 0x41414141, which is not code...",
	})
}

func TestMuslsMutexesNameNoOwner(t *testing.T) {
	t.Parallel()
	s := inspect.Open(t, lab.Crash(t, "failures.c", "musl-gcc -g -static", "join-holding").Core, engine.Options{})
	inspect.Match(t, "findings", findings(t, s), killed[1:])
	inspect.Match(t, "the wait", inspect.Frame(t, s.Threads(), "take_ledger").Stack.Thread.Waiting(), "waiting for a lock")
}

func TestGcoreTellsTheSame(t *testing.T) {
	t.Parallel()
	exe := lab.Build(t, "failures.c", "gcc -g -O2")
	for mode, want := range map[string]string{"null-member": faults["null-member"], "read-only": faults["read-only"], "assert": aborts["assert"], "deadlock": hangs["deadlock"]} {
		inspect.Match(t, mode, findings(t, inspect.Open(t, lab.DumpWithGDB(t, exe, mode), engine.Options{})), want)
	}
}

func TestLiveHangs(t *testing.T) {
	t.Parallel()
	exe := lab.Build(t, "failures.c", "gcc -g -O2")
	attach := func(mode string) *engine.Snapshot {
		return inspect.Attach(t, lab.Start(t, "env", "STAY=1", exe, mode).PID, engine.Options{})
	}
	inspect.Match(t, "a join", findings(t, attach("join-holding")), "deadlock: Deadlock: thread ... waits for thread ... to end; thread ... waits for the mutex ledger, ...")
	for _, mode := range []string{"deadlock", "relock"} {
		inspect.Match(t, mode, findings(t, attach(mode)), strings.TrimSuffix(hangs[mode], killed))
	}
	if waiting := attach("many-futexes").Threads()[0].Waiting(); waiting != "in futex_waitv" && waiting != "in pause" { // It came with Linux 5.16.
		t.Errorf("a thread in futex_waitv is %q", waiting)
	}
	pool := attach("contended")
	inspect.Match(t, "an idle pool", findings(t, pool), "")
	var waits []string
	for _, thread := range pool.Threads() {
		waits = append(waits, thread.Waiting())
	}
	inspect.Match(t, "waits", strings.Join(waits, "; "), fmt.Sprintf("in pause; waiting for the mutex ledger, held by thread %d; waiting on a condition; waiting on a condition", pool.PID))
}

func TestALockInAGlobalGoesByThatName(t *testing.T) {
	t.Parallel()
	exe := lab.Build(t, "failures.c", "gcc -g -O2")
	inspect.Match(t, "deadlock", findings(t, inspect.Open(t, lab.Dump(t, exe, "global-deadlock"), engine.Options{})),
		"deadlock: Deadlock: thread ... waits for the mutex accounts[...].lock, held by thread ...; thread ... waits for the mutex accounts[...].lock, held ...")
}

func TestFailuresOfCPlusPlus(t *testing.T) {
	for _, compiler := range []string{"g++ -g -O2", "g++ -g -static", "clang++ -g -stdlib=libc++"} {
		t.Run(compiler, func(t *testing.T) {
			t.Parallel()
			expect(t, host, lab.Build(t, "failures.cpp", compiler), map[string]string{
				"throw":   `uncaught-exception: Nothing caught the store::Full thrown in store::put (...): "no room for 512 bytes".`,
				"int":     "uncaught-exception: Nothing caught the int thrown in main (failures.cpp:14), with the value 42.",
				"rethrow": `uncaught-exception: Nothing caught the store::Full rethrown in main (failures.cpp:21): "no room for 64 bytes".`,
				"caught":  "abort: main (failures.cpp:22) called std::terminate.",
			})
		})
	}
}

func TestFailuresOfRust(t *testing.T) {
	for _, compiler := range append(inspect.RustCompilers(), "rustc -O") {
		t.Run(compiler, func(t *testing.T) {
			t.Parallel()
			expect(t, host, lab.Build(t, "failures.rs", compiler+" -g --edition 2021 -C panic=abort"), map[string]string{
				"constant":  `panic: Panicked in failures::settle (failures.rs:5): "the books do not balance".`,
				"formatted": `panic: Panicked in failures::settle (failures.rs:6): "index out of bounds: the len is 3 but the index is 9".`,
				"abort":     "abort: failures::settle (failures.rs:7) called abort.",
			})
		})
	}
}

func TestRedactedSummaryHoldsNoMessage(t *testing.T) {
	t.Parallel()
	s := inspect.Open(t, lab.Crash(t, "failures.c", "gcc -g", "assert").Core, engine.Options{})
	inspect.Match(t, "redacted", s.Findings()[0].Redacted, "An assertion failed in check (failures.c:...).")
}

func TestPointerReadBeforeCalls(t *testing.T) {
	for _, compiler := range []string{"gcc -O2", "clang -O2"} {
		s := inspect.Open(t, lab.Crash(t, "findings/distant.c", compiler+" -g").Core, engine.Options{})
		inspect.Match(t, compiler, findings(t, s), "null-dereference: Read through a null pointer in member (distant.c:...): tree->branch->leaf is null.")
	}
}
