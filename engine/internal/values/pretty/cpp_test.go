package pretty_test

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

var cppLibrary = map[string]string{
	"brief": `"tea"`, "lengthy": `"aaa..."… (length 300)`, "with_nul": `"a\x00b"`, "utf16": `"añ😀"`, "view": `"world"`,
	"numbers": "{1, 2, 3}", "empty": "{}", "bits": "{true, false, true}", "words": `{"a", "b"}`, "fixed": "{4, 5, 6}",
	"span": "{2, 3}", "fixed_span": "{4, 5, 6}", "deque": "{1100, 1101, ...…} (900 in all)", "deque[899]": "1999",
	"list": "{1.5, 2.5}", "aligned": "{{n = 8}, {n = 9}}", "forward": "{120 'x', 121 'y'}",
	"quota": `{["cpu"] = 2, ["disk"] = 9}`, `quota["disk"]`: "9", "multi": "{[107 'k'] = 1, [107 'k'] = 2}", "set": "{1, 3, 5, 8}",
	"hashed": `{[1] = "one"}`, "hashed[1][0]": "111 'o'", "hashed_set": "{77}", "stack": "{1, 2}", "queue": "{3, 4}", "heap": "{6}",
	"pair": `{first = 1, second = "uno"}`, "tuple": `{1, 99 'c', "three"}`, "some": "4", "none": "nullopt", "variant": `"second" (index 1)`,
	"unique": "0x... (shapes::Circle)", "unique->radius": "2.5", "null": "0x0", "shared": "0x... (use count 2)", "expired": "expired",
	"atomic": "-3", "flag": "true", "timeout": "250ms", "patience": "3s", "held": "locked by thread ...", "idle": "unlocked",
	"epoch": "0...s", "fraction": "0.5s", "wide": `"a rather long wide string"`, "real": "1.5", "atomic_pointer": "0x0", "referred": `"tea"`,
	"cached": `{["k"] = 2}`, "no_hashes": "{}", "no_deque": "{}", "no_list": "{}", "no_array": "{}", "squares": "{}",
	"maybe": "{7}", "nothing": "{} (index 0)", "with_empty": "{{}, 2}",

	"numbers.size()": "3", "numbers.back()": "3", "empty.empty()": "true", "empty.front()": "<...it is empty>", "bits.count(true)": "2",
	"deque.back()": "1999", "list.front()": "1.5", "forward.size()": "2", `quota.count("cpu")`: "1", `quota.contains("gpu")`: "false",
	"multi.count('k')": "2", "set.back()": "8", "hashed_set.count(77)": "1", "queue.front()": "3", "fixed.size()": "3", "span.back()": "3",
	"brief.size()": "3", "view.back()": "100 'd'", "words.back().size()": "1", "maybe.size()": "1", "pair.size()": "<...is no container...>",
}

var cppClasses = map[string]string{
	"base": `{{name = "disc"}, {id = 7}, radius = 2.5} (shapes::Circle)`, "base.made": "3", "shapes::Circle::made": "3", "shapes::Circle::sides": "0",
	"moved": "9", "diamond.id": "7", "diamond.right": "2", "virtual_base": "0x... (shapes::Diamond)", "virtual_base->own": "3",
	"((shapes::Diamond *)virtual_base)->left": "1", "((shapes::Right)diamond).right": "2", "*all.shared": "11",
	"listed": "{1, 2}", "access": "Read | Run", "field": "&shapes::Circle::radius", "lambda": "{captured = 21, moved = @0x...}",
}

func within(object string, members map[string]string) map[string]string {
	paths := map[string]string{}
	for name, pattern := range members {
		paths[object+"."+name] = pattern
	}
	return paths
}

func TestCPlusPlus(t *testing.T) {
	for _, compiler := range []string{"g++ -O0", "g++ -O2", "clang++ -O0", "clang++ -stdlib=libc++ -O0"} {
		t.Run(compiler, func(t *testing.T) {
			t.Parallel()
			exe := lab.Build(t, "containers.cpp", compiler+" -g -std=c++20")
			core := lab.Dump(t, exe)
			frame := inspect.Crashed(t, core, "inspect")
			inspect.Evaluates(t, frame, within("kept", cppLibrary))
			inspect.Match(t, "a type's name", frame.Evaluate("kept.quota").Type+"; "+frame.Evaluate("kept.words").Type, "std::map<std::string, int>; std::vector<std::string>")
			if strings.HasSuffix(compiler, "-O2") {
				return
			}
			inspect.Evaluates(t, frame, cppClasses)
			inspect.Evaluates(t, frame.Stack.Frame(0), map[string]string{"captured + moved": "30"})
			if layout, err := frame.Layout("shapes::Left"); err != nil || !strings.Contains(fmt.Sprint(layout), "(virtual table)") || !strings.Contains(fmt.Sprint(layout), "{left int 8 4 ") {
				t.Errorf("a class with a virtual base is laid out as %v: %v", layout, err)
			}
			if compiler == "g++ -O0" {
				agreeWithGDB(t, frame, exe, core)
			}
			cyclic := inspect.Crashed(t, lab.Dump(t, exe, "cycle"), "inspect").Evaluate("all.forward")
			inspect.Match(t, "a cyclic list", inspect.Listed(cyclic.Children(0, 100)), "[0]=120 'x' [1]=121 'y' [2]=<...its links form a cycle>")
			survivesRandomBytes(t, exe, "inspect")
		})
	}
}

// agreeWithGDB compares every element with what libstdc++'s own printers give.
func agreeWithGDB(t *testing.T, frame *engine.Frame, exe, core string) {
	containers := strings.Fields("numbers bits words deque list forward quota multi set hashed hashed_set stack queue heap")
	command := []string{"gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off", "-iex", "set auto-load safe-path /usr", "-ex", "set print elements unlimited"}
	for _, name := range containers {
		command = append(command, "-ex", "print kept->"+name)
	}
	printed := regexp.MustCompile(`(?m)^\$\d+ = std::[^{]* = \{(.*)\}$`).FindAllStringSubmatch(lab.Run(t, "", append(command, exe, core)...), -1)
	if len(printed) != len(containers) {
		t.Fatalf("gdb's printers showed %d of %d containers", len(printed), len(containers))
	}
	for i, name := range containers {
		var elements []string
		for _, child := range frame.Evaluate("all."+name).Children(0, 1000) {
			if strings.HasPrefix(printed[i][1], "[") {
				child.Text = child.Name + " = " + child.Text
			}
			elements = append(elements, child.Text)
		}
		inspect.Match(t, name+", against gdb", strings.Join(elements, ", "), printed[i][1])
	}
}

// survivesRandomBytes opens all that a program has scrambled. Each value must be bounded, and some must be found corrupt.
func survivesRandomBytes(t *testing.T, exe, function string) {
	var shown []string
	for seed := range 8 {
		shown = append(shown, opened(t, inspect.Crashed(t, lab.Dump(t, exe, strconv.Itoa(seed+1)), function).Parameters()[0], 3)...)
	}
	if !slices.ContainsFunc(shown, func(text string) bool { return strings.Contains(text, "uninitialised or corrupt") }) {
		t.Errorf("none of %d scrambled values was found corrupt", len(shown))
	}
}

func opened(t testing.TB, v *engine.Variable, depth int) []string {
	if (v.Text == "") == (v.Unavailable == "") || len(v.Text) > 4096 {
		t.Errorf("%s has the text %q and the reason %q", v.Name, v.Text, v.Unavailable)
	}
	shown := []string{inspect.Shown(v)}
	if depth > 0 {
		for _, child := range v.Children(0, 8<<depth) {
			shown = append(shown, opened(t, child, depth-1)...)
		}
	}
	return shown
}

// BenchmarkFirstPage opens the core anew each time, and reads a container's line and first hundred elements.
func BenchmarkFirstPage(b *testing.B) {
	core := lab.Crash(b, "containers.cpp", "g++ -g -O1 -std=c++20", "large").Core
	for _, name := range []string{"numbers", "squares"} {
		b.Run(name, func(b *testing.B) {
			for _, fresh := range []bool{true, false} {
				b.Run(map[bool]string{true: "with-open", false: "page-alone"}[fresh], func(b *testing.B) { firstPage(b, core, name, fresh) })
			}
		})
	}
}

func firstPage(b *testing.B, core, name string, fresh bool) {
	b.ReportAllocs()
	page := func(frame *engine.Frame) {
		if v := frame.Evaluate("kept->" + name); v.Len() != 10_000_000 || len(v.Children(0, 100)) != 100 {
			b.Fatalf("%s has %d elements: %s", name, v.Len(), inspect.Shown(v))
		}
	}
	if !fresh {
		frame := inspect.Crashed(b, core, "main")
		for page(frame); b.Loop(); {
			page(frame)
		}
		return
	}
	for b.Loop() {
		s := inspect.Open(b, core, engine.Options{})
		page(s.Threads()[0].Stack().Frame(0))
		s.Close()
	}
}
