package panes

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"cairn/app/browse/view"
	"cairn/app/prose"
	"cairn/engine"
)

// modulesPane lists the process, its problems, and its modules with the places searched for them.
type modulesPane struct {
	*Pane
	tree   *view.Tree
	files  Files
	memory *MemoryPane
	edit   func(path string, line int)
}

func (p *modulesPane) load() {
	snapshot, filter := p.selection.Snapshot, view.ParseQuery(p.Input)
	p.tree.Load("Listing modules", func(context.Context) []*view.Node {
		var ranked [2][]*view.Node
		for _, module := range snapshot.Modules() {
			if status := module.Status(); filter.Matches(module.Path, module.BuildID, string(status)) {
				rank := view.Rank(status != engine.Unread)
				ranked[rank] = append(ranked[rank], p.node(module, status))
			}
		}
		if len(filter) > 0 {
			return slices.Concat(ranked[:]...)
		}
		nodes := []*view.Node{view.Section("Process", processNodes(snapshot))}
		var problems []string
		for _, problem := range windowProblems(snapshot) {
			problems = append(problems, problem.Text)
		}
		if len(problems) > 0 {
			nodes = append(nodes, view.Section("Problems", view.Warnings(problems)))
		}
		if files := snapshot.Natvis(); len(files) > 0 {
			nodes = append(nodes, view.Section(natvisSection, p.natvisNodes(files)))
		}
		return append(nodes, view.Section("Modules", slices.Concat(ranked[:]...)))
	})
}

// fact is a sentence that gives a name and its value, of which only the value is copied.
func fact(name, text string) *view.Node {
	row := view.Sentence(view.Dim.Prose(name+"  "), view.Plain.Span(prose.Clip(text, view.LongestRow)))
	row.Whole = engine.Printable(text)
	return &view.Node{Name: name, Row: row}
}

func processNodes(snapshot *engine.Snapshot) []*view.Node {
	process := fmt.Sprint(snapshot.PID, ", on ", snapshot.Arch.Name)
	nodes := []*view.Node{fact("Command line", snapshot.CommandLine), fact("Process", process)}
	if snapshot.Path != "" {
		nodes = append(nodes, fact("Core", snapshot.Path))
	}
	title := view.Columns(view.Dim.ProseCell("Environment, which may hold secrets"))
	return append(nodes, &view.Node{Name: "Environment", Row: title, Read: func(context.Context) (variables []*view.Node) {
		for _, variable := range snapshot.Environment() {
			variables = append(variables, &view.Node{Row: view.Columns(view.Plain.Cell(variable))})
		}
		return view.OrRemark(variables, "The snapshot holds none.")
	}})
}

var statusTones = map[engine.Status]view.Style{
	engine.HasDebugInfo: view.Quoted, engine.Unread: view.Dim, engine.Missing: view.Danger, engine.Mismatch: view.Danger,
}

func (p *modulesPane) node(module *engine.Module, status engine.Status) *view.Node {
	tone, choose := cmp.Or(statusTones[status], view.Warning), view.Do("Choose a file or folder for it…", p.files.AskSymbols)
	row := view.Columns(view.Plain.Cell(module.Name), tone.ProseCell(string(status)), view.Dim.Cell(module.Path))
	copyID, copyPath := p.dialogs.CopyAction("the build ID", module.BuildID), p.dialogs.CopyAction("the path", engine.Printable(module.Path))
	row.Actions = view.Actions(choose, view.Do("Show in Memory", p.memory.link(module.Start)), view.Action{}, copyPath, copyID)
	return &view.Node{Name: module.Path, Row: row, Read: func(context.Context) []*view.Node {
		extent := fmt.Sprint(module.Start, " to ", module.End)
		nodes := []*view.Node{fact("Build ID", cmp.Or(module.BuildID, "none")), fact("Mapped at", extent)}
		for _, attempt := range module.Searched() {
			n := fact("Searched", attempt.Path)
			n.Cells[0] = append(n.Cells[0], view.Dim.Prose("  "+attempt.Outcome))
			nodes = append(nodes, n)
		}
		if module.Status() != engine.HasDebugInfo {
			nodes = append(nodes, &view.Node{Row: view.Offer(view.Dim, "", choose)})
		}
		return nodes
	}}
}

// show goes to the pane, and opens the row that some names lead to.
func (p *modulesPane) show(names ...string) {
	p.tree.Seek(true, names...)
	p.Input = ""
	p.reopen()
}

func (p *modulesPane) showModule(module *engine.Module) {
	if module == nil {
		p.layout.Visit(Modules)
	} else {
		p.show("Modules", module.Path)
	}
}
