package ui

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"cairn/app/browse"
	"cairn/app/browse/panes"
	"cairn/app/browse/settings"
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
	type session = browse.Session
	m, none := w.model, desktop.CustomShortcut{}
	bare, alt := keyWith(0), keyWith(fyne.KeyModifierAlt)
	ctrl, ctrlShift := keyWith(fyne.KeyModifierControl), keyWith(fyne.KeyModifierControl|fyne.KeyModifierShift)
	in := func(do func(*session)) func() { return func() { w.withSession(do) } }
	onRow := func(do func(*list)) func() { return func() { do(w.focusedList()) } }
	visit := func(pane panes.ID, key fyne.KeyName) command {
		return command{describe(pane).title, alt(key), snapshot, func() { w.visit(pane) }}
	}
	theme := func(name string) func() { return w.restyle(func(s *settings.Settings) { s.Theme = name }) }
	zoom := func(by float32) func() { return w.restyle(func(s *settings.Settings) { s.Zoom += by }) }
	return []menu{
		{"File", []command{
			{"Open a core or a folder…", ctrl("O"), nothing, m.AskOpen},
			{"Attach to a process…", ctrlShift("A"), nothing, m.AskAttach},
			{"Open the demo", none, nothing, m.OpenDemo},
			{"Start page", ctrl("T"), nothing, func() { m.Show(nil) }},
			{},
			{"New snapshot", bare(fyne.KeyF5), snapshot, in((*session).Renew)},
			{"Full snapshot…", none, process, in((*session).AskFull)},
			{"Save as a core…", ctrl("S"), process, in((*session).AskSave)},
			{},
			{"Open in editor", ctrlShift("E"), snapshot, in(func(s *session) { s.Source.OpenInEditor() })},
			{"Choose an editor…", none, nothing, m.ChooseEditor},
			{"Locate the source file…", none, snapshot, in(func(s *session) { s.Source.AskLocate() })},
			{"Use a file or folder for symbols…", none, snapshot, in(func(s *session) { s.Files.AskSymbols() })},
			{"Download from debuginfod…", none, snapshot, in(func(s *session) { s.Files.AskDownload() })},
			{},
			{"Close the tab", ctrl("W"), nothing, func() { m.CloseTab(m.Current) }},
			{"Quit", ctrl("Q"), nothing, w.quit},
		}},
		{"Edit", []command{
			{"Copy the row", ctrl("C"), nothing, onRow((*list).copyRow)},
			{"Copy the stack", ctrlShift("C"), snapshot, in(func(s *session) { s.Frames.CopyStack() })},
			{"Copy as a bug report", ctrlShift("B"), snapshot, in(func(s *session) { s.CopyReport(false) })},
			{"Copy as a bug report, with values", none, snapshot, in(func(s *session) { s.CopyReport(true) })},
			{},
			{"Show the whole row", bare(fyne.KeySpace), nothing, onRow((*list).showWhole)},
			{"Actions for the row…", alt(fyne.KeyReturn), nothing, onRow((*list).showActions)},
			{},
			{"Search all threads", ctrl("F"), snapshot, func() { w.visit(panes.Search) }},
			{"Evaluate or watch…", ctrl("E"), snapshot, in(func(s *session) { s.Variables.AskWatch("") })},
			{"Layout of a type…", ctrl("L"), snapshot, in(func(s *session) { s.Variables.AskLayout("") })},
		}},
		{"View", []command{
			visit(panes.Threads, "T"), visit(panes.Frames, "F"), visit(panes.Variables, "V"),
			visit(panes.Source, "S"), visit(panes.Disassembly, "D"), visit(panes.Memory, "M"),
			visit(panes.Graph, "G"), visit(panes.Modules, "O"),
			visit(panes.CallSites, "C"), visit(panes.Registers, "R"), visit(panes.Frame, "I"),
			{"Only this pane, or all", ctrl("M"), snapshot, func() { w.desk.alone = !w.desk.alone }},
			{},
			{"Hexadecimal values", ctrl("H"), snapshot, in(func(s *session) { s.Toggle(&s.Style.Hex) })},
			{"Raw values", ctrl("R"), snapshot, in(func(s *session) { s.Toggle(&s.Style.Raw) })},
			{},
			{"Larger text", ctrl(fyne.KeyEqual), nothing, zoom(0.1)},
			{"Smaller text", ctrl(fyne.KeyMinus), nothing, zoom(-0.1)},
			{"Light theme", none, nothing, theme("light")},
			{"Dark theme", none, nothing, theme("dark")},
			{"The desktop's theme", none, nothing, theme("")},
		}},
		{"Go", []command{
			{"Back", alt(fyne.KeyLeft), snapshot, in(func(s *session) { s.Retrace(-1) })},
			{"Forward", alt(fyne.KeyRight), snapshot, in(func(s *session) { s.Retrace(1) })},
			{},
			{"To the callee", ctrl(fyne.KeyUp), snapshot, in(func(s *session) { s.StepFrame(-1) })},
			{"To the caller", ctrl(fyne.KeyDown), snapshot, in(func(s *session) { s.StepFrame(1) })},
			{"To the next evidence", bare(fyne.KeyF8), snapshot, in(func(s *session) { s.Banner.NextEvidence() })},
			{"To the banner", alt("B"), snapshot, func() { w.visit(panes.Banner) }},
			{"Map of memory", ctrlShift("M"), snapshot, in(func(s *session) { s.Memory.ToggleRegions() })},
			{"Find the typed pointer in memory", ctrlShift("F"), snapshot, in(func(s *session) { s.Memory.FindTyped() })},
			{"Unwind from here…", ctrl("U"), snapshot, in(func(s *session) { s.Frames.AskUnwind() })},
			{},
			{"Next tab", ctrl(fyne.KeyPageDown), nothing, func() { m.StepTab(1) }},
			{"Previous tab", ctrl(fyne.KeyPageUp), nothing, func() { m.StepTab(-1) }},
			{"Cancel slow work", bare(fyne.KeyEscape), nothing, m.Cancel},
		}},
		{"Help", []command{
			{"All commands and their keys…", bare(fyne.KeyF1), nothing, func() { w.menus.pick() }},
			{"About Cairn", none, nothing, w.about},
		}},
	}
}

// restyle gives the action of changing the theme or its size.
func (w *window) restyle(change func(*settings.Settings)) func() {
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

func (w *window) about() {
	w.model.Confirm("Cairn "+fyne.CurrentApp().Metadata().Version, "A stack browser for Linux cores and live processes. "+
		"It only reads: it never writes to a target, and runs nothing found in one.")
}
