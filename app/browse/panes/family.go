package panes

import (
	"context"

	"cairn/app/browse/view"
	"cairn/engine"
)

// FamilyGraph is the stacks of several processes, merged into one picture. Its rows are the lines of the boxes.
type FamilyGraph struct {
	view.List
	Picture Picture
	roots   []*step
	open    func(*engine.Snapshot, *engine.Thread, int)
}

// MergeFamily reads every stack of some processes. open is to show a frame of one of them.
func MergeFamily(ctx context.Context, members []*engine.Snapshot, open func(*engine.Snapshot, *engine.Thread, int)) *FamilyGraph {
	var tasks, threads []group
	for _, member := range members {
		own, _ := member.Tasks()
		for list, all := range map[*[]group][]*engine.Thread{&tasks: own, &threads: member.Threads()} {
			for _, g := range groupThreads(ctx, all) {
				g.member = member
				*list = append(*list, g)
			}
		}
	}
	g := &FamilyGraph{List: view.List{Cursor: -1}, roots: []*step{mergeStacks(tasks), mergeStacks(threads)}, open: open}
	g.draw()
	return g
}

func (g *FamilyGraph) draw() {
	row := func(n *step) view.Row {
		return view.Row{Open: func() { g.open(n.groups[0].member, n.groups[0].threads[0], n.frames[0]) }}
	}
	picture := pictureOf(g.roots, func(chain []*step) []boxLine { return boxLines(chain, row, g.draw) })
	g.Picture = picture
	g.Show(len(picture.lines), func(i int) view.Row { return picture.lines[i].Row })
}

// Step is that of the Graph pane.
func (g *FamilyGraph) Step(by int) { g.Picture.step(&g.List, by) }

// members counts the processes whose threads pass through a step. It is 0 in the picture of one process.
func (n *step) members() (count int) {
	var last *engine.Snapshot
	for _, g := range n.groups {
		if g.member != last {
			count, last = count+1, g.member
		}
	}
	return count
}

// OwnFrame stands for the innermost frame of the program's own, where a frame is to be named.
const OwnFrame = ownFrame

// GoTo selects a frame of a thread, which may be of another snapshot of the same moment.
func (s *Selection) GoTo(thread *engine.Thread, frame int) { s.selectFrame(thread, frame) }
