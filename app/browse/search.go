package browse

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"cairn/engine"
)

// mostMatches is how many results a search gives.
const mostMatches = 1000

// stream fills a list with results as a search finds them, until found says that there are enough.
func (s *Session) stream(list *List, label string, search func(t *task, found func(Row) bool)) *task {
	var lock sync.Mutex
	var rows []Row
	posted := false // The rows so far are about to be shown.
	show := func(ending string) {
		lock.Lock()
		defer lock.Unlock()
		posted = false
		list.keepRows(append(slices.Clip(rows), inert(note(Dim, ending))))
	}
	list.showRows()
	list.Caption = ""
	searching := s.crew.start(&list.work, label, func(t *task) func() {
		count := 0
		search(t, func(row Row) bool {
			lock.Lock()
			defer lock.Unlock()
			rows = append(rows, row)
			count++
			if !posted {
				posted = true
				t.post(func() { show("Searching…") })
			}
			return count < mostMatches && t.Err() == nil
		})
		return func() {
			switch count {
			case 0:
				show("Nothing matches.")
			case mostMatches:
				show("Stopped at " + counted(count, "result") + ".")
			default:
				show(counted(count, "result") + ".")
			}
		}
	})
	searching.onSlow = func() { show("Searching…") }
	searching.onStopped = func() { show("Cancelled before the end.") }
	return searching
}

// find searches every thread.
func (s *Session) find(text string) {
	s.Type(Search, text)
	s.Visit(Search)
}

func (s *Session) fillSearch() {
	list, text, snapshot, style := &s.Lists[Search], strings.TrimSpace(s.Inputs[Search]), s.snapshot, s.Style
	if text == "" {
		list.showRows(inert(note(Dim, "Finds functions, files and modules in every stack, then globals by name, "+
			"then the values of every frame's variables and their members. Type name=value for one variable.")))
		return
	}
	ref, selected := s.selected()
	s.stream(list, "Searching for "+text, func(t *task, found func(Row) bool) {
		groups := groupThreads(t, allThreads(snapshot))
		if !strings.Contains(text, "=") {
			if !s.searchPlaces(groups, parseQuery(text), found) || selected && !s.searchGlobals(t, ref, text, found) {
				return
			}
		}
		values := valueSearch{session: s, style: style, wanted: parseValueQuery(text)}
		values.run(t, groups, found)
	})
}

func (s *Session) searchPlaces(groups []group, words query, found func(Row) bool) bool {
	for _, g := range groups {
		seen := map[*engine.Place]bool{}
		for i, place := range distinctFrames(g.stack) {
			if seen[place] || !words.matches(describePlace(place)) {
				continue
			}
			seen[place] = true
			if !found(s.resultRow(g.threads, i, placeName(place), whereabouts(place))) {
				return false
			}
		}
	}
	return true
}

func (s *Session) resultRow(threads []*engine.Thread, frame int, what Cell, where string) Row {
	who := fmt.Sprintf("%d #%d", threads[0].ID, frame)
	if threads[0].Goroutine {
		who = "go " + who
	}
	if len(threads) > 1 {
		who += " and " + grouped(len(threads)-1) + " more"
	}
	return Row{
		Cells:  []Cell{Dim.Cell(who), what, Dim.Cell(where)},
		Select: s.frameLink(threads[0], frame), Open: func() { s.reveal(Source); s.Visit(Variables) },
	}
}

func (s *Session) searchGlobals(t *task, ref frameRef, text string, found func(Row) bool) bool {
	for _, v := range ref.frame().FindGlobals(t, text) {
		row := Row{Cells: []Cell{Dim.Cell("global"), assignment(v.Name, v), Dim.Cell(v.Type)}, Open: func() { s.AskWatch(v.Name) }}
		row.Actions = func() []Action { return s.variableActions(v, v.Name) }
		if !found(row) {
			return false
		}
	}
	return true
}

func assignment(name string, v *engine.Variable) Cell {
	return append(Cell{Plain.Span(name), Dim.Span(" = ")}, valueCell(v)...)
}
