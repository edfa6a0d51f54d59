// Package printable keeps a target's text as text: control characters, characters that
// reorder or hide their neighbours, and invalid UTF-8 become escapes.
package printable

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// String escapes what cannot be printed, and leaves the rest as it is.
func String(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r == utf8.RuneError || !strconv.IsGraphic(r) }) {
		return text
	}
	var out []byte
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError || !strconv.IsGraphic(r) {
			quoted := strconv.QuoteToGraphic(text[:size])
			out = append(out, quoted[1:len(quoted)-1]...)
		} else {
			out = append(out, text[:size]...)
		}
		text = text[size:]
	}
	return string(out)
}
