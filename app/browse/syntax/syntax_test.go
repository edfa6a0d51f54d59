package syntax

import (
	"strings"
	"testing"

	"cairn/app/browse/view"
	"cairn/app/prose"
	"cairn/engine"
)

// coloured writes a file's tokens that are not plain, each behind a letter for its tone.
func coloured(path, text string) string {
	letters := map[view.Style]string{view.Keyword: "K", view.Dim: "C", view.Callee: "F", view.Quoted: "S", view.Number: "N", view.TypeName: "T"}
	file, got := Read(&engine.Source{Path: path, Text: []byte(text)}), []string{}
	for i := range file.Lines {
		for _, span := range file.Colour(i, 1) {
			if span.Style != view.Plain {
				got = append(got, letters[span.Style]+":"+span.Text)
			}
		}
	}
	return strings.Join(got, " ")
}

func TestColours(t *testing.T) {
	for _, c := range [][3]string{
		{"a.c", "\ufeff#if X /* a\r\nb */\treturn f('\"', \"\\\"//\", 0x1f, new); // c", `K:#if C:/* a C:b */ K:return F:f S:'"' S:"\"//" N:0x1f C:// c`},
		{"vector", "#include <a/b.h>\nclass A final { size_t n; }", "K:#include S:<a/b.h> K:class K:final T:size_t"},
		{"a.rs", "fn g<'a>(s: &'a u8, int: i32)", "K:fn T:u8 T:i32"},
		{"a.py", "@cache\ndef f(x): # don't\n  return x // 2 or rb'#' + f\"{x}\" is None", `K:@cache K:def F:f C:# don't K:return N:2 K:or S:rb'#' S:f"{x}" K:is N:None`},
		{"tool", "#!/usr/bin/python3\npass", "C:#!/usr/bin/python3 K:pass"},
		{"a.js", "const r = /'[a]/g, h = 'it\\'s' / 2; p.catch(null)", `K:const S:/'[a]/ S:'it\'s' N:2 F:catch N:null`},
		{"A.java", "@Override synchronized boolean f() { return 'x'; }", "K:@Override K:synchronized T:boolean F:f K:return S:'x'"},
		{"a.go", "func f(new int) { defer g() }", "K:func F:f T:int K:defer F:g"},
		{"a.F90", "INTEGER :: n ! it's\nprint *, 'a\\' // x", `T:INTEGER C:! it's K:print S:'a\'`},
		{"a.f", "C     a comment\n      END", "C:C     a comment K:END"},
		{"a.adb", "for I in A'Range loop -- x", "K:for K:in K:Range K:loop C:-- x"},
	} {
		if got := coloured(c[0], c[1]); got != c[2] {
			t.Errorf("%s:\n got %s\nwant %s", c[0], got, c[2])
		}
	}
}

func TestChains(t *testing.T) {
	for line, want := range map[string]string{
		`a->b[i.j].c + f(x).y // z`:  "a a->b i i.j a->b[i.j] a->b[i.j].c f x f(x).y",
		`.field = "s.t", n::m, a..b`: "n n::m a b",
		`return this->x, (*p).q`:     "this this->x p",
	} {
		var got []string
		for _, chain := range Read(&engine.Source{Text: []byte(line)}).Chains(0) {
			got = append(got, chain.Text)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s has %q, want %s", line, got, want)
		}
	}
}

func TestAFunctionsLines(t *testing.T) {
	for _, c := range []struct {
		path, name, text            string
		declared, line, first, last int
	}{
		{"a.c", "f", "int f(void)\n{\n#if A\n\tif (a) {\n#else\n\tif (b) {\n#endif\n\t}\n}\nint g() {}", 1, 4, 1, 9},
		{"a.c", "f", "int f() { return '}'; }\nint g() {}", 1, 1, 1, 1},
		{"a.py", "A.f", "class A:\n  def f(x):\n    f(x)\n# note\n    \"\"\"\na\n\"\"\"\n  def g(x):\n    pass", 0, 3, 2, 7},
		{"a.py", "<module>", "x = 1\ny = 2\n", 0, 2, 2, 2},
		{"A.java", "p.A.f", "class A {\n  void f() {\n    g();\n  }\n  void g() {}\n}", 0, 3, 2, 4},
	} {
		first, last := Read(&engine.Source{Path: c.path, Text: []byte(c.text)}).Function(c.name, c.declared, c.line)
		if first != c.first || last != c.last {
			t.Errorf("%s of %q has the lines %d to %d, want %d to %d", c.name, c.text, first, last, c.first, c.last)
		}
	}
}

func TestStringsThatSpanLines(t *testing.T) {
	for path, text := range map[string]string{
		"a.go":   "s := `/* \\\nif\n` + 1",
		"a.cpp":  "s = u8R\"x(/* )\"\nif\n)x\" + 1",
		"a.c":    "#error a \" alone\ns = \"/* \\\nif\\\n\" + 1",
		"a.rs":   "s = \"/* \\\"\nif\n\" + 1",
		"raw.rs": "s = br#\"/* \"\nif\n\\\"# + 1",
		"a.cs":   "s = @\"/* \"\"\nif\n\\\" + 1",
		"a.py":   "s = '''# '\nif\n''' + 1",
		"a.js":   "s = `/* \\`\nif\n` + 1",
		"a.java": "s = \"\"\"\n/* \"\nif\n\"\"\" + 1",
	} {
		file := Read(&engine.Source{Path: path, Text: []byte(text)})
		inside, after := file.Colour(len(file.Lines)-2, 8), file.Colour(len(file.Lines)-1, 8)
		if inside[0].Style != view.Quoted || after[len(after)-1].Style != view.Number {
			t.Errorf("%s ends in %v and %v", path, inside, after)
		}
	}
}

func FuzzTokens(f *testing.F) {
	for _, seed := range []string{`x = "a\"b" + 'c' /* d */ // e`, "'", `"\`, "/*/", "\xff#", "a<b<c>>", `r#"`, `R"x(`} {
		f.Add(seed, ".rs", "")
	}
	f.Fuzz(func(t *testing.T, line, extension, end string) {
		joined := ""
		languageOf(extension, "").tokens(line, literal{end: end}, func(t token) { joined += t.text })
		if joined != line {
			t.Errorf("the tokens of %q join to %q", line, joined)
		}
		for range prose.Shorter(line) {
		}
		if file := Read(&engine.Source{Path: extension, Text: []byte(line)}); len(file.Lines) > 0 {
			file.Chains(0)
		}
	})
}

// In each text, the frame stands on the last line. A line is marked "no" where its x is another variable.
func TestNamesakes(t *testing.T) {
	for path, text := range map[string]string{
		"a.cpp": "void f(int x) {\n  g(x);\n  sort(v, [](int x) { // no\n    return x; // no\n  });\n  h([&](int y) { return x; });\n  k(x | 1, a | x);",
		"a.py":  "def f(x):\n  g(lambda x: x)  # no\n  g(lambda y: x)\n  [x for x in v]  # no\n  def h(a, x):  # no\n    return x  # no\n  for x in v: pass\n  k(x)",
		"a.go":  "func f(x int) {\n\tif x, y := g(); y { // no\n\t\tg(x) // no\n\t}\n\tgo func(x int) {}(1) // no\n\t{\n\t\tx := 1 // no\n\t}\n\tk(x)",
		"b.go":  "func f(x int) { // no\n\tg(x) // no\n\tfor {\n\t\tx := 2\n\t\tk(x)",
		"a.js":  "function f(x) {\n  v.map(x => x); // no\n  v.map((x, i) => i); // no\n  for (const x of v) g(x); // no\n  k(x >= 1);",
		"a.rs":  "fn f(x: u8) {\n    v.map(|x| x); // no\n    k(x);",
	} {
		file := Read(&engine.Source{Path: path, Text: []byte(text)})
		for i, line := range file.Lines {
			if same := file.SameVariable("x", 1, i+1, len(file.Lines)); strings.Contains(line, "x") && same == strings.Contains(line, " no") {
				t.Errorf("%s: that x is the frame's is %v of %q", path, same, line)
			}
		}
	}
}
