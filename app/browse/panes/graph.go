package panes

import (
	"image"
	"slices"

	"cairn/app/browse/view"
	"cairn/app/browse/work"
	"cairn/engine"
)

// GraphPane shows every stack, merged by function. Its rows are the lines of the picture's boxes.
type GraphPane struct {
	*Pane
	Picture Picture
}

func (p *GraphPane) boxLines(chain []*step) []boxLine {
	line := func(n *step, text view.Cell) boxLine {
		selectFrame := p.selection.link(n.groups[0].threads[0], n.frames[0])
		return boxLine{step: n, Row: view.Row{Cells: []view.Cell{text}, Select: selectFrame, Open: p.layout.link(Source)}}
	}
	head, thread := chain[0], chain[0].groups[0].threads[0]
	title := view.Number.Cell(view.Counted(head.threads(), thread.Noun()))
	if head.threads() == 1 {
		title = view.Number.Cell(thread.Title())
	}
	if head.crashed() {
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
	if hidden := len(lines) - tallestBox + 1; hidden > 1 {
		const kept = tallestBox / 3
		lines = slices.Replace(lines, kept, kept+hidden, line(lines[kept].step, view.Dim.Cell("… "+view.Counted(hidden, "more line"))))
	}
	return lines
}

func (p *GraphPane) load() {
	snapshot := p.selection.Snapshot
	p.Picture = Picture{}
	p.Reset()
	p.Load("Merging the stacks", func(t *work.Task) func() {
		goroutines, _ := snapshot.Goroutines()
		var picture Picture
		for _, threads := range [][]*engine.Thread{goroutines, snapshot.Threads()} {
			corner := image.Pt(picture.Area.Max.X+min(picture.Area.Dx(), boxIndent), 0)
			picture.Area = picture.Area.Union(picture.place(mergeStacks(groupThreads(t, threads)).callees, -1, corner, p.boxLines))
		}
		return func() {
			p.Picture = picture
			p.Reset()
			p.Show(len(picture.lines), func(i int) view.Row { return picture.lines[i].Row })
			p.pointAtSelection()
		}
	})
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
			if at >= 0 && n.frames[at] >= s.index && n.groups[at].threads[0].Goroutine == s.thread.Goroutine {
				p.Point(row, view.Centred)
			}
		}
	}
}

// Step moves the cursor to the next box with the same caller, for 1, or the one before, for -1. From the first it goes to the caller.
func (p *GraphPane) Step(by int) {
	boxes, lines := p.Picture.Boxes, p.Picture.lines
	if p.Cursor < 0 || p.Cursor >= len(lines) {
		p.Move(0)
		return
	}
	for index := lines[p.Cursor].box; index >= 0; index = boxes[index].Parent {
		for other := index + by; other >= 0 && other < len(boxes); other += by {
			if parent := boxes[index].Parent; boxes[other].Parent == parent || other == parent {
				p.Move(boxes[other].Row)
				return
			}
		}
	}
}
