package ui

import (
	"bufio"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"cairn/app/browse/panes"
	"cairn/app/target"
	"cairn/testdata/lab"
)

// startBank starts a program that deadlocks. Its main thread counts each call of poke.
func startBank(t *testing.T) (pid int, poke func()) {
	bank := exec.CommandContext(t.Context(), lab.Build(t, "bugs/bank.cpp", "g++ -g -O1 -pthread"))
	input, _ := bank.StdinPipe()
	output, _ := bank.StdoutPipe()
	if err := bank.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = bank.Wait() })
	lines := bufio.NewScanner(output)
	lines.Scan()
	return bank.Process.Pid, func() {
		fmt.Fprintln(input)
		lines.Scan()
	}
}

func TestAttachRenewAndSave(t *testing.T) {
	pid, poke := startBank(t)
	u := newUser(t, target.Target{})
	u.press("Ctrl+Shift+A")
	u.write("an earlier filter")
	u.press("Escape", "Ctrl+Shift+A")
	u.write(fmt.Sprint(pid))
	u.seeIn(u.prompt.list, fmt.Sprint(pid, " bank*15 threads"))
	u.press("Return")
	u.expect("the title", u.Title(), fmt.Sprintf("bank: process %d - Cairn", pid))
	u.see(panes.Banner, "paused for*eadlock")
	u.see(panes.Threads, "12 × pool wait_for_job")

	u.click(panes.Threads, "bank main")
	u.see(panes.Variables, "lines 0")
	u.unfold(panes.Variables, "Globals")
	u.unfold(panes.Variables, "savings")
	poke()
	u.press("F5")
	u.seeCursor(panes.Frames, "main")
	u.see(panes.Variables, "● lines 1 was 0", "savings", "balance 500")
	u.seeNo(panes.Variables, "● balance")
	u.see(panes.Threads, "rent transfer same stack")

	u.command("full snapshot")
	u.seeIn(u.prompt.list, "B of memory")
	u.press("Return")
	u.see(panes.Variables, "lines 1")
	u.seeNo(panes.Variables, "was 0")

	core := filepath.Join(t.TempDir(), "saved")
	if err := os.WriteFile(core, []byte("precious"), 0o600); err != nil {
		t.Fatal(err)
	}
	u.press("Ctrl+S")
	u.prompt.field.SetText("")
	u.write(core)
	u.press("Return")
	u.seeIn(u.prompt.list, "exists already")
	u.expect("the file", lab.Run(t, "/", "cat", core), "precious")
	u.press("Down", "Return")
	u.open(core)
	u.see(panes.Threads, "12 ×*wait_for_job")
}

func TestUnwindPastASmashedFrame(t *testing.T) {
	u := openCrash(t, "stacks/hard.c", "gcc -g -O2 -fno-stack-protector", "smashed")
	u.see(panes.Frames, "The stack ends early")
	u.seeNo(panes.Frames, " main ")
	u.press("End", "Return")
	u.write("run hard.c")
	u.press("Return")
	u.see(panes.Frames, "Unwound from your PC", "0 run*guess", "main*guess")
	u.press("Alt+Left")
	u.see(panes.Frames, "The stack ends early")
}

func TestNothingIsDownloadedUnasked(t *testing.T) {
	exe := lab.Build(t, "small.c", "gcc -g -O2 -fdebug-prefix-map="+filepath.Dir(lab.Source("small.c"))+"=/nowhere")
	debug := filepath.Join(t.TempDir(), "served")
	lab.Run(t, "/", "objcopy", "--only-keep-debug", exe, debug)
	lab.Run(t, "/", "strip", exe)
	_, id, _ := strings.Cut(lab.Run(t, "/", "readelf", "-n", exe), "Build ID: ")
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if r.URL.Path == "/buildid/"+strings.Fields(id)[0]+"/debuginfo" {
			http.ServeFile(w, r, debug)
		} else if strings.HasSuffix(r.URL.Path, "/source/nowhere/small.c") {
			http.ServeFile(w, r, lab.Source("small.c"))
		} else {
			http.NotFound(w, r)
		}
	}))
	defer server.Close()

	core, u := lab.Dump(t, exe), newUser(t, target.Target{})
	t.Setenv("DEBUGINFOD_URLS", server.URL)
	t.Setenv("DEBUGINFOD_CACHE_PATH", t.TempDir())
	u.open(core)
	u.see(panes.Banner, "lacks debug information for small", "Download…")
	u.click(panes.Banner, "Download…")
	u.press("Return")
	u.seeIn(u.prompt.list, server.URL)
	if requests.Load() != 0 {
		t.Fatal("the server was asked before the user agreed")
	}
	u.press("Return")
	u.see(panes.Frames, "parse small.c:17")
	u.seeNo(panes.Banner, "lacks")
	u.seeCursor(panes.Source, "▶ 12 static inline")
}

func TestATargetsTextShowsAsEscapes(t *testing.T) {
	exe := filepath.Join(t.TempDir(), "a\x1b[2J\r\u202e-and-more-\xff")
	if err := os.Rename(lab.Build(t, "small.c", "gcc -g -O2"), exe); err != nil {
		t.Fatal(err)
	}
	const escaped = `a\x1b[2J\r\u202e-and-more-\xff`
	u := newUser(t, target.Target{Path: lab.Dump(t, exe)})
	u.expect("the title", u.Title(), escaped)
	u.press("Alt+O")
	u.see(panes.Modules, escaped)
	u.see(panes.Threads, `a\x1b[2J`)
	u.press("Alt+I", "Down", "Down", "Down", "Down", "Down", "Ctrl+C")
	u.expect("the clipboard", u.clipboard(), escaped)
}

func TestSaveALargeProcess(t *testing.T) {
	u := newUser(t, target.Target{PID: lab.Start(t, lab.Build(t, "live/service.c", "gcc -g -pthread -w"), "large").PID})
	u.see(panes.Banner, "Only 268.4 MB")
	core := filepath.Join(t.TempDir(), "saved")
	u.press("Ctrl+S")
	u.seeIn(u.prompt.list, "may stand still for")
	u.press("Return")
	u.prompt.field.SetText("")
	u.write(core)
	u.press("Return")
	u.open(core)
	u.see(panes.Frames, "serve")
	u.seeNo(panes.Banner, "Only")
}
