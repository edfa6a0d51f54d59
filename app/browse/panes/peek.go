package panes

import (
	"context"
	"strings"

	"cairn/app/browse/syntax"
	"cairn/app/browse/view"
	"cairn/app/browse/work"
	"cairn/app/prose"
	"cairn/engine"
)

// Peek is the value of some text in Source, shown beside it.
type Peek struct {
	view.List
	From, To view.Position // The text.
	Shown    bool
	Focused  bool // It has the keyboard.
	asking   *work.Task
}

// Close takes the value away, or stops it from coming.
func (k *Peek) Close() {
	k.asking.Stop()
	k.Loading.Stop()
	k.Shown, k.Focused = false, false
}

// chainAt gives the selected text if that has a position and lies on one line, and otherwise the name there.
func (p *SourcePane) chainAt(at view.Position) (syntax.Chain, bool) {
	if !p.ShowsFile() {
		return syntax.Chain{}, false
	}
	chain, found := p.shown.ChainAt(at)
	from, to := p.Selected()
	isName := found && from.Offset >= chain.Name && to.Offset <= chain.End
	if from == to || from.Row != to.Row || at.Before(from) || to.Before(at) || isName {
		return chain, found
	}
	text := strings.TrimSpace(p.SelectedText())
	return syntax.Chain{Text: text, Start: from.Offset, Name: from.Offset, End: to.Offset}, text != ""
}

// ExpressionAtCaret gives the selected text or the name at the caret, with all that leads to it. It may be "".
func (p *SourcePane) ExpressionAtCaret() string {
	chain, _ := p.chainAt(p.Here())
	return chain.Text
}

// SelectedExpression is ExpressionAtCaret while the pane has the keyboard and a selection, and otherwise "".
func (p *SourcePane) SelectedExpression() string {
	if from, to := p.Selected(); from == to || p.layout.Focus != Source {
		return ""
	}
	return p.ExpressionAtCaret()
}

// HasNameAt reports whether there is anything to go to the definition of.
func (p *SourcePane) HasNameAt(at view.Position) bool {
	if !p.ShowsFile() {
		return false
	}
	_, found := p.shown.ChainAt(at)
	return found
}

// PeekAtCaret shows the value at the caret, and gives it the keyboard.
func (p *SourcePane) PeekAtCaret() {
	p.layout.Visit(Source)
	if p.ExpressionAtCaret() == "" {
		p.dialogs.Message = "Put the caret on a name in Source."
	}
	p.peek(p.Here(), true)
}

// PeekAt shows the value of what is written at a position, if it has one.
func (p *SourcePane) PeekAt(at view.Position) { p.peek(at, false) }

func (p *SourcePane) peek(at view.Position, focus bool) {
	k := &p.Peek
	chain, found := p.chainAt(at)
	if found && k.Shown && !focus && k.To == (view.Position{Row: at.Row, Offset: chain.End}) {
		return
	}
	k.Close()
	ref, selected := p.selection.selected()
	if !found || !selected {
		return
	}
	written := writtenChain{chain, p.shown, p.of.File, at.Row + 1}
	p.Jobs.Start(&k.asking, "", func(*work.Task) func() {
		v, frame := written.value(ref)
		if v == nil && focus {
			return func() { p.dialogs.Message = chain.Text + " has no value that this stack shows." }
		} else if v == nil {
			return nil
		}
		return func() {
			k.List = view.List{Jobs: p.Jobs, Version: k.Version + 1}
			k.From, k.To = view.Position{Row: at.Row, Offset: chain.Start}, view.Position{Row: at.Row, Offset: chain.End}
			tree := view.NewTree(&k.List)
			tree.OnShown = func() {
				if !k.Shown && focus {
					k.PointAtFirst()
				}
				k.Shown, k.Focused = true, k.Focused || focus
			}
			tree.Load("", func(context.Context) []*view.Node { return p.peekNodes(v, frame, ref) })
		}
	})
}

func (p *SourcePane) peekNodes(v *engine.Variable, frame *engine.Frame, ref frameRef) []*view.Node {
	n := p.values.node(v, nil)
	n.Unfolded, n.Later = true, nil
	if frame.Index == ref.index {
		return []*view.Node{n}
	}
	where := view.Remark(view.Dim, "In frame "+prose.Grouped(frame.Index)+", "+prose.FoldTemplates(frame.Title()))
	return []*view.Node{{Row: where}, n}
}

// writtenChain is a chain of names where it stands in a source.
type writtenChain struct {
	syntax.Chain
	source *syntax.File
	file   string // As the debug information names it.
	line   int
}

// frame finds the nearest frame whose function has the line: the selected one, a caller, or else a callee.
func (c writtenChain) frame(ref frameRef) *engine.Frame {
	const farthest = 200
	for _, by := range []int{1, -1} {
		for index := ref.index; index >= max(0, ref.index-farthest) && index < min(ref.stack.Len(), ref.index+farthest); index += by {
			if ref.stack.Place(index).File != c.file {
				continue
			}
			frame := frameRef{ref.stack, index, ref.style}.frame()
			if first, last := functionLines(c.source, frame); first <= c.line && c.line <= last {
				return frame
			}
		}
	}
	return nil
}

// value is nil unless the names are sure to mean on their line what they do in the frame that is given.
func (c writtenChain) value(ref frameRef) (*engine.Variable, *engine.Frame) {
	frame := c.frame(ref)
	if frame == nil {
		return c.global(ref.frame()), ref.frame()
	}
	first, _ := functionLines(c.source, frame)
	for _, inner := range c.source.Chains(c.line - 1) {
		if inner.Start >= c.Start && inner.End <= c.End && !means(c.source, frame, inner.Root, first, c.line) {
			return nil, nil
		}
	}
	root := variablesByName(frame)[c.Root]
	switch {
	case root != nil && c.Text == c.Root && !c.Called:
		return root, frame
	case c.Called && c.Text == c.Root:
		return nil, nil
	case c.Called:
		c.Text += "()"
	}
	v := frame.Evaluate(c.Text)
	if v.Unavailable != "" && (c.Called || root == nil && v.Type == "") {
		return nil, nil
	}
	return v, frame
}

// global gives a variable that is defined on the line itself, which is in no function of the stack.
func (c writtenChain) global(frame *engine.Frame) *engine.Variable {
	if c.Called || c.Text != c.Root {
		return nil
	}
	if at := frame.Definition(c.Text, outsideFunction); at == nil || at.File != c.file || at.Line != c.line {
		return nil
	}
	if v := frame.Evaluate("::" + c.Text); v.Unavailable == "" {
		v.Name = c.Text
		return v
	}
	return nil
}

// outsideFunction is a line on which no local has been declared yet.
const outsideFunction = -1

// GoToDefinition goes to where the name at the caret is defined.
func (p *SourcePane) GoToDefinition() {
	ref, selected := p.selection.selected()
	if !selected || p.layout.Centre != Source || !p.HasNameAt(p.Here()) {
		p.dialogs.Message = "Put the caret on a name in Source."
		return
	}
	p.Peek.Close()
	chain, _ := p.shown.ChainAt(p.Here())
	c, name := writtenChain{chain, p.shown, p.of.File, p.Cursor + 1}, p.Line(p.Cursor)[chain.Name:chain.End]
	of, from := p.of, p.selection.here()
	p.Jobs.Request("Looking for "+name, func(*work.Task) func() {
		place, remark := c.definition(ref), ""
		to := visitedLine{}
		if place != nil {
			to = visitedIn(place, place.Line, name)
		} else if line := c.source.Introduces(name); line > 0 {
			to, remark = visitedIn(of, line, name), "The debug information does not place "+name+". This line is a guess from the text."
		} else {
			remark = "The debug information does not say where " + name + " is defined."
		}
		return func() {
			if p.selection.here() != from {
				return
			}
			if to.line > 0 {
				p.visit(to)
			}
			p.dialogs.Message = remark
		}
	})
}

func (c writtenChain) definition(ref frameRef) *engine.Place {
	if frame := c.frame(ref); frame != nil {
		return frame.Definition(c.Text, c.line)
	}
	if c.Text == c.Root || strings.Contains(c.Text, "::") { // A member's object would be that of another function.
		return ref.frame().Definition(c.Text, outsideFunction)
	}
	return nil
}
