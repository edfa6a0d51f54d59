package ui

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cairn/app/browse/panes"
	"cairn/app/browse/view"
	"cairn/app/target"
	"cairn/testdata/lab"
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

func TestSearchReachesBasesAndLateMembers(t *testing.T) {
	folder, members := t.TempDir(), ""
	for i := range 100 {
		members += fmt.Sprintf("int m%d = %d;", i, 7000+i)
	}
	program := "struct Root { int id = 4242; }; struct Base : Root {}; struct Wide : Base {" + members + "};\n" +
		"int tally_b = 5; int f() { static int tally_a = 4; return tally_a; }\n" +
		"void use(Wide *wide) { __builtin_trap(); }\nint main() { use(new Wide); }\n"
	if err := os.WriteFile(filepath.Join(folder, "wide.cpp"), []byte(program), 0o600); err != nil {
		t.Fatal(err)
	}
	lab.Run(t, folder, "g++", "-g", "-o", "wide", "wide.cpp")
	u := newUser(t, target.Target{Path: lab.Dump(t, filepath.Join(folder, "wide"))})
	for typed, want := range map[string]string{"id=4242": "wide->id = 4242 use", "7099": "wide->m99 = 7099 use"} {
		u.press("Ctrl+Shift+F")
		u.write(typed)
		u.see(panes.Search, want, "1 result. Values are searched one level deep")
	}
	u.press("Ctrl+Shift+F")
	u.write("tally")
	u.see(panes.Search, "tally_b = 5", "tally_a")
}

func TestTheFirstWatchToBeTypedMayHaveText(t *testing.T) {
	u := openSmall(t)
	u.click(panes.Variables, "request")
	u.choose("watch")
	u.press("F2")
	u.write("->id")
	u.expect("the watch", u.desk.editor.field.Text, "request->id")
}

func TestEscapeInTheFieldCancelsASearch(t *testing.T) {
	u := openSmall(t)
	u.press("Ctrl+Shift+F")
	u.listOf(panes.Search).model.Stream("Searching", "", func(ctx context.Context, _ func(view.Row) bool) { <-ctx.Done() })
	u.press("Escape")
	u.see(panes.Search, "Cancelled before the end")
}
