package eval_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

func crashed(t testing.TB) *engine.Frame {
	return inspect.Crashed(t, lab.Dump(t, lab.Build(t, "values.c", "gcc -g", lab.Source("values_hidden.c"))), "inspect")
}

var values = map[string]string{
	"1 + 2 * 3 - 4 / 2": "5", "(1 + 2) * 3": "9", "-7 / 2": "-3", "-7 % 2": "-1", "1 << 4 | 3 & 2 ^ 1": "19", "~0": "-1", "~0u": "4294967295", "!5": "false",
	"0x10 + 010 + 0b1": "25", "4294967295 + 1": "4294967296", "0xffffffff + 1": "0", "-1 < 1u": "false", "-1 < 1l": "true", "+letter": "65", "-port": "-65535",
	"1.5e-3 * 2": "0.003", "7 / 2.0": "3.5", "-0.0": "-0", "ratio * 2": "0.2", "ratio == 0.1f": "true", "ratio == 0.1": "false", "1 / 0.0": "inf",
	"precise * 3": "1", "precise == 1.0L / 3": "true", "precise == 1.0 / 3": "false", "precise - (double)precise": "1.851275209518998821e-17", "(long double)1 / 3": "0.33333333333333333334",
	"0.0 / 0": "nan", "1e6L * 2.5": "2500000", "1e308 * 10": "inf", "5e-324 * 2": "1e-323", "1e999999999": "inf", "(float)16777217": "16777216", "sizeof(long double)": "16",
	"'a' + 1": "98", `'\n'`: `10 '\n'`, `motto == "right first"`: "true", `name != "Zoë"`: "true", "most + 1": "0", "huge >> 99": "-2",
	"yes ? small : port": "-5", "0 && *wild->next->id": "false", "wild == 0 || 1": "true", "colour == BLUE": "true", "mode & APPEND": "4",
	"loop.next->id": "1", "(&loop)->next.id": "1", "shape.at.y": "2", "shape.side": "4", "grid[1][2]": "6", "**grid": "1", "(*row)[0]": "4",
	"&grid[1][1] - &grid[0][0]": "4", "*(grid[0] + 4)": "5", "*&counter": "18", "&counter": "0x... <counter>", "motto[6]": "102 'f'", "motto + 6": `"first"`,
	"grid[0][1]@3": "{2, 3, 4}", "*motto@5": `"right"`, "motto@5": `"right"`, "::counter": "18", "add": "0x... <add>", "operation == add": "true", "  rows ;": "99",
	"(char)321": "65 'A'", "(unsigned char)small": "251", "(int)rate": "530", "(double)small": "-5", "(enum colour)1": "GREEN", "(uint16_t)-1": "65535",
	"((struct node *)&loop)->id": "1", "*(short *)&shape.at": "-1", "static_cast<long>(ratio * 100)": "10", "small as u8": "251", "(bool)2": "true",
	"sizeof(struct flags)": "9", "sizeof grid / sizeof grid[0]": "2", "sizeof(long long)": "8", "sizeof *hidden": "4", "sizeof(*wild)": "16",
	"$pc": "0x... <inspect+...>", "$RSP == $sp": "true", "program_invocation_short_name": `"values"`,
}

var failures = map[string]string{
	"":                       "at the end: a value is missing",
	"1 +":                    "at the end: a value is missing",
	"(1":                     "at the end: ) is missing",
	"1 2":                    "column 3, 2: this was not expected",
	"1 + nobody":             "column 5, nobody: nothing has this name...",
	"loop.next->nope":        "column 12, nope: node has no such member: nope",
	"2 * wild->id":           "column 5, wild->id: memory at 0x8 is not mapped",
	"*(int *)0":              "column 1, *(int *)0: the pointer is null",
	"grid[2]":                "column 1, grid[2]: index 2 is outside its 2 elements",
	"1 + rows / 0":           "column 5, rows / 0: division by zero",
	"1 << 32":                "column 1, 1 << 32: int cannot be shifted by 32",
	"~rate":                  "column 1, ~rate: a whole number is needed",
	"rate % 2":               "column 1, rate % 2: % needs whole numbers",
	"motto + 1.5":            "column 1, motto + 1.5: a pointer goes only with whole numbers",
	"*rows":                  "column 1, *rows: int is not a pointer",
	"&flags.low":             "column 1, &flags.low: it is not in memory...",
	"loop + 1":               "column 1, loop + 1: node is not a number or a pointer",
	"rows = 1":               "column 6, =: nothing can be changed; == compares",
	"add(1, 2)":              "column 4, (: nothing is run in the target...",
	"(struct nope *)0":       "column 2, struct nope: there is no such type",
	"''":                     "column 1, ': the quotation is ...",
	"$nope":                  "column 1, $nope: there is no such register on amd64",
	`"é" == "open`:           `column 8, ": the quotation is not closed...`,
	`endless == "xxxxxx"`:    `column 1, endless == "xxxxxx": memory at 0x... is not mapped`,
	"99999999999999999999":   "column 1, 99999999999999999999: this is not a number of up to 64 bits",
	strings.Repeat("(", 200): "column ...: the expression is nested too deeply",
	strings.Repeat("1", 5e3): "the expression is longer than 4096 bytes",
}

func TestExpressions(t *testing.T) {
	frame := crashed(t)
	t.Run("values", func(t *testing.T) { inspect.Evaluates(t, frame, values) })
	t.Run("errors point at their cause", func(t *testing.T) {
		for expression, want := range failures {
			inspect.Match(t, expression, inspect.Shown(frame.Evaluate(expression)), "<"+want+">")
		}
	})
	t.Run("arithmetic is the machine's", func(t *testing.T) {
		rapid.Check(t, func(t *rapid.T) {
			agrees[int32](t, frame, "int32_t", rapid.Int32())
			agrees[uint32](t, frame, "uint32_t", rapid.Uint32())
			agrees[int64](t, frame, "int64_t", rapid.Int64())
			agrees[uint64](t, frame, "uint64_t", rapid.Uint64())
		})
	})
}

func agrees[N int32 | uint32 | int64 | uint64](t *rapid.T, frame *engine.Frame, name string, numbers *rapid.Generator[N]) {
	x, y := numbers.Draw(t, "x"), numbers.Filter(func(n N) bool { return n != 0 }).Draw(t, "y")
	for form, want := range map[string]any{
		"X + Y": x + y, "X - Y": x - y, "X * Y": x * y, "X / Y": x / y, "X % Y": x % y, "X & Y": x & y, "X | Y": x | y, "X ^ Y": x ^ y,
		"X << (Y & 31)": x << (y & 31), "X >> (Y & 31)": x >> (y & 31), "X < Y": x < y, "X >= Y": x >= y, "-X": -x, "~X": ^x, "(int8_t)X": int8(x),
	} {
		expression := strings.NewReplacer("X", fmt.Sprintf("(%s)%#x", name, uint64(x)), "Y", fmt.Sprintf("(%s)%#x", name, uint64(y))).Replace(form)
		if got := inspect.Shown(frame.Evaluate(expression)); got != fmt.Sprint(want) {
			t.Fatalf("%s is %s, not %v", expression, got, want)
		}
	}
}

func FuzzEvaluate(f *testing.F) {
	frame := crashed(f)
	for _, table := range []map[string]string{values, failures} {
		for expression := range table {
			f.Add(expression)
		}
	}
	f.Fuzz(func(t *testing.T, expression string) {
		v := frame.Evaluate(expression)
		if (v.Text == "") == (v.Unavailable == "") {
			t.Errorf("it has the text %q and the reason %q", v.Text, v.Unavailable)
		}
		v.Children(v.Len()-1, 2)
		_, _ = frame.Layout(expression)
	})
}
