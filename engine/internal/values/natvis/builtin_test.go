package natvis_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

var qt = map[string]string{
	"text": `"añ😀"`, "no_text": `""`, "part": `"añ"`, "view": `"a"`, "latin": `"tea"`, "bytes": `"a\x00b"`, "letter": "241 'ñ'",
	`text == "añ😀"`: "true", "text.size()": "4",
	"numbers": "{1, 2, 3}", "none": "{}", "smalls": "{{n = 4}, {n = 5}}", "wides": "{{a = 6, b = 7}}", "pointers": "{0x0}",
	"words": `{"a", "b"}`, "reals": "{1.5, 2.5}", "queue": "{4}", "few": "{8, 9}", "numbers[1]": "2", "words.size()": "2",
	"map": `{["cpu"] = 2, ["disk"] = 9}`, `map["disk"]`: "9", "no_map": "{}", "multi_map": "{[1] = 97 'a', [1] = 97 'a'}",
	"hash": `{["one"] = 1}`, "no_hash": "{}", "squares.size()": "300", "squares[299]": "{a = 299, b = 89401}", "squares.count(0)": "1",
	"multi_hash": "{[1] = 5, [1] = 5}", "set": "{77}",
	"invalid": "invalid", "whole": "42", "real": "2.5", "yes": "true", "string": `"hi"`, "list": `{1, "two"}`, `object["k"]`: "3",
	"day": "2024-02-29", "shared": "0x... (use count 2)", "shared->n": "11", "no_shared": "0x0", "weak->n": "11", "expired": "expired",
	"scoped->n": "12", "data->n": "6", "atomic": "-3", "rect": "{x = 1, y = 2, width = 30, height = 40}",
	"date": "2024-02-29", "no_date": "invalid", "time": "13:05:09.042", "no_time": "invalid", "never": "invalid",
	"utc": "2024-02-29 13:05:09.042 UTC", "local": "1969-12-31 13:05:09.042 local time", "offset": "2024-02-29 13:05:09.042 -01:30",
}

var abseil = map[string]string{
	"flat": `{["cpu"] = 2}`, "no_flat": "{}", "squares.size()": "2999", "squares[2999]": "998001", "squares.count(7)": "0", "set": "{77}",
	"nodes": "{[1] = 2.5}", "node_set": "{5}", "tree": "{[0] = 0, [1] = -1, ...} (3000 in all)", "tree.back()": "-2999", "tree[#1700]": "-1700",
	"no_tree": "{}", "letters": "{97 'a', 98 'b', 98 'b'}", "within": "{1, 2}", "beyond": "{1, 2, 3, 4, 5}",
	"ok": "OK", "cancelled": "CANCELLED", "failed": `NOT_FOUND: "no such key"`, "answer": "42", "refusal": `NOT_FOUND: "no such key"`,
	"view": `"tea"`, "some": "4", "none": "nullopt", "span": "{1, 2, 3}",
}

var boost = map[string]string{
	"plain": "{1, 2}", "within": "{1, 2}", "beyond": "{1, 2, 3}", "fixed": "{4, 5}", "set": "{1, 3}",
	"map": `{["cpu"] = 2, ["disk"] = 9}`, `map["disk"]`: "9", "pointer->n": "7", "null": "0x0", "shared->n": "8",
	"jobs[0].id": "2", "jobs[2].id": "3", "no_jobs": "{}", "waiting.size()": "3", "waiting[0].id": "3", "single[2].id": "2",
	"sorted[0].id": "1", "sorted.back().id": "3",
	"some": "4", "none": "none", "name": `"tea"`, "number": "5 (index 0)", "text": `"second" (index 1)`,
}

var json = map[string]string{
	"document": `{["name"] = "tea", ["owner"] = {["id"] = 7}, ["sizes"] = {1, -2, 2.5, true, null}}`, "null": "null", "text": `"tea"`,
	`document["sizes"][1] + 1`: "-1", "document.size()": "3",
}

var glib = map[string]string{
	"text": `0x... "a\x00b"`, "array": "0x... {0x00000001, 0x00000002, 0x00000003}", "bytes": "0x... {4, 5}",
	"pointers": "0x... {0x1, 0x2, 0x3}", "list": "0x... {0x1, 0x2, 0x3}", "list->next->data": "0x2...", "single": "0x... {0x3, 0x2, 0x1}",
	"cycle": "0x... {0x1, 0x2, 0x3, <corrupt>}", "queue": "0x... {0x1, 0x2, 0x3}", "names": `0x... {["cpu"] = 0x2}`,
	"numbers.size()": "99", "numbers.count(7)": "0", "numbers[0][9]": "0x51", "set": `0x... {"tea"}`, "empty": "0x... {}",
}

var standard = map[string]string{
	"no_function": "empty", "plain": "0x... <twice>", "functor": "{by = 3} (Adder)", "lambda": "{step = 21} (lambda at standard.cpp:55)",
	"owning.table": "{7, 8}", "no_any": "empty", "whole": "42 (int)", "wide": "{a = 1, b = 2, c = 3, d = 4} (Wide)",
	"bits": "0b1000000101", "many[69]": "true", "path": `"/tmp/a b"`, "no_thread": "no thread", "thread": "thread ...",
	"no_error": "0 (system)", "error": "2 ENOENT (generic)",
	"in_vector[0]": "2", "nowhere": "0x0", "in_list[0]": "1.5", "in_deque[0]": "6", "in_map->second": "97 'a'", "in_hash->second": "4", "hash_end": "end",
}

var gnuOnly = map[string]string{"map_end": "end", "expected": "5", "unexpected": "101 'e' (unexpected)", "done": "success"}

type library struct {
	name, source, compiler string
	packages               string
	values                 []map[string]string
	anyBytes               string // The members for which all bytes are a value, or a pointer.
}

const (
	qtAnyBytes       = "letter scoped data atomic rect"
	standardAnyBytes = "bits many vector deque in_vector nowhere in_list in_deque in_map map_end in_hash hash_end"
)

var libraries = []library{
	{"Qt 5", "qt.cpp", "clang++ -fPIC", "Qt5Core", []map[string]string{qt}, qtAnyBytes},
	{"Qt 6", "qt.cpp", "g++ -std=c++17 -fPIC", "Qt6Core", []map[string]string{qt, {"custom": "{a = 1, b = 2}"}}, qtAnyBytes},
	{"Abseil", "abseil.cpp", "clang++ -std=c++17", "absl_flat_hash_map absl_statusor absl_hash", []map[string]string{abseil}, ""},
	{"Boost", "boost.cpp", "g++ -std=c++17", "", []map[string]string{boost}, "a b c counted pointer null shared"},
	{"JSON", "json.cpp", "clang++", "", []map[string]string{json}, ""},
	{"GLib", "glib.c", "gcc", "glib-2.0", []map[string]string{glib}, "list cycle single"},
	{"libstdc++", "standard.cpp", "g++ -std=c++2b", "", []map[string]string{standard, gnuOnly}, standardAnyBytes},
	{"libc++", "standard.cpp", "clang++ -std=c++2b -stdlib=libc++", "", []map[string]string{standard}, standardAnyBytes},
}

func (l library) crash(t testing.TB, args ...string) string {
	var flags []string
	if l.packages != "" {
		flags = strings.Fields(lab.Run(t, ".", append([]string{"pkg-config", "--cflags", "--libs"}, strings.Fields(l.packages)...)...))
	}
	return lab.Dump(t, append([]string{lab.Build(t, "types/"+l.source, l.compiler+" -g", flags...)}, args...)...)
}

func TestLibraries(t *testing.T) {
	for _, l := range libraries {
		t.Run(l.name, func(t *testing.T) {
			t.Parallel()
			_, frame := open(t, l.crash(t))
			for _, values := range l.values {
				evaluates(t, frame, "kept", values)
			}
			for _, v := range frame.Evaluate("junk").Children(0, 100) {
				if shown := inspect.Shown(v); !strings.Contains(shown, "corrupt") && !slices.Contains(strings.Fields(l.anyBytes), v.Name) {
					t.Errorf("an uninitialised %s reads %s", v.Name, shown)
				}
			}
			misread(t, frame)
			for _, v := range frame.Evaluate("zeros").Children(0, 100) {
				if v.Length > 0 && (v.Shape == engine.MapShape || v.Shape == engine.StringShape) {
					t.Errorf("a zeroed %s reads %s", v.Name, v.Text)
				}
			}
		})
	}
}

// misread takes each type for its neighbours, whose counts and pointers look real. Each must get a prompt answer.
func misread(t *testing.T, frame *engine.Frame) {
	seen := map[string]bool{}
	for _, member := range frame.Evaluate("kept").Children(0, 100) {
		for word := 1; word <= 6 && !seen[member.Type]; word++ {
			expression := fmt.Sprintf("*(decltype(kept.%s) *)((void **)&kept.%[1]s + %d)", member.Name, word)
			v := frame.Evaluate(expression)
			if (v.Text == "") == (v.Unavailable == "") || strings.HasPrefix(v.Unavailable, "column") {
				t.Errorf("%s has the text %q and the reason %q", expression, v.Text, v.Unavailable)
			}
			v.Children(0, 20)
		}
		seen[member.Type] = true
	}
}

// BenchmarkFirstPage reads the line and the first 100 of ten million elements, in a snapshot that has shown nothing yet.
func BenchmarkFirstPage(b *testing.B) {
	for i, members := range [][]string{1: {"big_vector", "big_hash", "big_map"}, 2: {"squares", "tree"}} {
		if members == nil {
			continue
		}
		core := libraries[i].crash(b, "10000000")
		for _, member := range members {
			b.Run(fmt.Sprint(libraries[i].name, "/", member), func(b *testing.B) {
				for b.Loop() {
					s, frame := open(b, core)
					if v := frame.Evaluate("kept." + member); v.Length < 9999999 || len(v.Children(0, 100)) != 100 {
						b.Fatal(inspect.Shown(v))
					}
					s.Close()
				}
			})
		}
	}
}
