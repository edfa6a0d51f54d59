package panes

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"slices"
	"unicode/utf8"

	"cairn/app/browse/view"
	"cairn/app/prose"
	"cairn/engine"
)

// Picture is every stack merged into a tree of boxes, with the outermost frames at the top.
// Lengths are in characters across and lines down.
type Picture struct {
	List  *view.List // Its rows are the lines of the boxes.
	Boxes []Box
	Area  image.Rectangle

	lines   []boxLine
	roots   []*step              // Of the tasks, and of the threads.
	family  bool                 // Its boxes count processes.
	actions func(*step) view.Row // Gives a row with what a step's line does.
}

// merge reads the stacks of some snapshots, and lays them out.
func (p *Picture) merge(ctx context.Context, members ...*engine.Snapshot) {
	var groups [2][]group
	for _, member := range members {
		tasks, _ := member.Tasks()
		for kind, threads := range [][]*engine.Thread{tasks, member.Threads()} {
			for _, g := range groupThreads(ctx, threads) {
				g.member = member
				groups[kind] = append(groups[kind], g)
			}
		}
	}
	p.roots = []*step{mergeStacks(groups[0]), mergeStacks(groups[1])}
	p.layOut()
}

func (p *Picture) layOut() {
	p.Boxes, p.Area, p.lines = nil, image.Rectangle{}, nil
	for _, root := range p.roots {
		corner := image.Pt(p.Area.Max.X+min(p.Area.Dx(), boxIndent), 0)
		p.Area = p.Area.Union(p.place(root.callees, -1, corner))
	}
}

func (p *Picture) show() { p.List.Show(len(p.lines), func(i int) view.Row { return p.lines[i].Row }) }

// Step moves the cursor to the next box with the same caller, for 1, or the one before, for -1, or else to the caller.
func (p *Picture) Step(by int) {
	if p.List.Cursor < 0 || p.List.Cursor >= len(p.lines) {
		p.List.Move(0)
		return
	}
	for index := p.lines[p.List.Cursor].box; index >= 0; index = p.Boxes[index].Parent {
		for other := index + by; other >= 0 && other < len(p.Boxes); other += by {
			if parent := p.Boxes[index].Parent; p.Boxes[other].Parent == parent || other == parent {
				p.List.Move(p.Boxes[other].Row)
				return
			}
		}
	}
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
func (p *Picture) place(steps []*step, parent int, corner image.Point) image.Rectangle {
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
		area := p.addBox(Box{Parent: parent, Crashed: head.crashed}, at, p.boxLines(chain))
		area = area.Union(p.place(chain[len(chain)-1].callees, index, image.Pt(at.X+boxIndent, area.Max.Y+1)))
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

// boxLines gives the lines of one box.
func (p *Picture) boxLines(chain []*step) []boxLine {
	line := func(n *step, text view.Cell) boxLine {
		row := p.actions(n)
		row.Cells = []view.Cell{text}
		return boxLine{step: n, Row: row}
	}
	head := chain[0]
	title := p.count(head)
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
			p.layOut()
			p.show()
			p.List.Reveal = view.Nearest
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

// count says whose stacks pass through a step.
func (p *Picture) count(n *step) view.Cell {
	first := n.groups[0]
	threads := prose.Counted(n.threads, first.threads[0].Noun())
	if !p.family && n.threads == 1 {
		return view.Number.Cell(first.threads[0].Title())
	} else if !p.family {
		return view.Number.Cell(threads)
	}
	members := len(slices.CompactFunc(slices.Clone(n.groups), func(a, b group) bool { return a.member == b.member }))
	title := view.Number.Cell(prose.Counted(members, "process"))
	if members == 1 {
		title = view.Warning.Cell(fmt.Sprint("process ", first.member.PID))
	}
	if n.threads > members {
		title = append(title, view.Dim.Span(", "+threads))
	}
	return title
}
