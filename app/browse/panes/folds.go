package panes

import (
	"cmp"
	"fmt"
	"iter"
	"sort"
	"strings"

	"cairn/app/browse/view"
	"cairn/engine"
)

// run is consecutive frames that show one by one, or under one row that folds them.
type run struct {
	start, count int
	label        string // Of its folding row.
	fold         view.Fold
	row          int // Its first.
}

// frameRows lays a stack out as rows, without making any.
type frameRows struct {
	from    unwindStart
	waiting string // What the thread waits for, or what else is to be said of it.
	runs    []run
	count   int
}

// shortestFold is the fewest frames worth a row that hides them.
const shortestFold = 3

// laterTurns gives the frame at which a cycle's second turn starts.
func laterTurns(cycle engine.Cycle) int { return cycle.Start + cycle.Period }

// distinctFrames yields the frames of a stack with each recursion's first turn only.
func distinctFrames(stack *engine.Stack) iter.Seq2[int, *engine.Place] {
	return func(yield func(int, *engine.Place) bool) {
		cycles := stack.Cycles()
		for i := 0; i < stack.Len(); i++ {
			if len(cycles) > 0 && i == laterTurns(cycles[0]) {
				i, cycles = cycles[0].End()-1, cycles[1:]
			} else if !yield(i, stack.Place(i)) {
				return
			}
		}
	}
}

func foldFrames(thread *engine.Thread, stack *engine.Stack, from unwindStart) frameRows {
	f := frameRows{from: from, waiting: thread.Note}
	if !thread.Crashed {
		f.waiting = cmp.Or(thread.Waiting(), thread.Note)
	}
	focus, next := stack.Focus(), 0
	inLibrary := func(i int) bool { return stack.Place(i).Library && stack.Place(i).Kind != engine.Signal && i != focus }
	addUpTo := func(end int) {
		for next < end {
			r := run{start: next}
			for next < end && inLibrary(next) == inLibrary(r.start) {
				next++
			}
			r.count = next - r.start
			if inLibrary(r.start) && r.count >= shortestFold {
				r.fold, r.label = view.Closed, libraryLabel(stack, r)
			}
			f.runs = append(f.runs, r)
		}
	}
	for _, cycle := range stack.Cycles() {
		if start, end := laterTurns(cycle), cycle.End(); end-start >= shortestFold {
			addUpTo(start)
			label := fmt.Sprintf("Recursion: %s, %s", view.Counted(end-start, "more frame"), view.Counted(cycle.Repeats-1, "turn"))
			f.runs = append(f.runs, run{start: start, count: end - start, fold: view.Closed, label: label})
			next = end
		}
	}
	addUpTo(stack.Len())
	return f
}

// libraryLabel names a run of library frames by its modules, and by the function through which it was entered.
func libraryLabel(stack *engine.Stack, r run) string {
	entry := stack.Place(r.start + r.count - 1)
	label := view.Counted(r.count, "library frame")
	if module := stack.Place(r.start).Module; module != nil && module == entry.Module && strings.Contains(module.Name, ".so") {
		label = view.Counted(r.count, "frame") + " in " + module.Name
	}
	if entry.Function != "" && r.start+r.count < stack.Len() {
		label += ": " + view.FoldTemplates(entry.Function)
	}
	return label
}

// number gives each run its row, after the first row's note.
func (f *frameRows) number(first int) {
	f.count = first
	for i, r := range f.runs {
		f.runs[i].row = f.count
		f.count += [...]int{view.Leaf: r.count, view.Closed: 1, view.Open: r.count + 1}[r.fold]
	}
}

func (f *frameRows) runOf(frame int) *run {
	if at := sort.Search(len(f.runs), func(i int) bool { return f.runs[i].start > frame }); at > 0 {
		return &f.runs[at-1]
	}
	return &run{row: -1}
}

func (f *frameRows) unfoldAround(frame int) {
	if r := f.runOf(frame); r.fold == view.Closed {
		r.fold = view.Open
	}
}

func (f *frameRows) rowOf(frame int) int {
	r := f.runOf(frame)
	if r.fold == view.Open {
		return r.row + 1 + frame - r.start
	}
	return r.row + frame - r.start
}
