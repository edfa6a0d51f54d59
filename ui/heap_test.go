package ui

import (
	"testing"

	"fyne.io/fyne/v2/driver/desktop"

	"cairn/app/browse/panes"
	"cairn/app/target"
	"cairn/testdata/lab"
)

func TestTheGuidesBannerLeadsToTheBlockAndItsOtherOwner(t *testing.T) {
	u := openCrash(t, "bugs/sessions.c", "gcc -g -O2")
	u.see(panes.Banner, "Probably a use after free*the global last_log points to it too")
	banner := u.listOf(panes.Banner)
	u.clickAt(banner, u.on(banner, "The block of 24 bytes"), desktop.MouseButtonPrimary)
	u.see(panes.Heap, "A block in use, of 24 bytes", "What points to it?", "the global cache[2]*session", "the global last_log*char")
}

func TestALargeHeapIsWalkedInTheBackground(t *testing.T) {
	u := newUser(t, target.Target{Path: lab.Crash(t, "heap/misuse.c", "gcc -w -g -O0", "show", "large").Core})
	u.see(panes.Variables, "gone*(freed)")
	u.click(panes.Variables, "gone")
	u.choose("points")
	u.see(panes.Memory, "▶*┌*freed, 72 bytes")
}

func TestTheHeapPaneShowsGroupsOwnersAndGrowth(t *testing.T) {
	running := lab.Start(t, lab.Build(t, "heap/owners.cpp", "g++ -g -O0"), "grow")
	u := newUser(t, target.Target{PID: running.PID})
	u.press("Alt+H")
	u.see(panes.Heap, "In use: *Probably leaked", "malloc's arenas", "Lost*leaked of 100 blocks")
	running.Ask("")
	u.press("F5")
	u.see(panes.Heap, "Grown since the last snapshot", "+12.0 kB*Circle*30 → 530 blocks")

	u.write("circle")
	u.unfold(panes.Heap, "Circle")
	u.unfold(panes.Heap, "0x*radius = 2.5")
	u.unfold(panes.Heap, "Why is this alive?")
	u.see(panes.Heap, "the global shapes", "[0] of the std::unique_ptr<Shape>[]")
}

func TestTheHeapPaneAsksForAFullSnapshot(t *testing.T) {
	u := newUser(t, target.Target{PID: lab.Start(t, lab.Build(t, "heap/waits.c", "gcc -g"), "large").PID})
	u.press("Alt+H")
	u.see(panes.Heap, "cannot be counted*Take a full snapshot")
	u.seeNo(panes.Heap, "In use")
}
