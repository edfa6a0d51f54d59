package browse

import "strings"

func (s *Session) fillRegisters(ref frameRef) {
	s.fillRows(Registers, "Reading registers", func() (rows []Row) {
		for _, register := range ref.frame().Registers() {
			row := s.factRow(register.Name, register.Text)
			if register.Unavailable != "" {
				row.Cells[1] = (Dim | Prose).Cell(register.Unavailable)
			}
			row.Cells[1] = append(row.Cells[1], Callee.Span("  "+register.Points))
			var saved Cell
			if register.Saved != "in "+register.Name {
				saved = (Dim | Prose).Cell(register.Saved)
			}
			row.Cells = append(row.Cells, saved)
			rows = append(rows, row)
		}
		return rows
	})
}

func (s *Session) fillDetails(ref frameRef) {
	s.fillRows(Frame, "Reading the frame", func() (rows []Row) {
		for _, detail := range ref.frame().Details() {
			rows = append(rows, s.factRow(detail.Name, detail.Text))
		}
		return rows
	})
}

// factRow gives a name and its value. A value that starts with an address leads to the memory there.
func (s *Session) factRow(name, text string) Row {
	row := Row{Cells: []Cell{Dim.Cell(name), Plain.Cell(text)}}
	actions := []Action{{"Copy the value", func() { s.workspace.Copy("the value", text) }}}
	word, _, _ := strings.Cut(text, " ")
	if address, valid := parseAddress(word); valid {
		row.Open = func() { s.showMemory(address) }
		actions = append(actions, Action{"Show in Memory", row.Open}, Action{"Unwind from here…", s.AskUnwind})
	}
	row.Actions = func() []Action { return actions }
	return row
}

// fillRows fills a pane with rows made in the background, keeping the cursor's place.
func (s *Session) fillRows(pane Pane, label string, read func() []Row) {
	list := &s.Lists[pane]
	s.crew.fill(list, label, func(*task) func() {
		rows := read()
		return func() { list.keepRows(rows) }
	})
}
