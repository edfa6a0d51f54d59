package app_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

var mutations = flag.Int("mutations", 400, "how many damaged files TestMutations tries")

var damaged = []struct {
	source, compiler string
	args             []string
}{
	{"small.c", "gcc -g -O2", nil},
	{"classes.cpp", "g++ -g -O1", nil},
	{"calls.c", "clang -g -O2 -gz", []string{"chain"}},
	{"containers.cpp", "g++ -g -std=c++20", nil},
	{"failures.c", "gcc -gdwarf-4 -O2 -w -pthread", []string{"deadlock"}},
}

// survives requires a report, or a sentence and the status 1, within caps far above what such small files need.
func survives(t *testing.T, what, core, exe string) (reported bool) {
	t.Helper()
	const allocationCap, timeCap = 1 << 30, 10 * time.Second
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	hang := time.AfterFunc(timeCap, func() {
		debug.SetTraceback("all")
		panic(what + " does not end")
	})
	stdout, stderr, status := run("report", "--values", "all", "--depth", "2", "--json", core, exe)
	hang.Stop()
	runtime.ReadMemStats(&after)
	if after.TotalAlloc-before.TotalAlloc > allocationCap {
		t.Errorf("%s allocated %d MB", what, (after.TotalAlloc-before.TotalAlloc)>>20)
	}
	if reported = status == 0 && strings.HasSuffix(stdout, "}\n"); !reported && (status != 1 || strings.Count(stderr, "\n") != 1) {
		t.Errorf("%s: status %d: %s", what, status, stderr)
	}
	return reported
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

// mutate changes a few of the bytes that mean something, the headers' more often than the rest.
func mutate(random *rand.Rand, original []byte) []byte {
	data := slices.Clone(original)
	for range 1 << random.IntN(7) {
		span := len(data)
		if random.IntN(8) == 0 {
			span = min(span, 8<<10)
		}
		at := random.IntN(span)
		for at < len(data)-1 && data[at] == 0 {
			at++
		}
		switch at = max(at-random.IntN(2), 0); random.IntN(4) {
		case 0:
			data[at] ^= 1 << random.IntN(8)
		case 1:
			data[at] = byte(random.IntN(256))
		case 2:
			copy(data[at:], []string{"\x00", "\xff\xff\xff\xff", "\xff\xff\xff\x7f\xff\xff\xff\xff", "\x80"}[random.IntN(4)])
		default:
			copy(data[at:min(at+8, len(data))], original[random.IntN(len(original)):])
		}
	}
	return data
}

func TestMutations(t *testing.T) {
	reports := 0
	for _, program := range damaged {
		crash, folder := lab.Crash(t, program.source, program.compiler, program.args...), t.TempDir()
		inspect.Open(t, crash.Core, engine.Options{}).Findings() // The libraries are read once.
		originals := [2][]byte{contents(t, crash.Core), contents(t, crash.Exe)}
		for seed := range uint64(*mutations / len(damaged)) {
			paths, which := [2]string{crash.Core, crash.Exe}, min(seed%3, 1)
			if len(originals[0]) > 4<<20 { // Threads' stacks make it too large to copy each time.
				which = 1
			}
			paths[which] = filepath.Join(folder, "damaged")
			replace(t, paths[which], mutate(rand.New(rand.NewPCG(seed, 0)), originals[which]))
			if survives(t, fmt.Sprintf("%s with seed %d", program.source, seed), paths[0], paths[1]) {
				reports++
			}
		}
	}
	if t.Logf("%d of %d ended in a report", reports, *mutations); reports < *mutations/2 {
		t.Error("too few were read at all")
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
			survives(t, fmt.Sprintf("file %d cut at %d", which, size), paths[0], paths[1])
		}
	}
}
