package value_test

import (
	"path/filepath"
	"strings"
	"testing"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

var everyType = map[string]string{
	"rows": "99", "columns": "3", "calls": "4", "small": "-5", "port": "65535", "most": "18446744073709551615", "yes": "true",
	"letter": "65 'A'", "ratio": "0.1", "rate": "530.25", "precise": "0.3333333333333333...", "wave": "1.5 - 2i",
	"colour": "BLUE", "stray": "3", "mode": "READ | APPEND", "sign": "BELOW",
	"flags": "{low = 5, negative = -7, wide = 1147797409030816545, on = true}",
	"shape": "{tag = 115 's', side = 4, radius = 6e-45, at = {x = -1, y = 2}}",
	"grid":  "{{1, 2, 3}, {4, 5, 6}}", "table": "{{10, 11, 12}, {13, 14, 15}}", "table[1][2]": "15", "sizeof table": "24",
	"bytes": "{1, 0, 255}", "name": `"Zoë\n\x1b[2J"`, "wide": `"grüße"`, "endless": `"xxxxxx"… (no end: memory at 0x... is not mapped)`,
	"operation": "0x... <add>", "*row": "{4, 5, 6}", "loop.next->next->id": "1", "wild": "0x8 (not mapped)", "*hidden": "{secret = 1234}",
	"counter": "18", "motto": `"right first"`,
}

func TestEveryTypeOfC(t *testing.T) {
	machines := append([]lab.Machine{
		{Name: "clang", Compiler: "clang"}, {Name: "clang DWARF 4", Compiler: "clang -gdwarf-4"}, {Name: "DWARF 2", Compiler: "gcc -gdwarf-2"},
		{Name: "s390x DWARF 3", Compiler: "s390x-linux-gnu-gcc -static -gdwarf-3", Emulator: "qemu-s390x"},
	}, lab.Machines...)
	for _, machine := range machines {
		t.Run(machine.Name, func(t *testing.T) {
			t.Parallel()
			exe := lab.Build(t, "values.c", machine.Compiler+" -g", lab.Source("values_hidden.c"))
			frame := inspect.Frame(t, inspect.Open(t, machine.Dump(t, exe), engine.Options{Executable: exe}).Threads(), "inspect")
			inspect.Evaluates(t, frame, everyType)
			inspect.Match(t, "parameters", inspect.Listed(frame.Parameters()), "rows=2 columns=3")
			if machine.Name != "386" && machine.Name != "arm" {
				inspect.Evaluates(t, frame, map[string]string{"huge": "-1267650600228229401496703205376"})
			}
			t.Run("thread-locals", func(t *testing.T) {
				want := map[string]string{"per_thread": "6", "errno": "2"}
				switch machine.Name {
				case "386":
					lab.NeedsKernelCore(t, "gcore leaves out the thread pointer of the 386")
				case "arm", "arm64": // qemu leaves out theirs.
					want = map[string]string{"per_thread": "<...was not recorded>"}
				}
				inspect.Evaluates(t, frame, want)
			})
		})
	}
}

func TestWhatAVariableTells(t *testing.T) {
	t.Parallel()
	frame := inspect.Crashed(t, lab.Dump(t, lab.Build(t, "values.c", "gcc -g", lab.Source("values_hidden.c"))), "inspect")
	for expression, want := range map[string]string{
		"small": "signed char -5", "most": "unsigned long long 18446744073709551615", "yes": "_Bool 1", "mode": "mode 5", "rate": "double ",
		"wild": "node * 8", "operation": "int (*)(int, int) ...", "row": "int (*)[3] ...", "grid": "int[2][3] ", "motto": "const char * ...",
	} {
		v := frame.Evaluate(expression)
		inspect.Match(t, expression, v.Type+" "+v.Number, want)
	}
	inspect.Evaluates(t, frame.Styled(engine.Style{Hex: true}), map[string]string{"small": "0xfb", "flags.wide": "0xfedcba987654321", "colour": "BLUE (0x2)"})
	inspect.Evaluates(t, frame.Styled(engine.Style{Raw: true}), map[string]string{"name": "{90 'Z', 111 'o', ...", "motto": "0x..."})
	inspect.Match(t, "a page of grid[1]", inspect.Listed(frame.Evaluate("grid[1]").Children(1, 5)), "[1]=5 [2]=6")
	inspect.Match(t, "the innermost local first", inspect.Listed(frame.Locals()), "rows=99 ...calls=4 ...")
	if text, err := frame.Evaluate("endless - 4090").WholeText(); text != strings.Repeat("x", 4096) || err == nil {
		t.Errorf("a string with no end gave %d bytes and the error %v", len(text), err)
	}
}

func TestThreadLocalsAreEachThreadsOwn(t *testing.T) {
	for _, compiler := range []string{"gcc -g", "clang -g"} {
		t.Run(compiler, func(t *testing.T) {
			t.Parallel()
			library := func(name string) string {
				path := filepath.Join(t.TempDir(), "lib"+name+".so")
				lab.Run(t, "", append(strings.Fields(compiler), "-shared", "-fPIC", "-DLIBRARY="+name, "-o", path, lab.Source("threadlocals.c"))...)
				return path
			}
			threads := inspect.Open(t, lab.Dump(t, lab.Build(t, "threadlocals.c", compiler, library("linked")), library("opened")), engine.Options{}).Threads()
			inspect.Evaluates(t, inspect.Frame(t, threads, "crasher"), map[string]string{"own": "21", "linked": "22", "opened": "23", "errno": "32"})
			inspect.Evaluates(t, inspect.Frame(t, threads, "main"), map[string]string{"own": "11", "linked": "12", "opened": "13"})
			for _, thread := range threads[1:] {
				if !strings.Contains(inspect.Functions(thread), "main") {
					inspect.Evaluates(t, thread.Stack().Frame(0), map[string]string{"own": "1", "linked": "1", "opened": "<...has not used the library's thread-locals yet>"})
				}
			}
		})
	}
}
