package panes

import (
	"strings"

	"cairn/app/browse/syntax"
	"cairn/app/browse/view"
	"cairn/app/prose"
	"cairn/engine"
)

// disassemblyPane gives the selected frame's instructions, under a heading for each source line.
type disassemblyPane struct {
	*Pane
	memory *MemoryPane
	kept   map[listingKey][]view.Row // Of the last places shown. It may be nil.
}

type listingKey struct {
	place *engine.Place
	intel bool
}

func (p disassemblyPane) load(ref frameRef) { p.loadUnder(ref) }

// loadUnder shows the instructions, under a notice if there is one.
func (p disassemblyPane) loadUnder(ref frameRef, notice ...view.Row) {
	snapshot, intel := p.selection.Snapshot, p.settings.Intel
	key := listingKey{ref.stack.Place(ref.index), intel}
	kept := p.kept[key]
	show := func(rows []view.Row) {
		p.keep(key, rows)
		p.ShowCode(rows)
		p.Notice = view.ListOf(notice...)
	}
	p.LoadRows("Disassembling", show, func() (caption string, rows []view.Row) {
		frame := ref.frame()
		if kept != nil {
			return prose.FoldTemplates(frame.Title()), kept
		}
		rows, err := p.rows(snapshot, frame, intel)
		if err != nil {
			rows = []view.Row{view.Note(view.Dim, prose.SentenceOf(err))}
		}
		return prose.FoldTemplates(frame.Title()), rows
	})
}

func (p disassemblyPane) rows(snapshot *engine.Snapshot, frame *engine.Frame, intel bool) (rows []view.Row, err error) {
	instructions, err := frame.Disassembly()
	files, rowAt := map[string]*syntax.File{}, map[engine.Addr]int{}
	for i, instruction := range instructions {
		file, line := instruction.File, instruction.Line
		if file != "" && (i == 0 || file != instructions[i-1].File || line != instructions[i-1].Line) {
			if files[file] == nil {
				files[file] = compiledSource(snapshot, inFile(frame.Place, file))
			}
			rows = append(rows, lineHeading(files[file], file, line))
		}
		if intel {
			instruction.Text = snapshot.IntelSyntax(instruction)
		}
		rowAt[instruction.Address] = len(rows)
		rows = append(rows, p.row(instruction, rowAt))
	}
	return rows, err
}

func (p disassemblyPane) keep(key listingKey, rows []view.Row) {
	const mostRowsKept = 50_000
	total := len(rows)
	for _, other := range p.kept {
		total += len(other)
	}
	if total > mostRowsKept {
		clear(p.kept)
	}
	if p.kept != nil {
		p.kept[key] = rows
	}
}

// compiledSource reads a place's file. It has no lines if it may not be the one that was compiled.
func compiledSource(snapshot *engine.Snapshot, place *engine.Place) *syntax.File {
	source, err := snapshot.Source(place)
	if err != nil || source.Differs != "" {
		return &syntax.File{}
	}
	return syntax.Read(source)
}

func lineHeading(source *syntax.File, file string, line int) view.Row {
	text := view.Dim.ProseCell(lineName(file, line))
	if line > 0 && line <= len(source.Lines) {
		text = append(text, view.Dim.Span("  "+prose.Displayed(strings.TrimSpace(source.Line(line-1)), 1)))
	}
	return view.Row{Cells: []view.Cell{nil, text}, Inert: true}
}

// row links an instruction to its target: among the rows if it is there, and otherwise in Memory.
func (p disassemblyPane) row(instruction engine.Instruction, rowAt map[engine.Addr]int) view.Row {
	operation, operands, _ := strings.Cut(instruction.Text, " ")
	operands = strings.TrimSpace(operands)
	address := instruction.Address.String()
	text := view.Cell{view.Dim.Span(address + "  "), view.Keyword.Spanf("%-7s ", operation), view.Plain.Span(operands)}
	if instruction.Names != "" {
		text = append(text, view.Callee.Span("  "+instruction.Names))
	}
	row := codeRow("", instruction.Current, text)
	row.Actions = view.Actions(view.Do("Show in Memory", p.memory.link(instruction.Address)), p.dialogs.CopyAction("the address", address))
	if target := instruction.Target; target != 0 {
		row.Open = func() {
			if at, inside := rowAt[target]; inside {
				p.Deselect()
				p.Point(at, view.Centred)
			} else {
				p.memory.show(target)
			}
		}
		text[2].Style, text[2].Link = view.Link, row.Open
	}
	return row
}
