package cli_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

func TestHeap(t *testing.T) {
	exe := lab.Build(t, "heap/owners.cpp", "g++ -g -O0")
	core := lab.Dump(t, exe)
	text, _, _ := run("heap", "--groups", "3", core)
	inspect.Contains(t, text, "malloc's arenas", "Probably leaked, as nothing reaches it: 32.8 kB in 100 blocks.", "  Lost\n", "more groups.")

	var heap struct {
		Schema   int
		InUse    struct{ Blocks, Bytes int } `json:"in_use"`
		Problems []string
		Groups   []struct {
			Type, Example       string
			Size, Blocks, Bytes int
			Unreachable         int `json:"unreachable_blocks"`
		}
	}
	text, _, _ = run("heap", "--json", core)
	if err := json.Unmarshal([]byte(text), &heap); err != nil || heap.Schema != 1 || heap.Problems == nil {
		t.Fatalf("%v in %s", err, text)
	}
	examples, bytes := map[string]string{}, 0
	for _, g := range heap.Groups {
		examples[g.Type], bytes = g.Example, bytes+g.Bytes
		if g.Type == "Lost" {
			inspect.Match(t, "the leaks", fmt.Sprint(g.Size, g.Blocks, g.Bytes, g.Unreachable), "328 100 32800 100")
		}
	}
	if bytes != heap.InUse.Bytes {
		t.Errorf("the groups have %d bytes of %d", bytes, heap.InUse.Bytes)
	}
	text, _, _ = run("heap", "--block", examples["Note"], core)
	inspect.Contains(t, text, "is in a block in use, of 104 bytes", `text = "noted"`, "It is alive through:\n  the global notes\n")
	text, _, _ = run("heap", "--block", examples["Lost"], "--json", core)
	inspect.Contains(t, text, `"state":"in-use"`, `"unreachable":true`, "other of the Lost")
	text, _, _ = run("heap", "--pid", fmt.Sprint(lab.Start(t, exe, "grow").PID))
	inspect.Contains(t, text, "  Circle\n")

	for want, args := range map[string][]string{
		"2 name a core": {"heap"}, "2 --block takes": {"heap", "--block", "x", core}, "1 0x10 is in no block": {"heap", "--block", "0x10", core},
	} {
		_, complaint, status := run(args...)
		inspect.Match(t, fmt.Sprint(args), fmt.Sprint(status, " ", complaint), want[:2]+"cairn: "+want[2:]+"...")
	}
}

func TestReportsSayWhatAPointersBlockIs(t *testing.T) {
	core := lab.Crash(t, "heap/misuse.c", "gcc -w -g -O0", "show").Core
	inspect.Contains(t, report(t, "--json", core), `"heap":{"state":"freed","size":72,"offset":0}`, `"heap":{"state":"in-use","size":72,"offset":9}`)
	inspect.Match(t, "the report", report(t, core), "...gone = 0x... (freed)\n...")
}
