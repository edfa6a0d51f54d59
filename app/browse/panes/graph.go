package panes

import (
	"cmp"
	"fmt"
	"image"
	"slices"
	"unicode/utf8"

	"cairn/app/browse/view"
	"cairn/app/browse/work"
	"cairn/app/prose"
	"cairn/app/report"
	"cairn/engine"
)

// GraphPane shows every stack, merged by function. Its rows are the lines of the picture's boxes.
type GraphPane struct {
	*Pane
	Picture Picture
	roots   []*step // Of the tasks, and of the threads.
}

func (p *GraphPane) boxLines(chain []*step) []boxLine {
	return boxLines(chain, func(n *step) view.Row {
		return view.Row{Select: p.selection.link(n.groups[0].threads[0], n.frames[0]), Open: p.layout.link(Source)}
	}, p.draw)
}

// boxLines gives the lines of one box. actions gives a row with what a step's line does.
func boxLines(chain []*step, actions func(*step) view.Row, redraw func()) []boxLine {
	line := func(n *step, text view.Cell) boxLine {
		row := actions(n)
		row.Cells = []view.Cell{text}
		return boxLine{step: n, Row: row}
	}
	head, thread := chain[0], chain[0].groups[0].threads[0]
	title := view.Number.Cell(prose.Counted(head.threads, thread.Noun()))
	if head.threads == 1 {
		title = view.Number.Cell(thread.Title())
	}
	switch members := head.members(); {
	case members == 1:
		title = view.Warning.Cell(fmt.Sprint("process ", head.groups[0].member.PID))
	case members > 1:
		title = view.Number.Cell(report.Processes(members))
	}
	if members := head.members(); members > 0 && head.threads > members {
		title = append(title, view.Dim.Span(", "+prose.Counted(head.threads, thread.Noun())))
	}
	if head.crashed {
		title = append(view.Danger.Cell("● "), title...)
	}
	lines := []boxLine{line(head, title)}
	lines[0].step = nil
	for len(chain) > 0 {
		count, text := 1, placeName(chain[0].place)
		for count < len(chain) && chain[0].place.Library && chain[count].place.Library {
			count++
		}
		if count > 1 { // A run of library frames goes by the function through which it was entered.
			text = append(text, view.Dim.Spanf(" +%d", count-1))
		} else if chain[0].recursion {
			text = append(text, view.Warning.Span(" ↻"))
		}
		lines = append(lines, line(chain[0], text))
		chain = chain[count:]
	}
	const kept = tallestBox / 3
	fold := func(label string) boxLine {
		toggle := func() {
			head.unfolded = !head.unfolded
			redraw()
		}
		return boxLine{Row: view.Row{Cells: []view.Cell{view.Link.Cell(label)}, Open: toggle, Button: true}}
	}
	switch hidden := len(lines) - tallestBox + 1; {
	case hidden > 1 && head.unfolded:
		lines = slices.Insert(lines, kept, fold("▾ fewer lines"))
	case hidden > 1:
		more := fold("▸ " + prose.Counted(hidden, "more line"))
		more.step = lines[kept].step
		lines = slices.Replace(lines, kept, kept+hidden, more)
	}
	return lines
}

func (p *GraphPane) load() {
	snapshot := p.selection.Snapshot
	p.Picture = Picture{}
	p.Reset()
	p.Load("Merging the stacks", func(t *work.Task) func() {
		tasks, _ := snapshot.Tasks()
		roots := []*step{mergeStacks(groupThreads(t, tasks)), mergeStacks(groupThreads(t, snapshot.Threads()))}
		picture := pictureOf(roots, p.boxLines)
		return func() {
			p.roots = roots
			p.Reset()
			p.show(picture)
			p.pointAtSelection()
		}
	})
}

func pictureOf(roots []*step, lines func([]*step) []boxLine) (picture Picture) {
	for _, root := range roots {
		corner := image.Pt(picture.Area.Max.X+min(picture.Area.Dx(), boxIndent), 0)
		picture.Area = picture.Area.Union(picture.place(root.callees, -1, corner, lines))
	}
	return picture
}

func (p *GraphPane) show(picture Picture) {
	p.Picture = picture
	p.Show(len(picture.lines), func(i int) view.Row { return picture.lines[i].Row })
}

// draw lays the boxes out again, with the cursor's in view.
func (p *GraphPane) draw() {
	p.show(pictureOf(p.roots, p.boxLines))
	p.Reveal = view.Nearest
}

// pointAtSelection puts the cursor on the selected frame, unless the user is moving it.
func (p *GraphPane) pointAtSelection() {
	s := p.selection
	if s.stack == nil || p.layout.Focus == Graph && p.Cursor >= 0 {
		return
	}
	// Its line is the innermost that starts at it or at one of its callers.
	for row, line := range p.Picture.lines {
		if n := line.step; n != nil {
			at := slices.IndexFunc(n.groups, func(g group) bool { return g.stack.Key() == s.stack.Key() })
			if at >= 0 && n.frames[at] >= s.index && n.groups[at].threads[0].Runtime == s.thread.Runtime {
				p.Point(row, view.Centred)
			}
		}
	}
}

// Step moves the cursor to the next box with the same caller, for 1, or the one before, for -1, or else to the caller.
func (p *GraphPane) Step(by int) { p.Picture.step(&p.List, by) }

func (p *Picture) step(rows *view.List, by int) {
	boxes, lines := p.Boxes, p.lines
	if rows.Cursor < 0 || rows.Cursor >= len(lines) {
		rows.Move(0)
		return
	}
	for index := lines[rows.Cursor].box; index >= 0; index = boxes[index].Parent {
		for other := index + by; other >= 0 && other < len(boxes); other += by {
			if parent := boxes[index].Parent; boxes[other].Parent == parent || other == parent {
				rows.Move(boxes[other].Row)
				return
			}
		}
	}
}

// Picture is every stack merged into a tree of boxes, with the outermost frames at the top.
// Lengths are in characters across and lines down. The lines of the boxes are the rows of the Graph pane.
type Picture struct {
	Boxes []Box
	Area  image.Rectangle
	lines []boxLine
}

// Box is a run of frames that the same threads share, under a line that counts them.
type Box struct {
	Area    image.Rectangle
	Parent  int // Negative at the top.
	Row     int // Of its first line.
	Crashed bool
}

// boxLine is one line of a box.
type boxLine struct {
	view.Row
	step *step // Nil for the line that counts the threads.
	box  int
}

// step is a function in the tree of stacks.
type step struct {
	place     *engine.Place
	groups    []group // Those that pass through it,
	frames    []int   // and at which frame of theirs.
	threads   int
	crashed   bool
	recursion bool
	unfolded  bool // The box that it heads shows all its lines.
	callees   []*step
}

// mergeStacks gives the root of the tree, whose callees are the outermost functions.
func mergeStacks(groups []group) *step {
	type edge struct {
		caller *step
		callee string
	}
	root, callees := &step{}, map[edge]*step{}
	for _, g := range groups {
		var frames []int
		for i := range distinctFrames(g.stack) {
			frames = append(frames, i)
		}
		at, passedOver := root, false // A cycle's later turns.
		for n, i := range slices.Backward(frames) {
			place := g.stack.Place(i)
			passedOver = passedOver || frames[min(n+1, len(frames)-1)] > i+1
			if g.stack.Hidden(i) {
				continue
			}
			if at != root && place.Title() == at.place.Title() { // Stacks that differ only in how deep they recurse are one.
				at.recursion = at.recursion || place.Kind != engine.Inlined
				passedOver = false
				continue
			}
			key := edge{at, place.Title()}
			if callees[key] == nil {
				callees[key] = &step{place: place}
				at.callees = append(at.callees, callees[key])
			}
			at = callees[key]
			at.recursion, passedOver = at.recursion || passedOver, false
			at.groups = append(at.groups, g)
			at.frames = append(at.frames, i)
			at.threads += len(g.threads)
			at.crashed = at.crashed || g.threads[0].Crashed
		}
	}
	return root
}

// The room in and between boxes.
const (
	widestBox     = 44
	tallestBox    = 14
	tallestColumn = 34
	boxPadding    = 2
	boxIndent     = 3
)

// place lays out the boxes of some steps and their callees from a corner, down and then across. It gives the room they take.
func (p *Picture) place(steps []*step, parent int, corner image.Point, lines func([]*step) []boxLine) image.Rectangle {
	slices.SortStableFunc(steps, func(a, b *step) int {
		return cmp.Or(view.Rank(a.crashed)-view.Rank(b.crashed), b.threads-a.threads)
	})
	taken, at := image.Rectangle{corner, corner}, corner
	for _, head := range steps {
		chain := []*step{head}
		for last := head; len(last.callees) == 1 && len(last.callees[0].groups) == len(last.groups); last = last.callees[0] {
			chain = append(chain, last.callees[0])
		}
		index := len(p.Boxes)
		area := p.addBox(Box{Parent: parent, Crashed: head.crashed}, at, lines(chain))
		area = area.Union(p.place(chain[len(chain)-1].callees, index, image.Pt(at.X+boxIndent, area.Max.Y+1), lines))
		if at.Y > corner.Y && area.Max.Y-corner.Y > tallestColumn {
			shift := image.Pt(taken.Max.X+boxIndent, corner.Y).Sub(at)
			for i := index; i < len(p.Boxes); i++ {
				p.Boxes[i].Area = p.Boxes[i].Area.Add(shift)
			}
			area = area.Add(shift)
		}
		taken, at = taken.Union(area), image.Pt(area.Min.X, area.Max.Y+1)
	}
	return taken
}

func (p *Picture) addBox(box Box, corner image.Point, lines []boxLine) image.Rectangle {
	width := 0
	box.Row = len(p.lines)
	for _, line := range lines {
		line.box = len(p.Boxes)
		p.lines = append(p.lines, line)
		width = max(width, utf8.RuneCountInString(line.Cells[0].String()))
	}
	box.Area = image.Rectangle{corner, corner.Add(image.Pt(min(width, widestBox)+boxPadding, len(lines)))}
	p.Boxes = append(p.Boxes, box)
	return box.Area
}
