package browse

import (
	"cmp"
	"image"
	"math"
	"slices"
	"unicode/utf8"

	"cairn/engine"
)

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
				at.recursion = at.recursion || place.Kind != engine.Inlined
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
	widestBox     = 44
	tallestBox    = 14
	tallestColumn = 34
	boxPadding    = 2
	boxIndent     = 3
)

// place lays out the boxes of some steps and their callees from a corner, down a column and then across. It gives the room they take.
func (p *Picture) place(steps []*step, parent int, corner image.Point, lines func([]*step) []boxLine) image.Rectangle {
	rank := func(n *step) int {
		if n.crashed() {
			return math.MaxInt
		}
		return n.threads()
	}
	slices.SortStableFunc(steps, func(a, b *step) int { return cmp.Compare(rank(b), rank(a)) })
	taken, at := image.Rectangle{corner, corner}, corner
	for _, head := range steps {
		chain := []*step{head}
		for last := head; len(last.callees) == 1 && len(last.callees[0].groups) == len(last.groups); last = last.callees[0] {
			chain = append(chain, last.callees[0])
		}
		index := len(p.Boxes)
		area := p.addBox(Box{Parent: parent, Crashed: head.crashed()}, at, lines(chain))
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
		p.lines, width = append(p.lines, line), max(width, utf8.RuneCountInString(line.Cells[0].String()))
	}
	box.Area = image.Rectangle{corner, corner.Add(image.Pt(min(width, widestBox)+boxPadding, len(lines)))}
	p.Boxes = append(p.Boxes, box)
	return box.Area
}

type boxLine struct {
	Row
	step *step // Nil for the line that counts the threads.
	box  int
}

func (s *Session) boxLines(chain []*step) []boxLine {
	line := func(n *step, text Cell) boxLine {
		return boxLine{step: n, Row: Row{Cells: []Cell{text}, Select: s.frameLink(n.groups[0].threads[0], n.frames[0]), Open: func() { s.Visit(Source) }}}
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
		for _, threads := range [][]*engine.Thread{goroutines, snapshot.Threads()} {
			corner := image.Pt(picture.Area.Max.X+min(picture.Area.Dx(), boxIndent), 0)
			picture.Area = picture.Area.Union(picture.place(mergeStacks(groupThreads(t, threads)).callees, -1, corner, s.boxLines))
		}
		return func() {
			s.Picture = picture
			list.showRows()
			list.show(len(picture.lines), func(i int) Row { return picture.lines[i].Row })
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

// StepInGraph moves the graph's cursor to the next box with the same caller, for 1, or the one before, for -1.
// From the first of them it goes back to the caller.
func (s *Session) StepInGraph(by int) {
	list, p := &s.Lists[Graph], &s.Picture
	if list.Cursor < 0 || list.Cursor >= len(p.lines) {
		list.Move(0)
		return
	}
	for index := p.lines[list.Cursor].box; index >= 0; index = p.Boxes[index].Parent {
		for other := index + by; other >= 0 && other < len(p.Boxes); other += by {
			if parent := p.Boxes[index].Parent; p.Boxes[other].Parent == parent || other == parent {
				list.Move(p.Boxes[other].Row)
				return
			}
		}
	}
}
