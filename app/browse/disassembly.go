package browse

import (
	"strings"

	"cairn/engine"
)

func (s *Session) fillDisassembly(ref frameRef) {
	list, snapshot := &s.Lists[Disassembly], s.snapshot
	s.crew.fill(list, "Disassembling", func(*task) func() {
		frame := ref.frame()
		instructions, err := frame.Disassembly()
		if err != nil {
			return func() { list.Caption = ""; list.showRows(note(Dim, sentenceOf(err))) }
		}
		var rows []Row
		files, rowAt, current := map[string]*sourceFile{}, map[engine.Addr]int{}, -1
		for i, instruction := range instructions {
			if file, line := instruction.File, instruction.Line; file != "" && (i == 0 || file != instructions[i-1].File || line != instructions[i-1].Line) {
				if files[file] == nil {
					files[file] = &sourceFile{}
					if source, err := snapshot.Source(inFile(frame.Place, file)); err == nil && source.Differs == "" {
						files[file] = readSource(source)
					}
				}
				rows = append(rows, lineHeading(files[file], file, line))
			}
			if rowAt[instruction.Address] = len(rows); instruction.Current {
				current = len(rows)
			}
			rows = append(rows, s.instructionRow(instruction, rowAt))
		}
		return func() {
			list.showRows(rows...)
			list.Caption = FoldTemplates(frame.Title())
			list.point(current, Centred)
		}
	})
}

func lineHeading(source *sourceFile, file string, line int) Row {
	text := (Dim | Prose).Cell(lineName(file, line))
	if line > 0 && line <= len(source.lines) {
		text = append(text, Dim.Span("  "+expandTabs(strings.TrimSpace(clip(source.lines[line-1], longestSourceLine)))))
	}
	return Row{Cells: []Cell{text}, Inert: true}
}

// instructionRow links an instruction to its target: among the rows if it is there, and otherwise in Memory.
func (s *Session) instructionRow(instruction engine.Instruction, rowAt map[engine.Addr]int) Row {
	operation, operands, _ := strings.Cut(instruction.Text, " ")
	const operationWidth = 7
	text := Cell{Keyword.spanf("%-*s ", operationWidth, operation), Plain.Span(strings.TrimSpace(operands)), Callee.Span("  " + instruction.Names)}
	row := Row{Current: instruction.Current, Cells: []Cell{gutter(instruction.Address.String(), instruction.Current), text}}
	if target := instruction.Target; target != 0 {
		row.Open = func() {
			if at, inside := rowAt[target]; inside {
				s.Lists[Disassembly].point(at, Centred)
			} else {
				s.showMemory(target)
			}
		}
		text[1].Style, text[1].Link = Link, row.Open
	}
	return row
}
