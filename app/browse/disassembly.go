package browse

import (
	"slices"
	"strings"

	"cairn/engine"
)

func (s *Session) fillDisassembly(ref frameRef) {
	list, snapshot := &s.Lists[Disassembly], s.snapshot
	s.crew.fill(list, "Disassembling", func(*task) func() {
		frame := ref.frame()
		rows, caption := s.disassemblyRows(snapshot, frame), FoldTemplates(frame.Title())
		return func() {
			list.showRows(rows...)
			list.Caption = caption
			list.point(slices.IndexFunc(rows, func(row Row) bool { return row.Current }), Centred)
		}
	})
}

// disassemblyRows gives a frame's instructions, under a heading for each source line.
func (s *Session) disassemblyRows(snapshot *engine.Snapshot, frame *engine.Frame) (rows []Row) {
	instructions, err := frame.Disassembly()
	if err != nil {
		return []Row{note(Dim, sentenceOf(err))}
	}
	files, rowAt := map[string]*sourceFile{}, map[engine.Addr]int{}
	var previous engine.Instruction
	for _, instruction := range instructions {
		if file, line := instruction.File, instruction.Line; file != "" && (file != previous.File || line != previous.Line) {
			if files[file] == nil {
				files[file] = compiledSource(snapshot, inFile(frame.Place, file))
			}
			rows = append(rows, lineHeading(files[file], file, line))
		}
		rowAt[instruction.Address], previous = len(rows), instruction
		rows = append(rows, s.instructionRow(instruction, rowAt))
	}
	return rows
}

// compiledSource reads a place's file. It has no lines if it may not be the one that was compiled.
func compiledSource(snapshot *engine.Snapshot, place *engine.Place) *sourceFile {
	source, err := snapshot.Source(place)
	if err != nil || source.Differs != "" {
		return &sourceFile{}
	}
	return readSource(source)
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
