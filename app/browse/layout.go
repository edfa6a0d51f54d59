package browse

import (
	"strings"

	"cairn/engine"
)

// AskLayout asks for a type or an expression, and shows where its members lie.
func (s *Session) AskLayout(text string) {
	p := &Prompt{Title: "Layout of a type", Hint: "A type or an expression", Verb: "Copy", Text: text, Columns: 4, owner: s}
	p.edited = func() {
		p.Caption = ""
		text := strings.TrimSpace(p.Text)
		ref, selected := s.selected()
		if text == "" || !selected {
			p.work.stop()
			p.showRows()
			return
		}
		s.crew.fill(&p.List, "Looking for "+text, func(*task) func() {
			layout, err := ref.frame().Layout(text)
			if err != nil {
				return func() { p.showRows(inert(note(Warning, sentenceOf(err)))) }
			}
			rows := []Row{{Cells: []Cell{Dim.Cell("offset"), Dim.Cell("size"), Dim.Cell("member"), Dim.Cell("type")}, Inert: true}}
			for _, field := range layout.Fields {
				rows = append(rows, fieldRow(field))
			}
			return func() {
				p.showRows(rows...)
				p.Caption = layout.Name + ", " + counted(int(layout.Size), "byte")
			}
		})
	}
	p.submit = s.workspace.answer(func() {
		lines := []string{p.Caption}
		for i := range p.Len() {
			lines = append(lines, p.Row(i).String())
		}
		s.workspace.Copy("the layout", strings.Join(lines, "\n"))
	})
	s.workspace.ask(p)
}

func fieldRow(field engine.Field) Row {
	offset, size, name := Number.spanf("%6d", field.Offset), Number.spanf("%4d", field.Size), Plain.Span(field.Name)
	if field.Bits > 0 {
		offset, size = Number.spanf("%6d:%d", field.Offset, field.BitOffset), Number.spanf("%4d bits", field.Bits)
	}
	if field.Virtual {
		offset = Dim.Span("varies")
	}
	if field.Padding {
		name = Warning.Span("(padding)")
	}
	return Row{Cells: []Cell{{offset}, {size}, {Plain.Span(strings.Repeat("  ", field.Depth)), name}, Dim.Cell(field.Type)}}
}
