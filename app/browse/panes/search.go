package panes

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"cairn/app/browse/view"
	"cairn/app/ordered"
	"cairn/app/prose"
	"cairn/app/report"
	"cairn/engine"
)

const searchedElements = 64

// SearchDepth says what a search of values passes over.
var SearchDepth = fmt.Sprintf("Values are searched one level deep, and a container in its first %d elements.", searchedElements)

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
	ref, _ := p.selection.selected()
	p.Stream("Searching for "+text, SearchDepth, func(ctx context.Context, found func(view.Row) bool) { p.run(ctx, snapshot, ref, text, found) })
}

func (p *searchPane) run(ctx context.Context, snapshot *engine.Snapshot, ref frameRef, text string, found func(view.Row) bool) {
	groups, search := groupThreads(ctx, allThreads(snapshot)), newValueSearch(text, ref.style)
	hasFrame := ref.stack != nil && ref.stack.Len() > 0
	if search.valuesOnly || p.findPlaces(groups, text, found) && (!hasFrame || p.findGlobals(ctx, ref, text, found)) {
		p.findValues(ctx, groups, search, found)
	}
}

func (p *searchPane) findPlaces(groups []group, text string, found func(view.Row) bool) (goOn bool) {
	words := view.ParseQuery(text)
	for _, g := range groups {
		seen := map[*engine.Place]bool{}
		for i, place := range distinctFrames(g.stack) {
			wanted := !seen[place] && words.Matches(describePlace(place))
			if wanted && !found(p.row(g.threads, i, placeName(place), report.Whereabouts(place))) {
				return false
			}
			seen[place] = true
		}
	}
	return true
}

func (p *searchPane) findGlobals(ctx context.Context, ref frameRef, text string, found func(view.Row) bool) (goOn bool) {
	globals := ref.frame().FindGlobals(ctx, text)
	slices.SortStableFunc(globals, func(a, b *engine.Variable) int {
		return view.Rank(a.Unavailable == "") - view.Rank(b.Unavailable == "")
	})
	for _, v := range globals {
		row := view.Columns(view.Dim.Cell("global"), assignment(v.Name, v), view.Dim.Cell(v.Type))
		row.Open = func() { p.values.variables.add(watch{v.Name, v.Name}) }
		row.Actions = func() []view.Action { return p.values.actions(v) }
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
			alone, where := []*engine.Thread{r.thread}, prose.FoldTemplates(r.function)
			if !seen[r] && !found(p.row(alone, m.frame.Index, assignment(m.name, m.value), where)) {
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
	if runtime := threads[0].Runtime; runtime != "" {
		who = runtime + " " + who
	}
	if len(threads) > 1 {
		who += " and " + prose.Grouped(len(threads)-1) + " more"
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

// valueSearch looks through the variables of frames for a value, under one name or any.
type valueSearch struct {
	name, value string
	valuesOnly  bool
	style       engine.Style
	misses      sync.Map // The objects that have no match among their parts. Frames and threads share much.
}

// match is a variable, or a part of one, that was looked for.
type match struct {
	frame *engine.Frame
	name  string
	value *engine.Variable
}

func newValueSearch(text string, style engine.Style) *valueSearch {
	name, value, hasEquals := strings.Cut(text, "=")
	if !hasEquals || strings.ContainsAny(name, `{"'`) { // Then the sign is within the value.
		name, value = "", text
	}
	value = strings.ToLower(strings.Trim(value, "= "))
	return &valueSearch{name: strings.TrimSpace(name), value: value, valuesOnly: hasEquals, style: style}
}

// matches compares numbers whole, so that 42 does not find every address with those digits.
func (s *valueSearch) matches(v *engine.Variable) bool {
	switch {
	case v.Unavailable != "" || s.name != "" && s.name != v.Name:
		return false
	case s.value == "" || v.Number == s.value || v.Shape == engine.PointerShape && v.Target.String() == s.value:
		return true
	case strings.Trim(s.value, "-0123456789") == "":
		return v.Shape == engine.StringShape && v.Number == "" && strings.Contains(v.Text, s.value)
	}
	return strings.Contains(strings.ToLower(v.Text), s.value)
}

// batch is those of a few frames that are in libraries, or those that are not.
type batch struct {
	stack      *engine.Stack
	start, end int
	library    bool
}

// searchOrder puts the program's own frames first. Those of libraries are seldom what is meant.
func searchOrder(groups []group) (batches []batch) {
	const length = 64
	for _, library := range []bool{false, true} {
		for _, g := range groups {
			for _, thread := range g.threads {
				for start, stack := 0, thread.Stack(); start < stack.Len(); start += length {
					batches = append(batches, batch{stack, start, min(start+length, stack.Len()), library})
				}
			}
		}
	}
	return batches
}

// in gives the variables that match, or their parts that do. A struct gives way to the members that it matches by.
func (s *valueSearch) in(ctx context.Context, b batch) (matches []match) {
	for index := b.start; index < b.end && ctx.Err() == nil; index++ {
		if place := b.stack.Place(index); place.File == "" || place.Library != b.library {
			continue
		}
		frame := b.stack.Frame(index).Styled(s.style)
		for _, v := range append(frame.Parameters(), frame.Locals()...) {
			whole, parts := s.matches(known(v)), []*engine.Variable(nil)
			if v := known(v); v.HasChildren() && (!whole || v.Shape.IsAggregate()) {
				parts = s.matchingParts(v)
			}
			if whole && len(parts) == 0 {
				matches = append(matches, match{frame, v.Name, v})
			}
			for _, part := range parts {
				matches = append(matches, match{frame, cmp.Or(part.Expression(), part.Name), part})
			}
		}
	}
	return matches
}

func (s *valueSearch) matchingParts(v *engine.Variable) []*engine.Variable {
	type object struct {
		target     engine.Addr
		kind, text string
	}
	key := object{v.Target, v.Type, v.Text}
	if _, missed := s.misses.Load(key); missed {
		return nil
	}
	parts := slices.DeleteFunc(v.Parts(searchedElements), func(part *engine.Variable) bool { return !s.matches(part) })
	if len(parts) == 0 && v.Target != 0 {
		s.misses.Store(key, nil)
	}
	return parts
}
