package ui

import (
	"fmt"
	"image"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"cairn/app/browse/panes"
	"cairn/app/browse/view"
	"cairn/app/target"
	"cairn/testdata/lab"
)

func TestWatchesAreCompletedAndEditedInPlace(t *testing.T) {
	u := openEditing(t)
	u.click(panes.Variables, "Add a watch")
	u.write("sto")
	u.seeIn(u.desk.editor.choices, "stock size=2")
	u.press("Tab")
	u.write(".co")
	u.press("Tab")
	u.write(`"tea")`)
	u.seeIn(u.desk.editor.choices, "= 1")
	if u.model.Prompt != nil || u.desk.editor.choices.Position().X < u.desk.variables.Position().X {
		t.Error("the editor covers the source")
	}
	u.press("Return")
	u.seeCursor(panes.Variables, `stock.count("tea") 1`)

	u.press("F2")
	u.do(func() { u.desk.editor.field.SetText("") })
	u.write("last->")
	u.press("Down", "Down", "Return")
	u.write(",x")
	u.click(panes.Frames, "Cart::total")
	u.see(panes.Variables, "last->cents,x 0x140")
	u.seeNo(panes.Variables, "stock.count")

	l := u.listOf(panes.Variables)
	u.clicksAt(l, u.on(l, "last->cents"), primary, 2)
	u.write(" nonsense")
	u.press("Escape")
	u.see(panes.Variables, "last->cents,x 0x140")

	u.press("Ctrl+E")
	u.write("txa")
	u.press("Return")
	u.do(func() { u.act(l.model.Current().Cells[1][0].Link) })
	u.see(panes.Variables, "last->cents", "tax 20", "Add a watch")
}

func TestWorkIsRestoredAndHoldsNoValue(t *testing.T) {
	core := lab.Crash(t, "values/editing.cpp", "g++ -g").Core
	u := newUser(t, target.Target{Path: core})
	u.click(panes.Frames, "main")
	u.unfold(panes.Variables, "cart")
	u.unfold(panes.Variables, "stock size=2")
	u.click(panes.Variables, `["rice"] 3`)
	u.choose("watch")
	u.see(panes.Variables, `cart.stock["rice"] 3`)
	u.press("Ctrl+W")
	u.seeIn(u.page.list, "editing: abort in Cart::total")
	stored, _ := os.ReadFile(u.settingsPath)
	if !strings.Contains(string(stored), "cart.stock[#0]") || strings.Contains(string(stored), "rice") {
		t.Errorf("this is stored:\n%s", stored)
	}

	moved := filepath.Join(t.TempDir(), "moved")
	lab.Run(t, "/", "mv", core, moved)
	u = returningUser(t, u.settingsPath, target.Target{Path: moved})
	u.seeCursor(panes.Frames, "main")
	u.see(panes.Variables, "cart.stock[#0] 3", "stock size=2", `["tea"] 8`)
}

func TestSettingsOfTheLastReleaseLoadWhole(t *testing.T) {
	path := filepath.Join(t.TempDir(), "settings.json")
	const old = `{"Width": 900, "Height": 700, "Splits": {"Left": 0.2, "Right": 0.4, "Threads": 0.5, "Variables": 0.7}, "Theme": "dark",
		"Zoom": 1.5, "Recent": ["/a"], "SourceMap": [{"From": "/b", "To": "/c"}], "Debuginfod": {"d": true}, "Editor": "e {file}"}`
	if err := os.WriteFile(path, []byte(old), 0o600); err != nil {
		t.Fatal(err)
	}
	returningUser(t, path, target.Target{}).command("intel")
	u := returningUser(t, path, target.Target{})
	u.expect("the settings", fmt.Sprint(u.model.Settings), "{900 700 {0.2 0.4 0.5 0.7 3} dark 1.5 [/a] [{/b /c}] [] map[d:true] e {file} 8 true")
}

func TestRowsShowWhatMatters(t *testing.T) {
	u := openEditing(t)
	u.see(panes.Variables, "prices 0x* → 5", `last 0x* → {name = "rice"`, "Made by the compiler")
	u.seeNo(panes.Variables, "__PRETTY")
	u.unfold(panes.Variables, "this")
	u.see(panes.Variables, "items size=2 {{", `owner 0x* → {name = "ada"`)

	l := u.listOf(panes.Variables)
	for rule, to := range []int{150, 380} {
		u.dragIn(l, image.Pt(l.rules[rule], 50), image.Pt(to, 50))
		if got := l.rules[rule]; got < to-1 || got > to+1 {
			t.Errorf("a column that was dragged to %d begins at %d", to, got)
		}
	}
	u.pointAt(l, image.Pt(390, u.on(l, "owner 0x").Y))
	u.expect("the tip", fmt.Sprint(u.tips.lines), "std::unique_ptr<Item")
	u.do(func() { u.act(u.in(func(s *session) { s.Variables.Type("prices") })) })
	u.pointAt(l, l.painter.mouse)
	if u.tips.lines != nil {
		t.Errorf("the tip %v outlasts its row", u.tips.lines)
	}

	p := &l.painter
	for characters, want := range map[int]string{30: "std::unique_ptr<shop::Item>", 17: "unique_ptr<Item>", 14: "unique_ptr<…>", 9: "unique_p…"} {
		if got := p.shorten(view.Plain.Cell("std::unique_ptr<shop::Item>"), characters*p.width(view.Plain.Cell("0")), typeText); got.String() != want {
			t.Errorf("in %d characters it reads %s, want %s", characters, got, want)
		}
	}

	u.tap(u.desk.frames.header, "Arguments", primary)
	u.see(panes.Frames, "Cart::total (this=0x*, tax=20, prices=0x")
}

func TestGroupsSayHowTheyDifferAndTheGraphZooms(t *testing.T) {
	u := openCrash(t, "threads.cpp", "g++ -g -O2 -pthread", "30")
	rows := visible(u.listOf(panes.Threads))
	if len(slices.Compact(slices.Clone(rows))) != len(rows) {
		t.Errorf("some groups look alike: %q", rows)
	}
	u.press("Alt+G")
	g := u.desk.centre.graph
	before := g.rows[0].area.Dx()
	u.holding = fyne.KeyModifierControl
	u.do(func() { g.Scrolled(&fyne.ScrollEvent{Scrolled: fyne.NewDelta(0, -4*wheelNotch)}) })
	if after := g.rows[0].area.Dx(); after >= before {
		t.Errorf("a box of %d pixels is zoomed out to %d", before, after)
	}
}

func TestTheGraphsMoreLinesOpen(t *testing.T) {
	folder, program := t.TempDir(), "void f0(void) { __builtin_trap(); }\n"
	for i := range 20 {
		program += fmt.Sprintf("void f%d(void) { f%d(); }\n", i+1, i)
	}
	if err := os.WriteFile(filepath.Join(folder, "tall.c"), []byte(program+"int main(void) { f20(); }"), 0o600); err != nil {
		t.Fatal(err)
	}
	lab.Run(t, folder, "gcc", "-g", "-o", "tall", "tall.c")
	u := newUser(t, target.Target{Path: lab.Dump(t, filepath.Join(folder, "tall"))})
	u.press("Alt+G")
	u.seeNo(panes.Graph, "f15")
	u.click(panes.Graph, "more lines")
	u.see(panes.Graph, "fewer lines", "f15")
}

func TestADoubleClickInTheListOfFilesActsOnce(t *testing.T) {
	folder := t.TempDir()
	lab.Run(t, folder, "mkdir", "-p", "outer/zone/inner")
	lab.Run(t, folder, "cp", lab.Crash(t, "small.c", "gcc -g -O2").Core, "outer/dump")
	u := newUser(t, target.Target{})
	u.tap(u.toolbar, "Open…", primary)
	u.write(folder + "/")
	l := u.prompt.list
	u.clickAt(l, u.on(l, "outer/"), primary)
	u.seeIn(l, "outer/")
	u.clicksAt(l, u.on(l, "outer/"), primary, 4)
	u.seeIn(l, "zone/", "dump ● core")
	u.clicksAt(l, u.on(l, "dump"), primary, 2)
	u.expect("the title", u.Title(), "small: SIGSEGV")

	u.press("Ctrl+O")
	u.expect("the folder", u.model.Prompt.Text, folder+"/outer/")
	u.press("Escape")
	u.tap(u.toolbar, "small: null dereference in next_id", desktop.MouseButtonTertiary)
	u.seeIn(u.page.list, "Recent")
}

// Each command, and each action of each kind of row, must do something that shows.
func TestEveryMenuActionActs(t *testing.T) {
	pid, _ := startBank(t)
	u := newUser(t, target.Target{Demo: true})
	u.do(func() { u.act(func() { u.model.Launch(target.Target{PID: pid}) }) })
	bank := u.model.Current
	state := func() string {
		text := fmt.Sprint(u.clipboard(), u.model.Message, u.model.Settings, u.Title(), u.desk.alone, u.model.Prompt != nil, len(u.model.Tabs))
		if s := u.model.Session(); s != nil {
			text += fmt.Sprint(s.Focus, s.Centre, s.Side, s.Style, s.Taken, s.Variables.Editor != nil, s.Source.Peek.Shown, u.desk.centre.asked)
			for i := range s.Panes {
				from, to := s.Panes[i].Selected()
				text += fmt.Sprint(s.Panes[i].Version, from, to)
			}
		}
		return text
	}
	try := func(label string, do func()) {
		u.do(func() { u.act(func() { u.model.Copy("nothing", "-"); u.model.Message = "" }) })
		before := state()
		u.do(do)
		if state() == before {
			t.Errorf("%q does nothing", label)
		}
		u.do(func() { u.act(func() { u.model.Show(bank); u.closeFloating(nil); u.desk.alone = false }) })
	}
	// These have tests of their own, as they end the window or need work to be under way.
	others := []string{"Quit", "Close the tab", "Cancel slow work"}
	for i, c := range u.menus.commands {
		u.press("Ctrl+Down", "Ctrl+Down", "Ctrl+Up", "Ctrl+Up", "Ctrl+Down", "Alt+Left", "Alt+S", "Alt+C", "Ctrl+F")
		u.write("from")
		u.press("Escape", "Alt+B", "Home")
		switch c.label {
		case "Forward":
			u.press("Alt+Left")
		case "To the banner", "To the callee":
			u.press("Alt+F", "Ctrl+Down")
		}
		if !slices.Contains(others, c.label) {
			try(c.label, u.menus.items[i].Action)
		}
	}
	for pane, row := range map[panes.ID]string{
		panes.Threads: "transfer", panes.Frames: "transfer", panes.Source: "from.", panes.Disassembly: "▶", panes.Memory: "▶",
		panes.Modules: "bank debug", panes.Variables: "from ", panes.Registers: "rsp",
	} {
		for i := 0; ; i++ {
			u.click(panes.Threads, "rent")
			u.do(func() { u.act(func() { u.model.Session().Memory.Input = "$sp"; u.model.Session().Memory.GoToTyped() }) })
			u.do(func() { u.act(func() { u.visit(pane) }) })
			l := u.listOf(pane)
			u.click(pane, row)
			if pane == panes.Source {
				u.clickAt(l, u.onText(l, "", row), primary)
			}
			actions := l.actions()
			if i == len(actions) {
				break
			} else if actions[i].Do != nil {
				try(actions[i].Label, func() { u.act(actions[i].Do) })
			}
		}
	}
}
