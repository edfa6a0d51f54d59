package browse

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"cairn/engine"
	"cairn/engine/arch"
)

func (s *Session) fillVariables(ref frameRef) {
	filter, watches, here, baseline := parseQuery(s.Inputs[Variables]), slices.Clone(s.watches), s.here(), s.baseline
	s.trees[Variables].filter = filter
	s.trees[Variables].plant(&s.crew, "Reading variables", func(context.Context) (nodes []*node) {
		frame, before := ref.frame(), here.earlierFrame(baseline, ref.style)
		read := func(variables func(*engine.Frame) []*engine.Variable) []*node {
			var earlier []*engine.Variable
			if before != nil {
				earlier = variables(before)
			}
			return s.variableNodes(variables(frame), earlier, "")
		}
		add := func(title string, children []*node) {
			if len(children) > 0 {
				nodes = append(nodes, section(title, children))
			}
		}
		add("Watch", s.watchNodes(watches, frame, before))
		add("Parameters", read((*engine.Frame).Parameters))
		locals := map[*engine.Frame][]*engine.Variable{frame: frame.Locals()}
		if before != nil {
			locals[before] = before.Locals()
		}
		for block, depth := range blockDepths(locals[frame]) {
			title := "Locals"
			if block > 0 {
				title = "Locals of inner block " + strconv.Itoa(block)
			}
			add(title, read(func(f *engine.Frame) []*engine.Variable {
				return slices.DeleteFunc(slices.Clone(locals[f]), func(v *engine.Variable) bool { return v.Depth != depth })
			}))
		}
		nodes = orNote(nodes, whyNoVariables(frame.Place))
		if frame.File != "" {
			globals := section("Globals", nil)
			globals.Cells[0] = append(globals.Cells[0], (Dim | Prose).Span("  of "+filepath.Base(frame.File)))
			globals.unfolded = len(filter) > 0
			globals.read = func(context.Context) []*node { return orNote(read((*engine.Frame).Globals), "None.") }
			nodes = append(nodes, globals)
		}
		return nodes
	})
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

func whyNoLines(place *engine.Place) string {
	if place.Module == nil {
		return "No debug information describes this code, which lies in no module."
	}
	return "No debug information describes this part of " + place.Module.Name + "."
}

// earlierFrame finds the same call in an earlier snapshot, or gives nil.
func (p spot) earlierFrame(snapshot *engine.Snapshot, style engine.Style) *engine.Frame {
	if snapshot == nil || p.from != (start{}) {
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

// variableNodes gives the nodes of variables, or of the parts of the expression parent.
func (s *Session) variableNodes(variables, earlier []*engine.Variable, parent string) []*node {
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

// known gives the variable, or if it is lost, its value on entry where that is known.
func known(v *engine.Variable) *engine.Variable {
	if v.Unavailable != "" && v.Entry != nil {
		return v.Entry
	}
	return v
}

func (s *Session) variableNode(v, before *engine.Variable, expression string) *node {
	name, value := Plain.Cell(v.Name), valueCell(v)
	if before != nil && before.Unavailable == "" && v.Unavailable == "" && before.Text != v.Text {
		name = Warning.Cell("● " + v.Name)
		value = append(value, Warning.Span("  was "+before.Text))
	}
	n := &node{name: v.Name, Row: Row{Cells: []Cell{name, value, Dim.Cell(v.Type)}}}
	n.Actions = func() []Action { return s.variableActions(known(v), expression) }
	if v = known(v); !v.HasChildren() {
		n.Open = func() { s.showWhole(v) }
		return n
	}
	n.read = func(context.Context) []*node {
		return paged(0, v.Len(), func(start, count int) []*node {
			var earlier []*engine.Variable
			if before != nil && start < known(before).Len() {
				earlier = known(before).Children(start, count)
			}
			return s.variableNodes(v.Children(start, count), earlier, expression)
		})
	}
	return n
}

func valueSpan(v *engine.Variable) Span {
	switch {
	case v.Unavailable != "":
		return (Dim | Prose).Span(v.Unavailable)
	case strings.HasPrefix(v.Text, `"`):
		return Quoted.Span(v.Text)
	case v.Number != "":
		return Number.Span(v.Text)
	}
	return Plain.Span(v.Text)
}

// valueCell gives a value, and where it came from if it had to be recovered.
func valueCell(v *engine.Variable) Cell {
	cell := Cell{valueSpan(known(v))}
	switch {
	case known(v) != v:
		return append(cell, (Warning | Prose).Span("  on entry"), (Dim | Prose).Span("; now "+v.Unavailable))
	case v.Entry != nil:
		return append(cell, (Dim | Prose).Span("  on entry  "), valueSpan(v.Entry))
	case v.Origin == engine.EntryValue:
		return append(cell, (Dim | Prose).Span("  from caller"))
	}
	return cell
}

// pointee gives the address that a pointer holds.
func pointee(v *engine.Variable) (arch.Addr, bool) {
	number, err := strconv.ParseUint(v.Number, 10, 64)
	return arch.Addr(number), err == nil && (strings.ContainsAny(v.Type, "*&") || strings.HasPrefix(v.Text, "0x"))
}

func (s *Session) variableActions(v *engine.Variable, expression string) []Action {
	actions := []Action{
		{"Copy the value", func() { s.readWhole(v, func(text string) { s.workspace.Copy("the value", text) }) }},
		{"Show the whole value", func() { s.showWhole(v) }},
		{"Watch…", func() { s.AskWatch(expression) }},
	}
	if v.HasChildren() {
		actions = slices.Insert(actions, 1, Action{"Copy with its members", func() { s.copyTree(v) }})
	}
	if v.Type != "" {
		actions = append(actions, Action{"Layout of the type…", func() { s.AskLayout(strings.TrimRight(v.Type, "*& ")) }})
	}
	if v.Address != 0 {
		actions = append(actions, Action{"Show in Memory", func() { s.showMemory(v.Address) }})
	}
	if target, points := pointee(v); points && target != 0 {
		actions = append(actions,
			Action{"Show what it points to in Memory", func() { s.showMemory(target) }},
			Action{"Find this pointer in memory", func() { s.findPointer(target) }})
	}
	if v.Unavailable == "" {
		actions = append(actions, Action{"Find this value in all threads", func() { s.Find(searchTerm(v)) }})
	}
	return actions
}

// searchTerm is a value without the summary that follows a pointer.
func searchTerm(v *engine.Variable) string {
	if _, points := pointee(v); points {
		address, _, _ := strings.Cut(v.Text, " ")
		return address
	}
	return v.Text
}

func (s *Session) readWhole(v *engine.Variable, use func(string)) {
	s.crew.start(&s.errand, "Reading "+v.Name, func(*task) func() {
		text, problem := cmp.Or(v.Unavailable, v.Text), error(nil)
		if v.IsText() {
			text, problem = v.WholeText()
		}
		return func() {
			if use(text); problem != nil {
				s.workspace.Message = "That is not the whole text: " + problem.Error()
			} else if len(text) >= engine.MaxText {
				s.workspace.Message = "That is only the first " + engine.Size(engine.MaxText).String() + "."
			}
		}
	})
}

func (s *Session) showWhole(v *engine.Variable) {
	s.readWhole(v, func(text string) { s.workspace.ShowText(v.Name+"  "+v.Type, text) })
}

// The bounds of a copied subtree, since pointers lead round in circles.
const (
	deepestCopy = 6
	longestCopy = 10_000
)

func (s *Session) copyTree(root *engine.Variable) {
	s.crew.start(&s.errand, "Copying "+root.Name, func(t *task) func() {
		var text strings.Builder
		lines := 0
		var write func(v *engine.Variable, depth int)
		write = func(v *engine.Variable, depth int) {
			lines++
			indent := strings.Repeat("  ", depth)
			fmt.Fprintf(&text, "%s%s = %s\n", indent, engine.Printable(v.Name), valueCell(v))
			count := 0
			if depth < deepestCopy && t.Err() == nil {
				count = max(0, min(v.Len(), longestCopy-lines))
			}
			for _, child := range v.Children(0, count) {
				write(child, depth+1)
			}
			if count < v.Len() {
				fmt.Fprintf(&text, "%s  … %s more\n", indent, grouped(v.Len()-count))
			}
		}
		write(root, 0)
		return func() { s.workspace.Copy(counted(lines, "line"), text.String()) }
	})
}
