package dataflow_test

import (
	"debug/elf"
	"flag"
	"fmt"
	"io"
	"slices"
	"testing"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/code/dataflow"
	"cairn/engine/unwind"
	"cairn/testdata/lab"
	"cairn/testdata/step"
)

func TestMain(m *testing.M) { lab.Main(m) }

var stops = flag.Int("stops", 20_000, "how many instructions each program runs")

// static is a static program's file, as the analysis sees it.
type static struct {
	*unwind.Images
	space *memory.Space
}

func load(t *testing.T, a *arch.Arch, exe string, images *unwind.Images) static {
	file, err := elf.Open(exe)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var chunks []memory.Chunk
	for _, segment := range file.Progs {
		if data, _ := io.ReadAll(segment.Open()); segment.Type == elf.PT_LOAD && segment.Flags&elf.PF_W == 0 {
			chunks = append(chunks, memory.Chunk{Start: arch.Addr(segment.Vaddr), Data: data})
		}
	}
	return static{images, memory.NewSpace(a, nil, chunks)}
}

func (s static) Procedure(addr arch.Addr) (dataflow.Range, arch.Addr) {
	if p, _ := s.FindProcedure(addr); p != nil {
		return dataflow.Range{Start: p.Start, End: p.End}, p.LSDA
	}
	return dataflow.Range{}, 0
}

func (s static) Ranges(entry arch.Addr) []dataflow.Range {
	if code, _ := s.Procedure(entry); code.Start == entry {
		return []dataflow.Range{code}
	}
	return nil
}

func (s static) IsConstant(addr arch.Addr) bool { return s.space.Held(addr) != nil }

func (s static) IsNamed(addr arch.Addr, names ...string) bool {
	symbol, _ := s.FindSymbol(addr)
	return symbol.Start == addr && slices.Contains(names, symbol.Name)
}

// activation is one call of a function, as it truly is.
type activation struct {
	*step.Watcher
	arch     *arch.Arch
	function *dataflow.Function
	code     dataflow.Range
	entrySP  arch.Addr
	received map[arch.Reg]uint64

	withheld  arch.Reg // What is being looked for.
	hasCaller bool
}

func (a *activation) word(reg arch.Reg) uint64 { return a.arch.Uint(a.Registers.Bytes(reg)) }

func (a *activation) Register(reg arch.Reg) (uint64, bool) { return a.word(reg), reg != a.withheld }

func (a *activation) Slot(at int64, size int) (uint64, bool) {
	data := make([]byte, size)
	err := a.ReadMemory(a.entrySP.Add(at), data)
	return a.arch.Uint(data), err == nil
}

func (a *activation) FromCaller(reg arch.Reg, _ int) *dataflow.Proof {
	if !a.hasCaller {
		return nil
	}
	return &dataflow.Proof{Number: a.received[reg]}
}

func (*activation) FromCallee(arch.Reg, int) *dataflow.Proof { return nil }
func (*activation) Index() int                               { return 0 }

// claims checks all that can be proved at the instruction: each argument from the frame, and each register from all else.
func (a *activation) claims(point *dataflow.Point) (count int, wrong []string) {
	claim := func(what string, reg arch.Reg, held dataflow.Held, truth uint64) {
		for _, size := range []int{8, 4, 1} {
			if proof := point.Solve(a, held, size); proof != nil {
				count++
				if proof.Number != truth&(1<<(8*size)-1) {
					wrong = append(wrong, fmt.Sprintf("at %v, %s%s is %#x, not %#x", a.PC, a.arch.RegisterName(reg), what, truth, proof.Number))
				}
				return
			}
		}
	}
	for _, reg := range a.arch.Arguments {
		a.withheld, a.hasCaller = a.arch.PC, false
		if held, known := point.Received(reg); known {
			claim(" on entry", reg, held, a.received[reg])
		}
	}
	for _, r := range a.arch.Registers {
		a.withheld, a.hasCaller = r.Number, true
		if held, followed := point.Now.Register(r.Number); followed {
			claim("", r.Number, held, a.word(r.Number))
		}
	}
	return count, wrong
}

// TestEveryInstruction runs a program with its C and C++ libraries one instruction at a time,
// and holds all that the analysis claims there against the registers. With -v it gives the counts.
func TestEveryInstruction(t *testing.T) {
	for _, target := range []struct {
		arch           *arch.Arch
		compiler, qemu string
	}{
		{arch.AMD64, "g++ -O2 -fno-reorder-blocks-and-partition", ""},
		{arch.AMD64, "clang++ -Os", ""},
		{arch.ARM64, "aarch64-linux-gnu-g++ -O2", "qemu-aarch64"},
	} {
		t.Run(target.compiler, func(t *testing.T) {
			t.Parallel()
			exe := lab.Build(t, "stacks/varied.cpp", target.compiler+" -static -std=c++17")
			w := step.Watch(t, target.arch, target.qemu, exe, "work")
			program := load(t, target.arch, exe, w.Files())
			analyser := &dataflow.Analyser{Program: program, Memory: program.space}
			points, refused := map[arch.Addr]*dataflow.Point{}, map[arch.Addr]error{}
			var active []*activation
			var stopped, covered, claims int
			for ; len(w.Calls) > 0 && stopped < *stops; w.Advance() {
				stopped++
				// By SP, as exceptions and longjmp leave frames without returning.
				for len(active) > 0 && !active[len(active)-1].goesOn(w) {
					active = active[:len(active)-1]
				}
				if code, _ := program.Procedure(w.PC); code.Start == w.PC {
					a := &activation{Watcher: w, arch: target.arch, code: code, entrySP: w.SP, received: map[arch.Reg]uint64{}}
					a.function, refused[w.PC] = analyser.Function(w.PC)
					for _, reg := range target.arch.Arguments {
						a.received[reg] = a.word(reg)
					}
					active = append(active, a)
				}
				if len(active) == 0 || !active[len(active)-1].isAt(w.PC) {
					continue
				}
				a := active[len(active)-1]
				if points[w.PC] == nil {
					points[w.PC] = a.function.At(w.PC, false)
				}
				if points[w.PC] != nil {
					count, wrong := a.claims(points[w.PC])
					if wrong != nil {
						t.Fatal(wrong)
					}
					covered, claims = covered+1, claims+count
				}
			}
			failed := 0
			for addr, err := range refused {
				if symbol, _ := program.FindSymbol(addr); err != nil {
					t.Logf("%s: %v", symbol.Name, err)
					failed++
				}
			}
			t.Logf("%d claims at %d of %d stops, in %d functions, of which %d are refused", claims, covered, stopped, len(refused), failed)
			if covered < stopped*8/10 || claims < 3*covered {
				t.Error("too little is proved")
			}
		})
	}
}

func (a *activation) isAt(pc arch.Addr) bool {
	return a.function != nil && pc >= a.code.Start && pc < a.code.End
}

// goesOn reports whether the call has not ended: its frame is on the stack, or it has none and is still running.
func (a *activation) goesOn(w *step.Watcher) bool {
	return w.SP < a.entrySP || w.SP == a.entrySP && w.PC > a.code.Start && w.PC < a.code.End
}
