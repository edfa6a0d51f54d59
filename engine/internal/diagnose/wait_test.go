package diagnose_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

// asleep waits until all of a process's threads sleep.
func asleep(t *testing.T, pid int) {
	t.Helper()
	for calm := 0; calm < 3; time.Sleep(10 * time.Millisecond) {
		calm++
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/stat", pid))
		for _, path := range threads {
			if stat, _ := os.ReadFile(path); !strings.Contains(string(stat), ") S ") {
				calm = 0
			}
		}
	}
}

// checkSleepers looks twice, since the first look makes the kernel resume each timed sleep as restart_syscall.
func checkSleepers(t *testing.T, exe string) {
	t.Helper()
	pid := lab.Start(t, exe).PID
	held := fmt.Sprintf(", held by thread %d", pid)
	for range 2 {
		asleep(t, pid)
		s := inspect.Attach(t, pid, engine.Options{})
		inspect.Match(t, "findings", findings(t, s), "")
		for function, want := range map[string]string{
			"in_mutex":               "futex: waiting for the mutex ledger" + held,
			"in_timed_mutex":         "futex: waiting for the mutex ledger" + held,
			"in_robust":              "futex: waiting for the mutex robust" + held,
			"in_urgent":              "futex: waiting for the mutex urgent" + held,
			"in_retaking":            "futex: waiting for the mutex gate" + held,
			"in_read":                "futex: waiting for the read-write lock table" + held,
			"in_write":               "futex: waiting for the read-write lock table" + held,
			"in_write_behind_reader": "futex: waiting for the read-write lock index_, held by 1 reader",
			"in_condition":           "futex: waiting on a condition",
			"in_barrier":             "futex: waiting at a barrier",
			"in_semaphore":           "futex: waiting on a semaphore",
			"in_timed_semaphore":     "futex: waiting on a semaphore",
			"in_join":                fmt.Sprintf("futex: waiting for thread %d to end", pid),
			"in_poll":                "poll: in poll",
			"in_empty_poll":          "poll: in poll",
			"in_sleep":               "clock_nanosleep: in clock_nanosleep",
		} {
			thread := inspect.Frame(t, s.Threads(), function).Stack.Thread
			inspect.Match(t, function, thread.Syscall+": "+thread.Waiting(), want)
		}
	}
}

func TestEveryWayToSleep(t *testing.T) {
	t.Parallel()
	for _, flags := range []string{"", "-static", "-Wl,-rpath," + libcWithoutDebugFile(t)} {
		checkSleepers(t, lab.Build(t, "findings/sleepers.c", "gcc -g "+flags))
	}
}

// Locks hold the IDs of the program's own namespace. A live snapshot and a saved core record those, and gcore does not.
func TestDeadlockInAPIDNamespace(t *testing.T) {
	t.Parallel()
	if output, err := exec.CommandContext(t.Context(), "unshare", "-rpf", "--mount-proc", "true").CombinedOutput(); err != nil {
		t.Skipf("this machine lets no user make a PID namespace: %v: %s", err, output)
	}
	exe := lab.Build(t, "failures.c", "gcc -g -O2")
	outer := lab.Start(t, "env", "STAY=1", "unshare", "-rpf", "--kill-child", "--mount-proc", exe, "join-holding").PID
	children, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", outer))
	pid, err := strconv.Atoi(strings.TrimSpace(string(children)))
	if err != nil {
		t.Fatal(err)
	}
	live, dir := inspect.Attach(t, pid, engine.Options{}), t.TempDir()
	other := inspect.Frame(t, live.Threads(), "take_ledger").Stack.Thread.ID
	if err := live.Save(t.Context(), filepath.Join(dir, "saved"), false); err != nil {
		t.Fatal(err)
	}
	lab.Run(t, dir, "gdb", "-nx", "-batch", "-p", strconv.Itoa(pid), "-ex", "gcore dumped")
	want := fmt.Sprintf("deadlock: Deadlock: thread %d waits for thread %d to end; thread %[2]d waits for the mutex ledger, held by thread %[1]d.", pid, other)
	inspect.Match(t, "live", findings(t, live), want)
	for _, core := range []string{"saved", "dumped"} {
		inspect.Match(t, core, findings(t, inspect.Open(t, filepath.Join(dir, core), engine.Options{})), want)
	}
}
