package panes

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cairn/app/browse/dialog"
	"cairn/app/browse/view"
	"cairn/app/browse/work"
	"cairn/app/prose"
	"cairn/app/report"
	"cairn/engine"
)

// valueRows makes the rows of variables and their actions, for every pane that shows any.
type valueRows struct {
	jobs      *work.Group
	dialogs   *dialog.Manager
	variables *VariablesPane
	memory    *MemoryPane
	heap      *HeapPane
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

func sizeText(v *engine.Variable) string { return "size=" + strconv.FormatUint(v.Length, 10) }

// sized gives a value with the size of a container, or the length of a long string, first, where no cut takes it.
func sized(v *engine.Variable) view.Cell {
	span, count := valueSpan(v), strconv.FormatUint(v.Length, 10)
	switch {
	case v.Unavailable != "" || strings.HasPrefix(v.Text, "len"): // Its language writes that first itself.
	case v.Shape == engine.SequenceShape || v.Shape == engine.MapShape:
		span.Text = strings.Replace(span.Text, " ("+count+" in all)", "", 1)
		return view.Cell{view.Dim.Span(sizeText(v) + " "), span}
	case v.Shape == engine.StringShape && strings.HasSuffix(v.Text, " (length "+count+")"):
		span.Text = strings.TrimSuffix(span.Text, " (length "+count+")")
		return view.Cell{view.Dim.Span("length=" + count + " "), span}
	}
	return view.Cell{span}
}

// valueCell gives a value, and where it came from if it had to be recovered.
func valueCell(v *engine.Variable) view.Cell {
	cell, gap := sized(known(v)), view.Dim.Prose("  ")
	switch {
	case known(v) != v && v.Entry.When == engine.Now:
		return append(cell, gap, view.Warning.Prose(v.Entry.Caption()))
	case known(v) != v:
		return append(cell, gap, view.Warning.Prose(v.Entry.Caption()), view.Dim.Prose("; now "+v.Unavailable))
	case v.Entry != nil:
		return append(cell, gap, view.Dim.Prose(v.Entry.Caption()), gap, valueSpan(v.Entry))
	case v.Premature && v.Unavailable == "":
		return append(view.Cell{view.Warning.Prose(report.NotDeclaredYet), gap}, cell...)
	case v.Origin == engine.CodeAnalysis:
		return append(cell, gap, view.Dim.Prose(v.Caption()))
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

// members is nodes with a class's static members under one row at the end, as they say nothing of the object.
func (r *valueRows) members(variables, earlier []*engine.Variable) []*view.Node {
	var own, static []*view.Node
	for i, n := range r.nodes(variables, earlier) {
		if variables[i].Static {
			static = append(static, n)
		} else {
			own = append(own, n)
		}
	}
	if static == nil {
		return own
	}
	return append(own, view.Branch("static", view.Columns(view.Dim.ProseCell(prose.Counted(len(static), "static member"))), false, static))
}

func (r *valueRows) node(v, before *engine.Variable) *view.Node {
	return r.nodeWith(v, before, func(*view.Row) {})
}

// nodeWith is node with some change to its row.
func (r *valueRows) nodeWith(declared, before *engine.Variable, adapt func(*view.Row)) *view.Node {
	v, name, value := known(declared), view.Plain.Cell(declared.Name), r.withProof(valueCell(declared), declared)
	if before != nil && before.Unavailable == "" && declared.Unavailable == "" && before.Text != v.Text {
		name = view.Warning.Cell("● " + v.Name)
		value = append(value, view.Warning.Span("  was "+before.Text))
	}
	n := &view.Node{Name: declared.Name, Row: view.Columns(name, value, view.Dim.Cell(declared.Type))}
	n.Actions = func() []view.Action { return r.actions(declared) }
	if !v.HasChildren() {
		n.Open = func() { r.showWhole(v) }
	}
	adapt(&n.Row)
	if !v.HasChildren() {
		return n
	}
	if v.Shape == engine.PointerShape {
		n.Later = func() view.Row { return withPreview(n.Row, v) }
	}
	n.Read = func(context.Context) []*view.Node {
		return view.Paged(0, v.Len(), func(start, count int) []*view.Node {
			var earlier []*engine.Variable
			if before != nil && start < known(before).Len() {
				earlier = known(before).Children(start, count)
			}
			return r.members(v.Children(start, count), earlier)
		})
	}
	return n
}

// withPreview adds what a pointer points to, after all that its row says of the pointer itself.
func withPreview(row view.Row, pointer *engine.Variable) view.Row {
	// Some languages write a pointer as its target already.
	if pointee := pointer.Pointee(); pointee != nil && pointee.Unavailable == "" && strings.Contains(pointer.Text, pointer.Target.String()) {
		row.Cells = []view.Cell{row.Cells[0], slices.Concat(row.Cells[1], view.Dim.Cell(" → "), sized(pointee)), row.Cells[2]}
	}
	return row
}

// actions gives a variable's menu. Each group has a function, which is where a new action goes.
func (r *valueRows) actions(declared *engine.Variable) []view.Action {
	return view.Groups(r.inspections(declared), r.searches(known(declared)), r.copies(declared))
}

// menu is a group of actions being put together.
type menu []view.Action

func (m *menu) offer(applies bool, label string, do func()) {
	if applies {
		*m = append(*m, view.Do(label, do))
	}
}

// inspections show more of a variable.
func (r *valueRows) inspections(declared *engine.Variable) (m menu) {
	v, proved := known(declared), cmp.Or(declared.Entry, declared)
	m.offer(true, "Watch", func() { r.withWatch(declared, "", r.variables.add) })
	m.offer(true, "Show the whole value", func() { r.showWhole(v) })
	m.offer(proved.HasProof(), "Show how the code proves it", func() { r.showProof(proved) })
	m.offer(v.Type != "", "Layout of the type…", func() { r.withWatch(declared, v.Type, func(w watch) { r.variables.AskLayout(w.text) }) })
	m.offer(v.Address != 0, "Show in Memory", r.memory.link(v.Address))
	m.offer(v.Target != 0, "Show what it points to in Memory", r.memory.link(v.Target))
	m.offer(v.Target != 0, "Show its block in Heap", r.heap.link(v.Target))
	return m
}

func (r *valueRows) searches(v *engine.Variable) (m menu) {
	m.offer(v.Target != 0, "Find this pointer in memory", func() { r.memory.findPointer(v.Target) })
	m.offer(v.Unavailable == "", "Find this value in all threads", func() { r.search.find(searchTerm(v)) })
	return m
}

func (r *valueRows) copies(declared *engine.Variable) (m menu) {
	v := known(declared)
	m.offer(true, "Copy the value", func() { r.readWhole(v, func(text string) { r.dialogs.Copy("the value", text) }) })
	m.offer(true, "Copy the name", func() { r.dialogs.Copy("the name", declared.Name) })
	m.offer(true, "Copy the expression", func() { r.withWatch(declared, "", func(w watch) { r.dialogs.Copy("the expression", w.text) }) })
	m.offer(v.Type != "", "Copy the type", func() { r.dialogs.Copy("the type", v.Type) })
	m.offer(v.HasChildren(), "Copy with its members", func() { r.copyTree(v) })
	return m
}

// searchTerm is what finds a value in other frames: a pointer's address, without the notes that follow it.
func searchTerm(v *engine.Variable) string {
	if v.Shape == engine.PointerShape && v.Target != 0 {
		return v.Target.String()
	}
	return v.Text
}

// withWatch works out a variable's expression in the background. Where it has none, the fallback serves if there is one.
func (r *valueRows) withWatch(v *engine.Variable, fallback string, use func(watch)) {
	r.jobs.Request("Reading "+v.Name, func(*work.Task) func() {
		if w := (watch{cmp.Or(v.Expression(), fallback), v.KeylessExpression()}); w.text != "" {
			return func() { use(r.variables.withoutKeys(w)) }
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
		title += ", " + prose.Counted(int(v.Size), "byte")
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
				fmt.Fprintf(&text, "%s  … %s more\n", indent, prose.Grouped(v.Len()-count))
			}
		}
		write(root, 0)
		return func() { r.dialogs.Copy(prose.Counted(lines, "line"), text.String()) }
	})
}
