package python_test

import (
	"debug/elf"
	"encoding/binary"
	"os"
	"strings"
	"testing"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

// spoil writes a word into a core or a program.
func spoil(t *testing.T, path string, addr engine.Addr, word uint64) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	parsed, err := elf.NewFile(file)
	if err != nil {
		t.Fatal(err)
	}
	for _, segment := range parsed.Progs {
		if offset := uint64(addr) - segment.Vaddr; segment.Type == elf.PT_LOAD && offset < segment.Filesz {
			_, _ = file.WriteAt(binary.LittleEndian.AppendUint64(nil, word), int64(segment.Off+offset))
		}
	}
}

func TestDamageSpoilsOnlyItself(t *testing.T) {
	core := lab.Dump(t, debian(t).command("CAIRN_TRUTH=/dev/null", "shop.py")...)
	s := inspect.Open(t, core, engine.Options{})
	at := func(function, expression string) engine.Addr {
		return inspect.Frame(t, s.Threads(), function).Evaluate(expression).Address
	}
	words := map[engine.Addr]uint64{
		at("containers", "nested[1]") + 8: 0x1234,  // Its type.
		at("containers", "many") + 16:     1 << 50, // Its size.
		at("containers", "holes") + 32:    8,       // Its keys.
		at("classes", "code") + 112:       0,       // Its file's name.
	}
	s.Close()
	for addr, word := range words {
		spoil(t, core, addr, word)
	}
	s = inspect.Open(t, core, engine.Options{})
	inspect.Evaluates(t, inspect.Frame(t, s.Threads(), "containers"), map[string]string{
		"nested": "[1, <corrupt>, {'a': None}]", "many": "<it is uninitialised or corrupt>", "holes": "<...not mapped...>", "one": "(1,)",
	})
	inspect.Contains(t, inspect.Functions(named(t, s.Threads(), "classes")), "park (a frame whose code cannot be read) ", "Thread.run")
}

func TestUnknownVersionGivesTheNativeStack(t *testing.T) {
	b := debian(t)
	core := lab.Dump(t, b.command("failures.py", "task")...)
	s := inspect.Open(t, core, engine.Options{})
	release := inspect.Frame(t, s.Threads(), "Py_RunMain").Evaluate("&Py_Version").Target
	s.Close()
	spoil(t, b.exe, release, 0x031300f0) // Debian's has a fixed address.
	s = inspect.Open(t, core, engine.Options{})
	inspect.Contains(t, inspect.Functions(s.Threads()[0]), "_PyEval_EvalFrameDefault")
	inspect.Contains(t, s.Problems(), "Only the native frames of the Python in python3 are shown: it is 3.19, and Cairn reads 3.9 to 3.15.")
	if len(pythonFrames(s.Threads()[0])) > 0 || strings.Contains(s.Threads()[0].Note, "GIL") {
		t.Error("something of Python's is shown")
	}
}

func TestLinkedIntoTheProgram(t *testing.T) {
	b := debian(t)
	archive := strings.TrimSpace(lab.Run(t, "", "/usr/bin/python3-config", "--configdir")) + "/libpython" + b.name + "-pic.a"
	exe := lab.Build(t, "python/host.c", "gcc -g -O1 -w -rdynamic -I"+b.include, archive, "-lm", "-lz", "-lexpat")
	s := inspect.Open(t, lab.Dump(t, exe), engine.Options{})
	inspect.Match(t, "the stack", visible(s.Threads()[0]), "... plugin <module> ...enter ...script <module> ...run_script main ...")
	if stack := visible(s.Threads()[0]); strings.Contains(stack, "run_mod") {
		t.Errorf("the interpreter's own functions show in %s", stack)
	}
	inspect.Match(t, "the finding", summaries(s), "abort: ...plugin (<string>:3)...")
}
