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

func TestAProofIsAClickAway(t *testing.T) {
	u := openCrash(t, "stacks/lostargs.c", "gcc -O2 -gdwarf-4 -gstrict-dwarf")
	u.click(panes.Frames, "indirect")
	u.click(panes.Variables, "small -9 on entry, from the code")
	u.choose("how the code proves")
	var lines []string
	for i := range u.model.Prompt.Len() {
		lines = append(lines, u.model.Prompt.Line(i))
	}
	u.expect("the title", u.model.Prompt.Title, "small = -9")
	u.expect("the proof", strings.Join(lines, "\n"), "mov $-0x9,%esi")
}

func TestACallWithoutALine(t *testing.T) {
	u := openCrash(t, "stacks/lines.cpp", "clang++ -O2 -g", "stages")
	u.click(panes.Frames, "stages")
	source := u.listOf(panes.Source).model
	if source.Notice == nil || !strings.Contains(text(source.Notice.Row(0)), "gives this code no line") {
		t.Error("Source does not say that the call has no line")
	}
	u.seeCursor(panes.Source, "24 APART void stages")
}
