package cli_test

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"cairn/testdata/inspect"
	"cairn/testdata/lab"
	"cairn/testdata/step"
)

// onTerminal runs the command with its output on a terminal of a width.
func onTerminal(t *testing.T, width int, environment string, args ...string) string {
	t.Helper()
	master := step.Must(os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0))
	defer master.Close()
	step.Must(0, unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0))
	step.Must(0, unix.IoctlSetWinsize(int(master.Fd()), unix.TIOCSWINSZ, &unix.Winsize{Row: 24, Col: uint16(width)}))
	name := fmt.Sprint("/dev/pts/", step.Must(unix.IoctlGetUint32(int(master.Fd()), unix.TIOCGPTN)))
	cmd, slave := command(args...), step.Must(os.OpenFile(name, os.O_RDWR|unix.O_NOCTTY, 0))
	cmd.Env, cmd.Stdout = append(cmd.Env, "TERM=xterm", environment), slave
	step.Must(0, cmd.Start())
	slave.Close()
	text, _ := io.ReadAll(master) // Its end is an error.
	step.Must(0, cmd.Wait())
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func TestBriefReportAndLooks(t *testing.T) {
	core := lab.Crash(t, "brief.cpp", "g++ -g").Core
	brief, whole := report(t, core), report(t, "--values", "all", core)
	inspect.Contains(t, brief, "\nCommand line: ", "\n> 15      abort(); // It is here.\n", "frames in libc.so.6: ", "The values are those of thread")
	// A thread may not have got to its last call yet, and is then printed apart.
	for text, c := range map[string]struct{ least, most, inWhole int }{"takings = 1250": {1, 1, 2}, "lane = 1": {1, 10, 30}, "pthread_kill": {0, 0, 1}} {
		if got := strings.Count(brief, text); got < c.least || got > c.most || strings.Count(whole, text) < c.inWhole {
			t.Errorf("%q is there %d times in\n%s", text, got, brief)
		}
	}

	if got := len(regexp.MustCompile(`\n {12}a = 0, `).FindAllString(brief, -1)); got != 1 {
		t.Errorf("the members behind three references are there %d times in\n%s", got, brief)
	}

	plain := onTerminal(t, 60, "NO_COLOR=1", "report", "--thread", "crashed", core)
	for line := range strings.Lines(plain[strings.Index(plain, "Command line"):]) {
		if strings.Contains(line, "\x1b") || strings.HasPrefix(line, " ") && utf8.RuneCountInString(line) > 60+len("\n") {
			t.Errorf("%q does not fit a plain terminal", line)
		}
	}
	coloured := onTerminal(t, 60, "NO_COLOR=", "report", "--thread", "crashed", core)
	inspect.Contains(t, plain, "Till::audit<…> at brief.cpp:11")
	inspect.Contains(t, coloured, "\x1b[33mTill::close\x1b[m")
	inspect.Match(t, "without its colour", regexp.MustCompile("\x1b\\[[0-9;]*m").ReplaceAllString(coloured, ""), plain)

	for arguments, want := range map[string]string{
		"disassemble":                 "...brief.cpp:15  abort(); // It is here.\n▶ ...abort\n...",
		"memory this -n 1":            "... ...04e2  ...",
		"memory --bytes -n 4 current": "... e2 04 00 00 ...",
		"memory 0x10 -n 1":            "  0x10  not mapped\n",
		"pointers this":               "...  current\n...",
		"search lane=117":             "... #...  lane = 117  serve\n",
		"search Till::close":          "... #...  Till::close  brief.cpp:15\n...",
		"memory nothing":              "cairn: ...nothing has this name...",
		"disassemble --frame 99":      "cairn: there is no frame 99 in thread ...",
		"search no-such-text":         "cairn: nothing is found.\n",
	} {
		stdout, stderr, _ := run(append(strings.Fields(arguments), core)...)
		inspect.Match(t, arguments, stdout+stderr, want)
	}
}

func TestRecursionThroughALibraryIsFolded(t *testing.T) {
	text := report(t, lab.Crash(t, "callback.cpp", "g++ -std=c++17 -g").Core)
	inspect.Contains(t, text, " more rounds of #", "depth = 0\n", "depth = 200\n", " main at ")
	if count := strings.Count(text, " descend at "); count > 3 {
		t.Errorf("descend is there %d times in\n%s", count, text)
	}
}

func TestAnInterpretersFramesDoNotPartAFold(t *testing.T) {
	const script = "import os, threading\ndef work(): os.abort()\nthread = threading.Thread(target=work)\nthread.start()\nthread.join()"
	text := report(t, "--thread", "crashed", lab.Dump(t, "/usr/bin/python3", "-c", script))
	_, outer, _ := strings.Cut(text, " work [interpreted]")
	if strings.Count(outer, "\n  …   #") != 1 || strings.Contains(outer, "\n  #") {
		t.Errorf("the callers of work are not one fold in\n%s", text)
	}
}

func TestALocalAboveItsDeclarationIsMarked(t *testing.T) {
	for _, compiler := range []string{"gcc -g", "gcc -g -O2", "clang -g"} {
		core := lab.Crash(t, "premature.c", compiler).Core
		text := report(t, "--values", "all", core)
		inspect.Contains(t, text, " before = 7\n", " kept = 9\n")
		if !regexp.MustCompile(` after = (-?\d+  \(left over: not declared yet\)|<optimised out.*)\n`).MatchString(text) {
			t.Errorf("with %s, after is taken for a value in\n%s", compiler, text)
		}
		if compiler == "gcc -g" && !regexp.MustCompile(`"after",[^}]*"premature": ?true`).MatchString(report(t, "--json", "--values", "all", core)) {
			t.Error("the JSON does not mark after")
		}
	}
}
