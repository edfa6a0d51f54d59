package browse

import (
	"context"
	"iter"
	"slices"
	"strings"
	"sync"

	"cairn/app/ordered"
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
	barren  sync.Map // For a declared pointer, the address that it last held with no match behind it. Threads share much.
}

// match is a variable, or a part of one, that was looked for.
type match struct {
	frame *engine.Frame
	name  string
	value *engine.Variable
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

// run hands over results until found has enough.
func (vs *valueSearch) run(ctx context.Context, groups []group, found func(Row) bool) {
	const reportEvery = 64
	stretches, seen := searchOrder(groups), map[sighting]bool{}
	progress := engine.Progress{Task: "Searching values", Total: int64(len(stretches))}
	defer func() {
		progress.Finished = true
		vs.session.workspace.report(progress)
	}()
	for _, matches := range ordered.Map(stretches, func(s stretch) []match { return vs.search(ctx, s) }) {
		for _, m := range matches {
			thread, title := m.frame.Stack.Thread, m.frame.Title()
			result := sighting{thread, title, m.name, known(m.value).Text}
			if !seen[result] && !found(vs.session.resultRow([]*engine.Thread{thread}, m.frame.Index, assignment(m.name, m.value), FoldTemplates(title))) {
				return
			}
			seen[result] = true
		}
		if progress.Done++; ctx.Err() != nil {
			return
		} else if progress.Done%reportEvery == 0 {
			vs.session.workspace.report(progress)
		}
	}
}

// stretch is those of a few frames that are in libraries, or those that are not.
type stretch struct {
	stack      *engine.Stack
	start, end int
	library    bool
}

// searchOrder puts the program's own frames first. Those of libraries are seldom what is meant.
func searchOrder(groups []group) (stretches []stretch) {
	const length = 64
	for _, library := range []bool{false, true} {
		for _, g := range groups {
			for _, thread := range g.threads {
				for start, stack := 0, thread.Stack(); start < stack.Len(); start += length {
					stretches = append(stretches, stretch{stack, start, min(start+length, stack.Len()), library})
				}
			}
		}
	}
	return stretches
}

func (vs *valueSearch) search(ctx context.Context, s stretch) (matches []match) {
	for index := s.start; index < s.end && ctx.Err() == nil; index++ {
		if place := s.stack.Place(index); place.File == "" || place.Library != s.library {
			continue
		}
		frame := s.stack.Frame(index).Styled(vs.style)
		for i, v := range append(frame.Parameters(), frame.Locals()...) {
			for name, value := range vs.matchesIn(declared{frame.Place, i}, v) {
				matches = append(matches, match{frame, name, value})
			}
		}
	}
	return matches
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
	if !v.HasChildren() {
		return nil
	}
	if barren, _ := vs.barren.Load(key); barren == v.Number {
		return nil
	}
	parts := slices.DeleteFunc(v.Children(0, searchWidth), func(part *engine.Variable) bool { return !vs.wanted.matches(part) })
	if len(parts) == 0 && v.Number != "" {
		vs.barren.Store(key, v.Number)
	}
	return parts
}
