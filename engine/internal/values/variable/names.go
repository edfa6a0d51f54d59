package variable

import (
	"iter"
	"strconv"
	"strings"
	"unicode"
)

func isWord(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_$:", r)
}

// LastName finds the name with which a text ends, which may be empty, and the operand of which it is a member, if any.
// Of "1 + a[0]->b" those are a[0], and the position of b.
func LastName(text string) (object string, start int) {
	before := strings.TrimRightFunc(text, isWord)
	start = len(before)
	if strings.HasPrefix(text[start:], ":") && !strings.HasPrefix(text[start:], "::") { // That of ?:.
		return "", start + 1
	}
	for _, operator := range []string{".", "->", "%"} {
		if operand, found := strings.CutSuffix(before, operator); found {
			return operand[operandStart(operand):], start
		}
	}
	return "", start
}

// operandStart goes back from the end of a text over names, brackets and the steps between them.
func operandStart(text string) int {
	for depth, at := 0, len(text); ; at-- {
		switch {
		case at == 0:
			return 0
		case text[at-1] == ')' || text[at-1] == ']':
			depth++
		case depth > 0 && (text[at-1] == '(' || text[at-1] == '['):
			depth--
		case strings.HasSuffix(text[:at], "->"):
			at--
		case depth == 0 && text[at-1] != '.' && text[at-1] < 0x80 && !isWord(rune(text[at-1])):
			return at
		}
	}
}

// NameEnds yields where each name of an expression ends.
func NameEnds(expression string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := 0; at < len(expression); {
			rest := expression[at:]
			quoted, _ := strconv.QuotedPrefix(rest)
			size := len(rest) - len(strings.TrimLeftFunc(rest, isWord))
			at += max(size, len(quoted), 1)
			if size > 0 && !unicode.IsDigit(rune(rest[0])) && !yield(at) {
				return
			}
		}
	}
}
