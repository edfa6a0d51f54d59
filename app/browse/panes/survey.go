package panes

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"cairn/app/browse/view"
	"cairn/app/browse/work"
	"cairn/app/prose"
	"cairn/app/report"
	"cairn/engine"
)

// Survey reads every stack and then the findings, for the banner and the list of threads.
type Survey struct {
	surveyed
	jobs              *work.Group
	layout            *Layout
	selection         *Selection
	onDone            func()
	Shortfall         string // What is missing, in a few words.
	Failure, Function string // What went wrong and where, once that is known.
}

// surveyed is what is known so far of one snapshot.
type surveyed struct {
	reading  *work.Task
	done     bool
	findings []engine.Finding
	remarks  []report.Remark
	problems []engine.Problem
	groups   []group
	unmoved  map[threadKey]bool // Their stacks are as in the snapshot before.
}

// start begins, unless that is under way or done. It is called once a stack shows, which matters most.
func (s *Survey) start() {
	if s.done || s.reading.Running() {
		return
	}
	snapshot, before := s.selection.Snapshot, s.selection.Baseline
	s.jobs.Start(&s.reading, "Reading every stack", func(t *work.Task) func() {
		if snapshot.Crash != nil {
			s.diagnose(t, snapshot, nil)
			if tasks, _ := snapshot.Tasks(); len(tasks) > 0 && tasks[0].Crashed {
				t.Post(func() { s.selection.openOn(tasks[0]) })
			}
		}
		snapshot.PrepareContext(t, snapshot.Threads())
		groups := tellApart(groupThreads(t, snapshot.Threads()))
		if !t.Running() {
			return nil
		}
		s.publish(t, groups, before)
		if tasks, _ := snapshot.Tasks(); len(tasks) > 0 { // Problems says why there are none.
			groups = slices.Concat(groups, tellApart(groupThreads(t, tasks)))
			s.publish(t, groups, before)
		}
		if !t.Running() {
			return nil
		}
		s.diagnose(t, snapshot, groups)
		failure, function := nameFailure(snapshot)
		return func() {
			s.done = true
			s.Failure, s.Function = failure, function
			s.layout.Refresh(Modules)
			s.onDone()
		}
	}).OnSlow = s.showSoFar
}

// isHang reports whether the snapshot is best begun at what its threads wait for, even if a watchdog then ended it.
func (s *Survey) isHang() bool {
	return s.selection.Snapshot.Crash == nil || len(s.findings) > 0 && s.findings[0].IsHang()
}

// showSoFar shows as much as is known, in place of what an earlier snapshot left.
func (s *Survey) showSoFar() { s.layout.Refresh(Banner, Threads) }

// publish shows groups, and which of their threads stand where they stood in any snapshot before.
func (s *Survey) publish(t *work.Task, groups []group, before *engine.Snapshot) {
	earlier, unmoved := map[threadKey]*engine.Thread{}, map[threadKey]bool{}
	if before != nil {
		for _, thread := range allThreads(before) {
			earlier[keyOf(thread)] = thread
		}
	}
	for _, g := range groups {
		for _, thread := range g.threads {
			if old := earlier[keyOf(thread)]; old != nil && t.Running() {
				unmoved[keyOf(thread)] = old.Stack().Key() == g.stack.Key()
			}
		}
	}
	t.Post(func() {
		s.groups, s.unmoved = groups, unmoved
		s.layout.Refresh(Threads)
	})
}

// diagnose reads the findings, and shows them.
func (s *Survey) diagnose(t *work.Task, snapshot *engine.Snapshot, groups []group) {
	findings, problems, shortfall := snapshot.Findings(), windowProblems(snapshot), shortfallOf(groups)
	var remarks []report.Remark
	if groups != nil {
		remarks = report.Summary(snapshot)
	}
	t.Post(func() {
		s.findings, s.remarks, s.problems, s.Shortfall = findings, remarks, problems, shortfall
		s.layout.Refresh(Banner)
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
	if other := count[engine.Mismatch]; other > 0 {
		return "No matching file for " + prose.Counted(other+count[engine.Missing], "module")
	}
	if absent := count[engine.Missing]; absent > 0 {
		return "No file for " + prose.Counted(absent, "module")
	}
	if bare := count[engine.HasSymbols]; bare > 0 {
		return "No debug information for " + prose.Counted(bare, "module")
	}
	return ""
}

// group is threads, or tasks, with equal stacks.
type group struct {
	threads []*engine.Thread
	stack   *engine.Stack
	member  *engine.Snapshot // In a picture.
	rank    int              // The lowest is listed first.
	differs string           // From others that stand in the same function.
}

// tellApart says how the groups differ whose rows would have the same name, function and state.
func tellApart(groups []group) []group {
	var stacks []*engine.Stack
	for _, g := range groups {
		stacks = append(stacks, g.stack)
	}
	label := func(i int) string {
		g := groups[i]
		return fmt.Sprintln(g.stack.Place(g.stack.Focus()).Title(), common(g.threads, nameOf), common(g.threads, stateOf))
	}
	for i, difference := range report.TellApart(stacks, label) {
		groups[i].differs = difference
	}
	return groups
}

func allThreads(snapshot *engine.Snapshot) []*engine.Thread {
	tasks, _ := snapshot.Tasks()
	return slices.Concat(snapshot.Threads(), tasks)
}

// groupThreads puts the crashed thread first and alone, then the rarest stacks, which say the most,
// and last those with none of the program's own frames.
func groupThreads(ctx context.Context, threads []*engine.Thread) (groups []group) {
	var readers errgroup.Group
	readers.SetLimit(max(1, runtime.GOMAXPROCS(0)-1)) // One processor is left for the window.
	for batch := range slices.Chunk(threads, 16) {
		readers.Go(func() error {
			for i := 0; i < len(batch) && ctx.Err() == nil; i++ {
				batch[i].Stack()
			}
			return ctx.Err()
		})
	}
	if readers.Wait() != nil {
		return nil
	}
	for _, alike := range report.GroupThreads(threads, func(t *engine.Thread) bool { return t.Crashed }) {
		slices.SortFunc(alike, func(a, b *engine.Thread) int { return a.ID - b.ID })
		stack := alike[0].Stack()
		own := stack.Len() == 0 || !stack.Place(stack.Focus()).Library
		groups = append(groups, group{threads: alike, stack: stack, rank: view.Rank(alike[0].Crashed, own)})
	}
	slices.SortFunc(groups, func(a, b group) int {
		return cmp.Or(a.rank-b.rank, len(a.threads)-len(b.threads), a.threads[0].ID-b.threads[0].ID)
	})
	return groups
}
