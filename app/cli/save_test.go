package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"cairn/app/cli"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

func TestLiveCommands(t *testing.T) {
	pid := fmt.Sprint(lab.Start(t, lab.Build(t, "live/service.c", "gcc -g -pthread -w"), "idle").PID)
	core := filepath.Join(t.TempDir(), "saved")
	for _, step := range []struct {
		line   string
		status int
		want   string
	}{
		{"report --pid " + pid, 0, "paused for"},
		{"report --full --json --pid " + pid, 0, "Taking a full snapshot of"},
		{"save --pid " + pid + " -o " + core, 0, "stood still for"},
		{"save --pid " + pid + " -o " + core, 1, "--force replaces it"},
		{"save --force --pid " + pid + " -o " + core, 0, "Saved"},
		{"report " + core, 0, "main at"},
		{"report --full " + core, 2, "--full goes with --pid"},
		{"report " + core + " " + core + ".exe", 1, "no such file"},
		{"save --full=false --pid " + pid + " -o -", 0, "\x7fELF"},
		{"report --markdown --max-frames 1 --eval debit+654 " + core, 0, "debit+654 = 654"},
		{"report --markdown --max-frames 1 " + core, 0, "outer frames not shown"},
		{"report --markdown --values params " + core, 0, "argc = 2"},
		{"report --markdown --hex " + core, 0, "--hex does nothing"},
		{"report --frame 1 " + core, 0, "--frame does nothing"},
		{"report --debug-dir nonesuch " + core, 0, "--debug-dir nonesuch does nothing: no such file"},
		{"triage --debug-dir " + core + " " + core, 0, "it is not a folder"},
		{"report --source-map /a=/nonesuch " + core, 0, "/nonesuch does nothing"},
		{"--full", 2, "--full goes with --pid"},
		{"save --pid " + pid, 2, "a file with -o"},
		{"report --pid 1073741824", 1, "no such process"},
	} {
		var stdout, stderr strings.Builder
		if status := cli.Run(strings.Fields(step.line), &stdout, &stderr, nil); status != step.status {
			t.Errorf("%s: status %d, %s", step.line, status, stderr.String())
		}
		inspect.Contains(t, stdout.String()+stderr.String(), step.want)
	}
}

func TestThroughPipes(t *testing.T) {
	pid := fmt.Sprint(lab.Start(t, lab.Build(t, "live/service.c", "gcc -g -pthread -w"), "large").PID)
	pipe := filepath.Join(t.TempDir(), "pipe")
	lab.Run(t, "", "mkfifo", pipe)
	var said, report strings.Builder
	var saving sync.WaitGroup
	saving.Go(func() { cli.Run([]string{"save", "--pid", pid, "-o", pipe}, &said, &said, nil) })
	read, err := os.Open(pipe) // It waits for the writer.
	if err != nil {
		t.Fatal(err)
	}
	defer read.Close()
	stdin := os.Stdin
	os.Stdin = read
	defer func() { os.Stdin = stdin }()
	cli.Run([]string{"report", "--eval", "+heap[(300<<20)-1] + 4000", "-"}, &report, &report, nil)
	saving.Wait()
	inspect.Contains(t, said.String(), "The pause will be long", "Saved")
	inspect.Contains(t, report.String(), "main at", " = 4001")

	saving.Go(func() { _ = os.WriteFile(pipe, []byte("some text\n"), 0) })
	cli.Run([]string{"report", pipe}, &report, &report, nil)
	inspect.Contains(t, report.String(), "it is a text file")
}
