package browse

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"cairn/engine"
)

// known gives the variable, or if it is lost, its value on entry where that is known.
func known(v *engine.Variable) *engine.Variable {
	if v.Unavailable != "" && v.Entry != nil {
		return v.Entry
	}
	return v
}

// isAggregate reports whether a value is written as its members or elements.
func isAggregate(v *engine.Variable) bool { return strings.HasPrefix(v.Text, "{") }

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
func pointee(v *engine.Variable) (engine.Addr, bool) {
	number, err := strconv.ParseUint(v.Number, 10, 64)
	return engine.Addr(number), err == nil && (strings.ContainsAny(v.Type, "*&") || strings.HasPrefix(v.Text, "0x"))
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
		actions = append(actions, Action{"Find this value in all threads", func() { s.find(searchTerm(v)) }})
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
			use(text)
			if problem != nil {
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
