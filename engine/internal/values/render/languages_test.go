package render_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

func goCore(t *testing.T) string {
	return lab.Dump(t, "env", "GOTRACEBACK=crash", lab.Build(t, "golang/shapes.go", "go build -gcflags=-N"))
}

func goFrame(t *testing.T) *engine.Frame { return inspect.Crashed(t, goCore(t), "main.fail") }

func monoFrame(t *testing.T) *engine.Frame {
	exe := lab.Assembly(t, "runtimes/Shapes.cs", "mdb")
	return inspect.Crashed(t, lab.Dump(t, "env", "MONO_DEBUG=no-gdb-backtrace", "mono", "--debug=mdb-optimizations", exe), "Shapes.Main")
}

func compiled(source, compiler, function string) func(*testing.T) *engine.Frame {
	return func(t *testing.T) *engine.Frame {
		return inspect.Crashed(t, lab.Crash(t, source, compiler).Core, function)
	}
}

var hiddenFrame = compiled("values/hidden.cpp", "g++ -g", "main")

func TestAChildsExpressionGivesThatChild(t *testing.T) {
	for name, c := range map[string]struct {
		frame func(*testing.T) *engine.Frame
		spelt string // Some of the expressions.
	}{
		"C": {compiled("values.c", "gcc -g "+lab.Source("values_hidden.c"), "inspect"), "loop.next->id"},
		"C++": {hiddenFrame, `*p *(*pp) (*rows)[1] at->x derived.id derived.own ((Base)derived).id base->own base[#1]
			twice[1] twice[#1] by_pair[#0].x by_name["[#0]"]`},
		"g++":     {compiled("containers.cpp", "g++ -g -std=c++20", "main"), ""},
		"libc++":  {compiled("values/language.cpp", "clang++ -g -std=c++20 -stdlib=libc++", "main"), ""},
		"Rust":    {compiled("containers.rs", "rustc -g --edition 2021", "containers::main"), ""},
		"unsized": {compiled("values/unsized.rs", "rustc -g --edition 2021", "unsized::main"), ""},
		"Fortran": {compiled("values/arrays.f90", "gfortran -g", "MAIN__"), ""},
		"Go": {goFrame, `v.Route.Leg.To v.Large[99999] v.ByName["a]"].X v.ByPoint[#0]
			*v.Count (*v.List)[1] v.Held.(data).To v.Queue.qcount`},
		"Mono": {monoFrame, "big[99999] grid[1,2] dogs[0].name dogs[0][#2] dogs[0].at.Y"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			frame := c.frame(t)
			for _, style := range []engine.Style{{}, {Hex: true}, {Raw: true}} {
				frame, seen := frame.Styled(style), map[string]bool{}
				isHidden := func(v *engine.Variable) bool {
					defer func() { seen[v.Name] = true }()
					return seen[v.Name] || v.Unavailable != "" || v.Name[0] == '.' // gfortran names its own so.
				}
				roots := slices.DeleteFunc(slices.Concat(frame.Locals(), frame.Parameters()), isHidden)
				all := inspect.Expressions(t, frame, roots, 4)
				if len(all) < len(roots)+10 {
					t.Errorf("only %q were tried", all)
				}
				for _, want := range strings.Fields(c.spelt) {
					if style == (engine.Style{}) && !slices.Contains(all, want) {
						t.Errorf("%s is not among %q", want, all)
					}
				}
			}
		})
	}
}

func TestAHiddenVariableHasNoExpression(t *testing.T) {
	t.Parallel()
	var got []string
	for _, v := range hiddenFrame(t).Locals() {
		if v.Name == "answer" {
			got = append(got, v.Text+":"+v.Expression())
		}
	}
	inspect.Match(t, "the inner and the outer", fmt.Sprint(got), "[0:answer 42:]")
}

type facts struct {
	shape       engine.Shape
	size        uint64
	cut, points bool
}

func checkFacts(t *testing.T, frame *engine.Frame, wanted map[string]facts) {
	t.Helper()
	for expression, want := range wanted {
		v := frame.Styled(engine.Style{Hex: true}).Evaluate(expression)
		if got := (facts{v.Shape, v.Size, v.Cut, v.Target != 0}); got != want {
			t.Errorf("%s = %s has %+v, want %+v", expression, inspect.Shown(v), got, want)
		}
	}
}

func TestShapesOfCPlusPlus(t *testing.T) {
	t.Parallel()
	frame := hiddenFrame(t)
	checkFacts(t, frame, map[string]facts{
		"*p": {shape: engine.NumberShape, size: 4}, "p": {shape: engine.PointerShape, size: 8, points: true},
		"point": {shape: engine.RecordShape, size: 4}, "row": {shape: engine.SequenceShape, size: 8},
		"*p@100": {shape: engine.SequenceShape, size: 400, cut: true}, "twice": {shape: engine.MapShape, size: 48},
		`"…"`: {shape: engine.StringShape, size: 4},
	})
	inspect.Evaluates(t, frame, map[string]string{"twice[#1]": "20", "by_pair[#0].x": "3", "1 + twice[#1]": "<column 11, #: ...>"})
}

func TestShapesOfGo(t *testing.T) {
	t.Parallel()
	snapshot := inspect.Open(t, goCore(t), engine.Options{})
	frame := inspect.Frame(t, snapshot.Threads(), "main.fail")
	inspect.Evaluates(t, frame, map[string]string{
		"v.Route": "{Leg: {From: {X: 1, Y: 2}, To: {X: 3, Y: 4}}, _: 0, point: {X: 5, Y: 6}}",
		"deep":    "{Inner: {Route: {Leg: {…}, _: 0, point: {…}}}}",
		"v.Lines": "len: 1, cap: 1, [{From: {X: 1, Y: 2}, To: {X: 3, Y: 4}}]", "v.Grid": "[[1, 2], [3, 4]]",
		"v.Large": "len: 100000, cap: 100000, [0, 0, ..., …] (100000 in all)", "v.Large[70000]": "42",
		"v.ByPoint": `[{X: 1, Y: 2}: "near"]`, "*v.Wide": "{A: 0, ..., N: 14}", "v.Wide[#13]": "14",
		"v.Cause": `error(*errors.errorString) *{s: "late"}`, "v.Held": "interface {}(main.line) {From: {X: 1, Y: 2}, To: {X: 3, Y: 4}}",
		"v.Self": "interface {}(*interface {}) 0x...", "v.Nothing": "interface {} nil", "v.NoMap": "nil", "v.NoSlice": "len: 0, cap: 0, nil",
		"v.Queue": "chan int 0/3", "v.Level": "high (2)", "v.Ratio": "0.1", "v.Endless": "+Inf", "v.Wave": "(1 + 2i)",
		"v.Text": `"é...é"… (length 600)`, "v.When": "time.Time(1970-01-02T00:00:00Z){...}", "v.Function": "main.main",
		"v.Large.size()": "100000", "v.NoSlice.empty()": "true", "v.Lines.back().To.Y": "4", "v.Grid.front().count(2)": "1", "v.List.size()": "2",
		`v.ByName.count("a]")`: "1", `v.ByName.contains("b]")`: "false", "v.Grid,1,x": "{[0x1, 0x2], …} (2 in all)", "v.NoMap.size()": "0",
		"nil": "nil", "1.5 * 2": "3", `"a" + "b"`: `"ab"`, "v.Minus < 0": "true", "'a'": "97", "v.Broken": "<this complex128 is beyond...>",
	})
	inspect.Evaluates(t, frame.Styled(engine.Style{Hex: true}), map[string]string{"v.Grid": "[[0x1, 0x2], [0x3, 0x4]]", "v.Minus": "0xff"})
	inspect.Evaluates(t, frame.Styled(engine.Style{Raw: true}), map[string]string{"v.When": "{wall: 0, ...}"})
	checkFacts(t, frame, map[string]facts{
		"v.Minus": {shape: engine.NumberShape, size: 1}, "v": {shape: engine.PointerShape, size: 8, points: true},
		"v.Route.Leg": {shape: engine.RecordShape, size: 32}, "v.Many": {shape: engine.MapShape, size: 8, cut: true},
		"v.Text": {shape: engine.StringShape, size: 16, cut: true}, "v.Cause": {shape: engine.WrapperShape, size: 16},
	})
	keys := map[string]bool{}
	for _, entry := range frame.Evaluate("v.Many").Children(100, 1000) {
		keys[entry.Name] = true
	}
	inspect.Match(t, "the entries after the first page", fmt.Sprint(len(keys)), "400")
	inspect.Contains(t, snapshot.Findings(), "{From: {X: 0, Y: 0}, To: {X: 5, Y: 6}}")
}

func TestShapesOfMono(t *testing.T) {
	t.Parallel()
	frame := monoFrame(t)
	inspect.Evaluates(t, frame, map[string]string{
		"big[70000]": "42", "big[100000]": "<big has no [100000]>", "big": "{0, 0, ..., …} (100000 in all)",
		"big.size()": "100000", "big.count(42)": "1", "dogs.front().at.Y": "2", "text.size()": "300", "point.size()": "<point is no container...>",
		"grid[1, 0]": "4", "grid[3]": "<grid has no [3]>", "text": `"x...x"… (length 300)`,
		"dogs": `{{name = "dog", at = {X = 1, Y = 2}, name = "animal"}, null}`,
	})
	inspect.Evaluates(t, frame.Styled(engine.Style{Hex: true}), map[string]string{"point": "{X = 0xffffffff, Y = 0xff}"})
	inspect.Evaluates(t, frame.Styled(engine.Style{Raw: true}), map[string]string{"dogs": "{_items = {...}, _size = 2, ...}", "dogs._size": "2"})
	checkFacts(t, frame, map[string]facts{
		"point.X": {shape: engine.NumberShape, size: 4}, "point": {shape: engine.RecordShape, size: 8},
		"dogs": {shape: engine.SequenceShape, size: 8, points: true}, "text": {shape: engine.StringShape, size: 8, cut: true, points: true},
	})
}
