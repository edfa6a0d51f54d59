package panes

import (
	"context"
	"slices"

	"cairn/app/browse/view"
	"cairn/app/browse/work"
	"cairn/engine"
)

// GraphPane shows every stack, merged by function. Its rows are the lines of the picture's boxes.
type GraphPane struct {
	*Pane
	Picture *Picture
}

func (p *GraphPane) load() {
	snapshot := p.selection.Snapshot
	p.Picture = &Picture{List: &p.List}
	p.Reset()
	p.Load("Merging the stacks", func(t *work.Task) func() {
		picture := &Picture{List: &p.List, actions: func(n *step) view.Row {
			return view.Row{Select: p.selection.link(n.groups[0].threads[0], n.frames[0]), Open: p.layout.link(Source)}
		}}
		picture.merge(t, snapshot)
		return func() {
			p.Picture = picture
			p.Reset()
			picture.show()
			p.pointAtSelection()
		}
	})
}

// MergeFamily reads every stack of some processes into one picture. open is to show a frame of one of them.
func MergeFamily(ctx context.Context, members []*engine.Snapshot, open func(*engine.Snapshot, *engine.Thread, int)) *Picture {
	picture := &Picture{List: &view.List{Cursor: -1}, family: true, actions: func(n *step) view.Row {
		return view.Row{Open: func() { open(n.groups[0].member, n.groups[0].threads[0], n.frames[0]) }}
	}}
	picture.merge(ctx, members...)
	picture.show()
	return picture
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
