package panes

import (
	"slices"
	"strconv"

	"cairn/app/browse/view"
	"cairn/engine"
)

// tellApart says how the groups differ whose rows would name the same function.
func tellApart(groups []group) []group {
	alike := map[string][]*group{}
	for i := range groups {
		if g := &groups[i]; g.stack.Len() > 0 {
			title := g.stack.Place(g.stack.Focus()).Title()
			alike[title] = append(alike[title], g)
		}
	}
	for _, set := range alike {
		distinguish(set, traits)
	}
	return groups
}

// trait gives a few words about each of some stacks.
type trait func(set []*group) []string

// traits are in the order of how much they tell.
var traits = []trait{
	ofEach(func(s *engine.Stack) string { return "line " + strconv.Itoa(s.Place(s.Focus()).Line) }),
	firstDiffering(-1, "in ", (*engine.Place).Title),
	ofEach(func(s *engine.Stack) string { return view.Counted(s.Len(), "frame") }),
	firstDiffering(1, "from ", (*engine.Place).Title),
	firstDiffering(1, "from ", whereabouts),
	firstDiffering(-1, "at ", whereabouts),
	firstDiffering(-1, "at ", func(p *engine.Place) string { return p.PC.String() }),
	firstDiffering(1, "from ", func(p *engine.Place) string { return p.PC.String() }),
}

// distinguish labels a set by the first trait in which it differs, and then each part that is still alike by the next.
func distinguish(set []*group, traits []trait) {
	if len(set) < 2 || len(traits) == 0 {
		return
	}
	labels, parts := traits[0](set), map[string][]*group{}
	for i, g := range set {
		parts[labels[i]] = append(parts[labels[i]], g)
	}
	for label, part := range parts {
		for _, g := range part {
			if len(parts) > 1 && label != "" {
				g.differs = append(g.differs, label)
			}
		}
		distinguish(part, traits[1:])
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

// firstDiffering goes from the frames that name the stacks towards the callers, for 1, or the callees, for -1, until they differ.
func firstDiffering(by int, prefix string, describe func(*engine.Place) string) trait {
	const farthest = 64
	return func(set []*group) []string {
		labels, focus := make([]string, len(set)), make([]int, len(set))
		for i, g := range set {
			focus[i] = g.stack.Focus()
		}
		for distance := 0; distance < farthest && !slices.ContainsFunc(labels, func(label string) bool { return label != labels[0] }); distance++ {
			for i, g := range set {
				labels[i] = ""
				if index := focus[i] + by*distance; index >= 0 && index < g.stack.Len() {
					labels[i] = prefix + view.FoldTemplates(describe(g.stack.Place(index)))
				}
			}
		}
		return labels
	}
}
