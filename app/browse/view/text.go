package view

import (
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"cairn/engine"
)

// SentenceOf writes an error as a sentence.
func SentenceOf(err error) string { return Capitalised(strings.TrimSuffix(err.Error(), ".") + ".") }

// Capitalised gives a text's first word a capital, unless it is a file's name or the like.
func Capitalised(text string) string {
	if word, _, _ := strings.Cut(text, " "); word != "" && strings.Trim(word, "abcdefghijklmnopqrstuvwxyz") == "" {
		return strings.ToUpper(text[:1]) + text[1:]
	}
	return text
}

// Grouped writes a number with commas between its thousands.
func Grouped(n int) string {
	digits := strconv.Itoa(n)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

// Counted writes "1 frame" or "2,000 frames".
func Counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Grouped(n) + " " + noun + "s"
}

// LongestRow is how many bytes of a long line go in one row, so that no row outgrows the view.
const LongestRow = 480

// Clip cuts a text to at most so many bytes and an ellipsis.
func Clip(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return text[:CharStart(text, most)] + "…"
}

// CharStart gives the start of the character that has the byte at an index. A stray byte is its own character.
func CharStart(text string, index int) int {
	if index >= len(text) {
		return len(text)
	}
	for start := index; start >= 0 && start > index-utf8.UTFMax; start-- {
		if utf8.RuneStart(text[start]) {
			return start
		}
	}
	return index
}

// TimeLayout is how a file's time is written.
const TimeLayout = "2006-01-02 15:04"

// DefaultTabWidth is that of text whose width the user cannot choose.
const DefaultTabWidth = 8

// glyphs yields where each character of a line starts, and how it is shown: a tab as spaces, and a control character as its escape.
func glyphs(line string, tabWidth int) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for at, column := 0, 0; at < len(line); {
			_, size := utf8.DecodeRuneInString(line[at:])
			shown := engine.Printable(line[at : at+size])
			if line[at] == '\t' {
				shown = strings.Repeat(" ", tabWidth-column%tabWidth)
			}
			if !yield(at, shown) {
				return
			}
			at, column = at+size, column+utf8.RuneCountInString(shown)
		}
	}
}

// Displayed gives a line as it is shown.
func Displayed(line string, tabWidth int) string {
	var text strings.Builder
	for _, shown := range glyphs(line, tabWidth) {
		text.WriteString(shown)
	}
	return text.String()
}

// Column counts the characters that are shown before a position.
func (l *List) Column(at Position) int {
	line := l.Line(at.Row)
	return utf8.RuneCountInString(Displayed(line[:min(at.Offset, len(line))], l.tabWidth)) + max(0, at.Offset-len(line))
}

// At gives the position of what is shown in a column of a row, or the end of its text.
func (l *List) At(row, column int) Position {
	for at, shown := range glyphs(l.Line(row), l.tabWidth) {
		column -= utf8.RuneCountInString(shown)
		if column < 0 {
			return Position{row, at}
		}
	}
	return Position{row, len(l.Line(row))}
}

// FoldTemplates replaces the arguments of the outermost templates in a name with an ellipsis.
// A name whose brackets do not pair, as an operator's may not, is left as it is.
func FoldTemplates(name string) string {
	if !strings.Contains(name, "<") {
		return name
	}
	var folded strings.Builder
	depth, start := 0, 0
	for i, char := range []byte(name) {
		switch {
		case char == '<' && depth == 0 && (i == 0 || name[i-1] == '.' || strings.HasSuffix(strings.TrimRight(name[:i], "<"), "operator")):
			// Rust's <T as Trait>::method says everything between its brackets, as does Python's f.<locals>.g, and an operator has no pair.
		case char == '<':
			depth++
			if depth == 1 {
				folded.WriteString(name[start:i])
			}
		case char == '>' && depth > 0 && name[i-1] != '-':
			depth--
			if depth == 0 {
				folded.WriteString("<…>")
				start = i + 1
			}
		}
	}
	if depth != 0 {
		return name
	}
	return folded.String() + name[start:]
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
