package panes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"cairn/app/browse/view"
	"cairn/app/prose"
	"cairn/app/report"
	"cairn/engine"
)

// HeapPane shows what the memory went to, what has grown, and any block with what keeps it alive.
type HeapPane struct {
	*Pane
	tree    *view.Tree
	values  *valueRows
	memory  *MemoryPane
	askFull func()
}

// show goes to the block at an address, by way of the pane's field.
func (p *HeapPane) show(address engine.Addr) {
	p.Input = address.String()
	p.reopen()
}

// link gives the action of showing the block at an address.
func (p *HeapPane) link(address engine.Addr) func() { return func() { p.show(address) } }

// ShowAll goes back from one block to all of the heap.
func (p *HeapPane) ShowAll() { p.Type("") }

func (p *HeapPane) load() {
	snapshot, before, typed := p.selection.Snapshot, p.selection.Baseline, p.Input
	rows := heapRows{HeapPane: p, snapshot: snapshot, style: p.selection.Style}
	p.tree.Load("Reading the heap", func(ctx context.Context) []*view.Node {
		var err error
		rows.heap, err = snapshot.Heap(ctx)
		if errors.Is(err, engine.ErrPartial) {
			return []*view.Node{{Row: view.Offer(view.Warning, prose.SentenceOf(err), view.Do("Take a full snapshot…", p.askFull))}}
		} else if err != nil {
			return view.Warnings([]string{prose.SentenceOf(err)})
		}
		if address, isAddress := parseAddress(typed); isAddress {
			return rows.blockAt(address)
		}
		return rows.overview(ctx, before, view.ParseQuery(typed))
	})
}

// heapRows makes the rows of one snapshot's heap, in the background.
type heapRows struct {
	*HeapPane
	snapshot *engine.Snapshot
	heap     *engine.Heap
	style    engine.Style
}

// shareCell is the picture of a share, and its size.
func shareCell(tone view.Style, part, whole uint64) view.Cell {
	const width = 12
	return view.Cell{view.Plain.Spanf("%9v ", engine.Size(part)), tone.Spanf("%-*s", width, report.Bar(part, whole, width))}
}

func (r heapRows) overview(ctx context.Context, before *engine.Snapshot, filter view.Query) []*view.Node {
	h := r.heap
	groups := slices.DeleteFunc(slices.Clone(h.Groups), func(g engine.HeapGroup) bool { return !filter.Matches(report.GroupName(g)) })
	listed := view.Paged(0, len(groups), func(start, count int) (nodes []*view.Node) {
		for _, g := range groups[start : start+count] {
			nodes = append(nodes, r.group(g, shareCell(view.Link, g.Bytes, h.InUse.Bytes), groupCounts(g)))
		}
		return nodes
	})
	if len(filter) > 0 {
		return listed
	}
	var nodes []*view.Node
	if h.Counted {
		nodes = append(nodes, &view.Node{Name: "totals", Row: view.Note(view.Plain, report.HeapSummary(h))})
	}
	nodes = slices.Concat(nodes, view.Warnings(h.Problems), r.growth(ctx, before), []*view.Node{view.Section("Memory", r.shares())})
	if slices.ContainsFunc(groups, func(g engine.HeapGroup) bool { return g.Type != "" && !g.Certain }) {
		listed = append(listed, &view.Node{Row: view.Remark(view.Dim, report.GuessedTypes)})
	}
	if h.Counted {
		nodes = append(nodes, view.Section("Blocks in use", view.OrRemark(listed, "There are none.")))
	}
	return nodes
}

func (r heapRows) shares() (nodes []*view.Node) {
	var all uint64
	for _, share := range r.heap.Shares {
		all += share.Bytes
	}
	for _, share := range r.heap.Shares {
		row := view.Columns(shareCell(view.Dim, share.Bytes, all), view.Plain.ProseCell(share.Kind), nil)
		nodes = append(nodes, &view.Node{Name: share.Kind, Row: row})
	}
	return nodes
}

// growth lists the groups that have more bytes than in the snapshot before, by how many.
func (r heapRows) growth(ctx context.Context, before *engine.Snapshot) []*view.Node {
	const title, most = "Grown since the last snapshot", 20
	if !r.snapshot.Live || !r.heap.Counted {
		return nil
	}
	var earlier *engine.Heap
	if before != nil {
		earlier, _ = before.Heap(ctx)
	}
	if earlier == nil || earlier.Partial || r.heap.Partial {
		return []*view.Node{{Name: title, Row: view.Remark(view.Dim, "Refresh to see which groups grow.")}}
	}
	was := map[string]engine.HeapTotal{}
	key := func(g engine.HeapGroup) string { return cmp.Or(g.Type, report.GroupName(g)) }
	for _, g := range earlier.Groups {
		was[key(g)] = g.Total
	}
	gain := func(g engine.HeapGroup) uint64 { return g.Bytes - min(g.Bytes, was[key(g)].Bytes) }
	grown := slices.DeleteFunc(slices.Clone(r.heap.Groups), func(g engine.HeapGroup) bool { return gain(g) == 0 })
	slices.SortStableFunc(grown, func(a, b engine.HeapGroup) int { return cmp.Compare(gain(b), gain(a)) })
	var nodes []*view.Node
	for _, g := range grown[:min(most, len(grown))] {
		counts := fmt.Sprintf("● %s → %s", prose.Grouped(int(was[key(g)].Blocks)), prose.Counted(int(g.Blocks), "block"))
		share := shareCell(view.Warning, gain(g), gain(grown[0]))
		share[0] = view.Warning.Spanf("%9s ", "+"+engine.Size(gain(g)).String())
		nodes = append(nodes, r.group(g, share, view.Warning.ProseCell(counts)))
	}
	if len(grown) > most {
		nodes = append(nodes, &view.Node{Row: view.Remark(view.Dim, prose.Counted(len(grown)-most, "other group")+" grew less.")})
	}
	return []*view.Node{view.Section(title, view.OrRemark(nodes, "No group has grown."))}
}

func groupCounts(g engine.HeapGroup) view.Cell {
	counts := view.Dim.ProseCell(prose.Counted(int(g.Blocks), "block"))
	if g.Unreachable.Blocks > 0 {
		return append(view.Danger.ProseCell(prose.Grouped(int(g.Unreachable.Blocks))+" leaked of "), counts...)
	}
	return counts
}

func (r heapRows) group(g engine.HeapGroup, share, counts view.Cell) *view.Node {
	name := view.TypeName.Cell(report.GroupName(g))
	if g.Type == "" {
		name = view.Plain.ProseCell(report.GroupName(g))
	}
	blocks := func(total uint64, list func(engine.HeapGroup, int, int) []engine.Block) []*view.Node {
		return view.Paged(0, int(total), func(start, count int) (nodes []*view.Node) {
			for _, b := range list(g, start, count) {
				nodes = append(nodes, r.block(b))
			}
			return nodes
		})
	}
	return &view.Node{Name: report.GroupName(g), Row: view.Columns(share, name, counts), Read: func(context.Context) (nodes []*view.Node) {
		if leaked := g.Unreachable.Blocks; leaked > 0 && leaked < g.Blocks {
			row := view.Columns(view.Danger.ProseCell(prose.Grouped(int(leaked)) + " that nothing reaches"))
			nodes = []*view.Node{{Name: "leaks", Row: row, Read: func(context.Context) []*view.Node { return blocks(leaked, r.heap.Leaks) }}}
		}
		return append(nodes, blocks(g.Blocks, r.heap.Blocks)...)
	}}
}

func (r heapRows) blockActions(b engine.Block) []view.Action {
	return []view.Action{
		view.Do("Why is this alive?", r.link(b.Start)), view.Do("Show in Memory", r.memory.link(b.Start)), {},
		r.dialogs.CopyAction("the address", b.Start.String()),
	}
}

// block is a row of a group. It opens to the block's value, and to what keeps it alive.
func (r heapRows) block(b engine.Block) *view.Node {
	row := view.Columns(view.Number.Cell(b.Start.String()), nil, view.Dim.ProseCell(engine.Size(b.Size).String()))
	if r.heap.IsLeaked(b) {
		row.Cells[2] = append(view.Danger.ProseCell("probably leaked  "), row.Cells[2]...)
	}
	row.Actions = view.Actions(r.blockActions(b)...)
	n := &view.Node{Name: b.Start.String(), Row: row, Read: func(context.Context) []*view.Node { return r.details(b, false) }}
	n.Later = func() view.Row {
		previewed := row
		previewed.Cells = []view.Cell{row.Cells[0], sized(r.heap.Value(b, r.style)), row.Cells[2]}
		return previewed
	}
	return n
}

// blockAt is all the pane's rows while its field holds an address.
func (r heapRows) blockAt(address engine.Addr) []*view.Node {
	back := &view.Node{Name: "back", Row: view.Offer(view.Dim, "", view.Do("Show all of the heap", r.ShowAll))}
	b, known := r.snapshot.BlockAt(address)
	if !known {
		row := view.Offer(view.Warning, address.String()+" is in no block that is known.", view.Do("Show in Memory", r.memory.link(address)))
		return slices.Concat([]*view.Node{{Row: row}}, view.Warnings(r.heap.Problems), []*view.Node{back})
	}
	title := view.Offer(view.Plain, prose.Capitalised(report.BlockText(b))+".", view.Do("Show in Memory", r.memory.link(address)))
	return slices.Concat([]*view.Node{{Name: "block", Row: title}}, r.details(b, true), []*view.Node{back})
}

func (r heapRows) details(b engine.Block, unfolded bool) []*view.Node {
	v := r.heap.Value(b, r.style)
	v.Name = "value"
	nodes := []*view.Node{r.values.node(v, nil)}
	if text, isText := textAt(r.snapshot, b.Start, int(min(b.Size, 80))); isText && !v.IsText() {
		nodes = append(nodes, &view.Node{Name: "text", Row: view.Columns(view.Plain.Cell("as text"), view.Quoted.Cell(strconv.Quote(text)), nil)})
	}
	question := func(title string, read func() []*view.Node) *view.Node {
		row := view.Columns((view.Dim | view.Bold).Cell(title))
		return &view.Node{Name: title, Row: row, Unfolded: unfolded, Read: func(context.Context) []*view.Node { return read() }}
	}
	nodes = append(nodes, question("What points to it?", func() []*view.Node {
		pointers, count := r.heap.PointersTo(b, report.MaxPointers)
		nodes := r.pointers(pointers)
		if more := count - len(pointers); more > 0 {
			nodes = append(nodes, &view.Node{Row: view.Remark(view.Dim, "… and "+prose.Grouped(more)+" more.")})
		}
		return view.OrRemark(nodes, "Nothing does.")
	}))
	if b.State != engine.InUse {
		return nodes
	}
	return append(nodes, question("Why is this alive?", func() []*view.Node {
		path, skipped := r.heap.PathTo(b)
		nodes := r.pointers(path)
		if skipped > 0 {
			nodes = slices.Insert(nodes, engine.PathEnds, &view.Node{Row: view.Remark(view.Dim, "… "+prose.Counted(skipped, "more pointer")+" …")})
		}
		return view.OrRemark(nodes, report.WhyNoPath(r.heap))
	}))
}

// pointers gives a row for each pointer, which leads to the block, the frame or the memory that holds it.
func (r heapRows) pointers(pointers []engine.Pointer) (nodes []*view.Node) {
	for _, p := range pointers {
		var open func()
		switch {
		case p.From != nil:
			open = r.link(p.From.Start)
		case p.Thread != nil:
			open = r.selection.link(p.Thread, p.Frame)
		default:
			open = r.memory.link(p.Address)
		}
		row := view.Sentence(view.Link.Prose(p.Text).Linked(open))
		if p.Type != "" {
			row.Cells[0] = append(row.Cells[0], view.Dim.Prose("  as a pointer to "), view.TypeName.Span(p.Type))
		}
		row.Open = open
		if p.Address != 0 {
			row.Actions = view.Actions(view.Do("Show in Memory", r.memory.link(p.Address)))
		}
		nodes = append(nodes, &view.Node{Name: p.Text, Row: row})
	}
	return nodes
}
