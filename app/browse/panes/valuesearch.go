package panes

import (
	"context"
	"slices"
	"strings"
	"sync"

	"cairn/engine"
)

// valueSearch looks through the variables of frames for a value, under one name or any.
type valueSearch struct {
	name, value string
	style       engine.Style
	misses      sync.Map // For a declared pointer, the address that it last held with no match behind it. Threads share much.
}

// declared is a variable of all the frames at a place, by its position among their parameters and locals.
type declared struct {
	place *engine.Place
	index int
}

// match is a variable, or a part of one, that was looked for.
type match struct {
	frame *engine.Frame
	name  string
	value *engine.Variable
}

func newValueSearch(text string, style engine.Style) *valueSearch {
	name, value, named := strings.Cut(text, "=")
	if !named {
		name, value = "", text
	}
	return &valueSearch{name: strings.TrimSpace(name), value: strings.ToLower(strings.Trim(value, "= ")), style: style}
}

// matches compares numbers whole, so that 42 does not find every address with those digits.
func (s *valueSearch) matches(v *engine.Variable) bool {
	switch {
	case v.Unavailable != "" || s.name != "" && s.name != v.Name:
		return false
	case s.value == "" || v.Number == s.value:
		return true
	case strings.Trim(s.value, "-0123456789") == "":
		return v.Number == "" && strings.Contains(v.Text, s.value) && isString(v)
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
		for i, v := range append(frame.Parameters(), frame.Locals()...) {
			whole, parts := s.matches(known(v)), []*engine.Variable(nil)
			if v := known(v); v.HasChildren() && (!whole || isAggregate(v)) {
				parts = s.matchingParts(declared{frame.Place, i}, v)
			}
			if whole && len(parts) == 0 {
				matches = append(matches, match{frame, v.Name, v})
			}
			for _, part := range parts {
				matches = append(matches, match{frame, partExpression(v.Name, part), part})
			}
		}
	}
	return matches
}

func (s *valueSearch) matchingParts(key declared, v *engine.Variable) []*engine.Variable {
	const searched = 64 // Of its members or elements.
	if missed, _ := s.misses.Load(key); missed == v.Number {
		return nil
	}
	parts := slices.DeleteFunc(v.Children(0, searched), func(part *engine.Variable) bool { return !s.matches(part) })
	if len(parts) == 0 && v.Number != "" {
		s.misses.Store(key, v.Number)
	}
	return parts
}
