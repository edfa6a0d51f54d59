package runtimes_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"cairn/app/browse"
	"cairn/app/browse/panes"
	"cairn/app/report"
	"cairn/app/target"
	"cairn/engine"
	"cairn/engine/internal/runtimes"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

func TestMain(m *testing.M) {
	runtimes.All = append(runtimes.All, runtimes.Plugin{Open: openToy})
	lab.Main(m)
}

func toyCore(t *testing.T) string {
	return lab.Dump(t, lab.Build(t, "runtimes/toy.c", "gcc -g -O2 -pthread"))
}

func toyReport(t *testing.T, options report.Options) *report.Report {
	options.Thread, options.Values = "all", report.AllValues
	r, err := report.New(inspect.Open(t, toyCore(t), engine.Options{}), options)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestInterpretedFramesAreLogical(t *testing.T) {
	s := inspect.Open(t, toyCore(t), engine.Options{})
	inspect.Contains(t, inspect.Functions(s.Threads()[0]), "builtin checkout serve toy_run main")
	inspect.Evaluates(t, inspect.Frame(t, s.Threads(), "checkout"), map[string]string{"count": "100", "toy_start.line": "40"})
	inspect.Evaluates(t, inspect.Frame(t, s.Threads(), "audit"), map[string]string{"count": "102"})
	if s.Threads()[1].Stack().Key() == s.Threads()[2].Stack().Key() {
		t.Error("threads that run different functions of the script have one key")
	}
	// The native frames on both sides of them are still each other's caller and callee.
	builtin := inspect.Frame(t, s.Threads(), "builtin")
	if call := builtin.IncomingCall(); call.Caller != "toy_run" || inspect.Listed(call.Arguments) != "fails=1" {
		t.Errorf("builtin was called by %s with %s", call.Caller, inspect.Listed(call.Arguments))
	}
	// A frame that no thread holds answers every question.
	tasks, _ := s.Tasks()
	sleep := inspect.Frame(t, tasks, "sleep")
	if _, err := sleep.Disassembly(); err == nil || sleep.Registers()[0].Unavailable == "" || len(sleep.Details()) == 0 || sleep.Globals() != nil {
		t.Error("a suspended frame has code, registers or globals")
	}
	inspect.Contains(t, sleep.IncomingCall(), "start")
}

func TestRuntimeShowsInTheText(t *testing.T) {
	var text strings.Builder
	if err := toyReport(t, report.Options{}).WriteText(&text); err != nil {
		t.Fatal(err)
	}
	inspect.Match(t, "the report", text.String(), `The script failed in checkout (shop.toy:20): "the basket is empty".
toy: SIGABRT in thread ... "toy-main"...checkout [interpreted] at /srv/shop.toy:20
        count = 100
...Task 1 "timer", suspended, waiting for its timer
  #0  sleep [interpreted] at /srv/shop.toy:31
        count = 250
  #1  start [interpreted] at /srv/shop.toy:40
        count = 7
`)
}

func TestMachineryIsLeftOutOfTheText(t *testing.T) {
	s := inspect.Open(t, toyCore(t), engine.Options{})
	inspect.Match(t, "the stack", report.StackText(s.Threads()[0].Stack()), "...serve [interpreted]... main ...1 frame of the runtime's own not shown\n")
	if text := report.StackText(s.Threads()[0].Stack()); strings.Contains(text, "toy_run") {
		t.Errorf("the interpreter's frame shows in %s", text)
	}
}

func TestRuntimeShowsInTheJSON(t *testing.T) {
	type frame struct {
		PC, Kind, Language, Function string
		Locals                       []struct{ Name, Number string }
	}
	var parsed struct {
		Findings       []struct{ Kind string }
		Threads, Tasks []struct {
			Runtime string
			Frames  []frame
		}
	}
	var text strings.Builder
	if err := toyReport(t, report.Options{}).WriteJSON(&text); err != nil || json.Unmarshal([]byte(text.String()), &parsed) != nil {
		t.Fatal(err, text.String())
	}
	frames := parsed.Threads[0].Frames
	at := slices.IndexFunc(frames, func(f frame) bool { return f.Function == "toy_run" })
	inspect.Match(t, "the frame", fmt.Sprint(frames[at-2]), "{"+frames[at].PC+" interpreted toy checkout [{count 100}]}")
	inspect.Match(t, "the rest", fmt.Sprint(parsed.Findings, parsed.Tasks), "[{panic}] [{toy [{... sleep [{count 250}]} {... start [{count 7}]}]}]")
}

func TestRuntimeShowsInTheWindow(t *testing.T) {
	answers := make(chan func(), 1<<10)
	w := browse.New(func(answer func()) { answers <- answer }, nil, "")
	defer w.Close()
	rows := func(id panes.ID) (rows []string) {
		for len(answers) > 0 || !w.Jobs.Idle() {
			(<-answers)()
		}
		pane := &w.Session().Panes[id]
		for i := range pane.Len() {
			rows = append(rows, strings.Join(strings.Fields(pane.Row(i).String()), " "))
		}
		return rows
	}
	click := func(id panes.ID, text string) {
		w.Session().Panes[id].Move(slices.IndexFunc(rows(id), func(row string) bool { return strings.Contains(row, text) }))
	}
	w.Launch(target.Target{Path: toyCore(t)})
	inspect.Contains(t, rows(panes.Banner), "The script failed in checkout", "checkout raised the error")
	inspect.Contains(t, rows(panes.Threads), "Tasks", "1 timer sleep", "toy-main")
	inspect.Contains(t, rows(panes.CallSites), "← toy_run toy.c:31")
	if frames := fmt.Sprint(rows(panes.Frames)); strings.Contains(frames, "toy_run") {
		t.Errorf("the interpreter's frame shows in %s", frames)
	}
	w.Session().Panes[panes.Frames].Row(len(rows(panes.Frames)) - 1).Toggle()
	inspect.Contains(t, rows(panes.Frames), "toy_run", "1 frame of the runtime's own")
	click(panes.Frames, "checkout")
	inspect.Contains(t, rows(panes.Variables), "count 100")
	click(panes.Threads, "timer")
	inspect.Contains(t, rows(panes.Frames), "Waiting for its timer", "#1 start at /srv/shop.toy:40")
	inspect.Contains(t, rows(panes.Variables), "count 250")
}

func TestOnlyTheListImportsARuntime(t *testing.T) {
	const folder = "cairn/engine/internal/runtimes"
	for line := range strings.Lines(lab.Run(t, "", "go", "list", "-tags", "headless", "-f", "{{.ImportPath}} {{.Imports}}", "cairn/engine/...", "cairn/app/...")) {
		if !strings.HasPrefix(line, folder) && strings.Contains(line, folder+"/") {
			t.Errorf("a runtime is imported by %s", line)
		}
	}
}
