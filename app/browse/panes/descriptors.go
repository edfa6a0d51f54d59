package panes

import (
	"context"
	"strconv"
	"strings"

	"cairn/app/browse/view"
	"cairn/app/prose"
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
			return append(nodes, view.OrRemark(nil, prose.SentenceOf(err))...)
		}
		return view.OrRemark(nodes, "No descriptor is listed.")
	})
}

func (p descriptorsPane) node(d engine.Descriptor, waiters []*engine.Thread) *view.Node {
	what, number := view.Plain.ProseCell(d.What), strconv.Itoa(d.Number)
	if d.Remarks != nil {
		what = append(what, (view.Dim | view.Spare).Prose(", "+strings.Join(d.Remarks, ", ")))
	}
	var waiting view.Cell
	if waiters != nil {
		waiting = view.Warning.ProseCell(prose.Counted(len(waiters), "waiter"))
	}
	name := append(view.Number.Cell(number), view.Dim.Span(" "+engine.Printable(string(d.Mode))))
	n := &view.Node{Name: number, Row: view.Columns(name, what, waiting)}
	n.Actions = view.Actions(p.dialogs.CopyAction("the name", engine.Printable(d.Name)))
	if waiters == nil && d.Remarks == nil {
		return n
	}
	n.Read = func(context.Context) (nodes []*view.Node) {
		for _, remark := range d.Remarks {
			nodes = append(nodes, &view.Node{Name: remark, Row: view.Note(view.Dim, prose.Capitalised(remark))})
		}
		for _, thread := range waiters {
			show := p.selection.link(thread, OwnFrame)
			row := view.Sentence(view.Link.Prose(prose.Capitalised(thread.Title())).Linked(show), view.Dim.Prose("  "+thread.Waiting()))
			row.Select = show
			nodes = append(nodes, &view.Node{Name: strconv.Itoa(thread.ID), Row: row})
		}
		return nodes
	}
	return n
}
