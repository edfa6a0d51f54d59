package diagnose_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

var (
	pointerLookalikes = map[string]string{
		"failed-element": "bad-address: Read at 0xf, which is not mapped, in element (lookalikes.c:30): array is -1, as MAP_FAILED is.",
		"failed-letter":  "bad-address: Read at 0x0, which is not mapped, in letter (lookalikes.c:31): text is -1, as MAP_FAILED is.",
		"failed-member":  "bad-address: Read at 0x7, which is not mapped, in size_of (lookalikes.c:32): header is -1, as MAP_FAILED is.",
		"failed-in-libc": "bad-address: ... at 0xf, which is not mapped, in ..., called by name_length ...",
		"wrapped":        "bad-address: Read at 0x8, which is not mapped, in letter (lookalikes.c:31).",
		"null-element":   "null-dereference: Read through a null pointer in element (lookalikes.c:30): array is null.",
		"null-inner":     "null-dereference: Read at 0x..., just past a null pointer, in first (lookalikes.c:34): number is 0x....",
		"constant":       "bad-address: Wrote at 0x..., which is read-only, in set_limit (lookalikes.c:35)...",
		"past-file":      "bad-address: Read at 0x..., which lies beyond the end of the mapped file ..., or where its file system was full ...",
		"underscores":    "null-dereference: Wrote through a null pointer in __own_helper (lookalikes.c:49): number is null.",
		"rust":           "null-dereference: Wrote through a null pointer in rust_own_helper (lookalikes.c:50): number is null.",
	}
	otherLookalikes = map[string]string{
		"survived":        "abort: give_up (lookalikes.c:42) called abort.",
		"free-local":      `heap-corruption: The allocator found a bad pointer or a corrupt heap when free_local (lookalikes.c:43) called it: ...`,
		"deep-then-huge":  "stack-overflow: The stack overflowed in fill (lookalikes.c:44), whose frame alone takes ...",
		"thread-overflow": "stack-overflow: The stack overflowed in the recursion endless → endless, ...",
		"fiber-overflow":  "stack-overflow: The stack overflowed in the recursion endless → endless, ...",
		"thread-underrun": "bad-address: Read at 0x..., in underrun (lookalikes.c:48)...",
		"seccomp":         "signal: A seccomp filter refused getppid in ...getppid, called by main (lookalikes.c:...).",
		"float":           "division-by-zero: Divided a floating-point number by zero in main (lookalikes.c:...), and the program traps that.",
		"breakpoint":      "signal: A breakpoint was reached in main (lookalikes.c:...), with no debugger to take it.",
		"file-size":       "signal: SIGXFSZ arrived in main (lookalikes.c:...), as it does when a file would grow past the program's limit.",
	}
	// A signal's number and code, and whether it has an address.
	records = map[string]string{
		"pretend 11 10":  "signal: A control-flow check, such as the shadow stack's, failed in ...",
		"pretend 11 8":   "signal: A pointer's tag did not match its memory's, some time before ...",
		"pretend 11 77":  "signal: The kernel sent SIGSEGV, ...",
		"pretend 11 -2":  "signal: SIGSEGV arrived in pretend ...",
		"pretend 11 4 a": "bad-address: Accessed memory at 0x..., which a protection key forbids, ...",
		"pretend 7 1":    "signal: An access was misaligned in ...",
		"pretend 7 4 a":  "bad-address: Accessed memory at 0x..., where the hardware failed, ...",
		"pretend 7 5 a":  "signal: The hardware found damage in the program's memory, ...",
		"pretend 4 5":    "signal: An instruction in ... is only for the kernel.",
		"pretend 8 7":    "signal: A floating-point operation was invalid in ...",
	}
)

func TestLookalikes(t *testing.T) {
	for _, compiler := range []string{"gcc -g -O0", "gcc -g -O2 -fno-pie -static", "clang -g -O0", "clang-22 -g -O2"} {
		t.Run(compiler, func(t *testing.T) {
			t.Parallel()
			expect(t, host, lab.Build(t, "findings/lookalikes.c", compiler+" -w", "-lm"), pointerLookalikes, otherLookalikes)
		})
	}
}

func TestKernelsRecordsAndTailCalls(t *testing.T) {
	t.Parallel()
	expect(t, host, lab.Build(t, "findings/lookalikes.c", "gcc -g -O2 -w", "-lm"), records, map[string]string{
		"handed-on": "bad-jump: Jumped or returned to 0x0, which is not code, ...beneath main (lookalikes.c:...).",
	})
}

func TestOwnFramesWithOnlySymbols(t *testing.T) {
	for _, flags := range []string{"", "-static", "-static -fuse-ld=lld"} {
		t.Run(flags, func(t *testing.T) {
			t.Parallel()
			expect(t, host, lab.Build(t, "findings/lookalikes.c", "gcc -O0 -w "+flags, "-lm"), map[string]string{
				"underscores":    "null-dereference: Wrote through a null pointer in __own_helper.",
				"rust":           "null-dereference: Wrote through a null pointer in rust_own_helper.",
				"failed-element": "bad-address: Read at 0xf, which is not mapped, in element.",
				"count":          `assertion: An assertion failed in check: "count > 0".`,
				"free-local":     "heap-corruption: ... when free_local called it: ...",
			})
			expect(t, host, lab.Build(t, "findings/terminate.cpp", "g++ "+flags), map[string]string{
				"core":    "null-dereference: Wrote through a null pointer in core::parse.",
				"runtime": `uncaught-exception: Nothing caught the std::runtime_error thrown in load: "no settings".`,
			})
		})
	}
	expect(t, host, lab.Build(t, "failures.c", "musl-gcc -static"), map[string]string{
		"null-in-libc": "null-dereference: Read through a null pointer in strlen, called by measure...",
		"abort":        "abort: give_up... called abort.",
	})
}

func TestReasonsToTerminate(t *testing.T) {
	for _, compiler := range []string{"g++ -g", "g++ -g -O2 -static -u __cxa_pure_virtual", "clang++-22 -g -O2", "clang++ -g -stdlib=libc++", "clang++ -g -stdlib=libc++ -static"} {
		t.Run(compiler, func(t *testing.T) {
			t.Parallel()
			expect(t, host, lab.Build(t, "findings/terminate.cpp", compiler), map[string]string{
				"runtime":  `uncaught-exception: Nothing caught the std::runtime_error thrown in load (terminate.cpp:22): "no settings".`,
				"handler":  `uncaught-exception: Nothing caught the std::runtime_error thrown in load (terminate.cpp:22): "no settings".`,
				"range":    `uncaught-exception: Nothing caught the std::out_of_range thrown in ...main (terminate.cpp:35): "vector...".`,
				"again":    `uncaught-exception: Nothing caught the std::runtime_error rethrown in main (terminate.cpp:45): "no settings".`,
				"noexcept": `uncaught-exception: The std::runtime_error thrown ... reached a function that may not throw: "no settings".`,
				"nothing":  "abort: The C++ runtime called std::terminate on a throw in main (terminate.cpp:38).",
				"joinable": "abort: A std::thread that was still joinable was destroyed or replaced in leave_running (terminate.cpp:26).",
				"pure":     "abort: A pure virtual function was called in Base::finish (terminate.cpp:15).",
				"abort":    "abort: last_words (terminate.cpp:25) called abort.",
				"handling": "abort: main (terminate.cpp:47) called std::terminate...",
				"core":     "null-dereference: Wrote through a null pointer in core::parse (terminate.cpp:28): token is null.",
				"alloc":    "null-dereference: Wrote through a null pointer in alloc::take (terminate.cpp:29): block is null.",
			})
		})
	}
}

func TestSanitizers(t *testing.T) {
	const options = "abort_on_error=1:halt_on_error=1:disable_coredump=0:unmap_shadow_on_exit=1:symbolize=0"
	for _, tool := range []string{"ASAN", "UBSAN", "TSAN"} {
		t.Setenv(tool+"_OPTIONS", options)
	}
	address := map[string]string{
		"freed": `sanitizer: AddressSanitizer reported heap-use-after-free in peek (sanitized.c:6), on memory freed in main (sanitized.c:13) ` +
			`and allocated in main (sanitized.c:11): "READ of size 4 at ... thread T0; the address is 0 bytes inside of 4-byte region".`,
		"overflow": `sanitizer: AddressSanitizer reported heap-buffer-overflow in main (sanitized.c:12), on memory allocated in ...: "WRITE of size 8 at ...".`,
		"twice":    "sanitizer: AddressSanitizer reported double-free in main (sanitized.c:15), on memory freed in main (sanitized.c:13) ...",
		"null":     "null-dereference: Read through a null pointer in peek ...\nsanitizer: AddressSanitizer reported SEGV in peek (sanitized.c:6).",
		"abort":    "abort: main (sanitized.c:18) called abort.",
	}
	for flags, cases := range map[string]map[string]string{
		"address": address, "address -static-libasan": address,
		"undefined -fno-sanitize-recover": {
			"sum": `sanitizer: UndefinedBehaviorSanitizer reported add-overflow in add (sanitized.c:7): ` +
				`"signed integer overflow: 2147483647 + 2 cannot be represented in type 'int'".`,
		},
	} {
		expect(t, host, lab.Build(t, "findings/sanitized.c", "gcc -g -w -fsanitize="+flags), cases)
	}
}

func TestGosFatalErrors(t *testing.T) {
	t.Setenv("GOTRACEBACK", "crash")
	shared := map[string]string{
		"unlock":   `panic: Go's runtime met a fatal error in main.main (fatal.go:31): "sync: unlock of unlocked mutex".`,
		"overflow": "stack-overflow: The stack overflowed in the recursion main.descend → main.descend, ...",
		"inlined":  "panic: ... panicked in main.pick (fatal.go:17)...",
		"library":  "panic: ... panicked in main.main (fatal.go:37)...",
		"deadlock": `deadlock: Deadlock: Go's runtime found no goroutine that can run, and goroutine 1 waits in main.main (fatal.go:26): "all goroutines are asleep - deadlock!".`,
		"memory":   "out-of-memory: Go's runtime ran out of memory in main.main (fatal.go:33): ...",
	}
	expect(t, host, lab.Build(t, "golang/fatal.go", "go build"), shared)
	stripped := lab.Build(t, "golang/fatal.go", "go build -ldflags=-s")
	expect(t, host, stripped, shared)
	pick := inspect.Crashed(t, lab.Dump(t, stripped, "inlined"), "main.pick")
	for i, want := range []string{"main.second:19 inlined", "main.main:35 normal"} {
		got := pick.Stack.Place(pick.Index + 1 + i)
		inspect.Match(t, "a caller", fmt.Sprintf("%s:%d %s", got.Function, got.Line, got.Kind), want)
	}
}

func TestALibraryNamedLikeTheSystems(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"librte_eal.so", "libc-client.so"} {
		library := filepath.Join(t.TempDir(), name)
		if err := os.Rename(lab.Build(t, "failures.c", "gcc -g -shared -fPIC"), library); err != nil {
			t.Fatal(err)
		}
		exe := strings.TrimSuffix(library, ".so") // Its main is the library's.
		lab.Run(t, "", "gcc", "-o", exe, library)
		expect(t, host, exe, map[string]string{"null-member": faults["null-member"]})
	}
}

func TestGoAnswersASignalWithAnother(t *testing.T) {
	t.Setenv("GOTRACEBACK", "crash")
	expect(t, host, lab.Build(t, "golang/signalled.go", "go build"), map[string]string{"": "signal: SIGQUIT was sent by process ..."})
}

func TestKilledBySeccomp(t *testing.T) {
	t.Parallel()
	lab.NeedsKernelCore(t, "no debugger sees that signal")
	expect(t, host, lab.Build(t, "findings/lookalikes.c", "gcc -g -O2 -w", "-lm"), map[string]string{"seccomp-kill": otherLookalikes["seccomp"]})
}
