package browse

import (
	"cmp"
	"context"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"cairn/engine"
)

// group is threads, or goroutines, with equal stacks.
type group struct {
	threads []*engine.Thread
	stack   *engine.Stack
	rank    int // The lowest is listed first.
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
			if goroutines, _ := snapshot.Goroutines(); len(goroutines) > 0 && goroutines[0].Crashed {
				t.post(func() { s.openOn(goroutines[0]) })
			}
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
			if snapshot.Crash == nil && s.untouched() { // A hang opens on what explains it.
				s.NextEvidence()
			}
			s.fetchFiles()
		}
	}).onSlow = s.showCensus
}

// showCensus shows as much as is known so far, in place of what an earlier snapshot left.
func (s *Session) showCensus() { s.invalidate(Banner, Threads) }

// untouched reports whether the user has selected nothing yet.
func (s *Session) untouched() bool { return len(s.history) == 1 && s.baseline == nil }

// openOn moves an untouched selection to a thread.
func (s *Session) openOn(thread *engine.Thread) {
	if s.untouched() {
		s.history[0] = spot{thread: keyOf(thread), frame: ownFrame}
		s.travel(s.here())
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

// readStacks reads stacks side by side, and leaves one processor for the window.
func readStacks(ctx context.Context, threads []*engine.Thread) error {
	const batchSize = 16
	var readers errgroup.Group
	readers.SetLimit(max(1, runtime.GOMAXPROCS(0)-1))
	for batch := range slices.Chunk(threads, batchSize) {
		readers.Go(func() error {
			for i := 0; i < len(batch) && ctx.Err() == nil; i++ {
				batch[i].Stack()
			}
			return ctx.Err()
		})
	}
	return readers.Wait()
}

// groupThreads puts the crashed thread first and alone, then the rarest stacks, which say the most,
// and last those with none of the program's own frames.
func groupThreads(ctx context.Context, threads []*engine.Thread) (groups []group) {
	if readStacks(ctx, threads) != nil {
		return nil
	}
	type likeness struct {
		stack              engine.StackKey
		goroutine, crashed bool
	}
	position := map[likeness]int{}
	for _, thread := range threads {
		like := likeness{thread.Stack().Key(), thread.Goroutine, thread.Crashed}
		at, known := position[like]
		if !known {
			at = len(groups)
			position[like], groups = at, append(groups, newGroup(thread))
		}
		groups[at].threads = append(groups[at].threads, thread)
	}
	for _, g := range groups {
		slices.SortFunc(g.threads, func(a, b *engine.Thread) int { return a.ID - b.ID })
	}
	slices.SortFunc(groups, func(a, b group) int {
		return cmp.Or(a.rank-b.rank, len(a.threads)-len(b.threads), a.threads[0].ID-b.threads[0].ID)
	})
	return groups
}

// newGroup gives an empty group for threads like one.
func newGroup(like *engine.Thread) group {
	stack := like.Stack()
	return group{stack: stack, rank: firstTrue(like.Crashed, stack.Len() == 0 || !stack.Place(stack.Focus()).Library)}
}

// diagnose reads the findings in the background of a task, and shows them.
func (s *Session) diagnose(t *task, snapshot *engine.Snapshot, groups []group) {
	if t.Err() != nil {
		return
	}
	findings, problems := snapshot.Findings(), snapshot.Problems()
	advice, shortfall := snapshot.Advice(), shortfallOf(groups)
	t.post(func() {
		s.findings, s.problems, s.advice, s.Shortfall = findings, problems, advice, shortfall
		s.invalidate(Banner)
	})
}

// shortfallOf says in a few words how many modules leave frames without lines.
func shortfallOf(groups []group) string {
	count, seen := map[engine.Status]int{}, map[*engine.Module]bool{nil: true}
	for _, g := range groups {
		for _, place := range distinctFrames(g.stack) {
			if place.File == "" && !seen[place.Module] {
				seen[place.Module] = true
				count[place.Module.Status()]++
			}
		}
	}
	if absent := count[engine.Missing] + count[engine.Mismatch]; absent > 0 {
		return "No file for " + counted(absent, "module")
	}
	if bare := count[engine.HasSymbols]; bare > 0 {
		return "No debug information for " + counted(bare, "module")
	}
	return ""
}
