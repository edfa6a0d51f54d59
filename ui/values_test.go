package ui

import (
	"strings"
	"testing"

	"cairn/app/browse/panes"
)

func TestActionsKnowWhatAValueIs(t *testing.T) {
	u := openCrash(t, "values/hidden.cpp", "g++ -g")
	u.click(panes.Frames, "main")
	u.unfold(panes.Variables, "p 0x*int")
	u.click(panes.Variables, "p 42 int")
	u.choose("watch")
	u.seeCursor(panes.Variables, "p 42 int")
	u.press("Ctrl+C")
	u.expect("the watch", u.clipboard(), "*p  42")

	u.press("Ctrl+H")
	offersToFollow := func(row string) bool {
		u.click(panes.Variables, row)
		for _, action := range u.listOf(panes.Variables).model.Current().Actions() {
			if strings.Contains(action.Label, "points to") {
				return true
			}
		}
		return false
	}
	if offersToFollow("answer 0x2a") || !offersToFollow("at 0x") {
		t.Error("what is offered as a pointer is not just the pointer")
	}
	u.press("Ctrl+H")

	u.click(panes.Variables, "point {x = 1}")
	u.choose("find this value")
	u.see(panes.Search, "point = {x = 1} main", "1 result")
}
