package ui

import (
	"os"
	"path/filepath"
	"testing"

	"cairn/app/browse/panes"
)

func TestANatvisFileIsDroppedEditedAndForgotten(t *testing.T) {
	u := openCrash(t, "types/own.cpp", "g++ -g")
	path := filepath.Join(t.TempDir(), "own.natvis")
	save := func(display string) {
		text := `<AutoVisualizer><Type Name="All"><DisplayString>` + display + `</DisplayString></Type></AutoVisualizer>`
		if err := os.WriteFile(path+".new", []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := os.Rename(path+".new", path); err != nil {
			t.Fatal(err)
		}
	}
	save("at {point.x}")
	u.open(path)
	u.see(panes.Variables, "kept at 1")

	before := u.model.Session().Snapshot
	save("at {point.nowhere}")
	u.until(func() bool { return u.model.Session().Snapshot != before && u.model.Jobs.Idle() })
	u.see(panes.Variables, "kept {numbers")
	u.command("List natvis entries")
	u.unfold(panes.Modules, "own.natvis 0 used, 1 not fitting, of 1")
	u.unfold(panes.Modules, "All line 1 does not fit")
	u.see(panes.Modules, "not used for All: DisplayString: nowhere")

	u.click(panes.Modules, "own.natvis 0 used")
	u.choose("stop using")
	u.seeNo(panes.Modules, "own.natvis")
}
