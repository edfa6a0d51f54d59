package pretty_test

import (
	"strconv"
	"strings"
	"testing"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

var cppForms = map[string]string{
	"word": `"short"`, "sentence": `"too long for the string's own buffer"`, "pooled": `"short"`, "pooled_words": `{"a", "b"}`,
	"numbers": "{1, 2, 3}", "bits": "{true, false}", "deque": "{4, 5}", "list": "{6, 7}", "map": "{[1] = 2}", "hashed": "{[3] = 4}",
	"closed[0]": "9", "shared[0]": "10", "drink": `"tea"`, "utf16": `"añ"`, "triple": "{1, 99 'c', 3}", "tuples": "{{1, 2}, {}, 3}",
	"owner[0]": "5", "delay": "250ms", "none": "{}", "letters": `"a\x00bc"`, "some": "4", "either": `"second" (index 1)`,
	"nested": `{["k"] = {1}}`, "aligned": "{[97 'a'] = {lanes = {1, 2, 3, 4}}}", "alias[0]": "5", "one.made": "1", "other.made": "-2",
	"shape": "0x... (Button)", "shape->x": "3", "holds_int->held": "0", "holds_double": "0x... (Holder<double>)",
	"plain": "0x... <Shape::describe>", "overridden": "&Button::draw (virtual)",
	"inherited": "&Sound::mute (virtual)", "no_method": "nullptr",
	"from_base": "&Sound::volume", "in_union": "&Button::ratio", "no_field": "nullptr",
	"packed": "{[97 'a'] = {ratio = 1.5}}", "packed_hashed": "{[98 'b'] = {ratio = 2.5}}", "brief": "65s",
	"wide": "{Low, High, Below}", "small": "Minus", "null": "0x0",
}

func TestFormsOfCPlusPlus(t *testing.T) {
	for _, compiler := range []string{
		"g++", "clang++ -stdlib=libc++", "clang++-22", "clang++-22 -gsimple-template-names -gtemplate-alias",
	} {
		t.Run(compiler, func(t *testing.T) {
			t.Parallel()
			s := inspect.Open(t, lab.Crash(t, "values/language.cpp", compiler+" -g -std=c++20").Core, engine.Options{})
			main := inspect.Frame(t, s.Threads(), "main")
			inspect.Evaluates(t, main, within("all", cppForms))
			inspect.Evaluates(t, main, map[string]string{"count": "-1", "Box<int, 1>::made": "1", "Box<char, -2>::made": "-2"})
			inspect.Match(t, "a class with a table", inspect.Listed(main.Evaluate("(Shape)all.button").Children(0, 9)), "id=1")
			inspect.Match(t, "a type's name", main.Evaluate("all.nested").Type, "std::map<std::string, std::vector<int>>")
			for i := range 3 {
				inspect.Evaluates(t, main.Stack.Frame(i), map[string]string{
					"count": "41", "this->count": "41", "(*this).count": "41",
					"::count": "-1", "amount": "3", "limit": "12", "Sides": "Sides", "calls": "2",
				})
			}
			inspect.Evaluates(t, main.Stack.Frame(2), map[string]string{"extra": "7", "shared": "16"})
			inspect.Evaluates(t, main.Stack.Frame(1), map[string]string{"extra": "<...is not captured>"})
		})
	}
}

func TestInstancesWithOneNameAreToldApart(t *testing.T) {
	t.Parallel()
	const compiler = "clang++-22 -g -gsimple-template-names"
	unit := func(held string) string { return lab.Build(t, "values/instances.cpp", compiler+" -c -DHELD="+held) }
	frame := inspect.Crashed(t, lab.Dump(t, lab.Build(t, "values/instances.cpp", compiler, unit("int"), unit("float"))), "main")
	inspect.Evaluates(t, frame, map[string]string{"*whole": "{held = 1}", "*real": "{held = 1.5}", "sizeof(Cell<float>)": "4"})
}

var rustForms = map[string]string{
	"parsed": `Ok("abc")`, "widened": "Ok(7)", "failed": "Err(3)", "nothing": "None", "unit": "Ok(())", "middle": "Only(5)",
	"sparse": "Second(6)", "nested": "Kept(7)", "lone": "Kept", "niche": "[Flag(false), Flag(true), Empty]",
	"huge":      "[Some(18446744073709551616), None]",
	"in_mutex":  "Job { id: 12, tries: 3 } (strong count 1)",
	"in_rwlock": "Aligned(13) (strong count 1)", "in_cell": "14 (strong count 1)",
	"boxed": "Aligned(15)", "slice_in_mutex": "[1, 2, 3] (strong count 1, locked)", "slice_in_cell": "[4, 5]", "in_mutex.tries": "3",
	"packet": "Packet { kind: 1, body: [6, 7] }", "any_packet": "Packet { kind: 2, body: Aligned(16) }", "raw.body[1]": "7",
	"deep": "Packet { kind: 3, body: Packet { kind: 4, body: 17 } } (strong count 1)", "packets": "[Packet { kind: 5, body: 6 }]",
	"shared_packets": "[Packet { kind: 7, body: 8 }] (strong count 1)", "name": "Name([97, 98, 99])", "c_text": `"sea"`,
	"tight": "<...whether it is packed>", "items": "Items { count: 1, items: [Job { id: 2, tries: 3 }] }",
	"path": `"/etc" (strong count 1)`, "texts": `["a", "b"]`, "boxed_texts": `["c"]`, "cell_of_texts": `["d"]`,
}

var recentRustForms = map[string]string{
	"wide": "[Low, High, Top]", "signed": "[Below, Far, Half]", "tagged": "[Low(1), High(2)]", "negative": "[Minus(1), Plus(2)]",
}

func TestFormsOfRust(t *testing.T) {
	for _, compiler := range inspect.RustCompilers() {
		t.Run(compiler, func(t *testing.T) {
			t.Parallel()
			minor, _ := strconv.Atoi(strings.Split(lab.Run(t, "", compiler, "--version"), ".")[1])
			recent := minor >= 89
			if recent {
				compiler += " --cfg recent"
			}
			frame := inspect.Crashed(t, lab.Crash(t, "values/unsized.rs", compiler+" -g --edition 2021").Core, "unsized::main")
			inspect.Evaluates(t, frame, rustForms)
			if recent {
				inspect.Evaluates(t, frame, recentRustForms)
			}
		})
	}
}
