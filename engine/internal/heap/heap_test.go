package heap_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

func group(t *testing.T, h *engine.Heap, name string) engine.HeapGroup {
	t.Helper()
	i := slices.IndexFunc(h.Groups, func(g engine.HeapGroup) bool { return g.Type == name })
	if i < 0 {
		t.Fatalf("there is no group %s among %+v", name, h.Groups)
	}
	return h.Groups[i]
}

func texts(pointers []engine.Pointer, _ int) string {
	var all []string
	for _, p := range pointers {
		all = append(all, p.Text)
	}
	return strings.Join(all, "; ")
}

func TestBlocksAreGroupedByTypeAndLeaksCounted(t *testing.T) {
	s := inspect.Open(t, lab.Crash(t, "heap/owners.cpp", "g++ -g -O0").Core, engine.Options{})
	h := heapOf(t, s)
	for name, want := range map[string]string{
		"Circle": "30 true 0", "Lost": "100 true 100", "Link": "100 false 0", "Note": "7 false 0", "node of std::map<int, Note*>": "7 false 0",
		"Config": "1 false 0", "Point[]": "1 false 0", "Point": "1 false 0", "std::make_shared<Config>": "1 true 0",
		"std::unique_ptr<Shape>[]": "1 false 0",
	} {
		g := group(t, h, name)
		inspect.Match(t, name, fmt.Sprint(g.Blocks, g.Certain, g.Unreachable.Blocks), want)
	}
	if h.Unreachable.Blocks != 100 || len(h.Leaks(group(t, h, "Lost"), 90, 50)) != 10 {
		t.Errorf("%+v have leaked", h.Unreachable)
	}
	first := func(name string) engine.Block { return h.Blocks(group(t, h, name), 0, 1)[0] }
	for name, want := range map[string]string{
		"Circle":  "the global shapes; [0] of the std::unique_ptr<Shape>[] at 0x...",
		"Note":    "the global notes; second of the node of std::map<int, Note*> at 0x...",
		"Point[]": "config in stop..., in thread ...; points of the Config at 0x...",
		"Point":   "the thread-local origin of thread ...",
		"Lost":    "",
	} {
		inspect.Match(t, "the path to "+name, texts(h.PathTo(first(name))), want)
	}
	path, skipped := h.PathTo(first("Link"))
	if inspect.Match(t, "a long path", texts(path, 0), "the global chain; next of the Link at ..."); len(path)+skipped != 100 {
		t.Errorf("the last link is %d and %d pointers away", len(path), skipped)
	}
	inspect.Match(t, "a pointer to a leak", texts(h.PointersTo(first("Lost"), 5)), "other of the Lost at 0x...")
	inspect.Match(t, "a circle", h.Value(first("Circle"), engine.Style{}).Text, "{radius = 2.5}")
	inspect.Match(t, "a note", h.Value(first("Note"), engine.Style{}).Text, `{id = 0, text = "noted"}`)
	inspect.Evaluates(t, inspect.Frame(t, s.Threads(), "stop"), map[string]string{"gone": "... (freed)", "name": "... (freed)", "kept": `"noted"`})
}

func TestAStrippedProgramsClassesAreNamed(t *testing.T) {
	h := heapOf(t, inspect.Open(t, lab.Crash(t, "heap/owners.cpp", "g++ -O0 -s").Core, engine.Options{}))
	if g := group(t, h, "Circle"); g.Blocks != 30 {
		t.Errorf("the circles are %+v", g)
	}
}

func TestPointersKnowTheirBlocks(t *testing.T) {
	exe := lab.Build(t, "heap/misuse.c", "gcc -w -g -O0")
	describe := func(s *engine.Snapshot) (all []string) {
		frame := inspect.Frame(t, s.Threads(), "show")
		for _, v := range append(frame.Parameters(), frame.Evaluate("*holder")) {
			b, _ := v.Block()
			all = append(all, fmt.Sprintf("%s:%s:%d:%t", v.Name, b.State, b.Size, strings.Contains(v.Text, "(freed)")))
		}
		return all
	}
	const known = "[gone:freed:72:true kept:in-use:72:false inside:in-use:72:false end::0:false holder:in-use:24:false *holder::0:true]"
	inspect.Match(t, "a small heap", fmt.Sprint(describe(inspect.Open(t, lab.Dump(t, exe, "show"), engine.Options{}))), known)

	large := inspect.Open(t, lab.Dump(t, exe, "show", "large"), engine.Options{})
	large.Findings()
	if before := fmt.Sprint(describe(large)); strings.Contains(before, "freed") || strings.Contains(before, "true") || strings.Contains(before, "use") {
		t.Errorf("a large heap was walked unasked: %s", before)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := large.Heap(cancelled); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled walk gives %v", err)
	}
	if walked, err := large.WalkHeap(t.Context()); !walked || err != nil {
		t.Fatal(walked, err)
	}
	inspect.Match(t, "a large heap", fmt.Sprint(describe(large)), known)
}

func firstFinding(t *testing.T, core string) string {
	t.Helper()
	finding := inspect.Open(t, core, engine.Options{}).Findings()[0]
	text := finding.Kind + " | " + finding.Summary
	for _, e := range finding.Evidence {
		if e.Block != 0 {
			text += " | " + e.Text
		}
	}
	return text
}

func TestMisuseIsFound(t *testing.T) {
	const (
		kept    = " came from a freed block, to which the global cache[2] still points. | The block of 72 bytes at ..."
		overrun = "heap-corruption | ...the header of the block at 0x... is damaged, and the block before it, of 2008 bytes at 0x..., probably overran"
	)
	for _, level := range []string{"-O0", "-O2"} {
		exe := lab.Build(t, "heap/misuse.c", "gcc -w -g "+level)
		for how, want := range map[string]string{
			"read":       "use-after-free | Use after free: read at ...; that" + kept,
			"read large": "use-after-free | Use after free: read at ...; that" + kept,
			"member":     "use-after-free | Use after free: ..., to which the global table->current still points...",
			"library":    "use-after-free | Probably a use after free: ...; that probably" + kept,
			"call":       "use-after-free | Probably a use after free: jumped to 0x123450, ...; that probably" + kept,
			"reused":     "use-after-free | Probably ... probably reused, as the global invoice points to it too...The global cache[2] takes it for session",
			"wild":       "bad-address | ...session->account is 0x123450.",
			"null":       "null-dereference | ...session->account is null.",
			"top":        overrun + "...The global after points to that block",
			"overrun":    overrun + "...holds 0x4141414141414141...The global buffer points to that block",
			"nul":        overrun + "...holds 0x700...The global buffer points to that block",
			"byte":       overrun + "...holds 0x7f1...The global buffer points to that block",
			"link":       "heap-corruption | ...probably by a write after it was freed...The global buffer points to that block",
		} {
			if level == "-O2" || strings.HasPrefix(want, "use") && how != "read large" {
				inspect.Match(t, how+" "+level, firstFinding(t, lab.Dump(t, append([]string{exe}, strings.Fields(how)...)...)), want)
			}
		}
	}
	exe := lab.Build(t, "heap/virtual.cpp", "g++ -g -O2")
	inspect.Match(t, "a virtual call", firstFinding(t, lab.Dump(t, exe)), "use-after-free | Use after free: ...the global handlers[1] still points...")
	inspect.Match(t, "another class", firstFinding(t, lab.Dump(t, exe, "reused")), "use-after-free | Probably ...the global timer points to it too...")
	guide := firstFinding(t, lab.Crash(t, "bugs/sessions.c", "gcc -g -O2").Core)
	inspect.Match(t, "the guide's crash", guide, "use-after-free | Probably ...reused, as the global last_log points to it too...cache[2]...")
}

func TestADamagedHeapGivesWhatCanBeWalked(t *testing.T) {
	exe := lab.Build(t, "heap/misuse.c", "gcc -w -g -O2")
	h := heapOf(t, inspect.Open(t, lab.Dump(t, exe, "overrun"), engine.Options{}))
	inspect.Contains(t, h.Problems, "is damaged", "The walk stopped there, and went on at", "leaks are not counted")
	beyond := slices.IndexFunc(h.Groups, func(g engine.HeapGroup) bool { return g.Size == 200 && g.Blocks == 20 })
	if !h.Partial || h.LeaksKnown || h.Unreachable.Blocks != 0 || beyond < 0 {
		t.Errorf("the account is %+v", h)
	}

	// A write after free has made a cache's list lead to a block in use, and lose two others.
	s := inspect.Open(t, lab.Dump(t, exe, "cached-link"), engine.Options{})
	var states []engine.BlockState
	for i := range 4 {
		b, _ := inspect.Frame(t, s.Threads(), "main").Evaluate(fmt.Sprintf("cache[%d]", i)).Block()
		states = append(states, b.State)
	}
	inspect.Match(t, "the states", fmt.Sprintf("%q", states), `["" "" "freed" "in-use"]`)
	inspect.Contains(t, heapOf(t, s).Problems, "The link in the freed block", "whether 2 more blocks")
}

func TestACutCoreIsNotCountedAsWhole(t *testing.T) {
	lab.NeedsKernelCore(t, "gdb puts the notes last")
	core := lab.Crash(t, "heap/misuse.c", "gcc -w -g -O2", "show", "large").Core
	if err := os.Truncate(core, 10<<20); err != nil {
		t.Fatal(err)
	}
	h := heapOf(t, inspect.Open(t, core, engine.Options{}))
	if inspect.Contains(t, h.Problems, "cut short"); h.Counted && !h.Partial {
		t.Errorf("the account is %+v", h)
	}
}

func TestOtherAllocatorsAreNamed(t *testing.T) {
	for compiler, name := range map[string]string{
		"musl-gcc": "musl's allocator", "musl-gcc -static": "musl's allocator", "gcc -fsanitize=address": "AddressSanitizer's allocator",
	} {
		running := lab.Start(t, lab.Build(t, "heap/waits.c", compiler+" -g"))
		s := inspect.Attach(t, running.PID, engine.Options{})
		if s.Partial() { // The sanitizer's shadow is vast.
			s = inspect.Attach(t, running.PID, engine.Options{Full: true})
		}
		h := heapOf(t, s)
		if h.Allocator != name || h.Counted || len(h.Groups) > 0 {
			t.Errorf("with %s, the account is %+v", compiler, h)
		}
		inspect.Contains(t, h.Problems, name)
	}
}

func TestAPartialSnapshotHasNoTotals(t *testing.T) {
	running := lab.Start(t, lab.Build(t, "heap/waits.c", "gcc -g"), "large")
	if _, err := inspect.Attach(t, running.PID, engine.Options{}).Heap(t.Context()); !errors.Is(err, engine.ErrPartial) {
		t.Errorf("it gives %v", err)
	}
}
