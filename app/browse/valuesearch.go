package browse

import (
	"context"
	"iter"
	"slices"
	"strings"

	"cairn/engine"
)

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

// searchWidth is how many of a variable's members or elements are searched.
const searchWidth = 64

// valueSearch looks through the variables of every frame.
type valueSearch struct {
	session *Session
	style   engine.Style
	wanted  valueQuery
	found   func(Row) bool
	seen    map[sighting]bool
	barren  map[declared]string // The address that each pointer last held with no match behind it. Threads share much.
}

// sighting is a result. One that a recursion passes down is listed once.
type sighting struct {
	thread               *engine.Thread
	function, name, text string
}

// declared is a variable of all the frames at a place, by its position among their parameters and locals.
type declared struct {
	place *engine.Place
	index int
}

func (vs *valueSearch) run(ctx context.Context, groups []group) {
	const reportEvery = 1024
	vs.seen, vs.barren = map[sighting]bool{}, map[declared]string{}
	progress := engine.Progress{Task: "Searching values"}
	for range searchOrder(groups) {
		progress.Total++
	}
	for stack, index := range searchOrder(groups) {
		if ctx.Err() != nil || !vs.inFrame(stack.Frame(index).Styled(vs.style)) {
			break
		}
		progress.Done++
		if progress.Done%reportEvery == 0 {
			vs.session.workspace.report(progress)
		}
	}
	progress.Finished = true
	vs.session.workspace.report(progress)
}

// searchOrder yields the frames that may have variables, the program's own first. Those of libraries are seldom what is meant.
func searchOrder(groups []group) iter.Seq2[*engine.Stack, int] {
	return func(yield func(*engine.Stack, int) bool) {
		for _, library := range []bool{false, true} {
			for _, g := range groups {
				for _, thread := range g.threads {
					stack := thread.Stack()
					for i := range stack.Len() {
						if place := stack.Place(i); place.File != "" && place.Library == library && !yield(stack, i) {
							return
						}
					}
				}
			}
		}
	}
}

// inFrame reports whether the search is to go on.
func (vs *valueSearch) inFrame(frame *engine.Frame) bool {
	thread := frame.Stack.Thread
	for i, v := range append(frame.Parameters(), frame.Locals()...) {
		for name, match := range vs.matchesIn(declared{frame.Place, i}, v) {
			result := sighting{thread, frame.Title(), name, known(match).Text}
			if vs.seen[result] {
				continue
			}
			vs.seen[result] = true
			if !vs.found(vs.session.resultRow([]*engine.Thread{thread}, frame.Index, assignment(name, match), FoldTemplates(frame.Title()))) {
				return false
			}
		}
	}
	return true
}

// matchesIn yields a variable if it matches, or its parts that do, by name. A struct gives way to the members that it matches by.
func (vs *valueSearch) matchesIn(key declared, v *engine.Variable) iter.Seq2[string, *engine.Variable] {
	return func(yield func(string, *engine.Variable) bool) {
		whole := vs.wanted.matches(known(v))
		var parts []*engine.Variable
		if !whole || isAggregate(known(v)) {
			parts = vs.matchingParts(key, known(v))
		}
		if whole && len(parts) == 0 {
			yield(v.Name, v)
		}
		for _, part := range parts {
			if !yield(partExpression(v.Name, part), part) {
				return
			}
		}
	}
}

func (vs *valueSearch) matchingParts(key declared, v *engine.Variable) []*engine.Variable {
	if !v.HasChildren() || v.Number != "" && vs.barren[key] == v.Number {
		return nil
	}
	parts := slices.DeleteFunc(v.Children(0, searchWidth), func(part *engine.Variable) bool { return !vs.wanted.matches(part) })
	if len(parts) == 0 {
		vs.barren[key] = v.Number
	}
	return parts
}
