package panes

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"cairn/app/browse/dialog"
	"cairn/app/browse/view"
	"cairn/app/browse/work"
	"cairn/engine"
)

// VariablesPane lists the watches, and the selected frame's parameters, locals and globals.
type VariablesPane struct {
	*Pane
	tree    *view.Tree
	values  *valueRows
	watches []string
}

func (p *VariablesPane) load(ref frameRef) {
	filter, watches, here, baseline := view.ParseQuery(p.Input), p.watches, p.selection.here(), p.selection.Baseline
	p.tree.Filter = filter
	p.tree.Load("Reading variables", func(context.Context) (nodes []*view.Node) {
		frame, before := ref.frame(), here.earlierFrame(baseline, ref.style)
		read := func(variables func(*engine.Frame) []*engine.Variable) (now, earlier []*engine.Variable) {
			if before != nil {
				earlier = variables(before)
			}
			return variables(frame), earlier
		}
		add := func(title string, children []*view.Node) {
			if len(children) > 0 {
				nodes = append(nodes, view.Section(title, children))
			}
		}
		add("Watch", p.watchNodes(watches, frame, before))
		add("Parameters", p.values.nodes(read((*engine.Frame).Parameters)))
		locals, earlier := read((*engine.Frame).Locals)
		blocks, earlierBlocks, title := byDepth(locals), byDepth(earlier), "Locals"
		for i, depth := range slices.Sorted(maps.Keys(blocks)) {
			add(title, p.values.nodes(blocks[depth], earlierBlocks[depth]))
			title = "Locals of inner block " + strconv.Itoa(i+1)
		}
		nodes = orWhyNone(nodes, frame.Place, "The debug information names no parameters or locals here.")
		if unit := frame.Unit(); unit != "" {
			globals := view.Section("Globals", nil)
			globals.Cells[0] = append(globals.Cells[0], view.Dim.Prose("  of "+filepath.Base(unit)))
			globals.Unfolded = len(filter) > 0
			globals.Read = func(context.Context) []*view.Node {
				return view.OrRemark(p.values.nodes(read((*engine.Frame).Globals)), "None.")
			}
			nodes = append(nodes, globals)
		}
		return nodes
	})
}

func byDepth(locals []*engine.Variable) map[int][]*engine.Variable {
	blocks := map[int][]*engine.Variable{}
	for _, local := range locals {
		blocks[local.Depth] = append(blocks[local.Depth], local)
	}
	return blocks
}

func (p *VariablesPane) watchNodes(watches []string, frame, before *engine.Frame) (nodes []*view.Node) {
	for _, text := range watches {
		evaluate := func(frame *engine.Frame) *engine.Variable {
			if frame == nil {
				return nil
			}
			v := *frame.Evaluate(text)
			v.Name = text
			return &v
		}
		n := p.values.node(evaluate(frame), evaluate(before))
		others := n.Actions
		n.Remove = func() {
			p.watches = slices.DeleteFunc(slices.Clone(p.watches), func(watch string) bool { return watch == text })
			p.layout.Refresh(Variables)
		}
		n.Actions = func() []view.Action { return append(others(), view.Do("Remove this watch", n.Remove)) }
		nodes = append(nodes, n)
	}
	return nodes
}

// ask shows a prompt whose text is looked up in the selected frame as it is typed. With no text or frame it shows the rows idle.
func (p *VariablesPane) ask(prompt *dialog.Prompt, caption string, look func(frameRef, string), idle ...view.Row) {
	prompt.OnEdit = func() {
		prompt.Loading.Stop()
		prompt.Caption = caption
		if ref, selected := p.selection.selected(); selected && strings.TrimSpace(prompt.Text) != "" {
			look(ref, strings.TrimSpace(prompt.Text))
		} else {
			prompt.Reset(idle...)
		}
	}
	p.dialogs.Ask(prompt, p.Jobs)
}

// AskWatch asks for an expression, shows its value as it is typed, and adds it to the watches.
func (p *VariablesPane) AskWatch(expression string) {
	prompt := &dialog.Prompt{Title: "Evaluate", Hint: "An expression, such as request->next or *items@10", Verb: "Watch"}
	prompt.Text, prompt.Tree, prompt.Columns = expression, true, 3
	prompt.OnTab = func() { work.Call(prompt.Current().Toggle) }
	prompt.OnSubmit = p.dialogs.Answer(func() { p.watch(strings.TrimSpace(prompt.Text)) })
	preview := view.NewTree(&prompt.List)
	p.ask(prompt, "Tab opens or closes the row under the cursor.", func(ref frameRef, text string) {
		preview.Load("Evaluating", func(context.Context) []*view.Node {
			v := ref.frame().Evaluate(text)
			if v.Unavailable != "" {
				return []*view.Node{{Row: view.Remark(view.Warning, v.Unavailable)}}
			}
			n := p.values.node(v, nil)
			n.Unfolded = true
			return []*view.Node{n}
		})
	}, view.Remark(view.Dim, "Nothing runs in the target. A watch is evaluated in whichever frame is selected."))
}

func (p *VariablesPane) watch(expression string) {
	if expression == "" {
		return
	}
	if !slices.Contains(p.watches, expression) {
		p.watches = append(p.watches, expression)
	}
	p.tree.Seek(false, "Watch", expression)
	p.Input = ""
	p.reopen()
}

// AskLayout asks for a type or an expression, and shows where its members lie.
func (p *VariablesPane) AskLayout(text string) {
	prompt := &dialog.Prompt{Title: "Layout of a type", Hint: "A type or an expression", Verb: "Copy", Text: text, Columns: 4}
	prompt.OnSubmit = p.dialogs.Answer(func() {
		lines := []string{prompt.Caption}
		for i := range prompt.Len() {
			lines = append(lines, prompt.Row(i).String())
		}
		p.dialogs.Copy("the layout", strings.Join(lines, "\n"))
	})
	p.ask(prompt, "", func(ref frameRef, text string) {
		prompt.LoadRows("Looking for "+text, func() (string, []view.Row) {
			layout, err := ref.frame().Layout(text)
			if err != nil {
				return "", []view.Row{view.Remark(view.Warning, view.SentenceOf(err))}
			}
			title := view.Dim.Cell
			rows := []view.Row{{Cells: []view.Cell{title("offset"), title("size"), title("member"), title("type")}, Inert: true}}
			for _, field := range layout.Fields {
				rows = append(rows, fieldRow(field))
			}
			return layout.Name + ", " + view.Counted(int(layout.Size), "byte"), rows
		})
	})
}

func fieldRow(field engine.Field) view.Row {
	offset, size, name := view.Number.Spanf("%6d", field.Offset), view.Number.Spanf("%4d", field.Size), view.Plain.Span(field.Name)
	if field.Bits > 0 {
		offset, size = view.Number.Spanf("%6d:%d", field.Offset, field.BitOffset), view.Number.Spanf("%4d bits", field.Bits)
	}
	if field.Virtual {
		offset = view.Dim.Span("varies")
	}
	if field.Padding {
		name = view.Warning.Span("(padding)")
	}
	indent := view.Plain.Span(strings.Repeat("  ", field.Depth))
	return view.Columns(view.Cell{offset}, view.Cell{size}, view.Cell{indent, name}, view.Dim.Cell(field.Type))
}
