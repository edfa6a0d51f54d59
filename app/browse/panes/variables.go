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
	"cairn/app/prose"
	"cairn/engine"
)

// VariablesPane lists the watches, and the selected frame's parameters, locals and globals.
type VariablesPane struct {
	*Pane
	tree      *view.Tree
	values    *valueRows
	watches   []watch
	onWatches func()       // They have changed.
	Editor    *WatchEditor // Nil unless a watch is being typed.
}

func (p *VariablesPane) load(ref frameRef) {
	filter, watches, here, baseline := view.ParseQuery(p.Input), p.watches, p.selection.here(), p.selection.Baseline
	p.tree.Filter = filter
	p.tree.Load("Reading variables", func(task context.Context) (nodes []*view.Node) {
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
		add("Parameters", p.values.nodes(read((*engine.Frame).Parameters)))
		locals, earlier := read((*engine.Frame).Locals)
		noise := slices.DeleteFunc(slices.Clone(locals), func(v *engine.Variable) bool { return !isNoise(v) })
		blocks, earlierBlocks, title := byDepth(slices.DeleteFunc(locals, isNoise)), byDepth(earlier), "Locals"
		for i, depth := range slices.Sorted(maps.Keys(blocks)) {
			add(title, p.values.nodes(blocks[depth], earlierBlocks[depth]))
			title = "Locals of inner block " + strconv.Itoa(i+1)
		}
		if nodes == nil {
			nodes = orWhyNone(nil, frame.Place, frame.WhyNoVariables())
		}
		nodes = append(p.watchNodes(work.Patience(task), watches, frame, before), nodes...)
		if unit := frame.Unit(); unit != "" {
			globals := view.Section("Globals", nil)
			globals.Cells[0] = append(globals.Cells[0], view.Dim.Prose("  of "+filepath.Base(unit)))
			globals.Unfolded = len(filter) > 0
			globals.Read = func(context.Context) []*view.Node {
				return view.OrRemark(p.values.nodes(read((*engine.Frame).Globals)), "None.")
			}
			nodes = append(nodes, globals)
		}
		if len(noise) > 0 {
			own := view.Section("Made by the compiler", p.values.nodes(noise, nil))
			own.Unfolded = len(filter) > 0
			nodes = append(nodes, own)
		}
		return nodes
	})
}

// isNoise reports whether a local is one that the compiler makes for assert, a range-based for, or the like.
func isNoise(v *engine.Variable) bool {
	switch strings.TrimRight(v.Name, "0123456789") {
	case "__PRETTY_FUNCTION__", "__FUNCTION__", "__func__", "__vla_expr",
		"__for_range", "__for_begin", "__for_end", "__range", "__begin", "__end":
		return true
	}
	return false
}

func byDepth(locals []*engine.Variable) map[int][]*engine.Variable {
	blocks := map[int][]*engine.Variable{}
	for _, local := range locals {
		blocks[local.Depth] = append(blocks[local.Depth], local)
	}
	return blocks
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
	prompt.OnEdit = func() {
		ref, selected := p.selection.selected()
		text := strings.TrimSpace(prompt.Text)
		if !selected || text == "" {
			prompt.Loading.Stop()
			prompt.Caption = ""
			prompt.Reset()
			return
		}
		prompt.LoadRows("Looking for "+text, func(rows []view.Row) { prompt.Reset(rows...) }, func() (string, []view.Row) {
			layout, err := ref.frame().Layout(text)
			if err != nil {
				return "", []view.Row{view.Remark(view.Warning, prose.SentenceOf(err))}
			}
			title := view.Dim.Cell
			rows := []view.Row{{Cells: []view.Cell{title("offset"), title("size"), title("member"), title("type")}, Inert: true}}
			for _, field := range layout.Fields {
				rows = append(rows, fieldRow(field))
			}
			return layout.Name + ", " + prose.Counted(int(layout.Size), "byte"), rows
		})
	}
	p.dialogs.Ask(prompt, p.Jobs)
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
