package syntax

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"cairn/app/browse/view"
	"cairn/engine"
)

func TestColours(t *testing.T) {
	file := Read(&engine.Source{Text: []byte("\ufeff#if X /* a\r\nb */\treturn f('\"', \"\\\"//\", 0x1f); // c\nfn g<'a>(s: &'a u8)")})
	var got []string
	for i := range file.Lines {
		for _, span := range file.Colour(i) {
			if span.Style != view.Plain {
				got = append(got, fmt.Sprint(span.Style, " ", span.Text))
			}
		}
	}
	toned := func(tone view.Style, text string) string { return fmt.Sprint(tone, " ", text) }
	want := []string{
		toned(view.Keyword, "#if"), toned(view.Dim, "/* a"), toned(view.Dim, "b */"), toned(view.Keyword, "return"), toned(view.Callee, "f"), toned(view.Quoted, `'"'`),
		toned(view.Quoted, `"\"//"`), toned(view.Number, "0x1f"), toned(view.Dim, "// c"), toned(view.Keyword, "fn"), toned(view.TypeName, "u8"),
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
		file := Read(&engine.Source{Path: path, Text: []byte(text)})
		inside, after := file.Colour(len(file.Lines)-2), file.Colour(len(file.Lines)-1)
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
		tokens(line, extension, literal{end: end}, func(text string, _ view.Style) { joined += text })
		if joined != line {
			t.Errorf("the tokens of %q join to %q", line, joined)
		}
		view.FoldTemplates(line)
	})
}
