package ui

import (
	"fmt"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"cairn/app/browse"
	"cairn/app/browse/panes"
	"cairn/app/browse/settings"
)

// need is what must be open for a command to make sense.
type need int

const (
	nothing   need = iota
	snapshots      // One, or a family of them.
	snapshot
	process
)

// command is one thing that the menus, the keys and the list of commands all offer. An empty one is a separator.
type command struct {
	label string
	key   desktop.CustomShortcut
	need  need
	do    func()
	on    func() bool // Of a switch or a choice.
	more  []command   // Of a submenu.
}

func cmd(label string, key desktop.CustomShortcut, need need, do func()) command {
	return command{label: label, key: key, need: need, do: do}
}

func submenu(label string, commands ...command) command { return command{label: label, more: commands} }

// ticked gives the command with a mark in its menu while something holds.
func (c command) ticked(on func() bool) command {
	c.on = on
	return c
}

func keyWith(modifier fyne.KeyModifier) func(fyne.KeyName) desktop.CustomShortcut {
	return func(name fyne.KeyName) desktop.CustomShortcut {
		return desktop.CustomShortcut{KeyName: name, Modifier: modifier}
	}
}

var (
	none        = desktop.CustomShortcut{}
	bare, shift = keyWith(0), keyWith(fyne.KeyModifierShift)
	alt, ctrl   = keyWith(fyne.KeyModifierAlt), keyWith(fyne.KeyModifierControl)
	ctrlShift   = keyWith(fyne.KeyModifierControl | fyne.KeyModifierShift)
)

type session = browse.Session

// in gives the action of doing something to the session.
func (w *window) in(do func(*session)) func() { return func() { w.withSession(do) } }

func (w *window) commands() []command {
	return []command{
		submenu("File", w.fileCommands()...), submenu("Edit", w.editCommands()...),
		submenu("View", w.viewCommands()...), submenu("Go", w.goCommands()...),
		submenu("Help",
			cmd("All commands and their keys…", bare(fyne.KeyF1), nothing, func() { w.menus.pick() }),
			cmd("About Cairn", none, nothing, w.about)),
	}
}

func (w *window) fileCommands() []command {
	m := w.model
	return []command{
		cmd("Open a core…", ctrl("O"), nothing, m.AskOpen),
		cmd("Open a folder of cores…", none, nothing, m.AskOpenFolder),
		cmd("Attach to a process…", ctrlShift("A"), nothing, m.AskAttach),
		cmd("Attach to a process and its descendants…", none, nothing, m.AskAttachTree),
		cmd("Open on another machine…", none, nothing, m.AskHost),
		cmd("Open the demo", none, nothing, m.OpenDemo),
		cmd("Start page", ctrl("T"), nothing, func() { m.Show(nil) }),
		{},
		cmd("New snapshot", bare(fyne.KeyF5), snapshots, m.Renew),
		cmd("Full snapshot…", none, process, w.in((*session).AskFull)),
		cmd("Save as a core…", ctrl("S"), process, w.in((*session).AskSave)),
		cmd("Save as a pack…", none, snapshot, w.in((*session).AskPack)),
		{},
		cmd("Open in editor", ctrlShift("E"), snapshot, w.in(func(s *session) { s.Source.OpenInEditor() })),
		cmd("Choose an editor…", none, nothing, m.ChooseEditor),
		{},
		cmd("Locate the source file…", none, snapshot, w.in(func(s *session) { s.Source.AskLocate() })),
		cmd("Use a file for symbols…", none, snapshot, w.in(func(s *session) { s.Files.AskSymbols() })),
		cmd("Use a folder for symbols…", none, snapshot, w.in(func(s *session) { s.Files.AskSymbolFolder() })),
		cmd("Use a natvis file…", none, snapshot, w.in(func(s *session) { s.Files.AskNatvis() })),
		cmd("List natvis entries", none, snapshot, w.in(func(s *session) { s.ShowNatvis() })),
		cmd("Download from debuginfod…", none, snapshot, w.in(func(s *session) { s.Files.AskDownload() })),
		{},
		cmd("Close the tab", ctrl("W"), nothing, func() { m.CloseTab(m.Current) }),
		cmd("Quit", ctrl("Q"), nothing, w.quit),
	}
}

func (w *window) editCommands() []command {
	onRow := func(do func(*list)) func() { return func() { do(w.focusedList()) } }
	return []command{
		cmd("Copy", ctrl("C"), nothing, onRow((*list).copySelection)),
		cmd("Select all", ctrl("A"), nothing, onRow(func(l *list) { l.model.SelectAll() })),
		cmd("Copy the stack", ctrlShift("C"), snapshot, w.in(func(s *session) { s.Frames.CopyStack() })),
		cmd("Copy as a bug report", ctrlShift("B"), snapshot, w.in(func(s *session) { s.CopyReport(false) })),
		cmd("Copy as a bug report, with values", none, snapshot, w.in(func(s *session) { s.CopyReport(true) })),
		{},
		cmd("Find in this pane", ctrl("F"), snapshot, w.find),
		cmd("Find the next", bare(fyne.KeyF3), snapshot, func() { w.desk.centre.findNext(1) }),
		cmd("Find the one before", shift(fyne.KeyF3), snapshot, func() { w.desk.centre.findNext(-1) }),
		cmd("Search all threads", ctrlShift("F"), snapshot, func() { w.visit(panes.Search) }),
		{},
		cmd("Add a watch", ctrl("E"), snapshot, w.in(func(s *session) { s.Variables.EditNewWatch(s.Source.SelectedExpression()) })),
		cmd("Show the value at the caret", none, snapshot, w.in(func(s *session) { s.Source.PeekAtCaret() })),
		cmd("Layout of a type…", ctrl("L"), snapshot, w.in(func(s *session) { s.Variables.AskLayout("") })),
		{},
		cmd("Show the whole row", bare(fyne.KeySpace), nothing, onRow((*list).showWhole)),
		cmd("Actions for the row…", alt(fyne.KeyReturn), nothing, onRow((*list).showActions)),
	}
}

func (w *window) viewCommands() []command {
	chosen := &w.model.Settings
	visit := func(pane panes.ID, key fyne.KeyName) command {
		return cmd(describe(pane).title, alt(key), snapshot, func() { w.visit(pane) })
	}
	style := func(label string, key fyne.KeyName, option func(*session) *bool) command {
		on := func() bool { return w.model.Session() != nil && *option(w.model.Session()) }
		return cmd(label, ctrl(key), snapshot, w.in(func(s *session) { s.Toggle(option(s)) })).ticked(on)
	}
	setting := func(label string, option func(*settings.Settings) *bool) command {
		return cmd(label, none, nothing, w.toggle(option)).ticked(func() bool { return *option(chosen) })
	}
	tabs := func(width int) command {
		choose := func() { w.model.Configure(func(s *settings.Settings) { s.TabWidth = width }) }
		return cmd(fmt.Sprintf("Tabs %d wide", width), none, nothing, choose).ticked(func() bool { return chosen.TabWidth == width })
	}
	theme := func(label, name string) command {
		choose := w.restyle(func(s *settings.Settings) { s.Theme = name })
		return cmd(label, none, nothing, choose).ticked(func() bool { return chosen.Theme == name })
	}
	zoom := func(by float32) func() { return w.restyle(func(s *settings.Settings) { s.Zoom += by }) }
	return []command{
		submenu("Panes",
			visit(panes.Threads, "T"), visit(panes.Frames, "F"), visit(panes.Variables, "V"), command{},
			visit(panes.Source, "S"), visit(panes.Disassembly, "D"), visit(panes.Memory, "M"), visit(panes.Heap, "H"),
			visit(panes.Graph, "G"), visit(panes.Descriptors, "L"), visit(panes.Modules, "O"),
			command{}, visit(panes.CallSites, "C"), visit(panes.Registers, "R"), visit(panes.Frame, "I")),
		cmd("Only this pane", ctrl("M"), snapshot, func() { w.desk.alone = !w.desk.alone }).ticked(func() bool { return w.desk.alone }),
		{},
		style("Hexadecimal values", "H", func(s *session) *bool { return &s.Style.Hex }),
		style("Raw values", "R", func(s *session) *bool { return &s.Style.Raw }),
		setting("Arguments in Frames", arguments),
		setting("Intel syntax", intel),
		cmd("Bytes in Memory", none, snapshot, w.in(func(s *session) { s.Memory.ToggleGrid() })).
			ticked(func() bool { return w.model.Session() != nil && w.model.Session().Memory.Grid }),
		submenu("Tabs in source", tabs(2), tabs(4), tabs(8)),
		{},
		cmd("Larger text", ctrl(fyne.KeyEqual), nothing, zoom(0.1)),
		cmd("Smaller text", ctrl(fyne.KeyMinus), nothing, zoom(-0.1)),
		submenu("Theme", theme("Light theme", "light"), theme("Dark theme", "dark"), theme("The desktop's theme", "")),
	}
}

func (w *window) goCommands() []command {
	m := w.model
	return []command{
		cmd("Back", alt(fyne.KeyLeft), snapshot, w.in(func(s *session) { s.Retrace(-1) })),
		cmd("Forward", alt(fyne.KeyRight), snapshot, w.in(func(s *session) { s.Retrace(1) })),
		{},
		cmd("To the definition", bare(fyne.KeyF12), snapshot, w.in(func(s *session) { s.Source.GoToDefinition() })),
		cmd("To a line…", ctrl("G"), snapshot, w.in(func(s *session) { s.Source.AskLine() })),
		cmd("To the frame's line", alt(fyne.KeyHome), snapshot, w.in(func(s *session) { s.Source.ShowOwnLine() })),
		{},
		cmd("To the callee", ctrl(fyne.KeyUp), snapshot, w.in(func(s *session) { s.StepFrame(-1) })),
		cmd("To the caller", ctrl(fyne.KeyDown), snapshot, w.in(func(s *session) { s.StepFrame(1) })),
		cmd("To the next evidence", bare(fyne.KeyF8), snapshot, w.in(func(s *session) { s.Banner.NextEvidence() })),
		cmd("To the banner", alt("B"), snapshot, func() { w.visit(panes.Banner) }),
		{},
		cmd("Map of memory", ctrlShift("M"), snapshot, w.in(func(s *session) { s.Memory.ToggleRegions() })),
		cmd("Find the typed pointer in memory", none, snapshot, w.in(func(s *session) { s.Memory.FindTyped() })),
		cmd("Unwind from here…", ctrl("U"), snapshot, w.in(func(s *session) { s.Frames.AskUnwind() })),
		{},
		cmd("Next tab", ctrl(fyne.KeyPageDown), nothing, func() { m.StepTab(1) }),
		cmd("Previous tab", ctrl(fyne.KeyPageUp), nothing, func() { m.StepTab(-1) }),
		cmd("Cancel slow work", bare(fyne.KeyEscape), nothing, m.Cancel),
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
