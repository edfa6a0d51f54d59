package browse

import (
	"cmp"
	"context"
	"slices"

	"cairn/engine"
)

func (s *Session) fillCallSites(ref frameRef) {
	s.trees[CallSites].plant(&s.crew, "Reading call sites", func(context.Context) (nodes []*node) {
		frame := ref.frame()
		if site := frame.IncomingCall(); site != nil && ref.index+1 < ref.stack.Len() {
			caller := ref.stack.Place(ref.index + 1)
			incoming := s.callSiteNode(*site, Dim.Span("← "), caller.Title(), caller)
			incoming.name = "" // Its fold stays as the user leaves it, from frame to frame.
			nodes = append(nodes, section("Called from", []*node{incoming}))
		}
		if calls := s.outgoingCalls(frame); calls != nil {
			nodes = append(nodes, section("Calls", calls))
		}
		if frame.File == "" {
			return orNote(nodes, whyNoLines(frame.Place))
		}
		return orNote(nodes, "No calls are recorded here. Compilers record them in optimised code.")
	})
}

// outgoingCalls gives the call that a frame is in first, then those written in its own file, by line.
func (s *Session) outgoingCalls(frame *engine.Frame) (calls []*node) {
	rank := func(site engine.CallSite) int { return firstTrue(site.Active, site.File == frame.File) }
	sites := frame.CallSites()
	slices.SortStableFunc(sites, func(a, b engine.CallSite) int { return cmp.Or(rank(a)-rank(b), a.Line-b.Line) })
	for _, site := range sites {
		arrow := Dim.Span("→ ")
		if site.Active {
			arrow = Warning.Span("▶ ")
		}
		calls = append(calls, s.callSiteNode(site, arrow, cmp.Or(site.Callee, "(callee not recorded)"), frame.Place))
	}
	return calls
}

func (s *Session) callSiteNode(site engine.CallSite, arrow Span, name string, near *engine.Place) *node {
	title := Cell{arrow, Plain.Span(FoldTemplates(name))}
	if site.Tail {
		title = append(title, (Dim | Prose).Span("  tail call"))
	} else if site.Inlined {
		title = append(title, (Dim | Prose).Span("  inlined"))
	}
	where := site.ReturnPC.String()
	if site.File != "" {
		where = lineName(site.File, site.Line)
	}
	n := &node{name: site.ReturnPC.String(), unfolded: true, Row: Row{Cells: []Cell{title, Dim.Cell(where)}}}
	n.Select = func() { s.showLine(near, site.File, site.Line) }
	if len(site.Arguments) > 0 {
		n.read = func(context.Context) []*node {
			nodes := s.variableNodes(site.Arguments, nil)
			for i, argument := range site.Arguments {
				nodes[i].Cells[1] = Cell{valueSpan(argument)} // That it comes from the caller goes without saying.
			}
			return nodes
		}
	}
	return n
}
