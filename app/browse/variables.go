package browse

import (
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"cairn/engine"
)

func (s *Session) fillVariables(ref frameRef) {
	filter, watches, here, baseline := parseQuery(s.Inputs[Variables]), s.watches, s.here(), s.baseline
	s.trees[Variables].filter = filter
	s.trees[Variables].plant(&s.crew, "Reading variables", func(context.Context) (nodes []*node) {
		frame, before := ref.frame(), here.earlierFrame(baseline, ref.style)
		read := func(variables func(*engine.Frame) []*engine.Variable) (now, earlier []*engine.Variable) {
			if before != nil {
				earlier = variables(before)
			}
			return variables(frame), earlier
		}
		add := func(title string, children []*node) {
			if len(children) > 0 {
				nodes = append(nodes, section(title, children))
			}
		}
		add("Watch", s.watchNodes(watches, frame, before))
		add("Parameters", s.variableNodes(read((*engine.Frame).Parameters)))
		locals, earlier := read((*engine.Frame).Locals)
		for block, depth := range blockDepths(locals) {
			title := "Locals"
			if block > 0 {
				title = "Locals of inner block " + strconv.Itoa(block)
			}
			add(title, s.variableNodes(inBlock(locals, depth), inBlock(earlier, depth)))
		}
		nodes = orNote(nodes, whyNoVariables(frame.Place))
		if unit := frame.Unit(); unit != "" {
			globals := section("Globals", nil)
			globals.Cells[0] = append(globals.Cells[0], (Dim | Prose).Span("  of "+filepath.Base(unit)))
			globals.unfolded = len(filter) > 0
			globals.read = func(context.Context) []*node { return orNote(s.variableNodes(read((*engine.Frame).Globals)), "None.") }
			nodes = append(nodes, globals)
		}
		return nodes
	})
}

func inBlock(locals []*engine.Variable, depth int) []*engine.Variable {
	return slices.DeleteFunc(slices.Clone(locals), func(v *engine.Variable) bool { return v.Depth != depth })
}

func blockDepths(locals []*engine.Variable) (depths []int) {
	for _, local := range locals {
		depths = append(depths, local.Depth)
	}
	slices.Sort(depths)
	return slices.Compact(depths)
}

func whyNoVariables(place *engine.Place) string {
	if place.File != "" {
		return "The debug information names no parameters or locals here."
	}
	return whyNoLines(place)
}

// earlierFrame finds the same call in an earlier snapshot, or gives nil.
func (p spot) earlierFrame(snapshot *engine.Snapshot, style engine.Style) *engine.Frame {
	if snapshot == nil || p.from != (unwindStart{}) {
		return nil
	}
	thread := p.thread.find(snapshot)
	if thread == nil {
		return nil
	}
	stack := thread.Stack()
	if index := stack.Len() - 1 - p.callers; index >= 0 && stack.Place(index).Title() == p.title {
		return frameRef{stack, index, style}.frame()
	}
	return nil
}

// variableNodes gives the nodes of variables, marked where they differ from earlier ones.
func (s *Session) variableNodes(variables, earlier []*engine.Variable) []*node {
	return s.partNodes(variables, earlier, "")
}

// partNodes is variableNodes for the parts of the expression parent.
func (s *Session) partNodes(variables, earlier []*engine.Variable, parent string) []*node {
	nodes := make([]*node, len(variables))
	for i, v := range variables {
		var before *engine.Variable
		if i < len(earlier) && earlier[i].Name == v.Name {
			before = earlier[i]
		} else if at := slices.IndexFunc(earlier, func(e *engine.Variable) bool { return e.Name == v.Name }); at >= 0 {
			before = earlier[at]
		}
		nodes[i] = s.variableNode(v, before, partExpression(parent, v))
	}
	return nodes
}

// partExpression writes a member or element as the user would, to start a watch with.
func partExpression(parent string, part *engine.Variable) string {
	switch {
	case parent == "" || strings.HasPrefix(part.Name, "["):
		return parent + part.Name
	case part.Name == "" || part.Name == part.Type:
		return parent
	}
	return parent + "." + part.Name
}

func (s *Session) variableNode(v, before *engine.Variable, expression string) *node {
	name, value := Plain.Cell(v.Name), valueCell(v)
	if before != nil && before.Unavailable == "" && v.Unavailable == "" && before.Text != v.Text {
		name = Warning.Cell("● " + v.Name)
		value = append(value, Warning.Span("  was "+before.Text))
	}
	n := &node{name: v.Name, Row: Row{Cells: []Cell{name, value, Dim.Cell(v.Type)}}}
	n.Actions = func() []Action { return s.variableActions(known(v), expression) }
	v = known(v)
	if !v.HasChildren() {
		n.Open = func() { s.showWhole(v) }
		return n
	}
	n.read = func(context.Context) []*node {
		return paged(0, v.Len(), func(start, count int) []*node {
			var earlier []*engine.Variable
			if before != nil && start < known(before).Len() {
				earlier = known(before).Children(start, count)
			}
			return s.partNodes(v.Children(start, count), earlier, expression)
		})
	}
	return n
}
