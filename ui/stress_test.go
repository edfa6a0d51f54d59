package ui

import (
	"image"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"cairn/app/target"
	"cairn/testdata/lab"
)

// TestRandomInput is worth running with -race. CAIRN_SEED chooses other inputs.
func TestRandomInput(t *testing.T) {
	paths := []string{
		lab.Crash(t, "small.c", "gcc -g -O2").Core, lab.Crash(t, "threads.cpp", "g++ -g -O2 -pthread", "40").Core, lab.Source("small.c"),
	}
	u := newUser(t, target.Target{Path: paths[1]})
	u.hasty = true
	random := rand.New(rand.NewChaCha8([32]byte([]byte(os.Getenv("CAIRN_SEED") + strings.Repeat(" ", 32)))))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	// What would reach beyond the test's own files, or start another program, is left out.
	harmless := slices.DeleteFunc(slices.Clone(u.menus.commands), func(c command) bool { return reachesOut(c.label) })
	for range 4000 {
		if p := u.model.Prompt; p != nil && reachesOut(p.Title) {
			u.press("Escape")
		}
		l := u.focusedList()
		if u.model.Prompt != nil {
			l = u.prompt.list
		} else if u.model.Session() != nil {
			l = u.desk.docks()[random.IntN(len(u.desk.docks()))].body()
		} else {
			u.open(pick(paths...))
			u.until(func() bool { return u.model.Jobs.Idle() || u.model.Session() != nil })
			continue
		}
		at := image.Pt(random.IntN(int(l.Size().Width)+1), random.IntN(min(int(l.Size().Height), 300)+1))
		switch choice := random.IntN(100); {
		case u.Canvas().Overlays().Top() != nil && u.model.Prompt == nil:
			u.press("Down", "Return") // A row's menu.
		case choice < 4:
			u.dragIn(l, at, image.Pt(random.IntN(900)-100, random.IntN(900)-100))
		case choice < 8:
			u.pointAt(l, at)
		case choice < 11:
			u.holding = fyne.KeyModifier(random.IntN(4))
			u.clicksAt(l, at, desktop.MouseButtonPrimary, 1+random.IntN(3))
			u.holding = 0
		case choice < 30:
			u.clickAt(l, at, desktop.MouseButtonPrimary)
		case choice < 32:
			u.clickAt(l, at, desktop.MouseButtonSecondary)
		case choice < 68:
			u.press(pick("Up", "Down", "Down", "Left", "Right", "Right", "Home", "End", "Prior", "Next", "Return", "Tab", "Escape", "Delete", "Space",
				"Shift+Down", "Shift+Right", "Shift+End", "F2"))
		case choice < 76:
			u.write(pick("job", "0x", "*", "1", `"`, "/", "->", "é\u202e"))
		case choice < 79:
			u.do(func() {
				l.self.(fyne.Scrollable).Scrolled(&fyne.ScrollEvent{Scrolled: fyne.NewDelta(0, float32(random.IntN(400)-200))})
			})
		case choice < 80:
			u.do(func() { u.Resize(fyne.NewSize(float32(640+random.IntN(600)), float32(400+random.IntN(400)))) })
		case choice < 82 && len(u.model.Tabs) < 4:
			u.open(pick(paths...))
		case choice < 85:
			u.do(func() { u.act(u.model.Cancel) })
		default:
			u.do(func() { u.menus.run(harmless[random.IntN(len(harmless))]) })
		}
	}
	u.closeAll()
	u.do(func() { u.act(func() { u.model.Dismiss(); u.model.Open(paths[0]) }) })
	u.expect("the title afterwards", u.Title(), "small: SIGSEGV")
}

func reachesOut(label string) bool {
	return slices.ContainsFunc([]string{"open a", "choose", "attach", "editor", "symbols", "debuginfod", "locate", "quit", "commands", "theme", " text"},
		func(word string) bool { return strings.Contains(strings.ToLower(label), word) })
}

// holdings is what a process has of the things that can leak.
type holdings struct{ heap, mappings, descriptors, goroutines int }

func measure(t *testing.T) holdings {
	runtime.GC()
	runtime.GC()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	maps, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		t.Fatal(err)
	}
	descriptors, _ := os.ReadDir("/proc/self/fd")
	return holdings{int(memory.HeapAlloc), strings.Count(string(maps), " /"), len(descriptors), runtime.NumGoroutine()}
}

func TestOpeningAndClosingLeaksNothing(t *testing.T) {
	core := lab.Crash(t, "threads.cpp", "g++ -g -O2 -pthread", "40").Core
	u := newUser(t, target.Target{})
	round := func() {
		u.open(core)
		u.expect("the title", u.Title(), "threads: SIGABRT")
		u.press("Alt+T", "Down", "Alt+G", "F5", "Ctrl+W")
	}
	for range 3 {
		round()
	}
	before := measure(t)
	for range 100 {
		round()
	}
	after := measure(t)
	t.Logf("before %+v, after %+v", before, after)
	// One snapshot of this core holds more than the slack, so a hundred cannot hide in it.
	const slack = 2 << 20
	if after.heap > before.heap+slack || after.mappings > before.mappings || after.descriptors > before.descriptors || after.goroutines > before.goroutines+2 {
		t.Error("something leaks")
	}
}
