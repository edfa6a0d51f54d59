package report

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"cairn/app/prose"
	"cairn/engine"
)

// lookalike is a stack, and how it differs from others that would be listed the same.
type lookalike struct {
	stack   *engine.Stack
	differs []string
}

// TellApart says in a few words how those of some stacks differ that would be listed with the same label. For the rest it gives "".
func TellApart(stacks []*engine.Stack, label func(index int) string) (differences []string) {
	all, alike := make([]lookalike, len(stacks)), map[string][]*lookalike{}
	for i, stack := range stacks {
		all[i].stack = stack
		if stack.Len() > 0 {
			alike[label(i)] = append(alike[label(i)], &all[i])
		}
	}
	for _, set := range alike {
		distinguish(set)
	}
	for _, one := range all {
		differences = append(differences, strings.Join(one.differs, ", "))
	}
	return differences
}

// Whereabouts gives a place's file and line, or else its module, where its title does not.
func Whereabouts(place *engine.Place) string {
	switch {
	case place.File != "":
		return engine.Position(engine.Printable(filepath.Base(place.File)), place.Line)
	case place.Module != nil && place.Function != "":
		return place.Module.Name
	}
	return ""
}

// trait gives a few words about each of some stacks.
type trait func(set []*lookalike) []string

// traits lists ways in which stacks differ, in tiers of ever less interest.
func traits() [][]trait {
	pc := func(p *engine.Place) string { return p.PC.String() }
	return [][]trait{{
		ofEach(func(s *engine.Stack) string { return "line " + strconv.Itoa(s.Place(s.Focus()).Line) }),
		firstDiffering(callees, "in ", (*engine.Place).Title),
		firstDiffering(callers, "from ", (*engine.Place).Title),
		firstDiffering(fromTheStart, "from ", (*engine.Place).Title),
		ofEach(func(s *engine.Stack) string { return prose.Counted(s.Len(), "frame") }),
	}, {
		firstDiffering(callers, "from ", Whereabouts), firstDiffering(callees, "at ", Whereabouts),
	}, {
		firstDiffering(callees, "at ", pc), firstDiffering(callers, "from ", pc),
	}}
}

// distinguish labels a set by the trait that parts it most, and then each part that is still alike.
func distinguish(set []*lookalike) {
	if len(set) < 2 {
		return
	}
	var best map[string][]*lookalike
	for _, tier := range traits() {
		for _, describe := range tier {
			parts := map[string][]*lookalike{}
			for i, label := range describe(set) {
				parts[label] = append(parts[label], set[i])
			}
			if len(parts) > max(1, len(best)) {
				best = parts
			}
		}
		if best != nil {
			break
		}
	}
	for label, part := range best {
		for _, g := range part {
			if label != "" {
				g.differs = append(g.differs, label)
			}
		}
		distinguish(part)
	}
}

func ofEach(describe func(*engine.Stack) string) trait {
	return func(set []*lookalike) (labels []string) {
		for _, g := range set {
			labels = append(labels, describe(g.stack))
		}
		return labels
	}
}

// path gives the frame that lies some way along a stack, whose focus is given.
type path func(stack *engine.Stack, focus, distance int) int

func callers(_ *engine.Stack, focus, distance int) int      { return focus + distance }
func callees(_ *engine.Stack, focus, distance int) int      { return focus - distance }
func fromTheStart(stack *engine.Stack, _, distance int) int { return stack.Len() - 1 - distance }

// firstDiffering goes along the stacks until they differ.
func firstDiffering(along path, prefix string, describe func(*engine.Place) string) trait {
	const farthest = 64
	return func(set []*lookalike) []string {
		labels, focus := make([]string, len(set)), make([]int, len(set))
		for i, g := range set {
			focus[i] = g.stack.Focus()
		}
		differs := func(label string) bool { return label != labels[0] }
		for distance := 0; distance < farthest && !slices.ContainsFunc(labels, differs); distance++ {
			for i, g := range set {
				labels[i] = ""
				if index := along(g.stack, focus[i], distance); index >= 0 && index < g.stack.Len() {
					labels[i] = prefix + prose.FoldTemplates(describe(g.stack.Place(index)))
				}
			}
		}
		return labels
	}
}
