package cli_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

// family is testdata/live/family.c at rest.
type family struct{ exe, parent, holder, reader, locker, waiter string }

func startFamily(t testing.TB, workers int) (f family) {
	f.exe = lab.Build(t, "live/family.c", "gcc -g -pthread -w")
	running := lab.Start(t, f.exe, fmt.Sprint(workers), filepath.Join(t.TempDir(), "lock"))
	f.parent = fmt.Sprint(running.PID)
	_, err := fmt.Sscan(running.Ask("ids"), &f.holder, &f.reader, &f.locker, &f.waiter)
	must(t, err)
	return f
}

func (f family) check(t *testing.T, text string) {
	t.Helper()
	inspect.Contains(t, text, "8 processes, in 6 groups", "3 × family: idle (family.c:19), in pause",
		"Process "+f.reader+`, thread `+f.reader+` "family", waits on descriptor`, "a pipe, written by process "+f.holder,
		"held by process "+f.holder, "held by thread "+f.holder+" of process "+f.holder, "and with the same stacks")
}

func TestFamily(t *testing.T) {
	f := startFamily(t, 3)
	var got struct {
		Processes []struct{ Target struct{ PID, Parent int } }
		Groups    [][]int
		Waits     []struct {
			PID int
			On  []int
		}
	}
	must(t, json.Unmarshal([]byte(report(t, "--json", "--tree", "--pid", f.parent, "--pid", f.holder)), &got))
	if len(got.Processes) != 8 || fmt.Sprint(got.Processes[7].Target.Parent) != f.parent || len(got.Groups) != 6 || len(got.Groups[5]) != 3 || len(got.Waits) != 3 {
		t.Fatalf("%+v", got)
	}
	for _, wait := range got.Waits {
		if fmt.Sprint(wait.On) != "["+f.holder+"]" {
			t.Errorf("%+v does not lead to %s", wait, f.holder)
		}
	}
	f = startFamily(t, 3) // A snapshot takes a process off the kernel's list of waits for a moment.
	f.check(t, report(t, "--tree", "--pid", f.parent))
	stdout, stderr, status := run("report", "--pid", f.holder, "--pid", "1073741824", "--pid", f.waiter, "--thread", f.waiter)
	if status != 0 || strings.Contains(stdout, " hold ") {
		t.Errorf("status %d: %s", status, stdout)
	}
	inspect.Contains(t, stdout+stderr, "lock_ledger", "process 1073741824")
	if markdown := report(t, "--markdown", "--tree", "--pid", f.parent); strings.Contains(markdown, "/lock,") {
		t.Errorf("a bug report without values names a file that the program has open: %s", markdown)
	}
	for _, line := range []string{"report --tree core", "save -o x --pid 1 --pid 2", "report --pid 1 --pid 0"} {
		if _, stderr, status := run(strings.Fields(line)...); status != 2 {
			t.Errorf("%s: status %d: %s", line, status, stderr)
		}
	}
}

func BenchmarkTree(b *testing.B) {
	f := startFamily(b, 195)
	for b.Loop() {
		if stdout, stderr, _ := run("report", "--tree", "--pid", f.parent); !strings.HasPrefix(stdout, "200 processes") {
			b.Fatal(stderr)
		}
	}
}
