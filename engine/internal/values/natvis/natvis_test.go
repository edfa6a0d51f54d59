package natvis_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

// evaluates matches expressions that each begin with a member of one object.
func evaluates(t *testing.T, frame *engine.Frame, object string, patterns map[string]string) {
	t.Helper()
	for member, pattern := range patterns {
		inspect.Match(t, member, inspect.Shown(frame.Evaluate(object+"."+member)), pattern)
	}
}

func open(t testing.TB, core string, files ...string) (*engine.Snapshot, *engine.Frame) {
	s := inspect.Open(t, core, engine.Options{Natvis: files})
	return s, s.Crash.Thread.Stack().Frame(0)
}

const corrupt = "<...it is uninitialised or corrupt..."

var ownLines = map[string]string{
	"vec": "{ 3 of 3 int }", "vec,view(total)": "6 of at most 10", "vec,!": "{items = 0x..., count = 3, room = 3}",
	"vec[2]": "3", "vec[3]": "<...outside its 3 elements>", "vec.size()": "3", "vec.back()": "3", "vec.count(2)": "1", "vec.sum(2)": "3",
	"negative": corrupt, "wild": corrupt, "item": "scone #0x00BE", "ref": "→ scone #0x00BE", "ref->code": "190", "ref == 0": "false",
	"tag_long": "wide", "tag_text": "text", "tag_pointer": "point", "tag_other": "any",
	"text": `text "añ"`, `text == "añ"`: "true", "ring": "{10, 20, 30}", "ring[2]": "30",
	"list": "{1, 2, 3}", "list.size()": "3", "empty": "{}", "cyclic": "{8, 9, <corrupt>}",
	"tree": `{["a"] = 1, ["b"] = 2, ["c"] = 3}`, `tree["c"]`: "3", "short_tree": `{["a"] = 1, ["b"] = 2, ["c"] = 3, <corrupt>}`,
	"table": "{2, 30, 70}", "point": "(1, 2)", "to_point": "0x... (1, 2)", "place": "(3, 4)", "opened": "{sealed}",
	"release": "release 7", "unfit": "{n = 8}", "known": "1", "unknown": "{tag = 2, data = 0x...}", "plain": "plain 9",
	"endless": "<...does not end...>", "mirror": "<...deep>",
	"formats": `0x000000ff FF 0b00000101 0000010 65 'A' 1.500000e+00 "abc" ab {1, 2} 3 255`,
}

var ownChildren = map[string]string{
	"vec": "[spare]=0 [0]=1 [1]=2 [2]=3", "vec,view(simple)": "[0]=1 [1]=2 [2]=3",
	"item": `kind=Cake name="scone" code=190`, "ref": `kind=Cake name="scone" code=190`,
	"grid": "[0,1]=1 [1,1]=2 [0,2]=3 [1,2]=4 [0,3]=5 [1,3]=6", "table": "[0]=2 odd 3=30 odd 7=70",
	"point": "[polar]=r² = 5 x=1 y=2", "point[#0]": "slope=2", "place": "[polar]=r² = 25 x=3 y=4 floor=5",
}

func TestEveryElement(t *testing.T) {
	for _, compiler := range []string{"g++ -g", "clang++ -g -std=c++17"} {
		t.Run(compiler, func(t *testing.T) {
			s, frame := open(t, lab.Crash(t, "types/own.cpp", compiler).Core, lab.Source("types/own.natvis"))
			evaluates(t, frame, "kept", ownLines)
			for member, want := range ownChildren {
				v := frame.Evaluate("kept." + member)
				inspect.Match(t, member, inspect.Listed(v.Children(0, 100)), want)
				var paged []*engine.Variable
				for i := range v.Len() {
					paged = append(paged, v.Children(i, 1)...)
				}
				inspect.Match(t, member+", a page at a time", inspect.Listed(paged), want)
			}
			inspect.Expressions(t, frame, []*engine.Variable{frame.Evaluate("kept.vec"), frame.Evaluate("kept.tree"), frame.Evaluate("kept.place")}, 2)
			text, _ := frame.Evaluate("kept.text").WholeText()
			inspect.Match(t, "a StringView, and a length", fmt.Sprint(text, frame.Evaluate("kept.vec").Length), "añ3")
			inspect.Match(t, "raw", frame.Styled(engine.Style{Raw: true}).Evaluate("kept.point").Text, "{x = 1, y = 2}")
			inspect.Contains(t, s.Natvis(), "{3 shop::Vec<*,*> [shop::v2::Vec<int, 3", " 10 Item: generation: no member, variable or global has this name true}",
				"Release [] [{Release 92 DisplayString: former: no member", "{Union 99 DisplayString: Lib.dll!Unused: there is no such type false}")
			inspect.Contains(t, s.Problems(), "own.natvis:94 does not fit Unfit, and is not used for it: DisplayString: d: no member")
		})
	}
}

func entryFor(name, text string) string {
	return `<?xml version="1.0" encoding="utf-16"?>` + "\r\n<AutoVisualizer>\r\n" +
		`<Type Name="` + name + `"><DisplayString>` + text + "</DisplayString></Type>\r\n</AutoVisualizer>\r\n"
}

func write(t testing.TB, path, text string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestFiles(t *testing.T) {
	crashed := lab.Crash(t, "types/own.cpp", "g++ -g")
	point := func(t *testing.T, want string, files ...string) *engine.Snapshot {
		t.Helper()
		s, frame := open(t, crashed.Core, files...)
		evaluates(t, frame, "kept", map[string]string{"point": want})
		return s
	}
	t.Run("as Visual Studio saves them", func(t *testing.T) {
		little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(entryFor("Point", "é{x}"))
		big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(entryFor("Point", "é{x}"))
		for _, text := range []string{little, big, "\ufeff" + entryFor("Point", "é{x}")} {
			point(t, "é1", filepath.Dir(write(t, filepath.Join(t.TempDir(), "My Types.NATVIS"), text)))
		}
	})
	t.Run("bad ones are named, and spoil no other", func(t *testing.T) {
		dir := t.TempDir()
		s := point(t, "good", filepath.Join(dir, "absent"), t.TempDir(), write(t, filepath.Join(dir, "prose"), "hello"),
			write(t, filepath.Join(dir, "broken"), entryFor("Point", "a && b")), write(t, filepath.Join(dir, "good"), entryFor("Point", "good")))
		inspect.Contains(t, s.Problems(), "absent is not used: no such file", "no .natvis file was found in this folder",
			"prose is not used: it has no AutoVisualizer", "broken is not used: XML syntax error on line 3")
	})
	t.Run("text stays text", func(t *testing.T) {
		point(t, `a\u202eb`, write(t, filepath.Join(t.TempDir(), "a.natvis"), entryFor("Point", "a\u202eb")))
	})
	t.Run("the nearest place wins, and changes are seen", func(t *testing.T) {
		t.Setenv("XDG_CONFIG_HOME", t.TempDir())
		s := point(t, "{x = 1, y = 2}")
		if s.NatvisChanged() {
			t.Error("nothing has changed yet")
		}
		write(t, filepath.Join(engine.NatvisFolder(), "a.natvis"), entryFor("Point", "mine"))
		if !s.NatvisChanged() {
			t.Error("a new file is not noticed")
		}
		point(t, "mine")
		write(t, crashed.Exe+".natvis", entryFor("Point", "beside"))
		point(t, "beside")
		point(t, "named", write(t, filepath.Join(t.TempDir(), "a.natvis"), entryFor("Point", "named")))
	})
}

func FuzzFile(f *testing.F) {
	core := lab.Crash(f, "types/own.cpp", "g++ -g").Core
	s, _ := open(f, core)
	whole, err := os.ReadFile(lab.Source("types/own.natvis"))
	if err != nil {
		f.Fatal(err)
	}
	for _, entry := range strings.SplitAfter(string(whole), "</Type>")[1:] {
		if !strings.Contains(entry, "Endless") && !strings.Contains(entry, "Mirror") {
			f.Add(entry)
		}
	}
	path := filepath.Join(f.TempDir(), "fuzz.natvis")
	f.Fuzz(func(t *testing.T, entries string) {
		again, err := s.Reload(engine.Options{Natvis: []string{write(t, path, "<AutoVisualizer>"+entries+"</AutoVisualizer>")}})
		if err != nil {
			t.Fatal(err)
		}
		defer again.Close()
		for _, v := range again.Crash.Thread.Stack().Frame(0).Evaluate("kept").Children(0, 100) {
			if (v.Text == "") == (v.Unavailable == "") {
				t.Errorf("%s has the text %q and the reason %q", v.Name, v.Text, v.Unavailable)
			}
			v.Children(0, 5)
		}
		again.Natvis()
	})
}
