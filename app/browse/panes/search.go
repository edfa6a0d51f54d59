package panes

import (
	"context"
	"fmt"
	"strings"

	"cairn/app/browse/view"
	"cairn/app/ordered"
	"cairn/engine"
)

// searchPane finds places in every stack, then globals, then values.
type searchPane struct {
	*Pane
	values   *valueRows
	progress func(engine.Progress)
}

func (p *searchPane) find(text string) {
	p.Type(text)
	p.layout.Visit(Search)
}

func (p *searchPane) load() {
	text, snapshot := strings.TrimSpace(p.Input), p.selection.Snapshot
	if text == "" {
		p.Reset(view.Remark(view.Dim, "Finds functions, files and modules in every stack, then globals by name, "+
			"then the values of every frame's variables and their members. Type name=value for one variable."))
		return
	}
	ref, selected := p.selection.selected()
	p.Stream("Searching for "+text, func(ctx context.Context, found func(view.Row) bool) {
		groups := groupThreads(ctx, allThreads(snapshot))
		if strings.Contains(text, "=") || p.findPlaces(groups, text, found) && (!selected || p.findGlobals(ctx, ref, text, found)) {
			p.findValues(ctx, groups, newValueSearch(text, ref.style), found)
		}
	})
}

func (p *searchPane) findPlaces(groups []group, text string, found func(view.Row) bool) (goOn bool) {
	words := view.ParseQuery(text)
	for _, g := range groups {
		seen := map[*engine.Place]bool{}
		for i, place := range distinctFrames(g.stack) {
			if !seen[place] && words.Matches(describePlace(place)) && !found(p.row(g.threads, i, placeName(place), whereabouts(place))) {
				return false
			}
			seen[place] = true
		}
	}
	return true
}

func (p *searchPane) findGlobals(ctx context.Context, ref frameRef, text string, found func(view.Row) bool) (goOn bool) {
	for _, v := range ref.frame().FindGlobals(ctx, text) {
		row := view.Columns(view.Dim.Cell("global"), assignment(v.Name, v), view.Dim.Cell(v.Type))
		row.Open = func() { p.values.variables.AskWatch(v.Name) }
		row.Actions = func() []view.Action { return p.values.actions(v, v.Name) }
		if !found(row) {
			return false
		}
	}
	return true
}

func (p *searchPane) findValues(ctx context.Context, groups []group, search *valueSearch, found func(view.Row) bool) {
	const reportEvery = 64
	type result struct { // One that a recursion passes down is listed once.
		thread               *engine.Thread
		function, name, text string
	}
	batches, seen := searchOrder(groups), map[result]bool{}
	progress := engine.Progress{Task: "Searching values", Total: int64(len(batches))}
	defer p.progress(engine.Progress{Task: progress.Task, Finished: true})
	for _, matches := range ordered.Map(batches, func(b batch) []match { return search.in(ctx, b) }) {
		for _, m := range matches {
			r := result{m.frame.Stack.Thread, m.frame.Title(), m.name, known(m.value).Text}
			if !seen[r] && !found(p.row([]*engine.Thread{r.thread}, m.frame.Index, assignment(m.name, m.value), view.FoldTemplates(r.function))) {
				return
			}
			seen[r] = true
		}
		progress.Done++
		if ctx.Err() != nil {
			return
		} else if progress.Done%reportEvery == 0 {
			p.progress(progress)
		}
	}
}

func (p *searchPane) row(threads []*engine.Thread, frame int, what view.Cell, where string) view.Row {
	who := fmt.Sprintf("%d #%d", threads[0].ID, frame)
	if threads[0].Goroutine {
		who = "go " + who
	}
	if len(threads) > 1 {
		who += " and " + view.Grouped(len(threads)-1) + " more"
	}
	row := view.Columns(view.Dim.Cell(who), what, view.Dim.Cell(where))
	row.Select = p.selection.link(threads[0], frame)
	row.Open = func() {
		p.layout.reveal(Source)
		p.layout.Visit(Variables)
	}
	return row
}

func assignment(name string, v *engine.Variable) view.Cell {
	return append(view.Cell{view.Plain.Span(name), view.Dim.Span(" = ")}, valueCell(v)...)
}
