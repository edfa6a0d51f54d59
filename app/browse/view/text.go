package view

import (
	"slices"
	"strings"
	"unicode/utf8"

	"cairn/app/prose"
)

// LongestRow is how many bytes of a long line go in one row, so that no row outgrows the view.
const LongestRow = 480

// TimeLayout is how a file's time is written.
const TimeLayout = "2006-01-02 15:04"

// DefaultTabWidth is that of text whose width the user cannot choose.
const DefaultTabWidth = 8

// Column counts the characters that are shown before a position.
func (l *List) Column(at Position) int {
	line := l.Line(at.Row)
	return utf8.RuneCountInString(prose.Displayed(line[:min(at.Offset, len(line))], l.tabWidth)) + max(0, at.Offset-len(line))
}

// At gives the position of what is shown in a column of a row, or the end of its text.
func (l *List) At(row, column int) Position {
	for at, shown := range prose.Glyphs(l.Line(row), l.tabWidth) {
		column -= utf8.RuneCountInString(shown)
		if column < 0 {
			return Position{row, at}
		}
	}
	return Position{row, len(l.Line(row))}
}

// Query is what the user typed to narrow a list: words that must all occur, in any case.
type Query []string

// ParseQuery reads a query.
func ParseQuery(text string) Query { return strings.Fields(strings.ToLower(text)) }

// Matches reports whether each word is in one of some texts.
func (q Query) Matches(texts ...string) bool {
	if len(q) == 0 {
		return true
	}
	text := strings.ToLower(strings.Join(texts, " "))
	return !slices.ContainsFunc(q, func(word string) bool { return !strings.Contains(text, word) })
}

// Rank orders something by the first of some conditions that it meets, and last if it meets none.
func Rank(conditions ...bool) int { return slices.Index(append(conditions, true), true) }
