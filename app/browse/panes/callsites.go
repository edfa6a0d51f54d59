package panes

import (
	"cmp"
	"context"
	"slices"

	"cairn/app/browse/view"
	"cairn/app/prose"
	"cairn/engine"
)

// callSitesPane lists the call that led to the selected frame, and the calls that its function makes.
type callSitesPane struct {
	tree   *view.Tree
	source *SourcePane
	values *valueRows
}

func (p callSitesPane) load(ref frameRef) {
	p.tree.Load("Reading call sites", func(context.Context) (nodes []*view.Node) {
		frame := ref.frame()
		if site := frame.IncomingCall(); site != nil && ref.index+1 < ref.stack.Len() {
			caller := ref.index + 1
			for caller+1 < ref.stack.Len() && ref.stack.Place(caller).Title() != site.Caller { // Interpreted frames may stand between.
				caller++
			}
			incoming := p.node(*site, view.Dim.Span("← "), site.Caller, ref.stack.Place(caller))
			incoming.Name = "" // Its fold stays as the user leaves it, from frame to frame.
			nodes = append(nodes, view.Section("Called from", []*view.Node{incoming}))
		}
		if calls := p.outgoing(frame); calls != nil {
			nodes = append(nodes, view.Section("Calls", calls))
		}
		return orWhyNone(nodes, frame.Place, "No calls are recorded here. Compilers record them in optimised code.")
	})
}

// outgoing gives the call that a frame is in first, then those written in its own file, by line.
func (p callSitesPane) outgoing(frame *engine.Frame) (calls []*view.Node) {
	rank := func(site engine.CallSite) int { return view.Rank(site.Active, site.File == frame.File) }
	sites := frame.CallSites()
	slices.SortStableFunc(sites, func(a, b engine.CallSite) int { return cmp.Or(rank(a)-rank(b), a.Line-b.Line) })
	for _, site := range sites {
		arrow := view.Dim.Span("→ ")
		if site.Active {
			arrow = view.Warning.Span("▶ ")
		}
		calls = append(calls, p.node(site, arrow, cmp.Or(site.Callee, "(callee not recorded)"), frame.Place))
	}
	return calls
}

func (p callSitesPane) node(site engine.CallSite, arrow view.Span, name string, near *engine.Place) *view.Node {
	title := view.Cell{arrow, view.Plain.Short(prose.FoldTemplates(name), name)}
	if site.Tail {
		title = append(title, view.Dim.Prose("  tail call"))
	} else if site.Inlined {
		title = append(title, view.Dim.Prose("  inlined"))
	}
	n := &view.Node{Name: site.ReturnPC.String(), Unfolded: true, Row: view.Columns(title, view.Dim.Cell(site.ReturnPC.String()))}
	if site.File != "" {
		n.Cells[1] = view.Dim.Cell(lineName(site.File, site.Line))
		n.Select = func() { p.source.showLine(inFile(near, site.File), site.Line) }
	}
	if len(site.Arguments) > 0 {
		n.Read = func(context.Context) []*view.Node {
			nodes := p.values.nodes(site.Arguments, nil)
			for i, argument := range site.Arguments {
				if !argument.HasProof() {
					nodes[i].Cells[1] = view.Cell{valueSpan(argument)} // That it comes from the caller goes without saying.
				}
			}
			return nodes
		}
	}
	return n
}
