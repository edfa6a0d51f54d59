package value_test

import (
	"cmp"
	"strings"
	"testing"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

func TestRarerTypesOfC(t *testing.T) {
	clangs := []lab.Machine{{Name: "clang", Compiler: "clang"}, {Name: "clang-22", Compiler: "clang-22"}}
	for _, machine := range append(clangs, lab.Machines...) {
		t.Run(machine.Name, func(t *testing.T) {
			t.Parallel()
			exe := lab.Build(t, "values/forms.c", machine.Compiler+" -g")
			s := inspect.Open(t, machine.Dump(t, exe), engine.Options{Executable: exe})
			frame := inspect.Frame(t, s.Threads(), "inspect")
			inspect.Evaluates(t, frame, map[string]string{
				"header": `"OK\x00XYZ"`, "padded": `"tea"`, "sparse": `"a", '\x00' × 598, "z"`, "body": `"\x01\x00\x02\x03\x04\xc7"`,
				`header == "OK"`: "true", "message->text": `"hi"`, "message->text[1]": "105 'i'",
				"sizeof message->text": "<...does not give the size...>",
				"bits.small - 2":       "-1", "bits.whole - 2": "4294967295",
				"bits.longer - 2": "-1", "NONE - 1": "-1", "amount - 1": "4294967295",
				"1 ? -1 : 0u": "4294967295", "(1 ? 1 : 2.0) / 2": "0.5",
				"lanes[1]": "{5, 6, 7, 8}", "whole": "<...the encoding 0x80...>",
			})
			text, _ := frame.Evaluate("header").WholeText()
			inspect.Match(t, "all of an array", text+" "+inspect.Listed(frame.Evaluate("header").Children(5, 1)), "OK\x00XYZ [5]=90 'Z'")
			if strings.HasPrefix(machine.Name, "clang") {
				inspect.Evaluates(t, frame, map[string]string{
					"points": "{{1, 2, 3}, {4, 5, 6}}", "*(first + 1)": "{4, 5, 6}", "atomics[1].c": "6 ...",
					"table[1][2]": "<...does not give the size...>",
					"second + 1":  "<...does not give the size...>", "(*second)[2]": "15",
				})
			} else {
				inspect.Evaluates(t, frame, map[string]string{
					"table[1][2]": "15", "(second - 1)[0]": "{10, 11, 12}", "*all": "{{10, 11, 12}, {13, 14, 15}}",
					"wire": "{length = 258, ports = {80, 443}, ratio = 1.5, low = <unavailable>}", "wire.length + 1": "259",
					"stretched": `{before = 1, text = "abc", after = 2}`, "sizeof stretched": "<...does not give the size...>",
				})
			}
			inspect.Evaluates(t, frame, map[string]map[string]string{
				"clang":    {"narrow": "<...how many of its bits count>"},
				"clang-22": {"narrow": "-3", "broad": "590295810358705651712"},
				"amd64":    {"price": "<...decimal encoding...>", "(long)price": "<...decimal encoding...>"},
				"arm64": {"tagged": "0x2a... <global...>", "tagged->id": "8",
					"tagged_text": `"abc"`, "&*tagged == tagged": "true"},
			}[machine.Name])
			if machine.Name == "arm64" {
				inspect.Match(t, "a tagged address", s.Describe(frame.Evaluate("*tagged").Address|0x2a<<56), "global...")
			}
		})
	}
}

func TestFortran(t *testing.T) {
	for _, flags := range []string{"", "-gdwarf-4", "-flto", "dwz"} {
		t.Run(flags, func(t *testing.T) {
			t.Parallel()
			exe := lab.Build(t, "values/arrays.f90", "gfortran -g -fno-backtrace "+strings.TrimPrefix(flags, "dwz"))
			if flags == "dwz" {
				lab.Run(t, "", "cp", exe, exe+"-twin")
				lab.Run(t, "", "dwz", "-m", exe+".shared", exe, exe+"-twin")
			}
			frame := inspect.Crashed(t, lab.Dump(t, exe), "shapes::show")
			inspect.Evaluates(t, frame, map[string]string{
				"section": "{21, 22, 23}", "column": "{2, 4, 6}",
				"unsized": "<only the program knows its length...>", "unsized(3)": "103",
				"backwards": "{103, 102, 101}", "backwards(0)": "103",
				"absent": "<...it is absent...>", "tally": "42", "levels": "{0.5, 1.5}",
			})
			described := map[string]string{
				"word": `"hello"`, "sized": "{{11, 22}, {21, 13}, {12, 23}}", "ranked": "{{11, 12, 13}, {21, 22, 23}}",
			}
			switch flags {
			case "-flto":
				described["word"], described["sized"] = "<its length is not known...>", "<its length is not known...>"
			case "-gdwarf-4":
				described["ranked"] = "<its rank is only recorded from DWARF 5 on>"
			}
			inspect.Evaluates(t, frame, described)
			main := frame.Stack.Frame(1)
			inspect.Evaluates(t, main, map[string]string{
				"fixed": "{101, 102, 103}", "fixed[1]": "101", "fixed(0)": "<...outside its bounds 1:3>", "shifted(-2)": "7",
				"grid": "{{11, 12, 13}, {21, 22, 23}}", "grid(2, 3)": "23",
				"grid[1][2]": "12", "plane(1, 1)": "2", "sizeof plane": "16",
				"heap(-1)": "307", "freed": "<it is not allocated>",
				"empty": "{}", "loose": "<it is not associated>", "row": "{21, 22, 23}",
				"greeting": `"hello world"`, "grown": `"longer"`, "names": `{"abc", "def"}`, "xs": "{2, 4, 6}", "points(2)%y": "4",
				"full": `{id = 1, items = {4, 5}, label = "tag", ...}`, "bare%items": "<it is not allocated>", "*single": "5",
				"yes": "true", "wave": "1.5 - 2i", "quad": "0.1", "tiny": "{65, 0}", "tally": "42",
			})
			inspect.Match(t, "subscripts", inspect.Listed(main.Evaluate("heap").Children(0, 9)), "[-1]=307 [0]=308 [1]=309")
			for name, want := range map[string]string{
				"grid": "integer(kind=4)(2,3)", "shifted": "integer(kind=4)(-2:0)", "plane": "integer(kind=4)(:,:)", "greeting": "character(len=11)",
			} {
				inspect.Match(t, "the type of "+name, main.Evaluate(name).Type, want)
			}
		})
	}
}

func TestFortranDescriptorsInPieces(t *testing.T) {
	t.Parallel()
	const compiler = "gfortran -g -fno-backtrace -O1 -fno-inline -fno-delete-null-pointer-checks -fno-isolate-erroneous-paths-dereference"
	frame := inspect.Crashed(t, lab.Crash(t, "values/arrays.f90", compiler).Core, "MAIN__")
	inspect.Evaluates(t, frame, map[string]string{"freed": "<it is not allocated>", "loose": "<it is not associated>"})
}

func TestAda(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	lab.Run(t, dir, "gnatmake-12", "-q", "-g", lab.Source("values/records.adb"))
	frame := inspect.Crashed(t, lab.Dump(t, dir+"/records"), "records::records__show")
	inspect.Evaluates(t, frame, map[string]string{"passed": "{7, 8, 9}", "passed[-1]": "7", "word": `"hello"`})
	inspect.Evaluates(t, frame.Stack.Frame(frame.Index+1), map[string]string{
		"price": "<...a fixed point...>", "flags": "<...a stride in bits...>", "small": "<...a bias...>", "shifted[1]": "9",
		"tight": "{digit = 7, flag = true}", "held.text": `"abc"`, "held.after": "9", "grid[2][1]": "3",
		"figure": "{kind = green, id = 1, (variant) = <unavailable>}",
	})
}

func TestReloadedLibraries(t *testing.T) {
	t.Parallel()
	command := []string{lab.Build(t, "values/reloaded.c", "gcc -g")}
	for _, name := range []string{"twice", "closed", "fresh"} {
		command = append(command, lab.Build(t, "values/reloaded.c", "gcc -g -shared -fPIC -DLIBRARY="+name))
	}
	inspect.Evaluates(t, inspect.Crashed(t, lab.Dump(t, command...), "main"), map[string]string{
		"twice": "10", "errno": "11", "fresh": "<...has not used the library's thread-locals yet>",
	})
	inspect.Evaluates(t, inspect.Crashed(t, lab.Dump(t, append(command, "apart")...), "set"), map[string]string{
		"twice": "20", "plain": "20", "errno": "20",
	})
}

func TestMembers(t *testing.T) {
	for _, machine := range lab.Machines {
		t.Run(machine.Name, func(t *testing.T) {
			t.Parallel()
			target, _, _ := strings.Cut(strings.TrimSuffix(machine.Compiler, "gcc"), "-gcc")
			target = cmp.Or(target, "x86_64-linux-gnu")
			object := lab.Build(t, "values/members.cpp", "clang++ -g -c -fno-rtti -fno-exceptions --target="+target)
			exe := object + "-linked"
			lab.Run(t, "", append(strings.Fields(machine.Compiler), "-o", exe, object)...)
			frame := inspect.Frame(t, inspect.Open(t, machine.Dump(t, exe), engine.Options{Executable: exe}).Threads(), "main")
			inspect.Evaluates(t, frame, map[string]string{
				"plain": "0x... <Shape::describe>", "first": "&Button::draw (virtual)",
				"inherited": "&Sound::mute (virtual)", "none": "nullptr",
				"field": "&Sound::id", "diamond.level": "9",
				"button.id": "<...Shape and Sound each have...>", "((Sound)button).id": "2",
				"hidden": "3", "app::hidden": "3", "version": "4", "app::version": "4",
			})
		})
	}
}
