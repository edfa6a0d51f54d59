package browse

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"cairn/engine"
)

// group is threads, or goroutines, with equal stacks.
type group struct {
	threads []*engine.Thread
	stack   *engine.Stack
	rank    int
}

// census is what is known of all the threads, once their stacks have been read.
type census struct {
	surveying *task
	surveyed  bool
	findings  []engine.Finding
	problems  []string
	advice    string
	groups    []group
	unmoved   map[threadKey]bool // Their stacks are as in the snapshot before.
}

// survey reads every stack and then the findings. It waits for the first stack, which matters most.
func (s *Session) survey() {
	if s.surveyed || s.surveying.running() {
		return
	}
	snapshot, before := s.snapshot, s.baseline
	s.crew.start(&s.surveying, "Reading every stack", func(t *task) func() {
		if snapshot.Crash != nil {
			s.diagnose(t, snapshot, nil)
		}
		groups := groupThreads(t, snapshot.Threads())
		s.publish(t, groups, before)
		if goroutines, _ := snapshot.Goroutines(); len(goroutines) > 0 { // Problems says why there are none.
			groups = slices.Concat(groups, groupThreads(t, goroutines))
			s.publish(t, groups, before)
		}
		s.diagnose(t, snapshot, groups)
		return func() {
			s.surveyed = true
			s.invalidate(Modules)
			s.openOnTheCause()
			s.fetchFiles()
		}
	}).onSlow = s.showCensus
}

// showCensus shows as much as is known so far, in place of what an earlier snapshot left.
func (s *Session) showCensus() { s.invalidate(Banner, Threads) }

// openOnTheCause moves a selection that the user has not touched to the goroutine that crashed, or to what explains a hang.
func (s *Session) openOnTheCause() {
	if len(s.history) > 1 || s.baseline != nil {
		return
	}
	crashed := slices.IndexFunc(s.groups, func(g group) bool { return g.threads[0].Goroutine && g.threads[0].Crashed })
	if crashed >= 0 {
		s.history[0] = spot{thread: keyOf(s.groups[crashed].threads[0]), frame: ownFrame}
		s.travel(s.here())
	} else if s.snapshot.Crash == nil {
		s.NextEvidence()
	}
}

func (s *Session) publish(t *task, groups []group, before *engine.Snapshot) {
	unmoved := unmovedThreads(t, groups, before)
	t.post(func() {
		s.groups, s.unmoved = groups, unmoved
		s.invalidate(Threads)
	})
}

func allThreads(snapshot *engine.Snapshot) []*engine.Thread {
	goroutines, _ := snapshot.Goroutines()
	return slices.Concat(snapshot.Threads(), goroutines)
}

func unmovedThreads(ctx context.Context, groups []group, before *engine.Snapshot) map[threadKey]bool {
	if before == nil {
		return nil
	}
	earlier, unmoved := map[threadKey]*engine.Thread{}, map[threadKey]bool{}
	for _, thread := range allThreads(before) {
		earlier[keyOf(thread)] = thread
	}
	for _, g := range groups {
		for _, thread := range g.threads {
			if old := earlier[keyOf(thread)]; old != nil && ctx.Err() == nil {
				unmoved[keyOf(thread)] = old.Stack().Key() == g.stack.Key()
			}
		}
	}
	return unmoved
}

// groupThreads puts the crashed thread first and alone, then the rarest stacks, which say the most,
// and last those with none of the program's own frames.
func groupThreads(ctx context.Context, threads []*engine.Thread) []group {
	var next atomic.Int64
	var readers sync.WaitGroup
	for range max(1, runtime.GOMAXPROCS(0)-1) { // One processor is left for the window.
		readers.Go(func() {
			for i := int(next.Add(1)) - 1; i < len(threads) && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				threads[i].Stack()
			}
		})
	}
	if readers.Wait(); ctx.Err() != nil {
		return nil
	}
	var groups []group
	found := map[any]int{}
	for _, thread := range threads {
		var key any = thread.Stack().Key()
		if thread.Crashed {
			key = thread
		}
		if _, known := found[key]; !known {
			found[key], groups = len(groups), append(groups, group{stack: thread.Stack()})
		}
		groups[found[key]].threads = append(groups[found[key]].threads, thread)
	}
	rank := func(g group) int {
		switch {
		case g.threads[0].Crashed:
			return 0
		case g.stack.Len() > 0 && g.stack.Place(g.stack.Focus()).Library:
			return len(threads) + len(g.threads)
		}
		return len(g.threads)
	}
	for i, g := range groups {
		slices.SortFunc(g.threads, func(a, b *engine.Thread) int { return a.ID - b.ID })
		groups[i].rank = rank(g)
	}
	slices.SortFunc(groups, func(a, b group) int { return cmp.Or(a.rank-b.rank, a.threads[0].ID-b.threads[0].ID) })
	return groups
}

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
	members := func(context.Context) (nodes []*node) {
		for _, thread := range threads {
			nodes = append(nodes, &node{
				name: strconv.Itoa(thread.ID), threads: []*engine.Thread{thread},
				Row: s.threadRow([]*engine.Thread{thread}, g.stack, unmoved),
			})
		}
		return nodes
	}
	if len(threads) < 2 || g.stack == nil {
		return members(context.Background())
	}
	return []*node{{name: strconv.Itoa(threads[0].ID), threads: threads, Row: s.threadRow(threads, g.stack, unmoved), read: members}}
}

func (g group) matching(filter query) []*engine.Thread {
	if len(filter) > 0 && g.stack != nil {
		for _, place := range distinctFrames(g.stack) {
			filter = slices.DeleteFunc(slices.Clone(filter), func(word string) bool { return query{word}.matches(place.Title()) })
		}
	}
	return slices.DeleteFunc(slices.Clone(g.threads), func(t *engine.Thread) bool {
		return !filter.matches(strconv.Itoa(t.ID), t.Name, t.State, t.Syscall)
	})
}

// common gives what all of some threads have in a field, or nothing.
func common(threads []*engine.Thread, field func(*engine.Thread) string) string {
	if slices.ContainsFunc(threads, func(t *engine.Thread) bool { return field(t) != field(threads[0]) }) {
		return ""
	}
	return field(threads[0])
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
