package cli_test

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

var mutations = flag.Int("mutations", 0, "how many damaged files TestMutations tries; by default a few, of the victims that are quick to make")

// victim is a crash, and a command that reads it.
type victim struct {
	command []string
	core    string
	others  []string // The other files that are damaged in turn.
	fragile bool     // A checksum or a grammar refuses most damage.
}

func crashed(core string, others ...string) victim {
	return victim{command: allValues(core), core: core, others: others}
}

func withProgram(crash lab.Crashed) victim {
	return victim{command: allValues(crash.Core, crash.Exe), core: crash.Core, others: []string{crash.Exe}}
}

func native(source, compiler string, args ...string) func(*testing.T) victim {
	return func(t *testing.T) victim { return withProgram(lab.Crash(t, source, compiler, args...)) }
}

func golang(flags string) func(*testing.T) victim {
	return func(t *testing.T) victim {
		lab.NeedsKernelCore(t, "gcore's of a Go program is a gigabyte of zeros")
		return withProgram(lab.Crash(t, "golang/orders.go", "go build "+flags, "nil"))
	}
}

func mono(symbols string) func(*testing.T) victim {
	return func(t *testing.T) victim {
		assembly := lab.Assembly(t, "runtimes/Bank.cs", symbols)
		files, _ := filepath.Glob(filepath.Dir(assembly) + "/*")
		return crashed(lab.Dump(t, "env", "MONO_DEBUG=no-gdb-backtrace", "mono", "--debug=mdb-optimizations", assembly), files...)
	}
}

// output saves what a tool prints.
func output(t *testing.T, tool ...string) string {
	path := filepath.Join(t.TempDir(), "crash")
	replace(t, path, []byte(lab.Run(t, "", tool...)))
	return path
}

var quickVictims = map[string]func(*testing.T) victim{
	"small":       native("small.c", "gcc -g -O2"),
	"classes":     native("classes.cpp", "g++ -g -O1"),
	"calls":       native("calls.c", "clang -g -O2 -gz", "chain"),
	"containers":  native("containers.cpp", "g++ -g -std=c++20"),
	"deadlock":    native("failures.c", "gcc -gdwarf-4 -O2 -w -pthread", "deadlock"),
	"coroutines":  native("tasks/orders.cpp", "g++ -g -std=c++20"),
	"go":          golang("-gcflags=-N -ldflags=-compressdwarf=false"),
	"go-stripped": golang("-ldflags=-s"),
	"mono-mdb":    mono("mdb"),
	"mono-pdb":    mono("pdb"),
	"python": func(t *testing.T) victim {
		return crashed(lab.Dump(t, "/usr/bin/python3", "-B", lab.Source("python/failures.py"), "task"))
	},
	"node": func(t *testing.T) victim {
		return crashed(lab.Dump(t, "node", "--abort-on-uncaught-exception", lab.Source("node/fatal.js"), "thrown"))
	},
	"heap": func(t *testing.T) victim {
		core := lab.Crash(t, "heap/owners.cpp", "g++ -g").Core
		return victim{command: []string{"heap", "--json", core}, core: core}
	},
	"minidump": func(t *testing.T) victim {
		dump := output(t, "gzip", "-dc", lab.Source("golden/lldb.dmp.gz"))
		return victim{command: allValues(dump, lab.Source("../assets/demo/shop")), core: dump}
	},
	"pack": func(t *testing.T) victim { // Without its compression, whose checksum would refuse all.
		return crashed(output(t, "zstd", "-dc", packOf(t, lab.Dump(t, inspect.BuildLedger(t, "gcc -g")))))
	},
	"compressed": func(t *testing.T) victim {
		crash := lab.Crash(t, "small.c", "gcc -g -O2")
		core := output(t, "zstd", "--no-check", "-c", crash.Core)
		return victim{command: allValues(core, crash.Exe), core: core, fragile: true}
	},
	"natvis": func(t *testing.T) victim {
		core, file := lab.Crash(t, "types/own.cpp", "g++ -g").Core, output(t, "cat", lab.Source("types/own.natvis"))
		return victim{command: allValues("--natvis", file, core), core: core, others: []string{file}, fragile: true}
	},
}

var slowVictims = map[string]func(*testing.T) victim{
	"coroutines-clang": native("tasks/orders.cpp", "clang++ -g -O1 -std=c++20"),
	"java": func(t *testing.T) victim {
		folder := t.TempDir()
		lab.Run(t, folder, "javac", "-J-XX:TieredStopAtLevel=1", "-encoding", "UTF-8", "-g", "-d", ".", lab.Source("java/Shop.java"))
		return crashed(lab.Dump(t, "env", "MALLOC_ARENA_MAX=1", "java", "-cp", folder, "-Xbatch", "-Xmx32m", "-Xss512k", "-XX:-UsePerfData",
			"-XX:CompressedClassSpaceSize=32m", "-XX:ReservedCodeCacheSize=32m", "Shop", "account", "abort"))
	},
	"tokio": func(t *testing.T) victim {
		return withProgram(lab.Crash(t, "tasks/shop.rs", lab.Tokio(t, "rustc"), "multi"))
	},
}

const blockSize = 4096

// damagedFile is a file that is changed and mended in place, as a core may be large.
type damagedFile struct {
	*os.File
	blocks []block   // Those that are not all zeros.
	date   time.Time // If not zero, it is kept, as a report shows a core's.
	// changes is about how many it takes to hit a byte that is read. Most bytes of most files never are.
	changes float64
}

type block struct {
	offset int64
	data   []byte
}

// openDamaged puts a copy in place of a file, since a snapshot that has the old one open would notice the changes.
func openDamaged(t *testing.T, path string, keepDate bool) *damagedFile {
	old, err := os.Open(path)
	must(t, err)
	defer old.Close()
	info, err := old.Stat()
	must(t, err)
	must(t, os.Remove(path))
	f := &damagedFile{changes: 1}
	f.File, err = os.Create(path)
	must(t, err)
	t.Cleanup(func() { f.Close() })
	if keepDate {
		f.date = info.ModTime()
	}
	data, zeros := make([]byte, blockSize), make([]byte, blockSize)
	for offset := int64(0); offset < info.Size(); offset += blockSize {
		n, _ := io.ReadFull(old, data)
		if !bytes.Equal(data[:n], zeros[:n]) {
			f.blocks = append(f.blocks, block{offset, slices.Clone(data[:n])})
		}
	}
	must(t, f.Truncate(info.Size()))
	f.write(t, f.blocks)
	return f
}

func (f *damagedFile) write(t *testing.T, blocks []block) {
	for _, b := range blocks {
		_, err := f.WriteAt(b.data, b.offset)
		must(t, err)
	}
	must(t, os.Chtimes(f.Name(), time.Time{}, f.date))
}

// damage makes so many changes in the first blocks of the file, and gives those blocks as they were.
func (f *damagedFile) damage(t *testing.T, random *rand.Rand, changes, blocks int) (originals []block) {
	var damaged []block
	copies := map[int][]byte{}
	for range changes {
		i := random.IntN(min(blocks, len(f.blocks)))
		if b := f.blocks[i]; copies[i] == nil {
			copies[i] = slices.Clone(b.data)
			originals, damaged = append(originals, b), append(damaged, block{b.offset, copies[i]})
		}
		mutate(random, copies[i])
	}
	f.write(t, damaged)
	return originals
}

// mutate makes one change, at or just before a byte that is not zero.
func mutate(random *rand.Rand, data []byte) {
	pick := func() int {
		at := random.IntN(len(data))
		for tries := 0; tries < 1000 && data[at] == 0; tries++ {
			at = random.IntN(len(data))
		}
		return at
	}
	at := max(pick()-random.IntN(2), 0)
	switch random.IntN(5) {
	case 0:
		data[at] ^= 1 << random.IntN(8)
	case 1:
		data[at] = byte(random.IntN(256))
	case 2:
		copy(data[at:], []string{"\x00", "\xff\xff\xff\xff", "\xff\xff\xff\x7f\xff\xff\xff\xff", "\x80"}[random.IntN(4)])
	case 3:
		copy(data[at:min(at+8, len(data))], data[pick():])
	default: // A pointer from nearby makes circles, and objects of the wrong type.
		copy(data[at&^7:min(at&^7+8, len(data))], data[pick()&^7:])
	}
}

// try damages the file until the command's output shows that it read the damage. It gives that output, and how many runs it took.
func (f *damagedFile) try(t *testing.T, seed int, command []string, intact string) (got string, runs int) {
	const headerBlocks, mostRuns = 2, 10
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	inHeaders, times := random.IntN(8) == 0, 1<<random.IntN(4)
	for got = intact; got == intact && runs < mostRuns; runs++ {
		changes, blocks := int(f.changes*float64(times)), len(f.blocks)
		if inHeaders {
			changes, blocks = times<<runs, headerBlocks
		}
		originals := f.damage(t, random, changes, blocks)
		got = survives(t, fmt.Sprintf("%s: %s with the seed %d", t.Name(), filepath.Base(f.Name()), seed), command)
		f.write(t, originals)
		switch {
		case inHeaders:
		case got == intact:
			f.changes = min(3*f.changes, float64(len(f.blocks)*blockSize/64))
		default:
			f.changes = max(0.9*f.changes, 1)
		}
	}
	return got, runs
}

// TestMutations counts only the damage that changes the output, and so has been read.
func TestMutations(t *testing.T) {
	t.Setenv("GOTRACEBACK", "crash")
	victims, each := []map[string]func(*testing.T) victim{quickVictims}, 8
	if total := len(quickVictims) + len(slowVictims); *mutations > 0 {
		victims, each = append(victims, slowVictims), (*mutations+total-1)/total
	}
	for _, group := range victims {
		for name, crash := range group {
			t.Run(name, func(t *testing.T) { mutateVictim(t, crash(t), each) })
		}
	}
}

// partingOf gives two texts around the first byte in which they differ.
func partingOf(a, b string) (first, second string) {
	const around = 400
	at := 0
	for at < min(len(a), len(b)) && a[at] == b[at] {
		at++
	}
	from := max(at-around, 0)
	return a[from:min(at+around, len(a))], b[from:min(at+around, len(b))]
}

func mutateVictim(t *testing.T, v victim, count int) {
	inspect.Open(t, v.core, engine.Options{}).Findings() // The libraries are read once.
	files := []*damagedFile{openDamaged(t, v.core, true)}
	for _, path := range v.others {
		files = append(files, openDamaged(t, path, false)) // The cache knows a file by its date.
	}
	intact := survives(t, t.Name(), v.command)
	var runs, reports, refusals int
	for seed := range count {
		got, n := files[seed%len(files)].try(t, seed, v.command, intact)
		runs += n
		if got == "" {
			refusals++
		} else if got != intact {
			reports++
		}
	}
	t.Logf("%d runs: %d reports that differ, and %d refusals", runs, reports, refusals)
	if again := survives(t, t.Name(), v.command); intact == "" || again != intact {
		first, second := partingOf(intact, again)
		t.Errorf("the intact files do not give the same report twice:\n%s\n%s", first, second)
	}
	if reports+refusals < count/2 || reports < count/10 && !v.fragile {
		t.Error("too little of the damage was read")
	}
}
