package engine_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

// interrupter acts when the engine tells of a task, which is a fixed point within the work.
type interrupter struct {
	task string
	do   func()
	told int
}

func (i *interrupter) options() engine.Options {
	return engine.Options{Progress: func(p engine.Progress) {
		if strings.HasPrefix(p.Task, i.task) && !p.Finished {
			i.told++
			i.do()
		}
	}}
}

// withoutHints leaves out the local symbols, by which a global is found without the index of names.
const withoutHints = "gcc -g -Wl,--discard-all"

func TestACancelledSearchGivesUpItsIndex(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	i := &interrupter{task: "Indexing the names in sessions", do: cancel}
	s := inspect.Open(t, lab.Crash(t, "bugs/sessions.c", withoutHints).Core, i.options())
	frame := inspect.Frame(t, s.Threads(), "main")
	if found := frame.FindGlobals(ctx, "last_log"); len(found) > 0 || i.told != 1 {
		t.Errorf("after %d starts, it found %s", i.told, inspect.Listed(found))
	}
	if found := frame.FindGlobals(t.Context(), "last_log"); len(found) == 0 || i.told != 2 {
		t.Errorf("the next search made %d starts in all, and found %s", i.told, inspect.Listed(found))
	}
}

func TestACancelledExpressionGivesUpItsIndexAndHasNoValue(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	i := &interrupter{task: "Indexing the names in sessions", do: cancel}
	s := inspect.Open(t, lab.Crash(t, "bugs/sessions.c", withoutHints).Core, i.options())
	frame := inspect.Frame(t, s.Threads(), "main")
	if v := frame.EvaluateContext(ctx, "(struct absent *)0"); !strings.Contains(v.Unavailable, "cancelled") || v.Correction() != "" || i.told != 1 {
		t.Errorf("after %d starts, it gave %s", i.told, inspect.Shown(v))
	}
	if v := frame.Evaluate("(struct absent *)0"); !strings.Contains(v.Unavailable, "absent") || i.told != 2 {
		t.Errorf("the next one made %d starts in all, and gave %s", i.told, inspect.Shown(v))
	}
}

func TestAStackIsWholeAfterItsReadingWasCancelled(t *testing.T) {
	core := lab.Crash(t, "bugs/sessions.c", "gcc -g").Core
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	ctx, cancel := context.WithCancel(t.Context())
	i := &interrupter{task: "Reading debug information for libc", do: cancel}
	s := inspect.Open(t, core, i.options())
	s.PrepareContext(ctx, s.Threads())
	if i.told != 1 {
		t.Fatalf("the C library's debug information was begun %d times", i.told)
	}
	if caller := inspect.Frame(t, s.Threads(), "__libc_start_call_main"); caller.Line == 0 || len(caller.Parameters()) != 3 {
		t.Errorf("main's caller is at line %d, with %s", caller.Line, inspect.Listed(caller.Parameters()))
	}
}

func TestCloseStopsAReadAndSpoilsNoOtherSnapshot(t *testing.T) {
	i := &interrupter{task: "Indexing the names in sessions"}
	s := inspect.Open(t, lab.Crash(t, "bugs/sessions.c", withoutHints).Core, i.options())
	i.do = s.Close
	other, err := s.Reload(s.Options())
	if err != nil {
		t.Fatal(err)
	}
	defer other.Close()
	inspect.Frame(t, other.Threads(), "main") // It shares the debug information from here on.
	v := inspect.Frame(t, s.Threads(), "main").Evaluate("(struct absent *)0")
	if v.Unavailable != engine.ErrClosed.Error() || v.Correction() != "" {
		t.Errorf("the read gave %s", inspect.Shown(v))
	}
	if found := inspect.Frame(t, other.Threads(), "main").FindGlobals(t.Context(), "last_log"); len(found) == 0 || i.told != 2 {
		t.Errorf("the other snapshot made %d starts in all, and found %s", i.told, inspect.Listed(found))
	}
}

func TestCancelledWritingLeavesNoFile(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	i := &interrupter{task: "Packing", do: cancel}
	s := inspect.Open(t, lab.Crash(t, "bugs/sessions.c", "gcc -g").Core, i.options())
	folder := t.TempDir()
	_, err := s.SavePack(ctx, filepath.Join(folder, "pack"), false, engine.PackOptions{})
	if left, _ := os.ReadDir(folder); !errors.Is(err, context.Canceled) || len(left) > 0 || i.told != 1 {
		t.Errorf("after %d steps it gave %v, and left %v", i.told, err, left)
	}
	if _, err := s.WritePack(t.Context(), io.Discard, engine.PackOptions{}); err != nil {
		t.Errorf("the next pack gave %v", err)
	}
}
