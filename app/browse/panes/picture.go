package panes

import (
	"cmp"
	"image"
	"slices"
	"unicode/utf8"

	"cairn/app/browse/view"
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
	recursion bool
	callees   []*step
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
		at := root
		for n, i := range slices.Backward(frames) {
			place, caller := g.stack.Place(i), frames[min(n+1, len(frames)-1)]
			if at != root && place.Title() == at.place.Title() { // Stacks that differ only in how deep they recurse are one.
				at.recursion = at.recursion || place.Kind != engine.Inlined
				continue
			}
			key := edge{at, place.Title()}
			if callees[key] == nil {
				callees[key] = &step{place: place}
				at.callees = append(at.callees, callees[key])
			}
			at = callees[key]
			at.recursion = at.recursion || caller > i+1 // A cycle's later turns were passed over.
			at.groups = append(at.groups, g)
			at.frames = append(at.frames, i)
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
	slices.SortStableFunc(steps, func(a, b *step) int {
		return cmp.Or(view.Rank(a.crashed())-view.Rank(b.crashed()), b.threads()-a.threads())
	})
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
		p.lines = append(p.lines, line)
		width = max(width, utf8.RuneCountInString(line.Cells[0].String()))
	}
	box.Area = image.Rectangle{corner, corner.Add(image.Pt(min(width, widestBox)+boxPadding, len(lines)))}
	p.Boxes = append(p.Boxes, box)
	return box.Area
}
