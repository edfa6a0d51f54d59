package ui

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"cairn/app/browse"
)

// need is what must be open for a command to make sense.
type need int

const (
	nothing need = iota
	snapshot
	process
)

// command is one thing that the menus, the keys and the list of commands all offer. An empty one is a separator.
type command struct {
	label string
	key   desktop.CustomShortcut
	need  need
	do    func()
}

type menu struct {
	title    string
	commands []command
}

func keyWith(modifier fyne.KeyModifier) func(fyne.KeyName) desktop.CustomShortcut {
	return func(name fyne.KeyName) desktop.CustomShortcut {
		return desktop.CustomShortcut{KeyName: name, Modifier: modifier}
	}
}

func (w *window) commands() []menu {
	m, none := w.model, desktop.CustomShortcut{}
	bare, alt := keyWith(0), keyWith(fyne.KeyModifierAlt)
	ctrl, ctrlShift := keyWith(fyne.KeyModifierControl), keyWith(fyne.KeyModifierControl|fyne.KeyModifierShift)
	in := func(do func(*browse.Session)) func() { return func() { w.withSession(do) } }
	by := func(step func(*browse.Session, int), amount int) func() {
		return in(func(s *browse.Session) { step(s, amount) })
	}
	onRow := func(do func(*list)) func() { return func() { do(w.focusedList()) } }
	view := func(pane browse.Pane, key fyne.KeyName) command {
		return command{describe(pane).title, alt(key), snapshot, func() { w.visit(pane) }}
	}
	theme := func(name string) func() { return w.restyle(func(s *browse.Settings) { s.Theme = name }) }
	zoom := func(by float32) func() { return w.restyle(func(s *browse.Settings) { s.Zoom += by }) }
	return []menu{
		{"File", []command{
			{"Open a core or a folder…", ctrl("O"), nothing, m.AskOpen},
			{"Attach to a process…", ctrlShift("A"), nothing, m.AskAttach},
			{"Open the demo", none, nothing, m.OpenDemo},
			{"Start page", ctrl("T"), nothing, func() { m.Show(nil) }},
			{},
			{"New snapshot", bare(fyne.KeyF5), snapshot, in((*browse.Session).Renew)},
			{"Full snapshot…", none, process, in((*browse.Session).AskFull)},
			{"Save as a core…", ctrl("S"), process, in((*browse.Session).AskSave)},
			{},
			{"Open in editor", ctrlShift("E"), snapshot, in((*browse.Session).OpenInEditor)},
			{"Choose an editor…", none, nothing, m.ChooseEditor},
			{"Locate the source file…", none, snapshot, in((*browse.Session).AskLocate)},
			{"Use a file or folder for symbols…", none, snapshot, in((*browse.Session).AskSymbols)},
			{"Download from debuginfod…", none, snapshot, in((*browse.Session).AskDownload)},
			{},
			{"Close the tab", ctrl("W"), nothing, func() { m.CloseTab(m.Current) }},
			{"Quit", ctrl("Q"), nothing, w.quit},
		}},
		{"Edit", []command{
			{"Copy the row", ctrl("C"), nothing, onRow((*list).copyRow)},
			{"Copy the stack", ctrlShift("C"), snapshot, in((*browse.Session).CopyStack)},
			{"Copy as a bug report", ctrlShift("B"), snapshot, in(func(s *browse.Session) { s.CopyReport(false) })},
			{"Copy as a bug report, with values", none, snapshot, in(func(s *browse.Session) { s.CopyReport(true) })},
			{},
			{"Show the whole row", bare(fyne.KeySpace), nothing, onRow((*list).showWhole)},
			{"Actions for the row…", alt(fyne.KeyReturn), nothing, onRow((*list).showActions)},
			{},
			{"Search all threads", ctrl("F"), snapshot, func() { w.visit(browse.Search) }},
			{"Evaluate or watch…", ctrl("E"), snapshot, in(func(s *browse.Session) { s.AskWatch("") })},
			{"Layout of a type…", ctrl("L"), snapshot, in(func(s *browse.Session) { s.AskLayout("") })},
		}},
		{"View", []command{
			view(browse.Threads, "T"), view(browse.Frames, "F"), view(browse.Variables, "V"),
			view(browse.Source, "S"), view(browse.Disassembly, "D"), view(browse.Memory, "M"), view(browse.Graph, "G"), view(browse.Modules, "O"),
			view(browse.CallSites, "C"), view(browse.Registers, "R"), view(browse.Frame, "I"),
			{"Only this pane, or all", ctrl("M"), snapshot, func() { w.desk.alone = !w.desk.alone }},
			{},
			{"Hexadecimal values", ctrl("H"), snapshot, in((*browse.Session).ToggleHex)},
			{"Raw values", ctrl("R"), snapshot, in((*browse.Session).ToggleRaw)},
			{},
			{"Larger text", ctrl(fyne.KeyEqual), nothing, zoom(0.1)},
			{"Smaller text", ctrl(fyne.KeyMinus), nothing, zoom(-0.1)},
			{"Light theme", none, nothing, theme("light")},
			{"Dark theme", none, nothing, theme("dark")},
			{"The desktop's theme", none, nothing, theme("")},
		}},
		{"Go", []command{
			{"Back", alt(fyne.KeyLeft), snapshot, by((*browse.Session).Retrace, -1)},
			{"Forward", alt(fyne.KeyRight), snapshot, by((*browse.Session).Retrace, 1)},
			{},
			{"To the callee", ctrl(fyne.KeyUp), snapshot, by((*browse.Session).StepFrame, -1)},
			{"To the caller", ctrl(fyne.KeyDown), snapshot, by((*browse.Session).StepFrame, 1)},
			{"To the next evidence", bare(fyne.KeyF8), snapshot, in((*browse.Session).NextEvidence)},
			{"To the banner", alt("B"), snapshot, func() { w.visit(browse.Banner) }},
			{"Map of memory", ctrlShift("M"), snapshot, in((*browse.Session).ShowRegions)},
			{"Find the typed pointer in memory", ctrlShift("F"), snapshot, in((*browse.Session).FindTyped)},
			{"Unwind from here…", ctrl("U"), snapshot, in((*browse.Session).AskUnwind)},
			{},
			{"Next tab", ctrl(fyne.KeyPageDown), nothing, func() { m.StepTab(1) }},
			{"Previous tab", ctrl(fyne.KeyPageUp), nothing, func() { m.StepTab(-1) }},
			{"Cancel slow work", bare(fyne.KeyEscape), nothing, m.Cancel},
		}},
		{"Help", []command{
			{"All commands and their keys…", bare(fyne.KeyF1), nothing, func() { w.menus.pick() }},
			{"About Cairn", none, nothing, m.About},
		}},
	}
}

// restyle gives the action of changing the theme or its size.
func (w *window) restyle(change func(*browse.Settings)) func() {
	return func() {
		w.model.Remember(change)
		clear(w.look.faces)
		fyne.CurrentApp().Settings().SetTheme(w.look)
		w.SetMainMenu(w.menus.bar) // Only this has Fyne fit the content under a menu bar of another height.
	}
}

// focusedList gives the rows that the keyboard is in or over.
func (w *window) focusedList() *list {
	switch focused := w.wantsFocus(w.model.Session()).(type) {
	case *field:
		return focused.list
	case *graph:
		return &focused.list
	default:
		return focused.(*list)
	}
}
