package ui

import (
	"image"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/storage"
	"fyne.io/fyne/v2/test"

	"cairn/app/browse"
	"cairn/app/target"
	"cairn/testdata/lab"
)

func openCrash(t testing.TB, source, compiler string, args ...string) *user {
	return newUser(t, target.Target{Path: lab.Crash(t, source, compiler, args...).Core})
}

func openSmall(t testing.TB) *user { return openCrash(t, "small.c", "gcc -g -O2") }

func TestACrashShowsWithoutAClick(t *testing.T) {
	u := openSmall(t)
	u.expect("the title", u.Title(), "small: SIGSEGV - Cairn")
	u.see(browse.Banner, `SIGSEGV at 0x0 in thread*"small"*null pointer`)
	u.see(browse.Threads, "●*small next_id")
	u.see(browse.Frames, "0 next_id inlined small.c:12", "1 parse small.c:17", "2 dispatch tail call small.c:23", "3 serve small.c:29", "4 main")
	u.seeCursor(browse.Source, "▶ 12 static inline int next_id")
	u.see(browse.Variables, "Parameters", "request 0x")
}

func TestPanesFollowTheFrame(t *testing.T) {
	u := openSmall(t)
	u.click(browse.Frames, "parse")
	u.see(browse.Variables, "retries 3 from caller int", "budget 4096", "Locals", "total optimised out")
	u.see(browse.Source, "note(retries); retries = 3", "▶ 17")
	u.see(browse.CallSites, "Called from", "← dispatch tail call small.c:23", "budget 4096", "Calls", "→ note*small.c:15")
	u.click(browse.CallSites, "← dispatch")
	u.seeCursor(browse.Source, "23 return parse(")

	u.press("Alt+R")
	u.see(browse.Registers, "rsp 0x7f")
	u.press("Alt+I")
	u.see(browse.Frame, "CFA 0x7f")
	u.press("Alt+D")
	u.seeCursor(browse.Disassembly, "▶ 0x*mov")
	u.see(browse.Disassembly, "small.c:15 note(retries);", "call*note")

	u.press("Ctrl+Down", "Ctrl+Down")
	u.see(browse.Variables, "port 8080")
	u.press("Ctrl+H")
	u.see(browse.Variables, "port 0x1f90")
	u.press("Alt+Left", "Alt+Left")
	u.seeCursor(browse.Frames, "1 parse")
	u.press("Alt+Right")
	u.seeCursor(browse.Frames, "2 dispatch")
}

func TestFromAThreadToAFrameToANestedVariable(t *testing.T) {
	u := openCrash(t, "threads.cpp", "g++ -g -O2 -pthread", "30")
	u.see(browse.Threads, "●*main", "10 ×", "10 ×", "10 ×")
	u.seeCursor(browse.Frames, "main threads.cpp")
	u.unfold(browse.Threads, "10 ×")
	u.press("Down", "Down")
	u.click(browse.Frames, "worker")
	u.see(browse.Variables, "job {id = ")
	// Thread IDs do not tell which worker a thread is, so a search finds the third.
	u.press("Ctrl+F")
	u.write("id=3")
	u.press("Return")
	u.click(browse.Frames, "worker")
	u.unfold(browse.Variables, "job")
	u.see(browse.Variables, "id 3 int", `name "worker-3" std::string`)
	u.unfold(browse.Variables, "shards*std::vector<int>")
	u.see(browse.Variables, "[0] 3", "[1] 4", "[2] 5")
	u.click(browse.Variables, "[2] 5")
	u.press("Left")
	u.seeCursor(browse.Variables, "shards")

	u.click(browse.Variables, "job")
	u.choose("copy with")
	u.expect("the clipboard", u.clipboard(), "\n    [2] = 5\n")
	u.press("Ctrl+R")
	u.seeNo(browse.Variables, "[2] 5")
	u.press("Ctrl+R", "Ctrl+Shift+C")
	u.expect("the clipboard", u.clipboard(), "wait_for_work")

	u.press("Alt+G")
	u.see(browse.Graph, "● thread", "main", "30 threads", "worker", "wait_for_work ↻")
	u.click(browse.Graph, "main")
	u.seeCursor(browse.Threads, "●")

	u.press("Ctrl+F")
	u.write("worker-17")
	u.see(browse.Search, `job.name = "worker-17" wait_for_work`, `job.name = "worker-17" worker`, "2 results")
	u.press("Return")
	u.see(browse.Variables, "job*17")

	u.press("Alt+T")
	u.write("abort")
	u.seeNo(browse.Threads, "10 ×")
	u.press("Escape")
	u.see(browse.Threads, "10 ×")
}

func TestRecursionFolds(t *testing.T) {
	u := openCrash(t, "deep.c", "gcc -g -O2")
	u.see(browse.Frames, "term", "Recursion", "main")
	u.unfold(browse.Frames, "Recursion")
	u.press("End")
	u.see(browse.Frames, "term", "expression", "main")
	u.click(browse.Frames, "term")
	u.see(browse.Variables, "depth ")
	u.press("Left")
	u.seeCursor(browse.Frames, "Recursion")
}

func TestWatchesGlobalsAndLayouts(t *testing.T) {
	u := openSmall(t)
	u.press("Ctrl+E")
	u.write("request->nxt")
	u.seeIn(u.prompt.list, "nxt")
	u.press("BackSpace", "BackSpace", "BackSpace")
	u.write("id + 1")
	u.seeIn(u.prompt.list, "43")
	u.press("Return")
	u.seeCursor(browse.Variables, "request->id + 1 43")
	u.press("Ctrl+C")
	u.expect("the clipboard", u.clipboard(), "request->id + 1  43")
	u.press("Delete")
	u.seeNo(browse.Variables, "Watch")

	u.write("sink")
	u.see(browse.Variables, "Globals", "sink 4096")
	u.seeNo(browse.Variables, "request")

	u.press("Escape", "Ctrl+L")
	u.write("struct request")
	u.seeIn(u.prompt.list, "0 4 id", "8 8 path", "24 8 next")
}

func TestGlobalsAreThoseOfTheFileThatWasCompiled(t *testing.T) {
	folder := t.TempDir()
	for name, text := range map[string]string{
		"peek.h":  "static inline int peek(volatile int *at) { return *at; }",
		"stock.c": "#include \"peek.h\"\nint stock = 7, *nowhere;\nint main(void) { return peek(nowhere) + stock; }",
	} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	lab.Run(t, folder, "gcc", "-g", "-O2", "-o", "stock", "stock.c")
	u := newUser(t, target.Target{Path: lab.Dump(t, filepath.Join(folder, "stock"))})
	u.seeCursor(browse.Frames, "peek inlined peek.h")
	u.unfold(browse.Variables, "Globals of stock.c")
	u.see(browse.Variables, "stock 7")
}

func TestMemoryFollowsPointers(t *testing.T) {
	u := openSmall(t)
	u.press("Alt+M")
	u.write("request")
	u.press("Return")
	u.seeCursor(browse.Memory, "▶*2a 00 00 00")
	u.press("Down", "Return")
	u.seeCursor(browse.Memory, "▶*/index.h")
	u.press("Alt+Left")
	u.seeCursor(browse.Memory, "▶*2a 00 00 00")

	u.write(`"/index.html"`)
	u.press("Return")
	u.see(browse.Memory, "0x*small", "result")
	u.press("Ctrl+Shift+M")
	u.see(browse.Memory, "r-x*small")

	u.press("Ctrl+H")
	u.write("request->id")
	u.press("Return")
	u.seeCursor(browse.Memory, "▶*2a 00 00 00")
}

func TestTabGoesRoundThePanes(t *testing.T) {
	u := openSmall(t)
	for _, want := range []browse.Pane{browse.Source, browse.Variables, browse.CallSites, browse.Banner, browse.Threads, browse.Frames} {
		if u.press("Tab"); u.model.Session().Focus != want {
			t.Fatalf("Tab went to pane %d, want %d", u.model.Session().Focus, want)
		}
	}
}

func TestOpeningAndTabs(t *testing.T) {
	small := lab.Crash(t, "small.c", "gcc -g -O2")
	u := newUser(t, target.Target{})
	u.press("Down", "Down", "Return")
	u.see(browse.Frames, "inlined", "tail call")
	u.press("F5")
	u.see(browse.Source, "▶")
	demo := u.Title()

	u.press("Ctrl+O")
	u.write(lab.Source("small.c"))
	u.press("Return")
	u.seeIn(u.prompt.list, "small.c")
	u.press("Escape")
	u.expect("the title after a failure", u.Title(), demo)

	u.do(func() { u.drop([]fyne.URI{storage.NewFileURI(small.Exe), storage.NewFileURI(small.Core)}) })
	u.expect("the title after a drop", u.Title(), "small: SIGSEGV")
	u.press("Ctrl+Page Down")
	u.expect("the next tab's title", u.Title(), demo)
	u.press("Ctrl+W", "Ctrl+W")
	u.seeIn(u.page.list, "Recent", filepath.Base(small.Core))
}

func TestAFolderShowsItsGroups(t *testing.T) {
	folder, small := t.TempDir(), lab.Build(t, "small.c", "gcc -g -O2")
	for name, exe := range map[string]string{"core.1": small, "core.2": small, "core.3": lab.Build(t, "bugs/thumbnail.c", "gcc -g -O2")} {
		lab.Run(t, folder, "cp", lab.Dump(t, exe), name)
	}
	u := newUser(t, target.Target{Path: folder})
	u.seeIn(u.page.list, "2 cores*null pointer", "core.1", "core.2", "1 core*zero", "core.3")
	u.press("End", "Return")
	u.expect("the title", u.Title(), "thumbnail: SIGFPE")
}

func TestLocatingASourceIsRemembered(t *testing.T) {
	exe := lab.Build(t, "small.c", "gcc -g -O2 -fdebug-prefix-map="+filepath.Dir(lab.Source("small.c"))+"=/nowhere/src")
	core := lab.Dump(t, exe)
	u := newUser(t, target.Target{Path: core})
	u.see(browse.Source, "Locate…")
	u.press("Alt+S", "Down", "Return")
	u.write(lab.Source("small.c"))
	u.press("Return")
	u.seeCursor(browse.Source, "▶ 12")

	u.press("Ctrl+W")
	u.open(core)
	u.seeCursor(browse.Source, "▶ 12")
	u.command("locate")
	u.expect("the question", u.model.Prompt.Title, "Locate /nowhere/src/small.c")
}

func TestTheEditorIsToldTheLine(t *testing.T) {
	u, told := openSmall(t), filepath.Join(t.TempDir(), "told")
	lab.Run(t, "/", "mkfifo", told)
	script := told + ".sh"
	if err := os.WriteFile(script, []byte(`echo "$@" >`+told), 0o600); err != nil {
		t.Fatal(err)
	}
	u.press("Ctrl+Down", "Ctrl+Shift+E")
	u.write("sh " + script + " +{line} {file}")
	u.press("Return")
	u.expect("the editor's arguments", lab.Run(t, "/", "timeout", "30", "cat", told), "+17 "+lab.Source("small.c"))
}

func TestAMovedProgramIsPickedWithoutReopening(t *testing.T) {
	crash := lab.Crash(t, "small.c", "gcc -g -O2")
	moved := filepath.Join(t.TempDir(), "renamed")
	lab.Run(t, "/", "mv", crash.Exe, moved)
	u := newUser(t, target.Target{Path: crash.Core})
	u.see(browse.Frames, "small+0x")
	u.see(browse.Banner, "⚠*small")
	u.press("Alt+O")
	u.unfold(browse.Modules, "small missing")
	u.see(browse.Modules, "Build ID", "Searched", crash.Exe)
	u.command("for symbols")
	u.write(moved)
	u.press("Return")
	u.see(browse.Frames, "parse small.c:17")
	u.seeNo(browse.Banner, "⚠")
}

func TestTheBugReportKeepsValuesOutUnlessAsked(t *testing.T) {
	u := openSmall(t)
	u.press("Ctrl+Shift+B")
	if u.expect("the report", u.clipboard(), "parse"); strings.Contains(u.clipboard(), "4096") {
		t.Errorf("a value is in:\n%s", u.clipboard())
	}
	u.command("with values")
	u.expect("the report", u.clipboard(), "4096")
}

func TestAWrongArgumentIsFoundByItsEvidence(t *testing.T) {
	u := openCrash(t, "bugs/thumbnail.c", "gcc -g -O2")
	u.press("Ctrl+Down", "Ctrl+Down", "Ctrl+Down", "Ctrl+Down")
	u.see(browse.Variables, "columns 0", "margin 4")
	u.press("F8")
	u.seeCursor(browse.Frames, "0 cell_width")
}

func TestAUseAfterFreeIsFoundAsInTheGuide(t *testing.T) {
	u := openCrash(t, "bugs/sessions.c", "gcc -g -O2")
	u.press("Alt+V", "Down", "Down")
	u.choose("points")
	u.see(browse.Memory, "▶*session", "102 has", "timed o")
	u.press("Alt+V")
	u.choose("find this pointer")
	u.see(browse.Memory, "cache+0x10")
	u.see(browse.Memory, "last_log")
	u.press("Alt+V")
	u.choose("in all threads")
	u.see(browse.Search, "#0 session = 0x*charge")
}

func TestAPanicOpensOnItsGoroutine(t *testing.T) {
	folder := t.TempDir()
	const program = `package main
func wait(c chan int) { <-c }
func main() {
	for range 50 { go wait(nil) }
	orders := map[string]int{"tea": 2}
	panic(len(orders))
}`
	if err := os.WriteFile(filepath.Join(folder, "shop.go"), []byte(program), 0o600); err != nil {
		t.Fatal(err)
	}
	lab.Run(t, folder, "go", "build", "-gcflags=-N -l", "shop.go")
	t.Setenv("GOTRACEBACK", "crash")
	u := newUser(t, target.Target{Path: lab.Dump(t, filepath.Join(folder, "shop"))})
	u.seeCursor(browse.Threads, "● 1 main.main")
	u.expect("the frames' caption", u.listOf(browse.Frames).model.Caption, "goroutine 1")
	u.see(browse.Variables, "orders*tea*2")
	u.seeNo(browse.Variables, "Globals")
}

func TestTheMouseWorksHeadersAndSplitsWhichAreRemembered(t *testing.T) {
	u := openSmall(t)
	header := u.desk.centre.header
	disassembly := header.painter.links[1].area.Min
	u.do(func() { test.TapAt(header, fyne.NewPos(float32(disassembly.X+5), 10)) })
	u.see(browse.Disassembly, "▶ 0x")

	width := u.desk.threads.Size().Width
	u.do(func() { u.desk.dividers[2].Dragged(&fyne.DragEvent{Dragged: fyne.NewDelta(70, 0)}) })
	u.command("light theme")
	u.press("Ctrl+Q")
	next := newWindow(fyne.CurrentApp(), func(func()) {}, u.settingsPath)
	if got := whole(next.model.Settings.Splits.Left * next.Content().Size().Width); got != width+70 || next.look.palette() != next.look.light {
		t.Errorf("the next window's left column is %v wide, not %v, with %+v", got, width+70, next.model.Settings)
	}
}

func TestWithNoHomeSettingsAreNotKeptInTheWorkingFolder(t *testing.T) {
	t.Setenv("HOME", "")
	t.Setenv("XDG_CONFIG_HOME", "")
	if path := settingsPath(); path != "" {
		t.Errorf("the settings would be read from %s", path)
	}
}

func TestTheScrollBarAndWheel(t *testing.T) {
	u := openCrash(t, "deep.c", "gcc -g -O2")
	u.unfold(browse.Frames, "Recursion")
	l := u.listOf(browse.Frames)
	u.do(func() { l.Scrolled(&fyne.ScrollEvent{Scrolled: fyne.NewDelta(0, -2*wheelNotch)}) })
	if l.model.Top != 2*wheelRows {
		t.Errorf("two notches scrolled %d rows", l.model.Top)
	}
	u.clickAt(l, image.Pt(int(l.Size().Width)-4, int(l.Size().Height)-1), desktop.MouseButtonPrimary)
	u.see(browse.Frames, "main")
}
