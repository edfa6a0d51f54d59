package browse

import (
	"cmp"
	"image"
	"slices"
	"unicode/utf8"

	"cairn/engine"
)

// Picture is every stack merged into a tree of boxes, with the outermost frames at the top.
// Lengths are in characters across and lines down. The lines of the boxes are the rows of the Graph pane.
type Picture struct {
	Boxes []Box
	Size  image.Point
	lines []graphLine
}

// Box is a run of frames that the same threads share, under a line that counts them.
type Box struct {
	Area    image.Rectangle
	Parent  int // Negative at the top.
	Row     int // Of its first line.
	Crashed bool
}

type graphLine struct {
	box  int
	step *step
}

// step is a function in the tree of stacks.
type step struct {
	place          *engine.Place
	groups         []group // Those that pass through it,
	frames         []int   // and at which frame of theirs.
	recursion      bool
	callees        []*step
	calleesByTitle map[string]*step
}

func (n *step) threads() (count int) {
	for _, g := range n.groups {
		count += len(g.threads)
	}
	return count
}

func (n *step) crashed() bool {
	return slices.ContainsFunc(n.groups, func(g group) bool { return g.threads[0].Crashed })
}

func mergeStacks(groups []group) *step {
	root := &step{}
	for _, g := range groups {
		var frames []int
		for i := range distinctFrames(g.stack) {
			frames = append(frames, i)
		}
		at := root
		for n, i := range slices.Backward(frames) {
			place, caller := g.stack.Place(i), frames[min(n+1, len(frames)-1)]
			if at != root && place.Title() == at.place.Title() { // Stacks that differ only in how deep they recurse are one.
				at.recursion = true
				continue
			}
			next := at.calleesByTitle[place.Title()]
			if next == nil {
				if next = (&step{place: place}); at.calleesByTitle == nil {
					at.calleesByTitle = map[string]*step{}
				}
				at.calleesByTitle[place.Title()], at.callees = next, append(at.callees, next)
			}
			next.recursion = next.recursion || caller > i+1 // A cycle's later turns were passed over.
			at, next.groups, next.frames = next, append(next.groups, g), append(next.frames, i)
		}
	}
	return root
}

// The room in and between boxes.
const (
	widestBox   = 44
	tallestBox  = 14
	boxPadding  = 2
	gapAcross   = 2
	gapDownward = 2
)

// place lays out the boxes of some steps side by side from a corner, and gives where they end on the right.
func (p *Picture) place(steps []*step, parent int, corner image.Point, rows *[]Row, s *Session) int {
	slices.SortStableFunc(steps, func(a, b *step) int {
		if a.crashed() != b.crashed() {
			return map[bool]int{true: -1, false: 1}[a.crashed()]
		}
		return cmp.Compare(b.threads(), a.threads())
	})
	for _, head := range steps {
		chain := []*step{head}
		for last := head; len(last.callees) == 1 && len(last.callees[0].groups) == len(last.groups); last = last.callees[0] {
			chain = append(chain, last.callees[0])
		}
		index, box := len(p.Boxes), Box{Parent: parent, Row: len(*rows), Crashed: head.crashed()}
		width := 0
		for _, line := range s.boxLines(chain) {
			*rows, p.lines = append(*rows, line.Row), append(p.lines, graphLine{index, line.step})
			width = max(width, utf8.RuneCountInString(line.Cells[0].String()))
		}
		box.Area = image.Rectangle{corner, corner.Add(image.Pt(min(width, widestBox)+boxPadding, len(*rows)-box.Row))}
		p.Boxes, p.Size = append(p.Boxes, box), image.Pt(max(p.Size.X, box.Area.Max.X), max(p.Size.Y, box.Area.Max.Y))
		below := image.Pt(corner.X, box.Area.Max.Y+gapDownward)
		corner.X = max(box.Area.Max.X+gapAcross, p.place(chain[len(chain)-1].callees, index, below, rows, s))
	}
	return corner.X
}

type boxLine struct {
	Row
	step *step
}

func (s *Session) boxLines(chain []*step) []boxLine {
	line := func(n *step, text Cell) boxLine {
		return boxLine{Row{Cells: []Cell{text}, Select: s.frameLink(n.groups[0].threads[0], n.frames[0]), Open: func() { s.Visit(Source) }}, n}
	}
	head, thread := chain[0], chain[0].groups[0].threads[0]
	title := Number.Cell(counted(head.threads(), thread.Noun()))
	if head.threads() == 1 {
		title = Number.Cell(thread.Title())
	}
	if head.crashed() {
		title = append(Danger.Cell("● "), title...)
	}
	lines := []boxLine{line(head, title)}
	lines[0].step = nil
	for len(chain) > 0 {
		count, text := 1, placeName(chain[0].place)
		for count < len(chain) && chain[0].place.Library && chain[count].place.Library {
			count++
		}
		if count > 1 { // A run of plumbing goes by the function through which it was entered.
			text = append(text, Dim.spanf(" +%d", count-1))
		} else if chain[0].recursion {
			text = append(text, Warning.Span(" ↻"))
		}
		lines, chain = append(lines, line(chain[0], text)), chain[count:]
	}
	if hidden := len(lines) - tallestBox + 1; hidden > 1 {
		const kept = tallestBox / 3
		lines = slices.Replace(lines, kept, kept+hidden, line(lines[kept].step, Dim.Cell("… "+counted(hidden, "more line"))))
	}
	return lines
}

func (s *Session) fillGraph() {
	list, snapshot := &s.Lists[Graph], s.snapshot
	s.Picture = Picture{}
	list.showRows()
	s.crew.fill(list, "Merging the stacks", func(t *task) func() {
		goroutines, _ := snapshot.Goroutines()
		var picture Picture
		var rows []Row
		var corner image.Point
		for _, threads := range [][]*engine.Thread{goroutines, snapshot.Threads()} {
			corner.X = picture.place(mergeStacks(groupThreads(t, threads)).callees, -1, corner, &rows, s)
		}
		return func() {
			s.Picture = picture
			list.showRows(rows...)
			s.pointAtBox()
		}
	})
}

// pointAtBox puts the graph's cursor on the selected frame, unless the user is moving it.
func (s *Session) pointAtBox() {
	list := &s.Lists[Graph]
	if s.stack == nil || s.Focus == Graph && list.Cursor >= 0 {
		return
	}
	// Its line is the innermost that starts at it or at one of its callers.
	for row, line := range s.Picture.lines {
		if n := line.step; n != nil {
			at := slices.IndexFunc(n.groups, func(g group) bool { return g.stack.Key() == s.stack.Key() })
			if at >= 0 && n.frames[at] >= s.index && n.groups[at].threads[0].Goroutine == s.thread.Goroutine {
				list.point(row, Centred)
			}
		}
	}
}

// StepInGraph moves the graph's cursor down or up a stack, or across to the next box of the same caller.
func (s *Session) StepInGraph(across, down int) {
	list, p := &s.Lists[Graph], &s.Picture
	if list.Cursor < 0 || list.Cursor >= len(p.lines) {
		list.Move(0)
		return
	}
	index := p.lines[list.Cursor].box
	box, next := p.Boxes[index], list.Cursor+down
	switch {
	case across != 0:
		for ; index >= 0; index = p.Boxes[index].Parent {
			for other := index + across; other >= 0 && other < len(p.Boxes); other += across {
				if p.Boxes[other].Parent == p.Boxes[index].Parent {
					list.Move(p.Boxes[other].Row)
					return
				}
			}
		}
	case next < box.Row && box.Parent >= 0:
		list.Move(p.Boxes[box.Parent].Row + p.Boxes[box.Parent].Area.Dy() - 1)
	case next >= box.Row && next < len(p.lines) && (p.lines[next].box == index || p.Boxes[p.lines[next].box].Parent == index):
		list.Move(next)
	}
}
