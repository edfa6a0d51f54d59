package app_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"cairn/app"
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
		{"save --pid " + pid, 2, "a file with -o"},
		{"report --pid 1073741824", 1, "no such process"},
	} {
		var stdout, stderr strings.Builder
		if status := app.Run(strings.Fields(step.line), &stdout, &stderr, nil); status != step.status {
			t.Errorf("%s: status %d, %s", step.line, status, stderr.String())
		}
		inspect.Contains(t, stdout.String()+stderr.String(), step.want)
	}
}
