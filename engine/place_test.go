package engine_test

import (
	"path/filepath"
	"strings"
	"testing"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

func position(f *engine.Frame) string { return engine.Position(filepath.Base(f.File), f.Line) }

func TestALineLiesInItsFunction(t *testing.T) {
	for compiler, merged := range map[string]string{"g++ -O2": "lines.cpp:25", "g++ -O3 -flto": "lines.cpp:25", "clang++ -O2": "lines.cpp"} {
		t.Run(compiler, func(t *testing.T) {
			t.Parallel()
			exe := lab.Build(t, "stacks/lines.cpp", compiler+" -g")
			for function, want := range map[string]string{"enqueue": "lines.cpp:16", "newest": "lines.cpp:21", "included": "body.h:3", "stages": merged} {
				inspect.Match(t, function, position(inspect.Crashed(t, lab.Dump(t, exe, function), function)), want)
			}
		})
	}
}

func TestALineOfALaterFunction(t *testing.T) {
	inspect.Match(t, "main", position(inspect.Crashed(t, lab.Crash(t, "stacks/later.c", "gcc -g -O1").Core, "main")), "later.c")
}

// firstFrames gives a crash's frames beneath main, each with its line and the names of its parameters.
func firstFrames(t *testing.T, command ...string) string {
	var words []string
	stack := inspect.Open(t, lab.Dump(t, command...), engine.Options{}).Threads()[0].Stack()
	for i := 0; i < stack.Len() && stack.Place(i).Function != "main"; i++ {
		frame := stack.Frame(i)
		words = append(words, engine.Position(frame.Title(), frame.Line))
		for _, parameter := range frame.Parameters() {
			words = append(words, parameter.Name)
		}
	}
	return strings.Join(words, " ")
}

func TestFoldedFunctions(t *testing.T) {
	const undecided = "count_boat or count_car..." // Only lld folds count_kite too.
	for _, compiler := range []string{
		"clang -fuse-ld=lld", "clang -fuse-ld=gold", "clang-22 -xc++ -fuse-ld=lld", "gcc -fno-ipa-icf -fuse-ld=mold", "g++ -fno-ipa-icf -fuse-ld=gold",
	} {
		t.Run(compiler, func(t *testing.T) {
			t.Parallel()
			build := compiler + " -g -O2 -w -ffunction-sections"
			far := lab.Build(t, "stacks/twins.c", build+" -c -DFAR")
			exe := lab.Build(t, "stacks/twins.c", build+" -Wl,--icf=all", "-xnone", far)
			boat := undecided + " price_boat:16 boat" // The linker drops the addresses of a folded function's calls.
			if strings.HasSuffix(compiler, "gold") {
				boat = "count_boat:13 boat price_boat:16 boat"
			}
			for how, want := range map[string]string{
				"car": "count_car:12 car", "boat": "count_boat:13 boat", "kite": "count_kite:10 kite", "pointer": undecided,
				"Car": "count_car:12 car price_car:15 car", "Boat": boat, "tail": "count_boat:13 boat forward:18 boat", "alias": "single:23 number",
			} {
				inspect.Match(t, how, firstFrames(t, exe, how), want)
			}
			if strings.HasPrefix(compiler, "clang") {
				inspect.Evaluates(t, inspect.Crashed(t, lab.Dump(t, exe, "scale"), "scale_boat"), map[string]string{"boat": "0x0", "factor": "3"})
			}
		})
	}
}

func TestFoldedInstancesKeepTheirLine(t *testing.T) {
	crashed := lab.Crash(t, "stacks/instances.cpp", "clang++ -g -O2 -ffunction-sections -fuse-ld=lld -Wl,--icf=all")
	frame := inspect.Open(t, crashed.Core, engine.Options{}).Threads()[0].Stack().Frame(0)
	inspect.Match(t, "the frame", frame.Title()+" "+position(frame)+" "+inspect.Listed(frame.Parameters()),
		"first<long> or first<unsigned long> instances.cpp:2 items=<several functions share this code...>")
}

func TestSymbolsWithNoSize(t *testing.T) {
	exe := lab.Build(t, "stacks/handwritten.c", "gcc -g -O1 -rdynamic -Wl,--section-start=.distant=0x700000")
	functions := func(args ...string) string {
		return inspect.Functions(inspect.Open(t, lab.Dump(t, append([]string{exe}, args...)...), engine.Options{}).Threads()[0])
	}
	inspect.Match(t, "with all symbols", functions(), "untyped distant main ...")
	lab.Run(t, "", "strip", exe) // Only an unwind table can now show how far a symbol reaches.
	inspect.Match(t, "with no table", functions(), "? distant main ...")
	inspect.Match(t, "with a table", functions("described"), "described distant main ...")
}
