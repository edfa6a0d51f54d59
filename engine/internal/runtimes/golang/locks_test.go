package golang_test

import (
	"slices"
	"strings"
	"testing"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

// checkLocks takes the patterns of the names that the program has for its account's lock and for its globals.
func checkLocks(t *testing.T, exe, member, global string) {
	t.Helper()
	s := inspect.Attach(t, lab.Start(t, exe).PID, engine.Options{})
	named := func(name string) string { return strings.ReplaceAll(global, "NAME", name) }
	var found []string
	for _, finding := range s.Findings() {
		found = append(found, finding.Summary)
	}
	slices.SortFunc(found, func(a, b string) int { return len(a) - len(b) })
	held := "goroutine ... waits for the sync.Mutex " + member + ", probably held by goroutine ..."
	inspect.Match(t, "findings", strings.Join(found, "\n"),
		"Probably a deadlock: goroutine ... waits for the sync.RWMutex "+named("table")+", which it probably holds itself for reading.\nProbably a deadlock: "+held+"; "+held+".")
	holder := inspect.Frame(t, goroutines(t, s), "main.hold").Stack.Thread
	for function, want := range map[string]string{
		"main.behindHolder":    named("ledger") + ", probably held by " + holder.Title(),
		"main.relock":          named("queue") + ", which records no owner",
		"main.behindCondition": named("spool") + ", which records no owner",
	} {
		inspect.Match(t, function, inspect.Frame(t, goroutines(t, s), function).Stack.Thread.Waiting(), "waiting for the sync.Mutex "+want)
	}
	if len(found) != 2 {
		t.Error(found)
	}
}

func TestLocks(t *testing.T) {
	checkLocks(t, lab.Build(t, "golang/locks.go", "go build"), "to.mu at 0x...", "main.NAME")
	checkLocks(t, lab.Build(t, "golang/locks.go", stripped), "at 0x...", "at 0x...")
}
