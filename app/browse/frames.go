package browse

import (
	"cmp"
	"fmt"
	"iter"
	"sort"
	"strconv"
	"strings"

	"cairn/engine"
)

// run is consecutive frames that show one by one, or under one row that folds them.
type run struct {
	start, count int
	label        string // Of its folding row.
	fold         Fold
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
	plumbing := func(i int) bool { return stack.Place(i).Library && stack.Place(i).Kind != engine.Signal && i != focus }
	addUpTo := func(end int) {
		for next < end {
			r := run{start: next}
			for next < end && plumbing(next) == plumbing(r.start) {
				next++
			}
			r.count = next - r.start
			if plumbing(r.start) && r.count >= shortestFold {
				r.fold, r.label = Closed, libraryLabel(stack, r)
			}
			f.runs = append(f.runs, r)
		}
	}
	for _, cycle := range stack.Cycles() {
		if start, end := laterTurns(cycle), cycle.End(); end-start >= shortestFold {
			addUpTo(start)
			label := fmt.Sprintf("Recursion: %s, %s", counted(end-start, "more frame"), counted(cycle.Repeats-1, "turn"))
			f.runs, next = append(f.runs, run{start: start, count: end - start, fold: Closed, label: label}), end
		}
	}
	addUpTo(stack.Len())
	return f
}

// libraryLabel names a run of plumbing by its modules, and by the function through which it was entered.
func libraryLabel(stack *engine.Stack, r run) string {
	entry := stack.Place(r.start + r.count - 1)
	label := counted(r.count, "library frame")
	if module := stack.Place(r.start).Module; module != nil && module == entry.Module && strings.Contains(module.Name, ".so") {
		label = counted(r.count, "frame") + " in " + module.Name
	}
	if entry.Function != "" && r.start+r.count < stack.Len() {
		label += ": " + FoldTemplates(entry.Function)
	}
	return label
}

// number gives each run its row, after the first row's note.
func (f *frameRows) number(first int) {
	f.count = first
	for i, r := range f.runs {
		f.runs[i].row = f.count
		f.count += [...]int{Leaf: r.count, Closed: 1, Open: r.count + 1}[r.fold]
	}
}

func (f *frameRows) runOf(frame int) *run {
	if at := sort.Search(len(f.runs), func(i int) bool { return f.runs[i].start > frame }); at > 0 {
		return &f.runs[at-1]
	}
	return &run{row: -1}
}

func (f *frameRows) unfoldAround(frame int) {
	if r := f.runOf(frame); r.fold == Closed {
		r.fold = Open
	}
}

func (f *frameRows) rowOf(frame int) int {
	r := f.runOf(frame)
	if r.fold == Open {
		return r.row + 1 + frame - r.start
	}
	return r.row + frame - r.start
}

func (s *Session) showFrames() {
	var before, after []Row
	if from := s.frames.from; from != (unwindStart{}) {
		back := Action{"Back to the thread's own stack", s.frameLink(s.thread, ownFrame)}
		before = append(before, offer(Warning, fmt.Sprintf("Unwound from your PC %v and SP %v.", from.pc, from.sp), back))
	} else if s.frames.waiting != "" {
		before = append(before, inert(note(Dim, capitalised(s.frames.waiting))))
	}
	if why := s.stack.StoppedEarly; why != "" {
		after = append(after, offer(Warning, "The stack ends early: "+strings.TrimSuffix(why, ".")+".", Action{"Unwind from here…", s.AskUnwind}))
	}
	s.frames.number(len(before))
	list, stack, f := &s.Lists[Frames], s.stack, s.frames
	list.Caption = s.thread.Title()
	list.show(f.count+len(after), func(i int) Row {
		if i < len(before) {
			return before[i]
		}
		if i >= f.count {
			return after[i-f.count]
		}
		r := &f.runs[sort.Search(len(f.runs), func(at int) bool { return f.runs[at].row > i })-1]
		switch {
		case r.fold == Leaf:
			return s.frameRow(stack, r.start+i-r.row)
		case i > r.row:
			row := s.frameRow(stack, r.start+i-r.row-1)
			row.Depth, row.up = 1, i-r.row
			return row
		}
		return Row{Cells: []Cell{(Dim | Prose).Cell(r.label)}, Fold: r.fold, Toggle: func() {
			if s.stack == stack {
				r.fold = foldOf(r.fold == Closed)
				s.showFrames()
			}
		}}
	})
}

func (s *Session) frameRow(stack *engine.Stack, index int) Row {
	frame := stack.Frame(index)
	number, name := Dim.Cell(strconv.Itoa(index)), placeName(frame.Place)
	if index == s.index {
		number[0].Style = Link
	}
	if frame.Kind != engine.Normal {
		name = append(name, (Dim | Prose).Span("  "+kindMark(frame.Kind)))
	}
	if frame.FoundBy.IsGuess() {
		name = append(name, (Warning | Prose).Span("  guess"))
	}
	row := Row{Cells: []Cell{number, name, Dim.Cell(whereabouts(frame.Place))}}
	row.whole = fmt.Sprintf("#%d %s", index, describePlace(frame.Place))
	row.Select = func() { s.selectIndex(index) }
	row.Open = func() { s.Visit(Variables) }
	row.Actions = func() []Action {
		return []Action{{"Copy the stack", s.CopyStack}, {"Open in editor", s.OpenInEditor}, {"Unwind from here…", s.AskUnwind}}
	}
	return row
}

func kindMark(kind engine.Kind) string {
	if kind == engine.JIT {
		return "JIT"
	}
	return strings.ReplaceAll(string(kind), "-", " ")
}
