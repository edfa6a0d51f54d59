package tokio_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

// listing gives each task as its state and its own frames, with the mark that each one's line has in the source.
func listing(t *testing.T, s *engine.Snapshot) (lines []string) {
	t.Helper()
	source, _ := os.ReadFile(lab.Source("tasks/shop.rs"))
	tasks, err := s.Tasks()
	if err != nil {
		t.Fatal(err)
	}
	for _, task := range tasks {
		line := task.State + " " + task.Waiting() + ":"
		for i := range task.Stack().Len() {
			if place := task.Stack().Place(i); !place.Library {
				_, mark, _ := strings.Cut(strings.Split(string(source), "\n")[place.Line-1], "// ")
				line += fmt.Sprintf(" %s@%s", place.Function, mark)
			}
		}
		if strings.Contains(line, "shop::supervise") {
			nap := slices.IndexFunc(tasks, func(other *engine.Thread) bool { return inspect.Functions(other) == "shop::nap" })
			line = strings.Replace(line, fmt.Sprint("task ", tasks[nap].ID), "the nap", 1)
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return lines
}

// The task that has ended and the one that a thread is polling are absent, and so is the future that hoard keeps for later.
const want = `not started : shop::unstarted@
suspended waiting for a Mutex: shop::Till::charge@charge shop::checkout@checkout
suspended waiting for a Mutex: shop::Till::charge@charge shop::checkout@checkout
suspended waiting for a Mutex: shop::Till::charge@charge shop::checkout@checkout
suspended waiting for a Notify: shop::descend::{async_block#0}@bottom shop::descend::{async_block#0}@descend shop::descend::{async_block#0}@descend
suspended waiting for a Notify: shop::hoard@hoard
suspended waiting for a Notify: shop::wrap@wrap shop::post@post
suspended waiting for a timer: shop::nap@nap
suspended waiting for a timer: shop::nap@nap shop::either@either
suspended waiting for the nap to end: shop::supervise@supervise
suspended waiting on a Counted: shop::open@open
suspended waiting to receive from a oneshot channel: shop::confirm@confirm
suspended waiting to receive from a oneshot channel: shop::confirm@confirm shop::patient@patient
suspended waiting to receive from an mpsc channel: shop::restock@restock`

func checkShop(t *testing.T, exe string) {
	t.Helper()
	for _, scheduler := range []string{"multi", "current", "local"} {
		s := inspect.Open(t, lab.Dump(t, exe, scheduler), engine.Options{})
		inspect.Match(t, scheduler, strings.Join(listing(t, s), "\n"), want)
		tasks, _ := s.Tasks()
		inspect.Evaluates(t, inspect.Frame(t, tasks, "shop::checkout"), map[string]string{"order + 1": "42", "customer": `"customer 41"`})
		inspect.Evaluates(t, inspect.Frame(t, tasks, "shop::restock"), map[string]string{"shelves": "[3, 4]", "shelves[1]": "4"})
		inspect.Evaluates(t, inspect.Frame(t, tasks, "shop::unstarted"), map[string]string{"ticket": "77"})
		inspect.Evaluates(t, inspect.Frame(t, tasks, "shop::Till::charge"), map[string]string{"cents": "4100"})
		// It has been moved into the call of confirm, and the copy that is left must not pass for it.
		inspect.Match(t, "answer", inspect.Value(inspect.Frame(t, tasks, "shop::patient"), "answer"), "<optimised out: it has been moved...>")
		post := inspect.Frame(t, tasks, "shop::post")
		inspect.Match(t, "parcel", inspect.Value(post, "parcel"), "<optimised out: it has been moved into the call that is awaited>")
		inspect.Evaluates(t, post, map[string]string{"label": `"books"`, "empty": `""`})
	}
}

func TestTasks(t *testing.T) {
	rustc := lab.Tokio(t, "rustc")
	exe := lab.Build(t, "tasks/shop.rs", rustc)
	checkShop(t, exe)
	t.Run("optimised", func(t *testing.T) { checkShop(t, lab.Build(t, "tasks/shop.rs", rustc+" -O")) })
	t.Run("live", func(t *testing.T) {
		s := inspect.Attach(t, lab.Start(t, exe, "multi").PID, engine.Options{})
		inspect.Match(t, "tasks", strings.Join(listing(t, s), "\n"), want)
	})
	t.Run("without debug information", func(t *testing.T) {
		lab.Run(t, ".", "strip", "--strip-debug", exe)
		tasks, err := inspect.Open(t, lab.Dump(t, exe, "multi"), engine.Options{}).Tasks()
		inspect.Match(t, "tasks", fmt.Sprint(len(tasks), err), "0 the tasks of tokio are not listed, as ... has no debug information ...")
	})
}

func TestDamagedNumberOfLists(t *testing.T) {
	crash := lab.Crash(t, "tasks/shards.rs", "rustc -g --edition 2021 --crate-name tokio")
	_, err := inspect.Open(t, crash.Core, engine.Options{}).Tasks()
	inspect.Contains(t, err, "corrupt: its 68719476736 elements")
}
