package browse

import (
	"context"
	"slices"
	"strings"

	"cairn/engine"
)

// AskWatch asks for an expression, shows its value as it is typed, and adds it to the watch list.
func (s *Session) AskWatch(expression string) {
	p := &Prompt{Title: "Evaluate", Hint: "An expression, such as request->next or *items@10", Verb: "Watch", Text: expression, Tree: true, Columns: 3, owner: s}
	preview := newTree(&p.List)
	p.Caption, p.tab = "Tab opens or closes the row under the cursor.", func() { call(p.Current().Toggle) }
	p.edited = func() {
		text := strings.TrimSpace(p.Text)
		ref, selected := s.selected()
		if text == "" || !selected {
			p.work.stop()
			p.showRows(inert(note(Dim, "Nothing runs in the target. A watch is evaluated in whichever frame is selected.")))
			return
		}
		preview.plant(&s.crew, "Evaluating", func(context.Context) []*node {
			v := ref.frame().Evaluate(text)
			if v.Unavailable != "" {
				return []*node{leaf(inert(note(Warning, v.Unavailable)))}
			}
			n := s.variableNode(v, nil, text)
			n.unfolded = true
			return []*node{n}
		})
	}
	p.submit = s.workspace.answer(func() {
		if text := strings.TrimSpace(p.Text); text != "" {
			if !slices.Contains(s.watches, text) {
				s.watches = append(s.watches, text)
			}
			s.trees[Variables].pointAt("Watch", text)
			s.Inputs[Variables] = ""
			s.invalidate(Variables)
			s.Visit(Variables)
		}
	})
	s.workspace.ask(p)
}

func (s *Session) watchNodes(watches []string, frame, before *engine.Frame) (nodes []*node) {
	for _, text := range watches {
		evaluate := func(frame *engine.Frame) *engine.Variable {
			if frame == nil {
				return nil
			}
			v := *frame.Evaluate(text)
			v.Name = text
			return &v
		}
		operand := text
		if strings.ContainsAny(text, "*&+(@ ") {
			operand = "(" + text + ")"
		}
		n := s.variableNode(evaluate(frame), evaluate(before), operand)
		others := n.Actions
		n.Remove = func() {
			s.watches = without(s.watches, text)
			s.invalidate(Variables)
		}
		n.Actions = func() []Action { return append(others(), Action{"Remove this watch", n.Remove}) }
		nodes = append(nodes, n)
	}
	return nodes
}
