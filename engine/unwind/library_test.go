package unwind_test

import (
	"errors"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"cairn/engine/arch"
	"cairn/engine/unwind"
	"cairn/testdata/lab"
	"cairn/testdata/step"
)

func register(name string) arch.Reg { return arch.AMD64.RegisterNamed(name).Number }

// stoppedChild runs a program to its first signal.
func stoppedChild(t testing.TB, exe string, args ...string) (*step.Child, *unwind.AddressSpace) {
	c := step.StartChild(t, arch.AMD64, append([]string{exe}, args...)...)
	c.Run(0)
	c.Files()
	return c, unwind.New(arch.AMD64, c)
}

func stepTo(t *testing.T, cursor *unwind.Cursor, function string) {
	t.Helper()
	for name, _, _ := cursor.Name(); name != function; name, _, _ = cursor.Name() {
		if err := cursor.Step(); err != nil {
			t.Fatalf("%s is not on the stack: %v", function, err)
		}
	}
}

func TestResumeInAnOuterFrame(t *testing.T) {
	c, space := stoppedChild(t, lab.Build(t, "stacks/resume.c", "gcc -O2"))
	cursor := space.Start(c)
	if err := cursor.SetRegisterBytes(register("xmm3"), arch.AMD64.Encode(math.Float64bits(2.5), 16)); err != nil {
		t.Fatal(err)
	}
	if got := math.Float64frombits(step.Must(cursor.Register(register("xmm3")))); got != 2.5 {
		t.Errorf("xmm3 = %v after it was set to 2.5", got)
	}
	stepTo(t, &cursor, "main")
	if kept, at := step.Must(cursor.Register(register("rbx"))), cursor.SavedAt(register("rbx")); kept != 1 || at.Storage != unwind.InMemory {
		t.Fatalf("rbx = %d, %v; want 1, saved in memory", kept, at)
	}
	if _, err := cursor.Register(register("rax")); !errors.Is(err, unwind.ErrLost) {
		t.Errorf("rax in a caller: %v, want ErrLost", err)
	}
	if err := errors.Join(cursor.SetRegister(register("rbx"), 2), cursor.SetRegister(register("rax"), 40), cursor.Resume()); err != nil {
		t.Fatal(err)
	}
	if !c.Status.Exited() || c.Status.ExitStatus() != 42 {
		t.Errorf("the child's status is %#x, want an exit with 42", c.Status)
	}
}

// sample copies what a profiler would of a stopped child.
func sample(c *step.Child) *unwind.Sample {
	s := &unwind.Sample{Arch: arch.AMD64, Registers: map[arch.Reg]uint64{}}
	for _, name := range []string{"rip", "rsp", "rbp", "rbx"} {
		s.Registers[register(name)], _ = c.Registers().Word(register(name))
	}
	s.StackStart, s.Stack = arch.Addr(s.Registers[arch.AMD64.SP]), make([]byte, 1<<20)
	n, _ := c.Memory.ReadAt(s.Stack, int64(s.StackStart)) // Up to the top of the stack.
	s.Stack = s.Stack[:n]
	return s
}

func TestSample(t *testing.T) {
	c, remote := stoppedChild(t, lab.Build(t, "stacks/resume.c", "gcc -O2"))
	space, whole := unwind.New(arch.AMD64, c.Images), sample(c)
	want, _ := names(remote.Start(c))
	if got, err := names(space.Start(whole)); !errors.Is(err, unwind.ErrOutermost) || !slices.Equal(got, want) || !slices.Contains(got, "outer") {
		t.Errorf("the sample gives %q, %v; the process %q", got, err, want)
	}
	cursor := space.Start(whole)
	stepTo(t, &cursor, "outer")
	for _, err := range []error{cursor.SetRegister(register("rbx"), 0), cursor.Resume()} {
		if !errors.Is(err, unwind.ErrReadOnly) {
			t.Errorf("changing a sample: %v, want ErrReadOnly", err)
		}
	}
	if _, err := cursor.Register(999); !errors.Is(err, unwind.ErrBadRegister) {
		t.Errorf("register 999: %v", err)
	}
	short := *whole
	short.Stack = short.Stack[:cursor.SP()-short.StackStart]
	if got, err := names(space.Start(&short)); !errors.Is(err, unwind.ErrMemory) || got[len(got)-1] != "outer" {
		t.Errorf("a short sample gives %q, %v; want it to end in outer with ErrMemory", got, err)
	}
	if _, err := names(space.Start(&unwind.Sample{Arch: arch.AMD64})); !errors.Is(err, unwind.ErrLost) {
		t.Errorf("a sample with no registers: %v", err)
	}

	// Whatever the stack holds, a walk ends, and a failed step leaves the cursor where it was.
	rapid.Check(t, func(t *rapid.T) {
		damaged := short
		damaged.Stack = slices.Clone(whole.Stack[:512])
		word := rapid.IntRange(0, len(damaged.Stack)/8-1)
		for range rapid.IntRange(1, 30).Draw(t, "changes") {
			copy(damaged.Stack[8*word.Draw(t, "to"):], whole.Stack[8*word.Draw(t, "from"):][:8])
		}
		for cursor, frames := space.Start(&damaged), 0; ; frames++ {
			if pc, sp := cursor.PC(), cursor.SP(); cursor.Step() != nil {
				if cursor.PC() != pc || cursor.SP() != sp || frames > len(damaged.Stack) {
					t.Fatalf("after %d frames, a failed step moved the cursor", frames)
				}
				break
			}
		}
	})
}

func TestSignalContext(t *testing.T) {
	c, space := stoppedChild(t, lab.Build(t, "stacks/hard.c", "gcc -O2"), "handler")
	faulted := c.Registers()
	c.Run(unix.SIGSEGV) // On to the handler's abort.
	cursor := space.Start(c)
	for !cursor.IsSignalFrame() {
		step.Must(0, cursor.Step())
	}
	if start := unwind.New(arch.AMD64, c.Images).Start(sample(c)); testing.AllocsPerRun(10, func() { walk(start) }) != 0 {
		t.Error("a warm walk through a signal frame allocates")
	}
	direct := space.StartAtSignal(cursor.SignalContext().Add(-arch.AMD64.UContext))
	step.Must(0, cursor.Step())
	for _, r := range arch.AMD64.Registers {
		if r.PerThread || r.Name == "eflags" || strings.HasPrefix(r.Name, "st") {
			continue
		}
		for _, c := range []unwind.Cursor{cursor, direct} {
			if got, err := c.RegisterBytes(r.Number); !slices.Equal(got, faulted.Bytes(r.Number)) {
				t.Errorf("%s = %x, %v; at the fault it was %x", r.Name, got, err, faulted.Bytes(r.Number))
			}
		}
	}
	if got, err := names(direct); got[0] != "fault" || !slices.Contains(got, "main") || !errors.Is(err, unwind.ErrOutermost) {
		t.Errorf("from the context: %q, %v", got, err)
	}
}

func TestProcedureAndItsStates(t *testing.T) {
	exe := lab.Build(t, "stacks/cleanup.cpp", "g++ -O2 -no-pie")
	c, space := stoppedChild(t, exe)
	cursor := space.Start(c)
	stepTo(t, &cursor, "guarded")
	p := step.Must(cursor.Procedure())
	personality, _, _ := space.NameAt(p.Personality)
	_, offset, _ := cursor.Name()
	if start := arch.Addr(step.SymbolNamed(exe, "guarded")); p.Start != start || start+arch.Addr(offset) != cursor.PC().Addr || p.End < cursor.PC().Addr ||
		p.LSDA == 0 || p.GlobalPointer != arch.Addr(step.SymbolNamed(exe, "_GLOBAL_OFFSET_TABLE_")) || p.Personality == 0 {
		t.Errorf("guarded at %v has %+v, with personality %q", start, p, personality)
	}
	applied, states := cursor, 0
	for state, err := range p.States {
		if states++; err == nil && state.Start <= cursor.PC().Within() && cursor.PC().Within() < state.End {
			step.Must(0, applied.Apply(state))
		}
	}
	if step.Must(0, cursor.Step()); states < 3 || applied.PC() != cursor.PC() || applied.SP() != cursor.SP() {
		t.Errorf("one of %d states leads to %v, and a step to %v", states, applied.PC(), cursor.PC())
	}
}

// counting are accessors for generated code, which count how often they are asked.
type counting struct {
	sync.Mutex
	asked int
}

func (*counting) ReadMemory(arch.Addr, []byte) error { return os.ErrNotExist }

func (c *counting) FindProcedure(arch.Addr) (*unwind.Procedure, error) {
	c.Lock()
	defer c.Unlock()
	c.asked++
	return nil, nil
}

func TestCache(t *testing.T) {
	var target counting
	space := unwind.New(arch.AMD64, &target)
	visit := func(addresses ...uint64) int {
		target.asked = 0
		var group sync.WaitGroup
		for _, pc := range addresses {
			group.Go(func() {
				space.Start(&unwind.Sample{Arch: arch.AMD64, Registers: map[arch.Reg]uint64{arch.AMD64.PC: pc, arch.AMD64.SP: 0}})
			})
		}
		group.Wait()
		return target.asked
	}
	got := []int{visit(0x1000, 0x2000), visit(0x1000, 0x2000)}
	space.Flush(0x2000, 0x2001)
	got = append(got, visit(0x1000), visit(0x2000))
	space.SetCachePolicy(unwind.CacheNone)
	got = append(got, visit(0x1000, 0x1000))
	space.SetCachePolicy(unwind.CacheShared)
	space.SetCacheSize(4)
	many := []uint64{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}
	visit(many...)
	got = append(got, min(visit(many...), 6))
	if diff := cmp.Diff([]int{2, 0, 0, 1, 2, 6}, got); diff != "" {
		t.Error(diff)
	}
}

//go:noinline
func nested(depth int, f func()) {
	if depth == 0 {
		f()
		return
	}
	nested(depth-1, f)
}

func TestSelf(t *testing.T) {
	nested(100, func() {
		cursor, err := unwind.Self()
		want := make([]uintptr, 200)
		want = want[:runtime.Callers(2, want)]
		nested(10_000, runtime.GC) // The stack grows and moves.
		var got []uintptr
		for err == nil {
			if err = cursor.Step(); err == nil {
				got = append(got, uintptr(cursor.PC().Addr))
			}
		}
		// The runtime leaves out the wrapper of a go statement.
		if got = slices.DeleteFunc(got, func(pc uintptr) bool { return strings.Contains(runtime.FuncForPC(pc).Name(), "gowrap") }); !slices.Equal(got, want) || !errors.Is(err, unwind.ErrOutermost) {
			t.Errorf("got %x, %v\nwant %x", got, err, want)
		}
	})
}

func TestFrameIsNotItsOwnCaller(t *testing.T) {
	a := arch.AMD64
	cursor := unwind.New(a, new(counting)).Start(&unwind.Sample{Arch: a, Registers: map[arch.Reg]uint64{a.PC: 0x1000, a.SP: 0x8000}})
	state := unwind.EntryState(a)
	state.Rules = []unwind.Rule{{Reg: a.PC, Kind: unwind.Is, Base: a.PC}}
	if err := cursor.Apply(state); !errors.Is(err, unwind.ErrBadFrame) {
		t.Errorf("a rule that keeps the PC led to %v, %v", cursor.PC(), err)
	}
}

// names walks to the end, and gives the functions' names with the error that ended the walk.
func names(cursor unwind.Cursor) (functions []string, err error) {
	for ; err == nil; err = cursor.Step() {
		name, _, _ := cursor.Name()
		functions = append(functions, name)
	}
	return functions, err
}
