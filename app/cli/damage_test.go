package cli_test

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

// victim is a crash, and the other files that a report on it reads.
type victim struct {
	lab.Crashed
	others []string
}

func native(source, compiler string, args ...string) func(*testing.T) victim {
	return func(t *testing.T) victim { return victim{Crashed: lab.Crash(t, source, compiler, args...)} }
}

func managed(symbols string) func(*testing.T) victim {
	return func(t *testing.T) victim {
		assembly := lab.Assembly(t, "runtimes/Bank.cs", symbols)
		files, _ := filepath.Glob(filepath.Dir(assembly) + "/*")
		return victim{lab.Crashed{Core: lab.Dump(t, "env", "MONO_DEBUG=no-gdb-backtrace", "mono", "--debug=mdb-optimizations", assembly)}, files}
	}
}

func script(t *testing.T) victim {
	return victim{Crashed: lab.Crashed{Core: lab.Dump(t, "/usr/bin/python3", "-B", lab.Source("python/failures.py"), "task")}}
}

var victims = map[string]func(*testing.T) victim{
	"small":      native("small.c", "gcc -g -O2"),
	"classes":    native("classes.cpp", "g++ -g -O1"),
	"calls":      native("calls.c", "clang -g -O2 -gz", "chain"),
	"containers": native("containers.cpp", "g++ -g -std=c++20"),
	"deadlock":   native("failures.c", "gcc -gdwarf-4 -O2 -w -pthread", "deadlock"),
	"go":         native("golang/orders.go", "go build -gcflags=-N -ldflags=-compressdwarf=false", "nil"),
	"mono-mdb":   managed("mdb"),
	"mono-pdb":   managed("pdb"),
	"python":     script,
}

// peakResident gives the most memory that this process has had resident since the last call.
func peakResident(t *testing.T) (bytes uint64) {
	_, peak, _ := strings.Cut(string(contents(t, "/proc/self/status")), "VmHWM:")
	if _, err := fmt.Sscan(peak, &bytes); err != nil {
		t.Fatal(err)
	}
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0) // Where the kernel lacks this, the peak is that of the whole run.
	return bytes << 10
}

// survives requires a report, or a sentence and the status 1, within caps far above what such small files need.
func survives(t *testing.T, what string, crash lab.Crashed) (reported bool) {
	t.Helper()
	const memoryCap, timeCap = 1 << 30, 10 * time.Second
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	peakResident(t)
	hang := time.AfterFunc(timeCap, func() {
		debug.SetTraceback("all")
		panic(what + " does not end")
	})
	stdout, stderr, status := run(slices.DeleteFunc([]string{"report", "--values", "all", "--depth", "2", "--json", crash.Core, crash.Exe}, func(word string) bool { return word == "" })...)
	hang.Stop()
	runtime.ReadMemStats(&after)
	if allocated, resident := after.TotalAlloc-before.TotalAlloc, peakResident(t); max(allocated, resident) > memoryCap {
		t.Errorf("%s allocated %d MB, and had %d MB resident", what, allocated>>20, resident>>20)
		debug.FreeOSMemory()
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

// mutate changes a few of the bytes that mean something, the headers' more often than the rest. It gives where each change of up to 8 bytes begins.
func mutate(random *rand.Rand, data []byte) (places []int) {
	for range 1 << random.IntN(7) {
		span := len(data)
		if random.IntN(8) == 0 {
			span = min(span, 8<<10)
		}
		at := random.IntN(span)
		for tries := 0; tries < 1000 && data[at] == 0; tries++ {
			at = random.IntN(span)
		}
		switch at = max(at-random.IntN(2), 0); random.IntN(4) {
		case 0:
			data[at] ^= 1 << random.IntN(8)
		case 1:
			data[at] = byte(random.IntN(256))
		case 2:
			copy(data[at:], []string{"\x00", "\xff\xff\xff\xff", "\xff\xff\xff\x7f\xff\xff\xff\xff", "\x80"}[random.IntN(4)])
		default:
			copy(data[at:min(at+8, len(data))], data[random.IntN(len(data)):])
		}
		places = append(places, at)
	}
	return places
}

// patch writes only the changed places of a file, as a core may be large.
func patch(t *testing.T, path string, data []byte, places []int) {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	for _, at := range places {
		if _, err := file.WriteAt(data[at:min(at+8, len(data))], int64(at)); err != nil {
			t.Fatal(err)
		}
	}
}

// TestMutations has a subtest for each seed, by which one can be run again.
func TestMutations(t *testing.T) {
	t.Setenv("GOTRACEBACK", "crash")
	for name, crash := range victims {
		t.Run(name, func(t *testing.T) {
			if name == "go" {
				lab.NeedsKernelCore(t, "gcore's of a Go program is a gigabyte of zeros")
			}
			v, reports, tried := crash(t), 0, 0
			inspect.Open(t, v.Core, engine.Options{}).Findings() // The libraries are read once.
			files := append([]string{v.Core}, v.others...)
			if v.Exe != "" {
				files = append(files, v.Exe, v.Exe)
			}
			originals := map[string][]byte{}
			for _, path := range files {
				originals[path] = contents(t, path)
				replace(t, path, originals[path]) // The snapshot above keeps the old one.
			}
			for seed := range *mutations / len(victims) {
				t.Run(fmt.Sprint(seed), func(t *testing.T) {
					path := files[seed%len(files)]
					data := slices.Clone(originals[path])
					places := mutate(rand.New(rand.NewPCG(uint64(seed), 0)), data)
					patch(t, path, data, places)
					defer patch(t, path, originals[path], places)
					if tried++; survives(t, t.Name()+" in "+filepath.Base(path), v.Crashed) {
						reports++
					}
				})
			}
			if t.Logf("%d of %d ended in a report", reports, tried); reports < tried/2 {
				t.Error("too few were read at all")
			}
		})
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
			survives(t, fmt.Sprintf("file %d cut at %d", which, size), lab.Crashed{Core: paths[0], Exe: paths[1]})
		}
	}
}
