package golang_test

import (
	"bytes"
	"debug/elf"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

// plain keeps every variable of the program itself.
const plain = "go build -gcflags=-N"

func goroutines(t *testing.T, s *engine.Snapshot) []*engine.Thread {
	t.Helper()
	list, err := s.Goroutines()
	if err != nil {
		t.Fatal(err)
	}
	for _, thread := range append(list, s.Threads()...) {
		if thread.Stack().StoppedEarly != "" {
			t.Errorf("%d: %s", thread.ID, inspect.Functions(thread))
		}
	}
	return list
}

func crash(t *testing.T, command ...string) *engine.Snapshot {
	t.Setenv("GOTRACEBACK", "crash")
	return inspect.Open(t, lab.Dump(t, command...), engine.Options{})
}

func checkWaiters(t *testing.T, s *engine.Snapshot) {
	t.Helper()
	var waiters []*engine.Thread
	for _, g := range goroutines(t, s) {
		if strings.Contains(inspect.Functions(g), "main.wait") {
			waiters = append(waiters, g)
		}
	}
	if len(waiters) != 20 || waiters[0].Stack().Key() != waiters[19].Stack().Key() {
		t.Fatalf("%d goroutines wait", len(waiters))
	}
	inspect.Contains(t, waiters[0].State, "chan receive")
	inspect.Contains(t, waiters[0].Note, "created by main.main.func1 at orders.go:", `tenant="north"`)
	frame := inspect.Frame(t, waiters[19:], "main.wait")
	for path, want := range map[string]string{
		"o/Next/Next": "nil", "o/Items/[99]": `"rice"`, `o/Stock/["tea"]`: "5", "o/Extra/data/s": `"late"`, "o/Extra": `interface {}(*errors.errorString) *{s: "late"}`, "in/dataqsiz": "3", "note": `"long long`,
	} {
		inspect.Contains(t, path+" = "+inspect.Value(frame, path), " = "+want)
	}
	inspect.Contains(t, frame.Evaluate("o.Next.ID - o.ID + len(o.Items)").Text, "200")
	if whole, err := frame.Parameters()[2].WholeText(); len(whole) != 500 {
		t.Errorf("the note has %d bytes: %v", len(whole), err)
	}
}

func TestCore(t *testing.T) {
	exe := lab.Build(t, "golang/orders.go", plain)
	s := crash(t, exe, "nil")
	checkWaiters(t, s)
	first := goroutines(t, s)[0]
	frame := first.Stack().Frame(first.Stack().Focus())
	inspect.Contains(t, []any{first.Crashed, frame.Function, frame.Line, inspect.Value(frame, "o/ID")}, "[true main.total 33 7]")
	inspect.Contains(t, inspect.Value(inspect.Frame(t, s.Threads(), "main.total"), "o/ID"), "7")
	inspect.Contains(t, s.Findings(), "panic", "nil pointer dereference")
	inspect.Contains(t, crash(t, exe, "error").Findings(), "order 7 is lost")
	inspect.Contains(t, crash(t, exe, "fatal").Findings(), "unlock of unlocked mutex")
}

// The runtime is optimised, and its signal handler's frames all have the number of the signal, or no value.
func TestLostRegistersGiveNoValue(t *testing.T) {
	stack, known := crash(t, lab.Build(t, "golang/orders.go", "go build"), "nil").Threads()[0].Stack(), 0
	for i := range stack.Len() {
		for _, v := range stack.Frame(i).Parameters() {
			if sum := stack.Frame(i).Evaluate("sig + 1"); v.Name == "sig" && v.Number == "6" && sum.Number == "7" {
				known++
			} else if v.Name == "sig" && (v.Unavailable == "" || sum.Unavailable == "") {
				t.Errorf("%s: %+v, %+v", stack.Place(i).Function, v, sum)
			}
		}
	}
	if known == 0 {
		t.Error("no frame has the signal")
	}
}

func TestDamagedDebugInformation(t *testing.T) {
	exe := lab.Build(t, "golang/orders.go", "go build -ldflags=-compressdwarf=false")
	t.Setenv("GOTRACEBACK", "crash")
	core := lab.Dump(t, exe, "nil")
	file, _ := elf.Open(exe)
	defer file.Close()
	contents, _ := os.ReadFile(exe)
	info := file.Section(".debug_info")
	copy(contents[info.Offset+5000:], bytes.Repeat([]byte{0x7f}, 200))
	_ = os.WriteFile(exe, contents, 0o700)
	s := inspect.Open(t, core, engine.Options{})
	inspect.Contains(t, inspect.Functions(s.Threads()[0]), "main.total")
	inspect.Contains(t, s.Problems(), "Go values are missing: the debug information of orders is damaged")
}

func TestLive(t *testing.T) {
	exe := lab.Build(t, "golang/orders.go", plain+" -buildmode=pie")
	for _, size := range []string{"small", "large"} {
		s := inspect.Attach(t, lab.Start(t, exe, size).PID, engine.Options{})
		if checkWaiters(t, s); s.Partial() != (size == "large") {
			t.Errorf("%s: partial is %v", size, s.Partial())
		}
		core := filepath.Join(t.TempDir(), "core")
		if err := s.Save(t.Context(), core, false); err != nil {
			t.Fatal(err)
		}
		checkWaiters(t, inspect.Open(t, core, engine.Options{}))
	}
}

func TestStacksRunThroughC(t *testing.T) {
	t.Setenv("CGO_ENABLED", "1")
	t.Setenv("CGO_CFLAGS", "-g -O0")
	exe := lab.Build(t, "golang/mixed.go", plain)
	const callback = `main.compareInGo .*runtime.cgocallback crosscall2 compareInGo compare .*sort_in_c .*runtime.asmcgocall runtime.cgocall .*`
	whole := regexp.MustCompile(callback + callback + `main.main runtime.main runtime.goexit$`)
	for mode, s := range map[string]*engine.Snapshot{"crash": crash(t, exe, "crash"), "wait": inspect.Attach(t, lab.Start(t, exe, "wait").PID, engine.Options{})} {
		list := goroutines(t, s)
		if got := inspect.Functions(list[0]); !whole.MatchString(got) {
			t.Errorf("%s: %s", mode, got)
		}
		inspect.Contains(t, inspect.Value(inspect.Frame(t, list, "sort_in_c"), "depth")+inspect.Value(inspect.Frame(t, list, "main.compareInGo"), "depth"), "22")
		if mode == "crash" {
			inspect.Contains(t, inspect.Value(inspect.Frame(t, list, "crash_in_c"), "code"), "42")
		}
	}
}

func TestStrippedProgramHasThreads(t *testing.T) {
	s := crash(t, lab.Build(t, "golang/orders.go", "go build -ldflags=-s"), "nil")
	_, err := s.Goroutines()
	inspect.Contains(t, err, "no debug information")
	inspect.Contains(t, s.Problems(), "Goroutines and Go values are missing")
	inspect.Contains(t, inspect.Functions(s.Threads()[0]), "runtime.gopanic", "main.total main.main runtime.main runtime.goexit")
}
