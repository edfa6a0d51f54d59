package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"
	"testing"
	"time"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

// peakResident gives the most memory that this process has had resident since the last call.
func peakResident(t *testing.T) (bytes uint64) {
	_, peak, _ := strings.Cut(string(contents(t, "/proc/self/status")), "VmHWM:")
	if _, err := fmt.Sscan(peak, &bytes); err != nil {
		t.Fatal(err)
	}
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0) // Where the kernel lacks this, the peak is that of the whole run.
	return bytes << 10
}

// watchForHang goes by processor time, which a busy machine does not add to. A deadlock is left to the test's timeout.
func watchForHang(what string, ended <-chan struct{}) {
	const timeCap = 10 * time.Second
	used := func() time.Duration {
		var usage syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	for start := used(); used()-start < timeCap; {
		select {
		case <-ended:
			return
		case <-time.After(time.Second):
		}
	}
	debug.SetTraceback("all")
	panic(what + " does not end")
}

// allValues is the command that reads the most of a crash.
func allValues(args ...string) []string {
	return append([]string{"report", "--values", "all", "--depth", "2", "--json"}, args...)
}

// survives requires JSON, which it gives, or a sentence and the status 1, within caps far above what such small files need.
func survives(t *testing.T, what string, command []string) (output string) {
	t.Helper()
	const memoryCap = 1 << 30
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	peakResident(t)
	atStart := peakResident(t) // A runtime's debug package may be open already.
	ended := make(chan struct{})
	go watchForHang(what, ended)
	stdout, stderr, status := run(command...)
	close(ended)
	runtime.ReadMemStats(&after)
	if allocated, resident := after.TotalAlloc-before.TotalAlloc, max(peakResident(t), atStart)-atStart; max(allocated, resident) > memoryCap {
		t.Errorf("%s allocated %d MB, and had %d MB more resident", what, allocated>>20, resident>>20)
		debug.FreeOSMemory()
	}
	if status == 0 && strings.HasSuffix(stdout, "}\n") {
		return stdout
	}
	if status != 1 || strings.Count(stderr, "\n") != 1 {
		t.Errorf("%s: status %d: %s", what, status, stderr)
	}
	return ""
}

func contents(t *testing.T, path string) []byte {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// replace writes a new file, as one that is rewritten would be noticed and refused.
func replace(t *testing.T, path string, data []byte) {
	if _ = os.Remove(path); os.WriteFile(path, data, 0o600) != nil {
		t.Fatal("cannot write " + path)
	}
}

func TestCutAtEveryPage(t *testing.T) {
	crash, cut := lab.Crash(t, "small.c", "gcc -g -O2"), filepath.Join(t.TempDir(), "cut")
	inspect.Open(t, crash.Core, engine.Options{}).Findings()
	for which, data := range [2][]byte{contents(t, crash.Core), contents(t, crash.Exe)} {
		paths := [2]string{crash.Core, crash.Exe}
		paths[which] = cut
		for size := 0; size < len(data); size += 4096 >> (4 * which) {
			replace(t, cut, data[:size])
			survives(t, fmt.Sprintf("file %d cut at %d", which, size), allValues(paths[:]...))
		}
	}
}
