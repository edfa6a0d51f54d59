package diagnose_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

func TestWhatThreadsAreBlockedOn(t *testing.T) {
	t.Parallel()
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	running := lab.Start(t, lab.Build(t, "live/blocked.c", "gcc -g"), dir)
	child, port, _ := strings.Cut(running.Ask(""), " ")
	asleep(t, running.PID)
	live, saved, helper := inspect.Attach(t, running.PID, engine.Options{}), filepath.Join(t.TempDir(), "saved"), "process "+child+" (helper)"
	if err := live.Save(t.Context(), saved, false); err != nil {
		t.Fatal(err)
	}
	for _, s := range []*engine.Snapshot{live, inspect.Open(t, saved, engine.Options{})} {
		inspect.Match(t, "findings", findings(t, s), "")
		for function, want := range map[string]string{
			"in_read":       "on descriptor 20, a pipe, written by " + helper,
			"in_write":      "on descriptor 21, a pipe, read by " + helper,
			"in_own":        "on descriptor 22, a pipe, written by this process...",
			"in_accept":     "on descriptor 24, a TCP socket that listens on 127.0.0.1:" + port,
			"in_recv":       "on descriptor 25, a TCP socket from 127.0.0.1:... to 127.0.0.1:" + port + ", whose other end is in " + helper,
			"in_pair":       "on descriptor 26, a Unix socket, whose other end is in " + helper,
			"in_flock":      "on descriptor 27, the file " + dir + "/whole, waiting behind a shared lock held by " + helper,
			"in_range":      "on descriptor 28, the file " + dir + "/range, waiting behind an exclusive lock on bytes 10 to 19 held by " + helper,
			"in_open_range": "on descriptor 29, the file " + dir + "/open-range, waiting behind an exclusive lock on bytes 5 to 14 held by " + helper,
			"in_epoll":      "on descriptor 30, an eventfd",
			"in_select":     "on descriptor 30, an eventfd",
			"in_fifo":       "on descriptor 34, the pipe " + dir + "/fifo, written by " + helper,
			"in_poll":       "on descriptors 22 (a pipe) and 30 (an eventfd)",
			"in_open":       "on unopened",
			"in_waitpid":    "for its child, " + helper,
		} {
			on := inspect.Frame(t, s.Threads(), function).Stack.Thread.Blockage()
			inspect.Match(t, function, on.Text, want)
			if leads := fmt.Sprint(on.Processes) == "["+child+"]"; leads != strings.Contains(want, helper) {
				t.Errorf("%s leads to %v", function, on.Processes)
			}
		}
		all, err := s.Descriptors()
		if err != nil {
			t.Fatal(err)
		}
		inspect.Contains(t, all, "the file "+dir+`/gone\x1b (deleted)`, "/held [with an exclusive lock]", "an epoll [watching descriptor 30]")
	}
}

func TestACoreHasOnlyTheNumbers(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	running := lab.Start(t, lab.Build(t, "live/blocked.c", "gcc -g"), dir)
	child, _, _ := strings.Cut(running.Ask(""), " ")
	asleep(t, running.PID)
	lab.Run(t, dir, "gdb", "-nx", "-batch", "-p", fmt.Sprint(running.PID), "-ex", "gcore dumped")
	s := inspect.Open(t, filepath.Join(dir, "dumped"), engine.Options{})
	for function, want := range map[string]string{"in_read": "on descriptor 20", "in_waitpid": "for its child " + child} {
		inspect.Match(t, function, inspect.Frame(t, s.Threads(), function).Stack.Thread.Blockage().Text, want)
	}
	_, err := s.Descriptors()
	inspect.Contains(t, err, "only a core that Cairn saved")
}
