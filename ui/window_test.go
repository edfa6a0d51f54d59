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

	"cairn/app/browse/panes"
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
	u.see(panes.Banner, `SIGSEGV at 0x0 in thread*"small"*null pointer`)
	u.see(panes.Threads, "●*small next_id")
	u.see(panes.Frames, "0 next_id inlined small.c:12", "1 parse small.c:17", "2 dispatch tail call small.c:23", "3 serve small.c:29", "4 main")
	u.seeCursor(panes.Source, "▶ 12 static inline int next_id")
	u.see(panes.Variables, "Parameters", "request 0x")
}

func TestPanesFollowTheFrame(t *testing.T) {
	u := openSmall(t)
	u.click(panes.Frames, "parse")
	u.see(panes.Variables, "retries 3 from caller int", "budget 4096", "Locals", "total optimised out")
	u.see(panes.Source, "note(retries); retries = 3", "▶ 17")
	u.see(panes.CallSites, "Called from", "← dispatch tail call small.c:23", "budget 4096", "Calls", "→ note*small.c:15")
	u.click(panes.CallSites, "← dispatch")
	u.seeCursor(panes.Source, "23 return parse(")

	u.press("Alt+R")
	u.see(panes.Registers, "rsp 0x7f")
	u.press("Alt+I")
	u.see(panes.Frame, "CFA 0x7f")
	u.press("Alt+D")
	u.seeCursor(panes.Disassembly, "▶ 0x*mov")
	u.see(panes.Disassembly, "small.c:15 note(retries);", "call*note")

	u.press("Ctrl+Down", "Ctrl+Down")
	u.see(panes.Variables, "port 8080")
	u.press("Ctrl+H")
	u.see(panes.Variables, "port 0x1f90")
	u.press("Alt+Left", "Alt+Left")
	u.seeCursor(panes.Frames, "1 parse")
	u.press("Alt+Right")
	u.seeCursor(panes.Frames, "2 dispatch")
}

func TestFromAThreadToAFrameToANestedVariable(t *testing.T) {
	u := openCrash(t, "threads.cpp", "g++ -g -O2 -pthread", "30")
	u.see(panes.Threads, "●*main", "10 ×", "10 ×", "10 ×")
	u.seeCursor(panes.Frames, "main threads.cpp")
	u.unfold(panes.Threads, "10 ×")
	u.press("Down", "Down")
	u.click(panes.Frames, "worker")
	u.see(panes.Variables, "job {id = ")
	// Thread IDs do not tell which worker a thread is, so a search finds the third.
	u.press("Ctrl+Shift+F")
	u.write("id=3")
	u.press("Return")
	u.click(panes.Frames, "worker")
	u.unfold(panes.Variables, "job")
	u.see(panes.Variables, "id 3 int", `name "worker-3" std::string`)
	u.unfold(panes.Variables, "shards*std::vector<int>")
	u.see(panes.Variables, "[0] 3", "[1] 4", "[2] 5")
	u.click(panes.Variables, "[2] 5")
	u.press("Left")
	u.seeCursor(panes.Variables, "shards")

	u.click(panes.Variables, "job")
	u.choose("copy with")
	u.expect("the clipboard", u.clipboard(), "\n    [2] = 5\n")
	u.press("Ctrl+R")
	u.seeNo(panes.Variables, "[2] 5")
	u.press("Ctrl+R", "Ctrl+Shift+C")
	u.expect("the clipboard", u.clipboard(), "wait_for_work")

	u.press("Alt+G")
	u.see(panes.Graph, "● thread", "main", "30 threads", "worker", "wait_for_work ↻")
	u.click(panes.Graph, "main")
	u.seeCursor(panes.Threads, "●")

	u.press("Ctrl+Shift+F")
	u.write("worker-17")
	u.see(panes.Search, `job.name = "worker-17" wait_for_work`, `job.name = "worker-17" worker`, "2 results")
	u.press("Return")
	u.see(panes.Variables, "job*17")

	u.press("Alt+T")
	u.write("abort")
	u.seeNo(panes.Threads, "10 ×")
	u.press("Escape")
	u.see(panes.Threads, "10 ×")
}

func TestRecursionFolds(t *testing.T) {
	u := openCrash(t, "deep.c", "gcc -g -O2")
	u.see(panes.Frames, "term", "Recursion", "main")
	u.unfold(panes.Frames, "Recursion")
	u.press("End")
	u.see(panes.Frames, "term", "expression", "main")
	u.click(panes.Frames, "term")
	u.see(panes.Variables, "depth ")
	u.press("Left")
	u.seeCursor(panes.Frames, "Recursion")
}

func TestWatchesGlobalsAndLayouts(t *testing.T) {
	u := openSmall(t)
	u.press("Ctrl+E")
	u.write("request->nxt")
	u.seeIn(u.desk.editor.choices, "no such member: nxt", "Try request->next")
	u.press("BackSpace", "BackSpace", "BackSpace")
	u.write("id + 1")
	u.seeIn(u.desk.editor.choices, "= 43")
	u.press("Return")
	u.seeCursor(panes.Variables, "request->id + 1 43")
	u.press("Ctrl+C")
	u.expect("the clipboard", u.clipboard(), "request->id + 1  43")
	u.press("Delete")
	u.seeNo(panes.Variables, "Watch")

	u.write("sink")
	u.see(panes.Variables, "Globals", "sink 4096")
	u.seeNo(panes.Variables, "request")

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
	u.seeCursor(panes.Frames, "peek inlined peek.h")
	u.unfold(panes.Variables, "Globals of stock.c")
	u.see(panes.Variables, "stock 7")
}

func TestMemoryFollowsPointers(t *testing.T) {
	u := openSmall(t)
	u.press("Alt+M")
	u.write("request")
	u.press("Return")
	u.seeCursor(panes.Memory, "▶*2a 00 00 00")
	u.press("Down", "Return")
	u.seeCursor(panes.Memory, "▶*/index.h")
	u.press("Alt+Left")
	u.seeCursor(panes.Memory, "▶*2a 00 00 00")

	u.write(`"/index.html"`)
	u.press("Return")
	u.see(panes.Memory, "0x*small", "result")
	u.press("Ctrl+Shift+M")
	u.see(panes.Memory, "r-x*small")

	u.press("Ctrl+H")
	u.write("request->id")
	u.press("Return")
	u.seeCursor(panes.Memory, "▶*2a 00 00 00")
}

func TestTabGoesRoundThePanes(t *testing.T) {
	u := openSmall(t)
	for _, want := range []panes.ID{panes.Source, panes.Variables, panes.CallSites, panes.Banner, panes.Threads, panes.Frames} {
		u.press("Tab")
		if u.model.Session().Focus != want {
			t.Fatalf("Tab went to pane %d, want %d", u.model.Session().Focus, want)
		}
	}
}

func TestOpeningAndTabs(t *testing.T) {
	small := lab.Crash(t, "small.c", "gcc -g -O2")
	u := newUser(t, target.Target{})
	u.press("Down", "Down", "Down", "Return")
	u.see(panes.Frames, "inlined", "tail call")
	u.press("F5")
	u.see(panes.Source, "▶")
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
	u.seeIn(u.page.list, "Recent", "small: null dereference in next_id*"+filepath.Base(small.Core))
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
	u.seeIn(u.desk.centre.notice, "/nowhere/src/small.c was not found*Locate…")
	u.seeCursor(panes.Source, "▶ 0x*mov")
	u.clickAt(u.desk.centre.notice, u.desk.centre.notice.painter.links[1].area.Min, desktop.MouseButtonPrimary)
	u.write(lab.Source("small.c"))
	u.press("Return")
	u.seeCursor(panes.Source, "▶ 12")

	u.press("Ctrl+W")
	u.open(core)
	u.seeCursor(panes.Source, "▶ 12")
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
	u.see(panes.Frames, "small+0x")
	u.see(panes.Banner, "⚠ "+crash.Exe+" was not found*Choose a file…")
	u.seeNo(panes.Banner, "--")
	u.press("Alt+O")
	u.unfold(panes.Modules, "small missing")
	u.see(panes.Modules, "Build ID", "Searched", crash.Exe)
	u.command("file for symbols")
	u.write(lab.Build(t, "deep.c", "gcc -g"))
	u.press("Return")
	u.seeIn(u.prompt.list, "is not used: it is not the small that the process ran")
	u.press("Return")
	u.write(moved)
	u.press("Return")
	u.see(panes.Frames, "parse small.c:17")
	u.seeNo(panes.Banner, "⚠")

	u.press("Ctrl+W")
	u.open(crash.Core)
	u.see(panes.Frames, "parse small.c:17")
}

func TestAProgramOfAnotherBuildIsSaidNotToMatch(t *testing.T) {
	crash := lab.Crash(t, "small.c", "gcc -g -O2")
	lab.Run(t, "/", "mv", lab.Build(t, "deep.c", "gcc -g"), crash.Exe)
	u := newUser(t, target.Target{Path: crash.Core})
	u.see(panes.Banner, "⚠ "+crash.Exe+" is not the small that the process ran*Choose a file…")
	u.seeIn(u.desk.centre.notice, "does not match")

	top := u.desk.centre.Position().Y
	u.do(func() { u.Resize(fyne.NewSize(640, 640)) })
	if u.desk.centre.Position().Y != top || u.desk.banner.corner.tap == nil {
		t.Error("the banner's text has moved the panes, or the rest of it is not offered")
	}
}

func TestTheBugReportKeepsValuesOutUnlessAsked(t *testing.T) {
	u := openSmall(t)
	u.press("Ctrl+Shift+B")
	u.expect("the report", u.clipboard(), "parse")
	if strings.Contains(u.clipboard(), "4096") {
		t.Errorf("a value is in:\n%s", u.clipboard())
	}
	u.command("with values")
	u.expect("the report", u.clipboard(), "4096")
}

func TestAWrongArgumentIsFoundByItsEvidence(t *testing.T) {
	u := openCrash(t, "bugs/thumbnail.c", "gcc -g -O2")
	u.press("Ctrl+Down", "Ctrl+Down", "Ctrl+Down", "Ctrl+Down")
	u.see(panes.Variables, "columns 0", "margin 4")
	u.press("F8")
	u.seeCursor(panes.Frames, "0 cell_width")
}

func TestAUseAfterFreeIsFoundByHand(t *testing.T) {
	u := openCrash(t, "bugs/sessions.c", "gcc -g -O2")
	u.press("Alt+V", "Down", "Down", "Down")
	u.choose("points")
	u.see(panes.Memory, "▶*session", "102 has", "timed o")
	u.press("Alt+V")
	u.choose("find this pointer")
	u.see(panes.Memory, "cache+0x10")
	u.see(panes.Memory, "last_log")
	u.press("Alt+V")
	u.choose("in all threads")
	u.see(panes.Search, "#0 session = 0x*charge")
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
	u.seeCursor(panes.Threads, "● 1 main.main")
	u.expect("the frames' caption", u.listOf(panes.Frames).model.Caption, "goroutine 1")
	u.see(panes.Variables, "orders*tea*2")
	u.seeNo(panes.Variables, "Globals")
}

func TestTheMouseWorksHeadersAndSplitsWhichAreRemembered(t *testing.T) {
	u := openSmall(t)
	header := u.desk.centre.header
	disassembly := header.painter.links[1].area.Min
	u.do(func() { test.TapAt(header, fyne.NewPos(float32(disassembly.X+5), 10)) })
	u.see(panes.Disassembly, "▶ 0x")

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
	u.unfold(panes.Frames, "Recursion")
	l := u.listOf(panes.Frames)
	u.do(func() { l.Scrolled(&fyne.ScrollEvent{Scrolled: fyne.NewDelta(0, -2*wheelNotch)}) })
	if l.model.Top != 2*wheelRows {
		t.Errorf("two notches scrolled %d rows", l.model.Top)
	}
	u.clickAt(l, image.Pt(int(l.Size().Width)-4, int(l.Size().Height)-1), desktop.MouseButtonPrimary)
	u.see(panes.Frames, "main")
}
