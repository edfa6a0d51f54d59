package panes

import (
	"context"
	"fmt"
	"iter"
	"sort"
	"strconv"
	"strings"
	"sync"

	"cairn/app/browse/dialog"
	"cairn/app/browse/view"
	"cairn/app/browse/work"
	"cairn/app/prose"
	"cairn/app/report"
	"cairn/engine"
)

// FramesPane reads the selected thread's stack, and lists it with recursion and library frames folded.
type FramesPane struct {
	*Pane
	source    *SourcePane
	survey    *Survey
	onShown   func()
	rows      frameRows
	arguments arguments
}

// show goes to a spot: at once in the stack that is showing, and otherwise when its stack has been read.
func (p *FramesPane) show(to spot) {
	s, snapshot := p.selection, p.selection.Snapshot
	s.reading.Stop()
	if s.stack != nil && keyOf(s.thread) == to.thread && p.rows.from == to.from {
		p.showFrame(to.in(s.stack))
		return
	}
	for _, id := range followers {
		p.layout.Panes[id].Loading.Stop()
	}
	p.Jobs.Start(&s.reading, "Reading the stack", func(t *work.Task) func() {
		to, thread := to, to.thread.find(snapshot)
		if thread == nil {
			to, thread = spot{frame: OwnFrame}, snapshot.Threads()[0] // The crashed one, if any.
		}
		snapshot.PrepareContext(t, []*engine.Thread{thread})
		if !t.Running() {
			return nil
		}
		stack := thread.Stack()
		if to.from != (unwindStart{}) {
			stack = thread.UnwindFrom(to.from.pc, to.from.sp)
		}
		rows, index := foldFrames(thread, stack, to.from), to.in(stack)
		return func() {
			s.thread, s.stack = thread, stack
			p.rows, p.Top = rows, 0
			p.forgetArguments()
			if gone := s.here().thread; gone != keyOf(thread) && gone != (threadKey{}) {
				s.dialogs.Message = "The selected thread is not in this snapshot."
			}
			p.showFrame(index)
			p.survey.start()
		}
	})
	s.reading.OnSlow = func() { p.blank(view.Note(view.Dim, "Reading the stack…")) }
	s.reading.OnCancel = func() { p.blank(view.Cancelled(func() { p.show(to) })) }
}

// blank shows one row. No pane may go on showing the thread that was selected before.
func (p *FramesPane) blank(row view.Row) {
	p.Reset(row)
	p.selection.stack, p.Caption = nil, ""
	p.layout.Refresh(followers...)
	p.survey.showSoFar()
}

func (p *FramesPane) showFrame(index int) {
	p.selection.settle(p.rows.from, index)
	r, offset := p.rows.runOf(index), 0
	p.rows.unhidden = p.rows.unhidden || r.hidden
	if r.fold != view.Leaf {
		r.fold, offset = view.Open, 1
	}
	p.showRows()
	p.Point(r.row+offset+index-r.start, view.Nearest)
	p.onShown()
}

func (p *FramesPane) showRows() {
	thread, stack := p.selection.thread, p.selection.stack
	var before, after []view.Row
	if from := p.rows.from; from != (unwindStart{}) {
		back := view.Do("Back to the thread's own stack", p.selection.link(thread, OwnFrame))
		before = append(before, view.Offer(view.Warning, fmt.Sprintf("Unwound from your PC %v and SP %v.", from.pc, from.sp), back))
	} else if p.rows.waiting != "" {
		before = append(before, view.Remark(view.Dim, prose.Capitalised(p.rows.waiting)))
	}
	if p.rows.hidden > 0 {
		after = append(after, p.hiddenRow())
	}
	if why := stack.StoppedEarly; why != "" {
		after = append(after, view.Offer(view.Warning, "The stack ends early: "+strings.TrimSuffix(why, ".")+".", p.unwindAction()))
	}
	p.rows.number(len(before))
	f := p.rows
	p.Caption = thread.Title()
	p.Show(f.count+len(after), func(i int) view.Row {
		if i < len(before) {
			return before[i]
		} else if i >= f.count {
			return after[i-f.count]
		}
		r := &f.runs[sort.Search(len(f.runs), func(at int) bool { return f.runs[at].row > i })-1]
		if r.fold == view.Leaf {
			return p.row(stack, r.start+i-r.row)
		} else if i > r.row {
			row := p.row(stack, r.start+i-r.row-1)
			row.Depth, row.Up = 1, i-r.row
			return row
		}
		return view.Row{Cells: []view.Cell{view.Dim.ProseCell(r.label)}, Fold: r.fold, Toggle: func() {
			if p.selection.stack == stack {
				r.fold = view.FoldOf(r.fold == view.Closed)
				p.showRows()
			}
		}}
	})
}

// hiddenRow counts the runtime's own frames, and shows or hides them all.
func (p *FramesPane) hiddenRow() view.Row {
	label, stack := prose.Counted(p.rows.hidden, "frame")+" of the runtime's own", p.selection.stack
	return view.Row{Cells: []view.Cell{view.Dim.ProseCell(label)}, Fold: view.FoldOf(p.rows.unhidden), Toggle: func() {
		if p.selection.stack != stack {
			return
		}
		p.rows.unhidden = !p.rows.unhidden
		index := p.selection.index
		if !p.rows.unhidden && stack.Hidden(index) {
			index = stack.Focus()
		}
		p.showFrame(index)
	}}
}

func (p *FramesPane) row(stack *engine.Stack, index int) view.Row {
	frame := stack.Frame(index)
	number, name := view.Dim.Cell(strconv.Itoa(index)), placeName(frame.Place)
	if index == p.selection.index {
		number = view.Link.Cell(strconv.Itoa(index))
	}
	if frame.Kind == engine.JIT {
		name = append(name, view.Dim.Prose("  JIT"))
	} else if frame.Kind != engine.Normal && (frame.Kind.IsNative() || frame.File == "") { // Its file says that.
		name = append(name, view.Dim.Prose("  "+strings.ReplaceAll(string(frame.Kind), "-", " ")))
	}
	if frame.FoundBy.IsGuess() {
		name = append(name, view.Warning.Prose("  guess"))
	}
	if p.settings.Arguments {
		name = append(name, (view.Dim | view.Spare).Span(" "+p.argumentsOf(stack, index)))
	}
	where := view.Dim.Short(report.Whereabouts(frame.Place), engine.Position(frame.File, frame.Line))
	row := view.Columns(number, name, view.Cell{where})
	row.Pointed = index == p.selection.index
	row.Whole = fmt.Sprintf("#%d %s", index, describePlace(frame.Place))
	row.Select = func() { p.selection.StepFrame(index - p.selection.index) }
	row.Open = p.layout.link(Variables)
	row.Actions = func() []view.Action {
		copies := []view.Action{p.copyAction(), p.dialogs.CopyAction("the function's name", frame.Title())}
		if frame.File != "" {
			copies = append(copies, p.dialogs.CopyAction("the path and line", engine.Printable(engine.Position(frame.File, frame.Line))))
		}
		return view.Groups([]view.Action{view.Do("Open in editor", p.source.OpenInEditor), p.unwindAction()}, copies)
	}
	return row
}

// CopyStack copies the selected thread's stack as text.
func (p *FramesPane) CopyStack() {
	if stack := p.selection.stack; stack != nil {
		p.dialogs.CopyLater(p.Jobs, "the stack of "+p.selection.thread.Title(), func(context.Context) string { return report.StackText(stack) })
	}
}

func (p *FramesPane) copyAction() view.Action   { return view.Do("Copy the stack", p.CopyStack) }
func (p *FramesPane) unwindAction() view.Action { return view.Do("Unwind from here…", p.AskUnwind) }

// AskUnwind asks for a frame from which to walk the selected thread's stack: typed, or among those found on the stack.
func (p *FramesPane) AskUnwind() {
	thread := p.selection.thread
	if thread == nil {
		return
	}
	candidates := sync.OnceValue(thread.Candidates)
	choice := func(from unwindStart, name view.Cell, where string) view.Row {
		return p.dialogs.Choice(func() {
			p.selection.goTo(spot{thread: keyOf(thread), from: from})
			p.layout.Visit(Frames)
		}, view.Dim.Cell(fmt.Sprint("PC ", from.pc)), name, view.Dim.Cell(fmt.Sprint(where, "  SP ", from.sp)))
	}
	prompt := &dialog.Prompt{Title: "Unwind from here", Verb: "Unwind", Columns: 3, Browse: true}
	prompt.Hint = "A PC and an SP, such as 0x401196 0x7ffc1230, or a function to look for"
	prompt.Suggest("Scanning the stack", func(typed string) (_ string, rows []view.Row) {
		if from, valid := parseStart(typed); valid {
			rows = append(rows, choice(from, view.Plain.ProseCell("as typed"), ""))
		}
		for _, c := range candidates() {
			row := choice(unwindStart{c.PC, c.SP}, placeName(c.Place), report.Whereabouts(c.Place))
			if view.ParseQuery(typed).Matches(row.String()) {
				rows = append(rows, row)
			}
		}
		if rows == nil {
			rows = append(rows, view.Remark(view.Dim, "No return address on the stack matches. Type a PC and an SP."))
		}
		return "Many of these are left over from calls that have returned.", rows
	})
	p.dialogs.Ask(prompt, p.Jobs)
}

func parseStart(text string) (unwindStart, bool) {
	first, second, _ := strings.Cut(strings.ReplaceAll(text, ",", " "), " ")
	pc, validPC := parseAddress(first)
	sp, validSP := parseAddress(second)
	return unwindStart{pc, sp}, validPC && validSP && sp != 0
}

// run is consecutive frames that show one by one, or under one row that folds them.
type run struct {
	start, count int
	label        string // Of its folding row.
	fold         view.Fold
	hidden       bool // It is a runtime's machinery, and has rows only on request.
	row          int  // Its first.
}

// frameRows lays a stack out as rows, without making any.
type frameRows struct {
	from     unwindStart
	waiting  string // What the thread waits for, or what else is to be said of it.
	runs     []run
	count    int
	hidden   int // How many frames are in hidden runs.
	unhidden bool
}

// distinctFrames yields the frames of a stack with each recursion's first turn only.
func distinctFrames(stack *engine.Stack) iter.Seq2[int, *engine.Place] {
	return func(yield func(int, *engine.Place) bool) {
		cycles := stack.Cycles()
		for i := 0; i < stack.Len(); i++ {
			if len(cycles) > 0 && i == cycles[0].Start+cycles[0].Period {
				i, cycles = cycles[0].End()-1, cycles[1:]
			} else if !yield(i, stack.Place(i)) {
				return
			}
		}
	}
}

func foldFrames(thread *engine.Thread, stack *engine.Stack, from unwindStart) frameRows {
	const shortestFold = 3 // The fewest frames worth a row that hides them.
	f := frameRows{from: from, waiting: thread.Note}
	if waiting := report.Waiting(thread); waiting != "" && !thread.Crashed {
		f.waiting = strings.TrimSuffix(waiting+", "+thread.Note, ", ")
	}
	focus, next := stack.Focus(), 0
	inLibrary := func(i int) bool { return stack.Place(i).Library && stack.Place(i).Kind != engine.Signal && i != focus }
	addUpTo := func(end int) {
		for next < end {
			r := run{start: next, hidden: stack.Hidden(next)}
			for next < end && inLibrary(next) == inLibrary(r.start) && stack.Hidden(next) == r.hidden {
				next++
			}
			r.count = next - r.start
			if r.hidden {
				f.hidden += r.count
			} else if inLibrary(r.start) && r.count >= shortestFold {
				r.fold, r.label = view.Closed, report.LibraryLabel(stack, r.start, next)
			}
			f.runs = append(f.runs, r)
		}
	}
	for _, cycle := range stack.Cycles() {
		if start, end := cycle.Start+cycle.Period, cycle.End(); end-start >= shortestFold {
			addUpTo(start)
			label := fmt.Sprintf("Recursion: %s, %s", prose.Counted(end-start, "more frame"), prose.Counted(cycle.Repeats-1, "turn"))
			f.runs = append(f.runs, run{start: start, count: end - start, fold: view.Closed, label: label})
			next = end
		}
	}
	addUpTo(stack.Len())
	return f
}

// number gives each run its row, after the first row's note.
func (f *frameRows) number(first int) {
	f.count = first
	for i, r := range f.runs {
		f.runs[i].row = f.count
		if r.hidden && !f.unhidden {
			continue
		}
		f.count += [...]int{view.Leaf: r.count, view.Closed: 1, view.Open: r.count + 1}[r.fold]
	}
}

func (f *frameRows) runOf(frame int) *run {
	if at := sort.Search(len(f.runs), func(i int) bool { return f.runs[i].start > frame }); at > 0 {
		return &f.runs[at-1]
	}
	return &run{row: -1}
}
