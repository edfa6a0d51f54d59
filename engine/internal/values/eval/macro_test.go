package eval_test

import (
	"strings"
	"testing"

	"cairn/engine"
	"cairn/engine/internal/values/eval"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

func TestMacros(t *testing.T) {
	for _, compiler := range []string{"gcc -g3", "gcc -g3 -gsplit-dwarf", "gcc -g3 -gdwarf-4 -gstrict-dwarf", "clang -g -fdebug-macro", "clang -gdwarf-4 -fdebug-macro"} {
		t.Run(compiler, func(t *testing.T) {
			s := inspect.Open(t, lab.Crash(t, "types/macros.c", compiler).Core, engine.Options{})
			inspect.Evaluates(t, inspect.Frame(t, s.Threads(), "inspect"), map[string]string{
				"LIMIT + 2": "42", "LOOSE * 3": "7", "GREETING": `"hi  there"`, "MAX(MAX(1, LIMIT), 2)": "40", "FIELD(x)": "5",
				"QUOTED(a + b)": `"a + b"`, "FIRST(1, 2, 3)": "1", "counter": "2", "flags & O_CREAT": "64", "errno == ENOENT": "true",
				"STAGE": "1", "LATER": "9", "GONE": "<...nothing has this name...>", `"LIMIT"`: `"LIMIT"`, "LIMIT,x": "0x28",
				"MAX(1)": "<the macro MAX takes the arguments (a, b)>", "CALLS": `<it expands to puts("no"): ...>`,
			})
			inspect.Evaluates(t, inspect.Frame(t, s.Threads(), "main"), map[string]string{"STAGE": "2", "LATER": "3"})
			if problems := strings.Join(s.Problems(), "\n"); strings.Count(problems, "printers.py. Cairn runs none") != 1 {
				t.Errorf("the script for gdb is not told of once in %q", problems)
			}
		})
	}
}

func TestMacrosThatGrowWithoutEnd(t *testing.T) {
	_, err := eval.Expand("A", func(name string) (string, bool) { return " " + name + "a " + name + "b", true })
	inspect.Contains(t, err, "too much text")
}
