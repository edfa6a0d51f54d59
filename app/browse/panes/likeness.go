package panes

import (
	"slices"
	"strconv"

	"cairn/app/prose"
	"cairn/engine"
)

// tellApart says how the groups differ whose rows would have the same name, function and state.
func tellApart(groups []group) []group {
	alike := map[[3]string][]*group{}
	for i := range groups {
		if g := &groups[i]; g.stack.Len() > 0 {
			key := [3]string{g.stack.Place(g.stack.Focus()).Title(), common(g.threads, nameOf), common(g.threads, stateOf)}
			alike[key] = append(alike[key], g)
		}
	}
	for _, set := range alike {
		distinguish(set)
	}
	return groups
}

// trait gives a few words about each of some stacks.
type trait func(set []*group) []string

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
		firstDiffering(callers, "from ", whereabouts), firstDiffering(callees, "at ", whereabouts),
	}, {
		firstDiffering(callees, "at ", pc), firstDiffering(callers, "from ", pc),
	}}
}

// distinguish labels a set by the trait that parts it most, and then each part that is still alike.
func distinguish(set []*group) {
	if len(set) < 2 {
		return
	}
	var best map[string][]*group
	for _, tier := range traits() {
		for _, describe := range tier {
			parts := map[string][]*group{}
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
	return func(set []*group) (labels []string) {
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
	return func(set []*group) []string {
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
