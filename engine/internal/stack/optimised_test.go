package stack_test

import (
	"flag"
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

var (
	firstSeed = flag.Uint64("first", 0, "the first seed of the generated programs")
	seeds     = flag.Uint64("seeds", 4, "how many programs each compiler gets")
	compilers = flag.String("compilers", "gcc -O2,gcc -Og,clang -O2,clang-22 -O3,"+gccARM64+" -O2,"+clangARM64+" -O2", "between commas")
	keep      = flag.String("keep", "", "a folder in which to leave the programs")
)

const gccARM64, clangARM64 = "aarch64-linux-gnu-gcc -static", "clang -target aarch64-linux-gnu -static"

func machineOf(compiler string) lab.Machine {
	if strings.Contains(compiler, "aarch64") {
		return lab.Machine{Emulator: "qemu-aarch64"}
	}
	return lab.Machine{}
}

// tally counts what is shown of a program's variables.
type tally struct {
	recorded, recovered, lost int
	wrong                     []string
}

// check holds a variable against the values that it had.
func (n *tally) check(t *testing.T, where string, v *engine.Variable, truth *variable) {
	now := truth.history[len(truth.history)-1]
	if v.Number != "" {
		n.recorded++
		if v.Number != now {
			n.wrong = append(n.wrong, fmt.Sprintf("%s: %s is %s, not %s", where, v.Name, now, v.Number))
		}
	} else if v.Entry == nil {
		n.lost++
	} else {
		n.recovered++
	}
	if v.Entry == nil {
		return
	}
	allowed := map[engine.When][]string{engine.OnEntry: truth.history[:1], engine.Now: {now}, engine.Earlier: truth.history}[v.Entry.When]
	if !slices.Contains(allowed, v.Entry.Number) {
		wrong := fmt.Sprintf("%s: %s has been %v, and is not %s %s", where, v.Name, truth.history, v.Entry.Number, v.Entry.Caption())
		n.wrong = append(n.wrong, wrong)
		if v.Entry.When == engine.OnEntry { // That alone owes nothing to the compiler's expressions.
			t.Error(wrong)
		}
	}
	if (v.Entry.Origin == engine.CodeAnalysis) != (len(v.Entry.Proof()) > 0) {
		t.Errorf("%s: %s is of origin %s, with the proof %v", where, v.Name, v.Entry.Origin, v.Entry.Proof())
	}
}

func (n *tally) run(t *testing.T, compiler string, seed uint64) {
	source, chain := generate(seed, seed%2 == 1)
	folder := t.TempDir()
	if *keep != "" {
		folder = filepath.Join(*keep, fmt.Sprint(strings.ReplaceAll(compiler, " ", ""), "-", seed))
		lab.Run(t, *keep, "mkdir", "-p", folder)
	}
	for name, text := range map[string]string{"chain.c": source, "outside.c": outside} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	lab.Run(t, folder, append(strings.Fields(compiler), "-g", "-w", "chain.c", "outside.c", "-o", "exe")...)
	exe := filepath.Join(folder, "exe")
	core := machineOf(compiler).Dump(t, exe)
	if *keep != "" {
		lab.Run(t, folder, "cp", core, "core")
	}
	stack, outer := inspect.Open(t, core, engine.Options{Executable: exe}).Threads()[0].Stack(), len(chain)
	for i := range stack.Len() {
		frame := stack.Frame(i)
		depth := slices.IndexFunc(chain, func(f *function) bool { return f.name == frame.Function })
		if depth < 0 {
			continue
		}
		f, where := chain[depth], fmt.Sprintf("seed %d, %s (%s)", seed, frame.Function, frame.Kind)
		if depth >= outer || frame.Line != 0 && !slices.Contains(f.lines, frame.Line) {
			t.Errorf("%s is beneath f%d, on line %d; its call is on %v", where, outer, frame.Line, f.lines)
		}
		outer = depth
		for _, v := range slices.Concat(frame.Parameters(), frame.Locals()) {
			if truth := f.variables[v.Name]; truth != nil {
				n.check(t, where, v, truth)
			}
		}
	}
	if outer == len(chain) {
		t.Errorf("seed %d has none of its frames", seed)
	}
}

// Compilers' own expressions are sometimes false in ways that no code contradicts, so a few wrong values are allowed.
// With -v it gives the shares.
func TestGeneratedPrograms(t *testing.T) {
	for compiler := range strings.SplitSeq(*compilers, ",") {
		t.Run(compiler, func(t *testing.T) {
			t.Parallel()
			var n tally
			for seed := range *seeds {
				n.run(t, compiler, *firstSeed+seed)
			}
			t.Logf("%d values from records, %d recovered, %d lost, %d wrong\n%s", n.recorded, n.recovered, n.lost, len(n.wrong), strings.Join(n.wrong, "\n"))
			if shown := n.recorded + n.recovered; len(n.wrong) > 1+shown/200 || n.recovered < shown/50 {
				t.Error("too many are wrong, or too few recovered")
			}
		})
	}
}
