package panes

import (
	"strings"

	"cairn/app/browse/view"
)

// factsPane lists names and values of the selected frame: its registers, or how it was found.
type factsPane struct {
	*Pane
	memory *MemoryPane
	frames *FramesPane
}

func (p factsPane) loadRegisters(ref frameRef) {
	p.LoadRows("Reading registers", p.Update, func() (_ string, rows []view.Row) {
		for _, register := range ref.frame().Registers() {
			row := p.row(register.Name, register.Text)
			if register.Unavailable != "" {
				row.Cells[1] = view.Dim.ProseCell(register.Unavailable)
			}
			row.Cells[1] = append(row.Cells[1], view.Callee.Span("  "+register.Points))
			if register.InPlace {
				register.Saved = ""
			}
			row.Cells = append(row.Cells, view.Dim.ProseCell(register.Saved))
			rows = append(rows, row)
		}
		return "", rows
	})
}

func (p factsPane) loadDetails(ref frameRef) {
	p.LoadRows("Reading the frame", p.Update, func() (_ string, rows []view.Row) {
		for _, detail := range ref.frame().Details() {
			rows = append(rows, p.row(detail.Name, detail.Text))
		}
		return "", rows
	})
}

// row gives a name and its value. A value that starts with an address leads to the memory there.
func (p factsPane) row(name, text string) view.Row {
	row, actions := view.Columns(view.Dim.Cell(name), view.Plain.Cell(text)), []view.Action{p.dialogs.CopyAction("the value", text)}
	first, _, _ := strings.Cut(text, " ")
	if address, valid := parseAddress(first); valid {
		row.Open = p.memory.link(address)
		actions = append(actions, view.Do("Show in Memory", row.Open), p.frames.unwindAction())
	}
	row.Actions = view.Actions(actions...)
	return row
}
