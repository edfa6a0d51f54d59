// Package printable keeps a target's text as text: control characters, characters that
// reorder or hide their neighbours, and invalid UTF-8 become escapes.
package printable

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

func needsEscape(r rune) bool { return r == utf8.RuneError || !strconv.IsGraphic(r) }

// String escapes what cannot be printed, and leaves the rest as it is.
func String(text string) string {
	plain := 0
	for plain < len(text) && text[plain] >= ' ' && text[plain] <= '~' {
		plain++
	}
	if !strings.ContainsFunc(text[plain:], needsEscape) {
		return text
	}
	var out []byte
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if needsEscape(r) {
			quoted := strconv.QuoteToGraphic(text[:size])
			out = append(out, quoted[1:len(quoted)-1]...)
		} else {
			out = append(out, text[:size]...)
		}
		text = text[size:]
	}
	return string(out)
}
