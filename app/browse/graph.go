package browse

import (
	"image"
	"slices"

	"cairn/engine"
)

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
