package browse

import (
	"os"
	"path/filepath"
	"slices"

	"cairn/engine"
)

// mostCrashesListed keeps the start page to one screen. The rest open by path.
const mostCrashesListed = 30

func (w *Workspace) fillStart() {
	page := &w.start
	page.Title, page.Caption = "Cairn", "Threads, frames and variables of a core or a running process"
	command := func(label, hint, keys string, do func()) Row {
		return Row{Cells: []Cell{(Link | Prose).Cell(label), (Dim | Prose).Cell(hint), (Dim | Prose).Cell(keys)}, Open: do}
	}
	commands := []Row{
		command("Open a core…", "or a folder of them, or drop one anywhere", "Ctrl+O", w.AskOpen),
		command("Attach to a process…", "It is paused only while it is copied", "Ctrl+Shift+A", w.AskAttach),
		command("Open the demo", "A small crash in optimised code", "", w.OpenDemo),
	}
	if page.Len() == 0 {
		page.showRows(commands...)
		page.Cursor = 0
	}
	recent := w.Settings.Recent
	w.crew.start(&page.work, "", func(*task) func() {
		rows := slices.Concat(commands, w.recentRows(recent), w.crashRows())
		return func() { page.keepRows(rows) }
	})
}

func (w *Workspace) recentRows(paths []string) (rows []Row) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			row := w.coreRow(path, filepath.Base(path), filepath.Dir(path), info.ModTime().Format(timeLayout))
			row.Remove = func() {
				w.Remember(func(s *Settings) { s.Recent = without(s.Recent, path) })
				w.fillStart()
			}
			row.Actions = func() []Action { return []Action{{"Forget this file", row.Remove}} }
			rows = append(rows, row)
		}
	}
	if rows == nil {
		return nil
	}
	return append([]Row{{Inert: true}, heading("Recent")}, rows...)
}

func (w *Workspace) coreRow(path, name, detail, aside string) Row {
	return Row{
		Cells: []Cell{(Link | Prose).Cell(name), (Dim | Prose).Cell(detail), (Dim | Prose).Cell(aside)},
		Open:  func() { w.Open(path) }, whole: path,
	}
}

func (w *Workspace) crashRows() []Row {
	rows := []Row{{Inert: true}, heading("Crashes on this machine")}
	crashes := engine.RecentCrashes()
	for _, crash := range crashes[:min(len(crashes), mostCrashesListed)] {
		rows = append(rows, w.coreRow(crash.Path, crash.Program, crash.Signal, crash.Time.Format(timeLayout)))
	}
	if len(crashes) == 0 {
		rows = append(rows, inert(note(Dim, engine.WhereCoresGo())))
	}
	return rows
}
