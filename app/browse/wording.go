package browse

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// sentenceOf writes an error as a sentence.
func sentenceOf(err error) string { return capitalised(strings.TrimSuffix(err.Error(), ".") + ".") }

// capitalised gives a text's first word a capital, unless it is a file's name or the like.
func capitalised(text string) string {
	if word, _, _ := strings.Cut(text, " "); word != "" && strings.Trim(word, "abcdefghijklmnopqrstuvwxyz") == "" {
		return strings.ToUpper(text[:1]) + text[1:]
	}
	return text
}

// grouped writes a number with commas between its thousands.
func grouped(n int) string {
	digits := strconv.Itoa(n)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

// counted writes "1 frame" or "2,000 frames".
func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return grouped(n) + " " + noun + "s"
}

// clip cuts a text to at most so many bytes and an ellipsis.
func clip(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return text[:charStart(text, most)] + "…"
}

// charStart gives the start of the character that has the byte at an index. A stray byte is its own character.
func charStart(text string, index int) int {
	for start := index; start >= 0 && start > index-utf8.UTFMax; start-- {
		if utf8.RuneStart(text[start]) {
			return start
		}
	}
	return index
}

const timeLayout = "2006-01-02 15:04"
