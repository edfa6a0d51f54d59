package view

import (
	"slices"
	"strings"
	"unicode/utf8"

	"cairn/app/prose"
	"cairn/engine"
)

// Position is a byte in the text of a row.
type Position struct{ Row, Offset int }

// Before orders positions as they are read.
func (p Position) Before(other Position) bool {
	return p.Row < other.Row || p.Row == other.Row && p.Offset < other.Offset
}

// selection is what is selected beside the cursor: text in a list that has Lines, and otherwise rows.
type selection struct {
	anchored bool
	anchor   Position     // It reaches from here to the cursor.
	toggled  map[int]bool // Rows that were put in or taken out one by one.
}

// Line gives the text of a row, without its line break.
func (l *List) Line(row int) string {
	if row < 0 || row >= len(l.Lines) {
		return ""
	}
	return strings.TrimRight(l.Lines[row], "\r\n")
}

// Here is where the caret stands.
func (l *List) Here() Position {
	return Position{max(l.Cursor, 0), prose.CharStart(l.Line(l.Cursor), l.Caret)}
}

// Deselect leaves only the cursor.
func (l *List) Deselect() {
	l.selection = selection{}
	l.Touch()
}

// Place puts the cursor and the caret at a position, and extends the selection to it or drops that. It selects no frame.
func (l *List) Place(at Position, extend bool) {
	if !extend {
		l.selection = selection{}
	} else if !l.anchored {
		l.anchored, l.anchor = true, l.Here()
	}
	l.toggled, l.Caret = nil, at.Offset
	l.Point(max(0, min(at.Row, l.count-1)), Nearest)
	l.Touch()
}

// Select selects from one position to another.
func (l *List) Select(from, to Position) {
	l.Place(from, false)
	l.Place(to, true)
}

// SelectAll selects everything, and leaves the view where it is.
func (l *List) SelectAll() {
	l.Select(Position{}, Position{l.count - 1, len(l.Line(l.count - 1))})
	l.Reveal = Stay
}

// SelectWord selects the word at a position, or else the character.
func (l *List) SelectWord(at Position) {
	line := l.Line(at.Row)
	from := len(strings.TrimRightFunc(line[:at.Offset], prose.InWord))
	to := len(line) - len(strings.TrimLeftFunc(line[at.Offset:], prose.InWord))
	if from == to {
		to = l.Step(at, 1, false).Offset
	}
	l.Select(Position{at.Row, from}, Position{at.Row, max(from, to)})
}

// SelectLine selects a row's text with its line break.
func (l *List) SelectLine(row int) {
	end := Position{row + 1, 0}
	if end.Row == l.count {
		end = Position{row, len(l.Line(row))}
	}
	l.Select(end, Position{row, 0})
}

// Step gives the position a character or a word further on, for 1, or back, for -1.
func (l *List) Step(from Position, by int, word bool) Position {
	line, between := l.Line(from.Row), func(char rune) bool { return !prose.InWord(char) }
	before, after := line[:from.Offset], line[from.Offset:]
	switch {
	case by < 0 && before == "" && from.Row > 0:
		return Position{from.Row - 1, len(l.Line(from.Row - 1))}
	case by > 0 && after == "" && from.Row+1 < l.count:
		return Position{from.Row + 1, 0}
	case by < 0 && word:
		from.Offset = len(strings.TrimRightFunc(strings.TrimRightFunc(before, between), prose.InWord))
	case word:
		from.Offset = len(line) - len(strings.TrimLeftFunc(strings.TrimLeftFunc(after, between), prose.InWord))
	case by < 0:
		_, size := utf8.DecodeLastRuneInString(before)
		from.Offset -= size
	default:
		_, size := utf8.DecodeRuneInString(after)
		from.Offset += size
	}
	return from
}

// Selected gives the two ends of the selection, which are equal if there is none.
func (l *List) Selected() (from, to Position) {
	from, to = l.Here(), l.Here()
	if l.anchored && l.anchor.Before(to) {
		from = l.anchor
	} else if l.anchored {
		to = l.anchor
	}
	return from, to
}

// SelectedIn gives the bytes of a row's text that are selected. They end past the text where its line break is selected too.
func (l *List) SelectedIn(row int) (start, end int) {
	from, to := l.Selected()
	if row < from.Row || row > to.Row {
		return 0, 0
	}
	end = len(l.Line(row)) + 1
	if row == from.Row {
		start = from.Offset
	}
	if row == to.Row {
		end = to.Offset
	}
	return start, end
}

// SelectedText gives the selected text, with its tabs and line breaks as they are.
func (l *List) SelectedText() string {
	var text strings.Builder
	from, to := l.Selected()
	for row := from.Row; row <= to.Row && row < len(l.Lines); row++ {
		start, end := l.SelectedIn(row)
		line := l.Line(row)
		for i, piece := range strings.Split(line[start:min(end, len(line))], "\t") {
			if i > 0 {
				text.WriteByte('\t')
			}
			text.WriteString(engine.Printable(piece))
		}
		if end > len(line) {
			text.WriteString(l.Lines[row][len(line):])
		}
	}
	return text.String()
}

// ToggleMark puts a row among those selected, or takes it out.
func (l *List) ToggleMark(row int) {
	if l.toggled == nil {
		l.toggled = map[int]bool{}
	}
	if !l.anchored && len(l.toggled) == 0 && l.Cursor >= 0 {
		l.toggled[l.Cursor] = true
	}
	l.toggled[row] = !l.Marked(row)
	l.Touch()
}

// Marked reports whether a row is among several that are selected.
func (l *List) Marked(row int) bool {
	if marked, toggled := l.toggled[row]; toggled {
		return marked
	}
	from, to := l.Selected()
	return l.Lines == nil && l.anchored && from.Row <= row && row <= to.Row
}

// MarkedRows lists the selected rows, which is only the cursor's unless more are marked.
func (l *List) MarkedRows() (rows []int) {
	from, to := l.Selected()
	for row := from.Row; row <= to.Row; row++ {
		rows = append(rows, row)
	}
	for row := range l.toggled {
		rows = append(rows, row)
	}
	slices.Sort(rows)
	rows = slices.DeleteFunc(slices.Compact(rows), func(row int) bool { return !l.Marked(row) })
	if len(rows) == 0 && l.Cursor >= 0 {
		return []int{l.Cursor}
	}
	return rows
}

// RowsText gives some rows as text, indented as they are shown.
func (l *List) RowsText(indexes []int) string {
	rows, least := make([]Row, len(indexes)), l.count
	for i, index := range indexes {
		rows[i] = l.Row(index)
		least = min(least, rows[i].Depth)
	}
	lines := make([]string, len(rows))
	for i, row := range rows {
		lines[i] = strings.Repeat("  ", row.Depth-least) + row.String()
	}
	return strings.Join(lines, "\n")
}
