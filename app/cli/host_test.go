package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

func TestCoreOnAHost(t *testing.T) {
	home := lab.Hosts(t)
	const name = "it's $(touch ran) `touch ran`; \xff core"
	exe := inspect.BuildLedger(t, "gcc -g")
	must(t, os.Rename(lab.Dump(t, exe), filepath.Join(home, name)))
	want := report(t, "--values", "all", filepath.Join(home, name))
	_, stderr, _ := run("report", "--host", "web-1", "~/"+name)
	inspect.Contains(t, stderr, "web-1: it has no cairn", "make headless")

	must(t, os.Rename(exe, filepath.Join(home, "moved"))) // So only the far end is told where it is.
	lab.InstallCairn(t, home, "| tee sent")
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	var sent []int
	for range 2 {
		if diff := cmp.Diff(want, report(t, "--values", "all", "--host", "web-1", "moved", "~/"+name)); diff != "" {
			t.Error(diff)
		}
		stream, err := os.ReadFile(filepath.Join(home, "sent"))
		must(t, err)
		total := 0 // Of the pack alone, as a slow machine tells of more progress.
		for _, announced := range regexp.MustCompile(`\{"Data":(\d+)\}`).FindAllSubmatch(stream, -1) {
			size, _ := strconv.Atoi(string(announced[1]))
			total += size
		}
		sent = append(sent, total)
	}
	// The C library alone would be a megabyte, and the program is kept from the first time.
	if sent[0] > 300<<10 || sent[1] > sent[0]-1000 {
		t.Errorf("%v bytes were sent", sent)
	}
	if _, err := os.Stat(filepath.Join(home, "ran")); err == nil {
		t.Error("the far shell read the path")
	}
	for host, want := range map[string]string{"-oProxyCommand=false": "no host's name", "a;b": "no host's name", "web-1": "web-1: cannot open absent: no such file"} {
		_, stderr, _ := run("report", "--host="+host, "absent")
		inspect.Contains(t, stderr, want)
	}
}

func TestProcessesOnAHost(t *testing.T) {
	home, f := lab.Hosts(t), startFamily(t, 3)
	lab.InstallCairn(t, home, "")
	f.check(t, report(t, "--host", "web-1", "--tree", "--pid", f.parent))
	inspect.Contains(t, report(t, "--json", "--host", "web-1", "--pid", f.holder), `"kind":"process"`, `"pause_ms"`, `"function":"hold"`)
	list, err := engine.ProcessesOn(t.Context(), "web-1")
	if !slices.ContainsFunc(list, func(p engine.Process) bool { return fmt.Sprint(p.PID) == f.holder }) {
		t.Errorf("%d processes, %v", len(list), err)
	}
	saved := filepath.Join(t.TempDir(), "core")
	run("save", "--host", "web-1", "--pid", f.holder, "-o", saved)
	inspect.Contains(t, report(t, saved), "hold at")

	// This passes the greeting and the offer, and then drops the connection.
	lab.InstallCairn(t, home, `| sed -u '/^{"Data"/q'`)
	_, stderr, status := run("report", "--host", "web-1", "--pid", f.parent)
	state, _ := os.ReadFile("/proc/" + f.parent + "/status")
	if status != 1 || !strings.Contains(stderr, "the connection was lost") || strings.Contains(string(state), "stop") {
		t.Errorf("status %d: %s\n%s", status, stderr, state)
	}
}

func TestFleetThroughGNUParallel(t *testing.T) {
	home := lab.Hosts(t)
	lab.InstallCairn(t, home, "")
	lab.Run(t, "", "sh", "-c", `cp "$0" "$1/core.1" && cp "$0" "$1/core.2" && touch -d 2026-01-02T03:04:05Z "$1/core.1"`, demoCore, home)
	t.Setenv("PARALLEL_HOME", t.TempDir())
	triage := command("triage", "--json", "-")
	triage.Stdin = strings.NewReader(lab.Run(t, "", "env", "HOME="+t.TempDir(), "PARALLEL_SHELL=/bin/sh", "parallel", "--will-cite", "--nonall", "-S", "1/web-1,1/web-2",
		`for core in ~/core*; do ~/.local/bin/cairn report --json --values none --thread crashed "$core"; done`))
	merged, err := triage.Output()
	must(t, err)
	host, _ := os.Hostname()
	inspect.Contains(t, string(merged), `"first": "2026-01-02T03:04:05Z"`, `"hosts": [`+"\n        \""+host)
	if strings.Count(string(merged), `"signature"`) != 1 || strings.Count(string(merged), `"pid"`) != 4 {
		t.Errorf("%s", merged)
	}
}
