package browse

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"cairn/engine"
)

func TestFoldTemplates(t *testing.T) {
	for name, want := range map[string]string{
		"main": "main",
		"std::vector<std::pair<int, long> >::push_back": "std::vector<…>::push_back",
		"a<b>::c<d>":             "a<…>::c<…>",
		"std::operator<< <char>": "std::operator<< <…>",
		"Key::operator<":         "Key::operator<",
		"Box<T>::operator->":     "Box<…>::operator->",
		"call<fn() -> u8>":       "call<…>",
		"<Vec<T> as Drop>::drop": "<Vec<…> as Drop>::drop",
		"unbalanced<int":         "unbalanced<int",
	} {
		if got := FoldTemplates(name); got != want {
			t.Errorf("FoldTemplates(%q) = %q, want %q", name, got, want)
		}
	}
}

func TestColours(t *testing.T) {
	file := readSource(&engine.Source{Text: []byte("\ufeff#if X /* a\r\nb */\treturn f('\"', \"\\\"//\", 0x1f); // c\nfn g<'a>(s: &'a u8)")})
	var got []string
	for i := range file.lines {
		for _, span := range file.colour(i) {
			if span.Style != Plain {
				got = append(got, fmt.Sprint(span.Style, " ", span.Text))
			}
		}
	}
	toned := func(tone Style, text string) string { return fmt.Sprint(tone, " ", text) }
	want := []string{
		toned(Keyword, "#if"), toned(Dim, "/* a"), toned(Dim, "b */"), toned(Keyword, "return"), toned(Callee, "f"), toned(Quoted, `'"'`),
		toned(Quoted, `"\"//"`), toned(Number, "0x1f"), toned(Dim, "// c"), toned(Keyword, "fn"), toned(TypeName, "u8"),
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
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
		"a.java": "s = \"\"\"\n/* \"\nif\n\"\"\" + 1",
	} {
		file := readSource(&engine.Source{Path: path, Text: []byte(text)})
		inside, after := file.colour(len(file.lines)-2), file.colour(len(file.lines)-1)
		if inside[0].Style != Quoted || after[len(after)-1].Style != Number {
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
		tokens(line, extension, literal{end: end}, func(text string, _ Style) { joined += text })
		if joined != line {
			t.Errorf("the tokens of %q join to %q", line, joined)
		}
		FoldTemplates(line)
	})
}

func TestPagesReachEveryElementOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		count, next := rapid.IntRange(0, 30_000).Draw(t, "count"), 0
		var walk func([]*node)
		walk = func(nodes []*node) {
			if len(nodes) > 2*pageSize+1 {
				t.Fatalf("%d rows at one level", len(nodes))
			}
			for _, n := range nodes {
				if n.read != nil {
					walk(n.load(context.Background()))
				} else if next++; n.name != strconv.Itoa(next-1) {
					t.Fatalf("element %s where %d belongs", n.name, next-1)
				}
			}
		}
		walk(paged(0, count, func(start, count int) (nodes []*node) {
			for i := range count {
				nodes = append(nodes, &node{name: strconv.Itoa(start + i)})
			}
			return nodes
		}))
		if next != count {
			t.Fatalf("reached %d of %d", next, count)
		}
	})
}

func TestTypedPath(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	for typed, want := range map[string]string{
		" '/no/such core' \r\n": "/no/such core", "~/core": "/home/me/core", "~": "/home/me/", "file:///no/such%20core": "/no/such core",
	} {
		if got := typedPath(typed); got != want {
			t.Errorf("typedPath(%q) = %q, want %q", typed, got, want)
		}
	}
}

func TestAWholeTextLosesNoByte(t *testing.T) {
	b := newBench("")
	for _, text := range []string{strings.Repeat("\x80", 1000), "a" + strings.Repeat("€", 1000)} {
		b.ShowText("", text)
		var shown strings.Builder
		for i := range b.Prompt.Len() {
			shown.WriteString(b.Prompt.Row(i).String())
		}
		if shown.String() != engine.Printable(text) {
			t.Errorf("%q shows as %q", text, &shown)
		}
	}
}

func TestNumbers(t *testing.T) {
	got := strings.Join([]string{counted(1, "frame"), counted(1234567, "frame")}, "; ")
	if want := "1 frame; 1,234,567 frames"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
