package cli_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"cairn/app/cli"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

var update = flag.Bool("update", false, "renew the golden reports")

// With CAIRN_AS_COMMAND set, the test binary is the command itself.
func TestMain(m *testing.M) {
	if os.Getenv("CAIRN_AS_COMMAND") != "" {
		os.Exit(cli.Main(nil))
	}
	lab.Main(m)
}

func command(args ...string) *exec.Cmd {
	cmd := exec.Command(os.Args[0], args...)
	cmd.Env = append(os.Environ(), "CAIRN_AS_COMMAND=1")
	return cmd
}

func run(args ...string) (stdout, stderr string, status int) {
	var out, complaints strings.Builder
	status = cli.Run(args, &out, &complaints, nil)
	return out.String(), complaints.String(), status
}

func report(t *testing.T, args ...string) string {
	t.Helper()
	stdout, stderr, status := run(append([]string{"report"}, args...)...)
	if status != 0 {
		t.Fatalf("report %q: status %d: %s", args, status, stderr)
	}
	return stdout
}

var demoCore = filepath.Join("..", "..", "assets", "demo", "core.gz")

func TestGoldenReports(t *testing.T) {
	for name, args := range map[string][]string{
		"demo.txt":  {"--values", "all", "--frame", "1", "--eval", "order->items[1]", "--eval", "grams / 0"},
		"demo.json": {"--json", "--values", "all"},
		"demo.md":   {"--markdown"},
	} {
		got, path := report(t, append(args, demoCore)...), lab.Source("golden/"+name)
		got = regexp.MustCompile(`"host":.*?Z"`).ReplaceAllString(got, `"host":"web-1","path":"/var/crash/core","time":"2026-01-02T03:04:05Z"`)
		if *update {
			if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		want, _ := os.ReadFile(path)
		if diff := cmp.Diff(string(want), got); diff != "" {
			t.Errorf("%s differs (go test ./app/cli -update renews it):\n%s", name, diff)
		}
	}
}

func TestWithoutWindowPrintsReport(t *testing.T) {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	var stdout, stderr strings.Builder
	status := cli.Run([]string{"demo"}, &stdout, &stderr, func(cli.Launch) error { return errors.New("there is no display") })
	inspect.Contains(t, stdout.String(), "zone_of [inlined]", "quote [tail call]", "grams = 1200  (from the caller)")
	inspect.Contains(t, stderr.String(), "there is no display, so here is the report")
	if left, _ := os.ReadDir(temporary); status != 0 || len(left) > 0 {
		t.Errorf("status %d, and left %v", status, left)
	}
}

func TestInstalledCommandHandsOverForTheWindow(t *testing.T) {
	prefix := t.TempDir()
	lab.Run(t, "../..", "env", "CGO_ENABLED=0", "go", "build", "-trimpath", "-tags", "headless",
		"-ldflags", "-s -w -X cairn/app/cli.windowProgram=../window", "-o", filepath.Join(prefix, "bin", "cairn"), ".")
	link := filepath.Join(t.TempDir(), "cairn")
	if err := os.Symlink(filepath.Join(prefix, "bin", "cairn"), link); err != nil {
		t.Fatal(err)
	}
	output, _ := exec.Command(link, "demo").CombinedOutput()
	inspect.Contains(t, string(output), "cannot start "+filepath.Join(prefix, "window"), "zone_of [inlined]")

	if err := os.Symlink("/bin/echo", filepath.Join(prefix, "window")); err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]string{{}, {"demo"}, {"--debug-dir", "no such", demoCore}} {
		if got, want := lab.Run(t, ".", append([]string{link}, args...)...), strings.Join(args, " "); strings.TrimSpace(got) != want {
			t.Errorf("the window was given %q, want %q", got, want)
		}
	}
	inspect.Contains(t, lab.Run(t, ".", link, "report", demoCore), "zone_of [inlined]")
}

func TestStatusesAndMessages(t *testing.T) {
	crash := lab.Crash(t, "small.c", "gcc -g -O2")
	for _, c := range []struct {
		args   []string
		status int
		want   string
	}{
		{[]string{"report", crash.Exe, crash.Core}, 0, "port = 8080"},
		{[]string{"report", "--values", " ALL ", "--thread", "Crashed", crash.Core}, 0, `path = "/index.html"`},
		{[]string{"report", "--max-frames", "2", crash.Core}, 0, "outer frames not shown"},
		{[]string{"report", "--hex", "--frame", "3", "--eval", "port", crash.Core}, 0, "port = 0x1f90"},
		{[]string{filepath.Dir(crash.Core)}, 0, "1 × null-dereference in next_id"},
		{[]string{"--version"}, 0, "cairn version " + cli.Version()},
		{[]string{"completion", "bash"}, 0, "__start_cairn"},
		{[]string{"report", crash.Exe}, 1, "not a core"},
		{[]string{"report", crash.Core + "-gone"}, 1, "no such file"},
		{[]string{"triage", t.TempDir()}, 1, "holds no cores"},
		{[]string{"report"}, 2, "name a core"},
		{[]string{"report", "--values", "some", crash.Core}, 2, "none, params or all"},
		{[]string{"report", "--thread", "0", crash.Core}, 2, "there is no thread 0"},
		{[]string{"report", "--frame", "99", "--eval", "1", crash.Core}, 2, "there is no frame 99"},
		{[]string{"report", "--depth", "-1", crash.Core}, 2, "--depth takes"},
		{[]string{"report", "--source-map", "a", crash.Core}, 2, "FROM=TO"},
		{[]string{"report", "--pid", "1", crash.Core}, 2, "not both"},
		{[]string{"report", "--colour", crash.Core}, 2, "unknown flag"},
		{nil, 2, "no window"},
	} {
		stdout, stderr, status := run(c.args...)
		if status != c.status || (status != 0 && stdout != "") {
			t.Errorf("%q: status %d, want %d: %s", c.args, status, c.status, stderr)
		}
		inspect.Contains(t, stdout+stderr, c.want)
	}
}

func TestVersionsAgree(t *testing.T) {
	metadata, _ := os.ReadFile("../../FyneApp.toml")
	inspect.Contains(t, string(metadata), `Version = "`+strings.Fields(cli.Version())[0]+`"`)
}

func TestTextFoldsAndJSONDoesNot(t *testing.T) {
	type threads struct {
		Threads []struct{ Frames []struct{ Function string } }
	}
	parse := func(core string) (parsed threads) {
		if err := json.Unmarshal([]byte(report(t, "--json", "--values", "none", core)), &parsed); err != nil {
			t.Fatal(err)
		}
		return parsed
	}
	deep := lab.Dump(t, "sh", "-c", `ulimit -s 8192; exec "$0"`, lab.Build(t, "deep.c", "gcc -g -O2"))
	text := report(t, deep)
	inspect.Contains(t, text, " more rounds of #", " main ")
	if frames := len(parse(deep).Threads[0].Frames); strings.Count(text, "\n") > 60 || frames < 250_000 {
		t.Errorf("%d lines of text, and %d frames of JSON", strings.Count(text, "\n"), frames)
	}

	pool := lab.Crash(t, "threads.cpp", "g++ -g -O2 -pthread", "300").Core
	if text := report(t, "--values", "none", pool); strings.Count(text, "\n100 threads, waiting on a condition: ") != 3 || len(parse(pool).Threads) != 301 {
		t.Errorf("300 workers at three depths gave:\n%s", text)
	}
	if text := report(t, "--values", "all", pool); strings.Count(text, "\nThread ") != 301 || !strings.Contains(text, `name = "worker-299"`) {
		t.Errorf("workers with different values were not each printed")
	}
}

func TestTargetsTextStaysText(t *testing.T) {
	core := lab.Crash(t, "hostile.c", "gcc -g -w", "\033[2Jhunter2").Core
	for _, args := range [][]string{{"--values", "all"}, {"--json", "--values", "all"}, {"--markdown", "--values", "all"}} {
		stdout, stderr, _ := run(append([]string{"report", core}, args...)...)
		if i := strings.IndexFunc(stdout+stderr, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }); i >= 0 || !utf8.ValidString(stdout) {
			t.Errorf("%q has a control character or bad UTF-8 at %d:\n%q", args, i, stdout)
		}
		inspect.Contains(t, stdout, "hunter2", "x1b[2J")
	}
	shared := report(t, "--markdown", core)
	if strings.Contains(shared, "hunter2") || strings.Contains(shared, "\n```\n\n### Modules") {
		t.Errorf("the bug report has the secret, or a fence that the target's text could close:\n%s", shared)
	}
	inspect.Contains(t, shared, "An assertion failed in check", "````text")
}

func TestDepthOfCyclesIsBounded(t *testing.T) {
	core := lab.Crash(t, "hostile.c", "gcc -g -w").Core
	for _, format := range []string{"--json=false", "--json"} {
		if got := strings.Count(report(t, format, "--depth", "30", core), "previous"); got < 5000 || got > 25000 {
			t.Errorf("%s: a ring of three pointers was shown %d times", format, got)
		}
	}
}

func TestCacheChangesNothing(t *testing.T) {
	core := lab.Crash(t, "threads.cpp", "g++ -g -gz -O2 -pthread", "3").Core
	home := t.TempDir()
	t.Setenv("XDG_CACHE_HOME", home)
	args := []string{"--json", "--values", "all", "--depth", "2", "--eval", "main_arena.top", core}
	first := report(t, args...)
	if entries, _ := filepath.Glob(home + "/cairn/*"); len(entries) < 3 {
		t.Errorf("the cache holds only %q", entries)
	}
	if diff := cmp.Diff(first, report(t, args...)); diff != "" {
		t.Error(diff)
	}
}

// Two builds have the same build ID and size, and differ only in one name.
func TestCacheTellsBuildsWithOneIDApart(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	var source strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&source, "struct s%d { int m%d; } v%d;\n", i, i, i)
	}
	sizes := map[int64]bool{}
	for _, name := range []string{"north", "south"} {
		folder := t.TempDir()
		if err := os.WriteFile(folder+"/a.c", []byte(source.String()+"int "+name+" = 7;\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		lab.Run(t, folder, "gcc", "-g", "-gz", "-Wl,--build-id=0x0123456789abcdef", "a.c", lab.Source("small.c"), "-o", "exe")
		lab.Run(t, folder, "truncate", "--size=%1M", "exe")
		info, _ := os.Stat(folder + "/exe")
		sizes[info.Size()] = true
		inspect.Contains(t, report(t, "--eval", name, lab.Dump(t, folder+"/exe")), name+" = 7")
	}
	if len(sizes) != 1 {
		t.Errorf("the builds have the sizes %v", sizes)
	}
}

func TestEndsAtOnceWhenToldTo(t *testing.T) {
	core := lab.Crash(t, "threads.cpp", "g++ -g -O2 -pthread", "300").Core
	for _, signal := range []syscall.Signal{syscall.SIGPIPE, syscall.SIGINT} {
		var stderr strings.Builder
		cmd := command("report", "--values", "all", core)
		cmd.Stderr = &stderr
		stdout, _ := cmd.StdoutPipe()
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		if _, err := stdout.Read(make([]byte, 1)); err != nil {
			t.Fatal(err)
		}
		if signal == syscall.SIGPIPE {
			stdout.Close()
		} else if err := cmd.Process.Signal(signal); err != nil {
			t.Fatal(err)
		}
		if _ = cmd.Wait(); cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() != signal || strings.Contains(stderr.String(), "pipe") {
			t.Errorf("%v: %v, %q", signal, cmd.ProcessState, stderr.String())
		}
	}
}

func TestSearchLeavesModulesUnread(t *testing.T) {
	exe := lab.Build(t, "small.c", "gcc -g -O2", "-Wl,--no-as-needed", "-lm")
	var parsed struct {
		Modules []struct{ Path, Status string }
	}
	if err := json.Unmarshal([]byte(report(t, "--json", "--eval", "no_such_name", lab.Dump(t, exe))), &parsed); err != nil {
		t.Fatal(err)
	}
	inspect.Contains(t, parsed.Modules, "small debug-info", "libm.so.6 unread")
}
