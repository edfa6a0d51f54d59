package syntax

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"cairn/app/browse/view"
	"cairn/app/prose"
)

// token is a piece of a line.
type token struct {
	text  string
	start int
	tone  view.Style
}

func inWord(char rune) bool { return prose.InWord(char) || char == '$' }

// lengthWhile gives the length of a text's first characters that pass a test.
func lengthWhile(text string, test func(rune) bool) int {
	return len(text) - len(strings.TrimLeftFunc(text, test))
}

// literal is a comment or a string that has begun. The zero value is none.
type literal struct {
	end     string
	escapes bool // A backslash takes the next character with it.
	doubled bool // Its end, written twice, is none.
	long    bool // It goes on past the end of a line.
}

const commentEnd = "*/"

// scan gives the length of a text up to the end of the literal, and what is open after that.
func (l literal) scan(text string) (int, literal) {
	for i := 0; i < len(text); i++ {
		switch {
		case l.escapes && text[i] == '\\', l.doubled && strings.HasPrefix(text[i:], l.end+l.end):
			i++
		case strings.HasPrefix(text[i:], l.end):
			return i + len(l.end), literal{}
		}
	}
	if l.long || l.escapes && strings.HasSuffix(text, `\`) {
		return len(text), l
	}
	return len(text), literal{}
}

// tokens calls emit with each piece of a line. It is told, and tells, which literal is open.
func (l *language) tokens(line string, open literal, emit func(token)) literal {
	if l.fixedForm && line != "" && strings.ContainsRune("cC*", rune(line[0])) {
		emit(token{line, 0, view.Dim})
		return open
	}
	for at := 0; at < len(line); {
		rest, opener := line[at:], 0
		if open.end == "" {
			open, opener = l.literalAt(line, at)
		}
		var length int
		tone := view.Quoted
		if open.end == commentEnd {
			tone = view.Dim
		}
		if open.end == "" {
			length, tone = l.plainToken(line, at)
		} else {
			length, open = open.scan(rest[opener:])
			length += opener
		}
		emit(token{rest[:length], at, tone})
		at += length
	}
	return open
}

func (l *language) literalAt(line string, at int) (literal, int) {
	rest := line[at:]
	if l.blocks && strings.HasPrefix(rest, "/*") {
		return literal{end: commentEnd, long: true}, 2
	}
	if l.patterns && rest[0] == '/' && !strings.HasPrefix(rest, "//") && awaitsOperand(line[:at]) {
		return quoted("/"), 1
	}
	return l.opening(rest)
}

// awaitsOperand tells the slash that opens a regular expression from that of a division.
func awaitsOperand(before string) bool {
	before = strings.TrimSpace(before)
	return before == "" || strings.HasSuffix(before, "return") || strings.ContainsAny(before[len(before)-1:], "(,=:[!&|?{;")
}

// plainToken measures a token that is no string or long comment.
func (l *language) plainToken(line string, at int) (length int, tone view.Style) {
	rest := line[at:]
	first, size := utf8.DecodeRuneInString(rest)
	switch {
	case strings.HasPrefix(rest, l.comment):
		return len(rest), view.Dim
	case first == '\'':
		// A lone quote is a Rust lifetime's or an Ada attribute's.
		inner, unclosed := longQuoted("'").scan(rest[1:])
		if unclosed.end == "" && (rest[1] == '\\' || utf8.RuneCountInString(rest[1:inner]) == 1) {
			return 1 + inner, view.Quoted
		}
	case strings.ContainsRune(l.marks, first) && strings.TrimSpace(line[:at]) == "":
		indent := 1 + lengthWhile(rest[1:], unicode.IsSpace)
		return indent + lengthWhile(rest[indent:], inWord), view.Keyword
	case first == '<' && strings.HasSuffix(strings.TrimSpace(line[:at]), "include") && strings.Contains(rest, ">"):
		return strings.Index(rest, ">") + 1, view.Quoted
	case unicode.IsDigit(first):
		return lengthWhile(rest, inWord), view.Number
	case inWord(first):
		length = lengthWhile(rest, inWord)
		return length, l.wordTone(rest[:length], line[:at], rest[length:])
	}
	return max(size, lengthWhile(rest, unicode.IsSpace)), view.Plain
}

func (l *language) wordTone(word, before, after string) view.Style {
	if l.anyCase {
		word = strings.ToLower(word)
	}
	switch tone, reserved := l.tones[word]; {
	case reserved && (!strings.HasSuffix(before, ".") || l.anyCase):
		return tone
	case strings.HasPrefix(after, "(") || strings.HasPrefix(after, "!("):
		return view.Callee
	case strings.HasSuffix(word, "_t"):
		return view.TypeName
	}
	return view.Plain
}
