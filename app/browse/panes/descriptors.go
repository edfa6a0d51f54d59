package panes

import (
	"context"
	"strconv"

	"cairn/app/browse/view"
	"cairn/app/report"
	"cairn/engine"
)

// descriptorsPane lists the open files, pipes and sockets, each with the threads that wait on it.
type descriptorsPane struct {
	*Pane
	tree *view.Tree
}

func (p descriptorsPane) load() {
	snapshot, filter := p.selection.Snapshot, view.ParseQuery(p.Input)
	p.tree.Load("Listing descriptors", func(context.Context) (nodes []*view.Node) {
		all, err := snapshot.Descriptors()
		waiters := map[int][]*engine.Thread{}
		for _, thread := range snapshot.Threads() {
			for _, number := range thread.Blockage().Descriptors {
				waiters[number] = append(waiters[number], thread)
			}
		}
		for _, d := range all {
			if filter.Matches(strconv.Itoa(d.Number), d.Name, report.DescriptorText(d)) {
				nodes = append(nodes, p.node(d, waiters[d.Number]))
			}
		}
		if err != nil {
			return append(nodes, view.OrRemark(nil, view.Capitalised(err.Error())+".")...)
		}
		return view.OrRemark(nodes, "No descriptor is listed.")
	})
}

func (p descriptorsPane) node(d engine.Descriptor, waiters []*engine.Thread) *view.Node {
	what, number := view.Plain.ProseCell(d.What), strconv.Itoa(d.Number)
	for _, remark := range d.Remarks {
		what = append(what, view.Dim.Prose(", "+remark))
	}
	name := append(view.Number.Cell(number), view.Dim.Span(" "+engine.Printable(string(d.Mode))))
	n := &view.Node{Name: number, Row: view.Columns(name, what)}
	n.Actions = view.Actions(p.dialogs.CopyAction("the name", engine.Printable(d.Name)))
	if len(waiters) == 0 {
		return n
	}
	n.Cells = append(n.Cells, view.Warning.ProseCell(view.Counted(len(waiters), "waiter")))
	n.Read = func(context.Context) (nodes []*view.Node) {
		for _, thread := range waiters {
			show := p.selection.link(thread, ownFrame)
			row := view.Sentence(view.Link.Prose(view.Capitalised(thread.Title())).Linked(show), view.Dim.Prose("  "+thread.Waiting()))
			row.Select = show
			nodes = append(nodes, &view.Node{Name: strconv.Itoa(thread.ID), Row: row})
		}
		return nodes
	}
	return n
}
