package panes

import (
	"context"
	"slices"
	"strings"

	"cairn/app/browse/view"
	"cairn/app/browse/work"
	"cairn/app/prose"
	"cairn/engine"
)

// watch is an expression that is evaluated in whichever frame is selected.
type watch struct {
	text string
	kept string // What is remembered of it: the same without any key that came from the target, or nothing.
}

// edited gives the watch with a text that the user has typed over it.
func (w watch) edited(text string) watch {
	switch {
	case w.kept == w.text:
		return watch{text, text}
	case w.kept != "" && strings.Contains(text, w.text):
		return watch{text, strings.ReplaceAll(text, w.text, w.kept)}
	}
	return watch{text: text}
}

// withoutKeys keeps out of a new watch the keys that it has from the watches under which its row lay.
func (p *VariablesPane) withoutKeys(w watch) watch {
	for _, other := range p.watches {
		switch {
		case other.kept == other.text || !strings.Contains(w.kept, other.text):
		case other.kept == "":
			w.kept = ""
		default:
			w.kept = strings.ReplaceAll(w.kept, other.text, other.kept)
		}
	}
	return w
}

// The names of rows, which no variable has.
const (
	watchSection = "Watch"
	newWatch     = " "
)

func (p *VariablesPane) watchNodes(ctx context.Context, watches []watch, frame, before *engine.Frame) []*view.Node {
	var nodes []*view.Node
	for _, w := range watches {
		var earlier *engine.Variable
		if before != nil {
			earlier = before.EvaluateContext(ctx, w.text)
		}
		nodes = append(nodes, p.watchNode(w, frame.EvaluateContext(ctx, w.text), earlier))
	}
	add := view.Columns(view.Link.ProseCell("+ Add a watch"))
	add.Open, add.Button = func() { p.EditNewWatch("") }, true
	nodes = append(nodes, &view.Node{Name: newWatch, Row: add})
	if len(watches) == 0 {
		return nodes
	}
	return []*view.Node{view.Section(watchSection, nodes)}
}

func (p *VariablesPane) watchNode(w watch, v, earlier *engine.Variable) *view.Node {
	edit, remove := func() { p.edit(w, w.text) }, func() { p.replace(w, watch{}) }
	own := []view.Action{view.Do("Edit this watch", edit).WithKey("F2"), view.Do("Remove this watch", remove).WithKey("Delete")}
	n := p.values.nodeWith(v, earlier, func(row *view.Row) {
		others := row.Actions
		row.Open, row.Edit, row.Remove, row.Loose = edit, edit, remove, true
		row.Actions = func() []view.Action { return view.Groups(own, others()) }
	})
	if v.Unavailable != "" {
		n.Later = func() view.Row {
			row := n.Row
			if correction := v.Correction(); correction != "" {
				offer := view.Link.Prose("Try " + correction).Linked(func() { p.replace(w, w.edited(correction)) })
				row.Cells = []view.Cell{row.Cells[0], append(view.Cell{offer, view.Dim.Prose("  ")}, row.Cells[1]...), row.Cells[2]}
			}
			return row
		}
	}
	return n
}

// add adds a watch, and goes to it.
func (p *VariablesPane) add(w watch) {
	p.replace(watch{}, w)
	p.layout.Visit(Variables)
}

// replace puts a watch in the place of another. With the zero one, that adds or removes.
func (p *VariablesPane) replace(old, w watch) {
	watches := slices.Clone(p.watches)
	at := slices.Index(watches, old)
	isNew := w.text != "" && !slices.ContainsFunc(watches, func(other watch) bool { return other.text == w.text })
	switch {
	case at < 0 && isNew:
		watches = append(watches, w)
	case isNew:
		watches[at] = w
	case at >= 0 && w.text != old.text:
		watches = slices.Delete(watches, at, at+1)
		if w.text == "" && len(watches) > 0 { // The cursor goes to a neighbour.
			w = watches[min(at, len(watches)-1)]
		}
	}
	p.watches = watches
	p.seek(w)
	p.onWatches()
}

// seek shows the watches anew, with the cursor on one, or for the zero one on the row that adds.
func (p *VariablesPane) seek(w watch) {
	name := newWatch
	if w.text != "" {
		name = engine.Printable(w.text)
	}
	p.tree.Seek(true, watchSection)
	if len(p.watches) == 0 {
		p.tree.Seek(false, name)
	} else {
		p.tree.Seek(false, watchSection, name)
	}
	p.Input = ""
	p.layout.Refresh(Variables)
}

// WatchEditor is a watch being typed on the cursor's row. Its own rows are the value so far, and the names that could come next.
type WatchEditor struct {
	view.List
	Text  string
	Caret int // A byte of Text.

	pane *VariablesPane
	old  watch
}

// EditNewWatch begins a watch with some text.
func (p *VariablesPane) EditNewWatch(text string) { p.edit(watch{}, text) }

func (p *VariablesPane) edit(old watch, text string) {
	if _, selected := p.selection.selected(); !selected {
		p.dialogs.Message = "A watch needs a frame."
		return
	}
	p.layout.Visit(Variables)
	p.seek(old)
	p.Editor = &WatchEditor{List: view.List{Jobs: p.Jobs, Cursor: -1}, pane: p, old: old}
	p.Editor.Type(text, len(text))
}

// Type sets the text and the caret, and looks for the value and the completions.
func (e *WatchEditor) Type(text string, caret int) {
	e.Text, e.Caret, e.Cursor = text, caret, -1
	ref, selected := e.pane.selection.selected()
	if !selected {
		return
	}
	e.Jobs.Start(&e.Loading, "", func(t *work.Task) func() {
		frame := ref.frame()
		choices := e.choices(frame, text, caret)
		t.Post(func() { e.Reset(append([]view.Row{view.Remark(view.Dim, "…")}, choices...)...) })
		rows := append(e.outcome(work.Patience(t), frame, text, len(choices) > 0), choices...)
		return func() {
			cursor := e.Cursor
			e.Reset(rows...)
			e.Cursor = cursor
		}
	})
}

// choices gives a row for each name that could stand before the caret.
func (e *WatchEditor) choices(frame *engine.Frame, text string, caret int) (rows []view.Row) {
	start, completions := frame.Complete(text[:caret])
	for _, c := range completions {
		if c.Name == text[start:caret] {
			continue
		}
		row := view.Columns(view.Callee.Cell(c.Name), nil, nil)
		if v := c.Variable; v != nil {
			row = view.Columns(view.Plain.Cell(c.Name), valueCell(v), view.Dim.Cell(v.Type))
		}
		row.Button, row.Open = true, func() {
			e.Type(text[:start]+c.Name+strings.TrimLeftFunc(text[caret:], prose.InWord), start+len(c.Name))
		}
		rows = append(rows, row)
	}
	return rows
}

// outcome gives the row that says what a text comes to. An unfinished name is not looked for, as that may take a search of all modules.
func (e *WatchEditor) outcome(ctx context.Context, frame *engine.Frame, text string, canGoOn bool) []view.Row {
	start, completions := frame.Complete(text)
	isWhole := len(completions) > 0 && completions[0].Name == text[start:]
	isClosed := strings.HasSuffix(text, ")") || strings.HasSuffix(text, "]")
	if strings.TrimSpace(text) == "" || canGoOn && len(completions) > 0 && !isWhole && !isClosed {
		return []view.Row{view.Remark(view.Dim, "Tab completes. Try v.size(), p,10 or n,x")}
	}
	v := frame.EvaluateContext(ctx, text)
	if v.Unavailable == "" {
		return []view.Row{{Cells: []view.Cell{append(view.Dim.Cell("= "), valueCell(v)...), view.Dim.Cell(v.Type)}, Inert: true}}
	}
	rows := []view.Row{view.Remark(view.Warning, prose.Capitalised(v.Unavailable))}
	if correction := v.Correction(); correction != "" {
		try := view.Columns(view.Cell{view.Link.Prose("Try "), view.Link.Span(correction)})
		try.Button, try.Open = true, func() { e.Type(correction, len(correction)) }
		rows = append(rows, try)
	}
	return rows
}

// Complete takes the name under the cursor, or else the first.
func (e *WatchEditor) Complete() {
	if e.Loading.Running() && e.Cursor < 0 { // The rows may still be those of earlier text.
		e.Loading.Then = e.Complete
		return
	}
	if e.Cursor < 0 {
		e.PointAtFirst()
	}
	e.Activate()
}

// Accept does what Enter does: it takes a name that the user has moved to, and otherwise ends the editing.
func (e *WatchEditor) Accept() {
	if !e.Activate() {
		e.Commit()
	}
}

// Commit makes the text the watch. No text removes it.
func (e *WatchEditor) Commit() {
	e.Cancel()
	if text := strings.TrimSpace(e.Text); text != e.old.text {
		e.pane.replace(e.old, e.old.edited(text))
	}
}

// Cancel ends the editing, and changes nothing.
func (e *WatchEditor) Cancel() {
	e.Loading.Stop()
	e.pane.Editor = nil
}
