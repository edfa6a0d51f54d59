package ui

import (
	"fmt"
	"path/filepath"
	"testing"

	"fyne.io/fyne/v2/driver/desktop"

	"cairn/app/browse/panes"
	"cairn/app/target"
	"cairn/testdata/lab"
)

func startFamily(t *testing.T) (parent, holder, waiter int) {
	running := lab.Start(t, lab.Build(t, "live/family.c", "gcc -g -pthread -w"), "3", filepath.Join(t.TempDir(), "lock"))
	if _, err := fmt.Sscan(running.Ask("ids"), &holder, new(int), new(int), &waiter); err != nil {
		t.Fatal(err)
	}
	return running.PID, holder, waiter
}

func TestAFamilysWaitLeadsToItsHolder(t *testing.T) {
	parent, holder, waiter := startFamily(t)
	u := newUser(t, target.Target{PID: parent, Tree: true})
	u.expect("the title", u.Title(), "family: 8 processes - Cairn")
	u.seeIn(&u.page.graph.list, "8 processes", "3 processes", "idle")
	at := u.seeIn(u.page.list, "3 ×*idle", fmt.Sprint("Process ", waiter, "*held by thread ", holder))
	u.do(func() { u.act(u.page.list.model.Row(at).Open) })
	u.expect("the title", u.Title(), fmt.Sprintf("family: process %d - Cairn", holder))
	u.seeCursor(panes.Frames, "hold")
	u.press("Ctrl+W")
	before := u.model.Family().Taken
	u.press("F5")
	if !u.model.Family().Taken.After(before) {
		t.Error("F5 took no new snapshots")
	}
}

func TestAnotherMachineAndItsPack(t *testing.T) {
	lab.InstallCairn(t, lab.Hosts(t), "")
	_, holder, _ := startFamily(t)
	u := newUser(t, target.Target{})
	u.command("another machine")
	u.write("web-1")
	u.press("Return")
	u.write(fmt.Sprint(holder))
	u.seeIn(u.prompt.list, fmt.Sprint(holder, " family"))
	u.press("Return")
	u.expect("the title", u.Title(), fmt.Sprintf("family: process %d on web-1 - Cairn", holder))
	u.press("F5")
	u.see(panes.Threads, "hold")
	if u.model.Session().Baseline == nil {
		t.Error("F5 took no new snapshot")
	}

	pack := filepath.Join(t.TempDir(), "hang.cairn")
	u.command("save as a pack")
	u.seeIn(u.prompt.list, "the program's memory")
	u.clickAt(u.prompt.list, u.on(u.prompt.list, "Save with the frames' sources"), desktop.MouseButtonPrimary)
	u.prompt.field.SetText("")
	u.write(pack)
	u.press("Return")
	u.expect("the message", u.model.Message, "Saved "+pack)
	u.open(pack)
	u.expect("the title", u.Title(), fmt.Sprintf("family: process %d - Cairn", holder))
	u.see(panes.Source, "pthread_mutex_lock(ledger)")
}
