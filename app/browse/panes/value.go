package panes

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"cairn/app/browse/dialog"
	"cairn/app/browse/view"
	"cairn/app/browse/work"
	"cairn/engine"
)

// valueRows makes the rows of variables and their actions, for every pane that shows any.
type valueRows struct {
	jobs      *work.Group
	dialogs   *dialog.Manager
	variables *VariablesPane
	memory    *MemoryPane
	search    *searchPane
}

// known gives the variable, or if it is lost, its value on entry where that is known.
func known(v *engine.Variable) *engine.Variable {
	if v.Unavailable != "" && v.Entry != nil {
		return v.Entry
	}
	return v
}

func valueSpan(v *engine.Variable) view.Span {
	switch {
	case v.Unavailable != "":
		return view.Dim.Prose(v.Unavailable)
	case v.Shape == engine.StringShape:
		return view.Quoted.Span(v.Text)
	case v.Number != "":
		return view.Number.Span(v.Text)
	}
	return view.Plain.Span(v.Text)
}

// valueCell gives a value, and where it came from if it had to be recovered.
func valueCell(v *engine.Variable) view.Cell {
	cell := view.Cell{valueSpan(known(v))}
	switch {
	case known(v) != v:
		return append(cell, view.Warning.Prose("  on entry"), view.Dim.Prose("; now "+v.Unavailable))
	case v.Entry != nil:
		return append(cell, view.Dim.Prose("  on entry  "), valueSpan(v.Entry))
	case v.Origin == engine.EntryValue:
		return append(cell, view.Dim.Prose("  from caller"))
	}
	return cell
}

// nodes gives the nodes of variables, marked where they differ from earlier ones.
func (r *valueRows) nodes(variables, earlier []*engine.Variable) []*view.Node {
	nodes := make([]*view.Node, len(variables))
	for i, v := range variables {
		var before *engine.Variable
		if i < len(earlier) && earlier[i].Name == v.Name {
			before = earlier[i]
		} else if at := slices.IndexFunc(earlier, func(e *engine.Variable) bool { return e.Name == v.Name }); at >= 0 {
			before = earlier[at]
		}
		nodes[i] = r.node(v, before)
	}
	return nodes
}

func (r *valueRows) node(v, before *engine.Variable) *view.Node {
	name, value := view.Plain.Cell(v.Name), valueCell(v)
	if before != nil && before.Unavailable == "" && v.Unavailable == "" && before.Text != v.Text {
		name = view.Warning.Cell("● " + v.Name)
		value = append(value, view.Warning.Span("  was "+before.Text))
	}
	n := &view.Node{Name: v.Name, Row: view.Columns(name, value, view.Dim.Cell(v.Type))}
	declared, v := v, known(v)
	n.Actions = func() []view.Action { return r.actions(declared) }
	if !v.HasChildren() {
		n.Open = func() { r.showWhole(v) }
		return n
	}
	n.Read = func(context.Context) []*view.Node {
		return view.Paged(0, v.Len(), func(start, count int) []*view.Node {
			var earlier []*engine.Variable
			if before != nil && start < known(before).Len() {
				earlier = known(before).Children(start, count)
			}
			return r.nodes(v.Children(start, count), earlier)
		})
	}
	return n
}

func (r *valueRows) actions(declared *engine.Variable) (actions []view.Action) {
	offer := func(applies bool, label string, do func()) {
		if applies {
			actions = append(actions, view.Do(label, do))
		}
	}
	v := known(declared)
	offer(true, "Copy the value", func() { r.readWhole(v, func(text string) { r.dialogs.Copy("the value", text) }) })
	offer(v.HasChildren(), "Copy with its members", func() { r.copyTree(v) })
	offer(true, "Show the whole value", func() { r.showWhole(v) })
	offer(true, "Watch…", func() { r.withExpression(declared, "", r.variables.AskWatch) })
	offer(v.Type != "", "Layout of the type…", func() { r.withExpression(declared, v.Type, r.variables.AskLayout) })
	offer(v.Address != 0, "Show in Memory", r.memory.link(v.Address))
	offer(v.Target != 0, "Show what it points to in Memory", r.memory.link(v.Target))
	offer(v.Target != 0, "Find this pointer in memory", func() { r.memory.findPointer(v.Target) })
	offer(v.Unavailable == "", "Find this value in all threads", func() { r.search.find(searchTerm(v)) })
	return actions
}

// searchTerm is what finds a value in other frames: a pointer's address, without the notes that follow it.
func searchTerm(v *engine.Variable) string {
	if v.Shape == engine.PointerShape && v.Target != 0 {
		return v.Target.String()
	}
	return v.Text
}

// withExpression works out a variable's expression in the background. Where it has none, the fallback serves if there is one.
func (r *valueRows) withExpression(v *engine.Variable, fallback string, use func(string)) {
	r.jobs.Request("Reading "+v.Name, func(*work.Task) func() {
		if text := cmp.Or(v.Expression(), fallback); text != "" {
			return func() { use(text) }
		}
		return func() { r.dialogs.Message = "No expression reaches " + v.Name + " in this frame." }
	})
}

func (r *valueRows) readWhole(v *engine.Variable, use func(string)) {
	r.jobs.Request("Reading "+v.Name, func(*work.Task) func() {
		text, problem := cmp.Or(v.Unavailable, v.Text), error(nil)
		if v.IsText() {
			text, problem = v.WholeText()
		}
		return func() {
			use(text)
			if problem != nil {
				r.dialogs.Message = "That is not the whole text: " + problem.Error()
			} else if len(text) >= engine.MaxText {
				r.dialogs.Message = "That is only the first " + engine.Size(engine.MaxText).String() + "."
			}
		}
	})
}

func (r *valueRows) showWhole(v *engine.Variable) {
	title := v.Name + "  " + v.Type
	if v.Size > 0 {
		title += ", " + view.Counted(int(v.Size), "byte")
	}
	r.readWhole(v, func(text string) { r.dialogs.ShowText(title, text) })
}

func (r *valueRows) copyTree(root *engine.Variable) {
	const deepest, longest = 6, 10_000 // Pointers lead round in circles.
	r.jobs.Request("Copying "+root.Name, func(t *work.Task) func() {
		var text strings.Builder
		lines := 0
		var write func(v *engine.Variable, depth int)
		write = func(v *engine.Variable, depth int) {
			lines++
			indent, count := strings.Repeat("  ", depth), 0
			fmt.Fprintf(&text, "%s%s = %s\n", indent, engine.Printable(v.Name), valueCell(v))
			if depth < deepest && t.Running() {
				count = max(0, min(v.Len(), longest-lines))
			}
			for _, child := range v.Children(0, count) {
				write(child, depth+1)
			}
			if count < v.Len() {
				fmt.Fprintf(&text, "%s  … %s more\n", indent, view.Grouped(v.Len()-count))
			}
		}
		write(root, 0)
		return func() { r.dialogs.Copy(view.Counted(lines, "line"), text.String()) }
	})
}
