package browse

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"cairn/engine"
)

func (s *Session) fillThreads() {
	groups, unmoved, filter, threads := s.groups, s.unmoved, parseQuery(s.Inputs[Threads]), s.snapshot.Threads()
	s.Lists[Threads].Caption = censusCaption(groups, len(threads))
	s.trees[Threads].plant(&s.crew, "Listing threads", func(context.Context) []*node {
		if groups == nil {
			return s.groupNodes(group{threads: threads}, filter, nil)
		}
		var ofThreads, ofGoroutines []*node
		for _, g := range groups {
			if nodes := s.groupNodes(g, filter, unmoved); g.threads[0].Goroutine {
				ofGoroutines = append(ofGoroutines, nodes...)
			} else {
				ofThreads = append(ofThreads, nodes...)
			}
		}
		if ofGoroutines != nil {
			return []*node{section("Goroutines", ofGoroutines), section("Threads", ofThreads)}
		}
		return ofThreads
	})
}

func censusCaption(groups []group, threads int) string {
	goroutines := -threads
	for _, g := range groups {
		goroutines += len(g.threads)
	}
	if goroutines > 0 {
		return grouped(threads) + ", and " + counted(goroutines, "goroutine")
	}
	return grouped(threads)
}

// groupNodes gives a node for the threads of a group that match a filter, or one for each while no stack is known.
func (s *Session) groupNodes(g group, filter query, unmoved map[threadKey]bool) []*node {
	threads := g.matching(filter)
	members := func(context.Context) []*node {
		nodes := make([]*node, len(threads))
		for i, thread := range threads {
			alone := threads[i : i+1]
			nodes[i] = &node{name: strconv.Itoa(thread.ID), threads: alone, makeRow: func() Row { return s.threadRow(alone, g.stack, unmoved) }}
		}
		return nodes
	}
	if len(threads) < 2 || g.stack == nil {
		return members(context.Background())
	}
	return []*node{{name: strconv.Itoa(threads[0].ID), threads: threads, Row: s.threadRow(threads, g.stack, unmoved), read: members}}
}

// matching gives the threads for which each word of a filter is in a function of the stack, or in what is said of the thread.
func (g group) matching(filter query) []*engine.Thread {
	unmet := slices.Clone(filter)
	if len(unmet) > 0 && g.stack != nil {
		for _, place := range distinctFrames(g.stack) {
			unmet = slices.DeleteFunc(unmet, func(word string) bool { return query{word}.matches(place.Title()) })
		}
	}
	if len(unmet) == 0 {
		return g.threads
	}
	return slices.DeleteFunc(slices.Clone(g.threads), func(t *engine.Thread) bool {
		return !unmet.matches(strconv.Itoa(t.ID), t.Name, t.State, t.Syscall)
	})
}

// common gives what all of some threads have in a field, or nothing.
func common(threads []*engine.Thread, field func(*engine.Thread) string) string {
	text := field(threads[0])
	if slices.ContainsFunc(threads, func(t *engine.Thread) bool { return field(t) != text }) {
		return ""
	}
	return text
}

func (s *Session) threadRow(threads []*engine.Thread, stack *engine.Stack, unmoved map[threadKey]bool) Row {
	head := threads[0]
	id := Plain.Cell(strconv.Itoa(head.ID))
	if len(threads) > 1 {
		id = Number.Cell(grouped(len(threads)) + " ×")
	} else if head.Crashed {
		id = Danger.Cell("● " + id.String())
	}
	var doing Cell
	if stack != nil && stack.Len() > 0 {
		doing = placeName(stack.Place(stack.Focus()))
	}
	state := (Dim | Prose).Cell(common(threads, func(t *engine.Thread) string { return cmp.Or(t.Syscall, t.State) }))
	if !slices.ContainsFunc(threads, func(t *engine.Thread) bool { return !unmoved[keyOf(t)] }) {
		state = append((Warning | Prose).Cell("same stack  "), state...)
	}
	name := Dim.Cell(common(threads, func(t *engine.Thread) string { return t.Name }))
	return Row{
		Cells: []Cell{id, name, doing, state},
		Select: func() {
			if s.here().thread != keyOf(head) {
				s.selectFrame(head, ownFrame)
			}
		},
		Actions: func() []Action { return []Action{{"Copy the stack", s.CopyStack}} },
	}
}

// pointAtThread puts the cursor on the selected thread, or on the closed group that holds it.
func (s *Session) pointAtThread() {
	t := s.trees[Threads]
	if s.thread == nil || s.Lists[Frames].work.running() || len(t.shown) != t.list.Len() {
		return // The selection or the rows are on their way.
	}
	if at := t.list.Cursor; at >= 0 && s.Focus == Threads && (t.shown[at].threads == nil || t.shown[at].threads[0] == s.thread) {
		return // The user has put it on a heading, or on an open group.
	}
	holds := func(row placed) bool { return slices.Contains(row.threads, s.thread) }
	if at := slices.IndexFunc(t.shown, func(row placed) bool { return row.fold != Open && holds(row) }); at >= 0 {
		t.cursor = t.shown[at].path
		t.list.point(at, Nearest)
	}
}
