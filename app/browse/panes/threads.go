package panes

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"cairn/app/browse/view"
	"cairn/app/prose"
	"cairn/engine"
)

// threadsPane lists the threads and goroutines, with one row for those that have equal stacks.
type threadsPane struct {
	*Pane
	tree   *view.Tree
	survey *Survey
	frames *FramesPane
}

func (p *threadsPane) load() {
	groups, unmoved, filter, threads := p.survey.groups, p.survey.unmoved, view.ParseQuery(p.Input), p.selection.Snapshot.Threads()
	nouns, counts := []string{}, map[string]int{} // Of the tasks.
	for _, g := range groups {
		if head := g.threads[0]; head.Runtime != "" {
			if counts[head.Noun()] == 0 {
				nouns = append(nouns, head.Noun())
			}
			counts[head.Noun()] += len(g.threads)
		}
	}
	p.Caption = prose.Grouped(len(threads))
	for _, noun := range nouns {
		p.Caption += ", and " + prose.Counted(counts[noun], noun)
	}
	p.tree.Load("Listing threads", func(context.Context) (sections []*view.Node) {
		if groups == nil {
			return p.nodes(group{threads: threads}, filter, nil)
		}
		byNoun := map[string][]*view.Node{}
		for _, g := range groups {
			byNoun[g.threads[0].Noun()] = append(byNoun[g.threads[0].Noun()], p.nodes(g, filter, unmoved)...)
		}
		for _, noun := range nouns {
			if byNoun[noun] != nil {
				sections = append(sections, view.Section(prose.Capitalised(noun+"s"), byNoun[noun]))
			}
		}
		if sections == nil {
			return byNoun["thread"]
		}
		return append(sections, view.Section("Threads", byNoun["thread"]))
	})
}

// nodes gives a node for the threads of a group that match a filter, or one for each while no stack is known.
func (p *threadsPane) nodes(g group, filter view.Query, unmoved map[threadKey]bool) []*view.Node {
	threads := g.matching(filter)
	members := func(context.Context) (nodes []*view.Node) {
		for alone := range slices.Chunk(threads, 1) {
			makeRow := func() view.Row { return p.row(alone, g, unmoved) }
			nodes = append(nodes, &view.Node{Name: strconv.Itoa(alone[0].ID), Item: alone, MakeRow: makeRow})
		}
		return nodes
	}
	if len(threads) < 2 || g.stack == nil {
		return members(context.Background())
	}
	return []*view.Node{{Name: strconv.Itoa(threads[0].ID), Item: threads, Row: p.row(threads, g, unmoved), Read: members}}
}

// matching gives the threads for which each word of a filter is in a function of the stack, or in what is said of the thread.
func (g group) matching(filter view.Query) []*engine.Thread {
	unmet := slices.Clone(filter)
	if len(unmet) > 0 && g.stack != nil {
		for _, place := range distinctFrames(g.stack) {
			unmet = slices.DeleteFunc(unmet, func(word string) bool { return view.Query{word}.Matches(place.Title()) })
		}
	}
	if len(unmet) == 0 {
		return g.threads
	}
	return slices.DeleteFunc(slices.Clone(g.threads), func(t *engine.Thread) bool {
		return !unmet.Matches(strconv.Itoa(t.ID), t.Name, t.State, t.Syscall)
	})
}

func nameOf(t *engine.Thread) string  { return t.Name }
func stateOf(t *engine.Thread) string { return cmp.Or(t.Syscall, t.State) }

// common gives what all of some threads have in a field, or nothing.
func common(threads []*engine.Thread, field func(*engine.Thread) string) string {
	text := field(threads[0])
	if slices.ContainsFunc(threads, func(t *engine.Thread) bool { return field(t) != text }) {
		return ""
	}
	return text
}

func (p *threadsPane) row(threads []*engine.Thread, g group, unmoved map[threadKey]bool) view.Row {
	head, stack := threads[0], g.stack
	id := view.Plain.Cell(strconv.Itoa(head.ID))
	if len(threads) > 1 {
		id = view.Number.Cell(prose.Grouped(len(threads)) + " ×")
	} else if head.Crashed {
		id = view.Danger.Cell("● " + id.String())
	}
	var doing view.Cell
	if stack != nil && stack.Len() > 0 {
		doing = placeName(stack.Place(stack.Focus()))
	}
	if g.differs != "" {
		doing = append(doing, (view.Dim | view.Spare).Prose("  "+g.differs))
	}
	state := view.Dim.ProseCell(common(threads, stateOf))
	if !slices.ContainsFunc(threads, func(t *engine.Thread) bool { return !unmoved[keyOf(t)] }) {
		state = append(view.Cell{view.Warning.Prose("same"), view.Warning.Prose(" stack  ")}, state...) // Its first word is never cut.
	}
	row := view.Columns(id, view.Dim.Cell(common(threads, nameOf)), doing, state)
	row.Actions = view.Actions(p.frames.copyAction())
	row.Select = func() {
		if p.selection.here().thread != keyOf(head) {
			p.selection.SelectFrame(head, OwnFrame)
		}
	}
	return row
}

// pointAtSelection puts the cursor on the selected thread, or on the closed group that holds it.
func (p *threadsPane) pointAtSelection() {
	selected := p.selection.thread
	if selected == nil || p.selection.reading.Running() {
		return
	}
	p.tree.PointAt(func(n *view.Node) bool {
		threads, _ := n.Item.([]*engine.Thread)
		return slices.Contains(threads, selected)
	}, func(n *view.Node) bool { // The user may have put it on a heading, or on an open group.
		threads, _ := n.Item.([]*engine.Thread)
		return p.layout.Focus == Threads && (threads == nil || threads[0] == selected)
	})
}
