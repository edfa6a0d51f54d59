package browse

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"cairn/engine"
)

func (s *Session) fillModules() {
	snapshot, filter := s.snapshot, parseQuery(s.Inputs[Modules])
	s.trees[Modules].plant(&s.crew, "Listing modules", func(context.Context) []*node {
		var needed, unread []*node
		for _, module := range snapshot.Modules() {
			switch status := module.Status(); {
			case !filter.matches(module.Path, module.BuildID, string(status)):
			case status == engine.Unread:
				unread = append(unread, s.moduleNode(module, status))
			default:
				needed = append(needed, s.moduleNode(module, status))
			}
		}
		if len(filter) > 0 {
			return slices.Concat(needed, unread)
		}
		nodes := []*node{section("Process", s.processNodes(snapshot))}
		if problems := snapshot.Problems(); len(problems) > 0 {
			nodes = append(nodes, section("Problems", noteNodes(Warning, problems)))
		}
		return append(nodes, section("Modules", slices.Concat(needed, unread)))
	})
}

// fact is a sentence that gives a name and its value, of which only the value is copied.
func fact(name, text string) *node {
	n := leaf(sentence((Dim | Prose).Span(name+"  "), Plain.Span(clip(text, longestRow))))
	n.name, n.whole = name, engine.Printable(text)
	return n
}

func (s *Session) processNodes(snapshot *engine.Snapshot) []*node {
	nodes := []*node{fact("Command line", snapshot.CommandLine), fact("Process", fmt.Sprintf("%d, on %s", snapshot.PID, snapshot.Arch.Name))}
	if snapshot.Path != "" {
		nodes = append(nodes, fact("Core", snapshot.Path))
	}
	title := Row{Cells: []Cell{(Dim | Prose).Cell("Environment, which may hold secrets")}}
	return append(nodes, &node{name: "Environment", Row: title, read: func(context.Context) (variables []*node) {
		for _, variable := range snapshot.Environment() {
			variables = append(variables, leaf(Row{Cells: []Cell{Plain.Cell(variable)}}))
		}
		return orNote(variables, "The snapshot holds none.")
	}})
}

func (s *Session) moduleNode(module *engine.Module, status engine.Status) *node {
	tone := Warning
	switch status {
	case engine.HasDebugInfo:
		tone = Quoted
	case engine.Unread:
		tone = Dim
	case engine.Missing, engine.Mismatch:
		tone = Danger
	}
	choose := Action{"Choose a file or folder for it…", s.AskSymbols}
	n := &node{name: module.Path, Row: Row{Cells: []Cell{Plain.Cell(module.Name), (tone | Prose).Cell(string(status)), Dim.Cell(module.Path)}}}
	n.Actions = func() []Action {
		return []Action{
			choose, {"Copy the build ID", func() { s.workspace.Copy("the build ID", module.BuildID) }},
			{"Show in Memory", func() { s.showMemory(module.Start) }},
		}
	}
	n.read = func(context.Context) []*node {
		nodes := []*node{fact("Build ID", cmp.Or(module.BuildID, "none")), fact("Mapped at", fmt.Sprint(module.Start, " to ", module.End))}
		for _, attempt := range module.Searched() {
			n := fact("Searched", attempt.Path)
			n.Cells[0] = append(n.Cells[0], (Dim | Prose).Span("  "+attempt.Outcome))
			nodes = append(nodes, n)
		}
		if module.Status() != engine.HasDebugInfo {
			nodes = append(nodes, leaf(offer(Dim, "", choose)))
		}
		return nodes
	}
	return n
}

// showModule opens a module's row in the Modules pane.
func (s *Session) showModule(module *engine.Module) {
	if t := s.trees[Modules]; module != nil {
		t.pointAt("Modules", module.Path)
		t.opened[t.cursor], s.Inputs[Modules], s.stale[Modules] = true, "", true
	}
	s.Visit(Modules)
}
