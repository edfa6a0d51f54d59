package browse

import (
	"fmt"
	"strings"
	"sync"

	"cairn/engine"
)

// stream fills a list with results as a search finds them, until found says that there are enough.
func (s *Session) stream(list *List, label string, search func(t *task, found func(Row) bool)) *task {
	var lock sync.Mutex
	var rows []Row
	posted := false
	show := func(ending string) {
		lock.Lock()
		defer lock.Unlock()
		posted = false
		list.keepRows(append(rows[:len(rows):len(rows)], inert(note(Dim, ending))))
	}
	list.showRows()
	list.Caption = ""
	searching := s.crew.start(&list.work, label, func(t *task) func() {
		count := 0
		search(t, func(row Row) bool {
			lock.Lock()
			defer lock.Unlock()
			if rows, count = append(rows, row), count+1; !posted {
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

// Find searches every thread.
func (s *Session) Find(text string) {
	s.Type(Search, text)
	s.Visit(Search)
}

// searchDepth is how many levels of members a search looks through, and searchWidth how many of each.
const (
	searchDepth = 1
	searchWidth = 64
)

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
		byName := !strings.Contains(text, "=")
		if byName && !s.searchPlaces(groups, parseQuery(text), found) || byName && selected && !s.searchGlobals(t, ref, text, found) {
			return
		}
		wanted := parseValueQuery(text)
		for _, g := range groups {
			for _, thread := range g.threads {
				stack := thread.Stack()
				for i := 0; i < stack.Len() && t.Err() == nil; i++ {
					if stack.Place(i).File != "" && !s.searchFrame(thread, frameRef{stack, i, style}, wanted, found) {
						return
					}
				}
			}
		}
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

// valueQuery is a value to look for, under one name or any.
type valueQuery struct{ name, value string }

func parseValueQuery(text string) valueQuery {
	name, value, named := strings.Cut(text, "=")
	if !named {
		name, value = "", text
	}
	return valueQuery{strings.TrimSpace(name), strings.ToLower(strings.Trim(value, "= "))}
}

// matches compares numbers whole, so that 42 does not find every address with those digits.
func (q valueQuery) matches(v *engine.Variable) bool {
	switch {
	case v.Unavailable != "" || q.name != "" && q.name != v.Name:
		return false
	case q.value == "" || v.Number == q.value:
		return true
	case strings.Trim(q.value, "-0123456789") == "":
		return v.Number == "" && strings.Contains(v.Text, q.value) && strings.HasPrefix(v.Text, `"`)
	}
	return strings.Contains(strings.ToLower(v.Text), q.value)
}

func (s *Session) searchFrame(thread *engine.Thread, ref frameRef, wanted valueQuery, found func(Row) bool) bool {
	frame := ref.frame()
	var search func(variables []*engine.Variable, parent string, depth int) bool
	search = func(variables []*engine.Variable, parent string, depth int) bool {
		for _, v := range variables {
			name := partExpression(parent, v)
			if wanted.matches(known(v)) {
				if !found(s.resultRow([]*engine.Thread{thread}, ref.index, assignment(name, v), FoldTemplates(frame.Title()))) {
					return false
				}
			} else if depth < searchDepth && !search(known(v).Children(0, searchWidth), name, depth+1) {
				return false
			}
		}
		return true
	}
	return search(frame.Parameters(), "", 0) && search(frame.Locals(), "", 0)
}
