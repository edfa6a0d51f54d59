// Package prose writes counts, sentences, names and lines for people, alike in the window and in reports.
package prose

import (
	"iter"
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

// Counted writes "1 frame", "2,000 frames" or "3 processes".
func Counted(n int, noun string) string {
	switch {
	case n == 1:
		return "1 " + noun
	case strings.HasSuffix(noun, "s"):
		return Grouped(n) + " " + noun + "es"
	}
	return Grouped(n) + " " + noun + "s"
}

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

// Glyphs yields where each character of a line starts, and how it is shown: a tab as spaces, and a control character as its escape.
func Glyphs(line string, tabWidth int) iter.Seq2[int, string] {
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
	for _, shown := range Glyphs(line, tabWidth) {
		text.WriteString(shown)
	}
	return text.String()
}
