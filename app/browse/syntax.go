package browse

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// reservedWords gives the tone of the reserved words of the languages that Cairn reads, which share C's comments and strings.
var reservedWords = sync.OnceValue(func() map[string]Style {
	tones := map[string]Style{}
	for tone, list := range map[Style]string{
		Keyword: `alignas as async await break case catch chan class co_await co_return const const_cast constexpr continue decltype default
			defer delete do dyn dynamic_cast else enum explicit extern finally fn for foreach friend func go goto if impl import inline
			interface let loop match mod mut mutable namespace new noexcept operator override package private protected pub public
			range register reinterpret_cast return select sizeof static static_cast struct switch template this throw trait try typedef
			typename union unsafe use using var virtual volatile while`,
		TypeName: `auto bool byte char double f32 f64 float float32 float64 i8 i16 i32 i64 int int32 int64 isize long short signed
			u8 u16 u32 u64 uint uint32 uint64 unsigned usize void`,
		Number: `NULL false nil null nullptr true`,
	} {
		for word := range strings.FieldsSeq(list) {
			tones[word] = tone
		}
	}
	return tones
})

func inWord(char rune) bool { return char == '_' || unicode.IsLetter(char) || unicode.IsDigit(char) }

// lengthWhile gives the length of a text's first characters that pass a test.
func lengthWhile(text string, test func(rune) bool) int {
	return len(text) - len(strings.TrimLeftFunc(text, test))
}

// tokens calls emit with each piece of a line of source. It is told, and tells, whether a block comment is open.
func tokens(line string, inComment bool, emit func(text string, tone Style)) bool {
	for rest := line; rest != ""; {
		first, length := utf8.DecodeRuneInString(rest)
		tone := Plain
		switch {
		case inComment || strings.HasPrefix(rest, "/*"):
			opening := 0
			if !inComment {
				opening = len("/*")
			}
			_, after, closed := strings.Cut(rest[opening:], "*/")
			length, tone, inComment = len(rest)-len(after), Dim, !closed
		case strings.HasPrefix(rest, "//"):
			length, tone = len(rest), Dim
		case first == '"' || first == '\'' || first == '`':
			if quoted := quotedLength(rest); quoted > 0 {
				length, tone = quoted, Quoted
			}
		case first == '#' && strings.TrimSpace(line[:len(line)-len(rest)]) == "":
			length, tone = 1+lengthWhile(rest[1:], inWord), Keyword
		case unicode.IsDigit(first):
			length, tone = lengthWhile(rest, inWord), Number
		case inWord(first):
			length = lengthWhile(rest, inWord)
			tone = wordTone(rest[:length], rest[length:])
		default:
			length = max(length, lengthWhile(rest, func(char rune) bool { return !inWord(char) && !strings.ContainsRune("/\"'`#", char) }))
		}
		emit(rest[:length], tone)
		rest = rest[length:]
	}
	return inComment
}

func wordTone(word, after string) Style {
	tone, reserved := reservedWords()[word]
	switch {
	case reserved:
		return tone
	case strings.HasPrefix(after, "(") || strings.HasPrefix(after, "!("):
		return Callee
	case strings.HasSuffix(word, "_t"):
		return TypeName
	}
	return Plain
}

// quotedLength gives the length of the string or character that a text starts with, or 0 for a lone quote, as in a Rust lifetime.
func quotedLength(text string) int {
	for i := 1; i < len(text); i++ {
		switch {
		case text[i] == '\\':
			i++
		case text[i] == text[0] && text[0] == '\'' && text[1] != '\\' && utf8.RuneCountInString(text[1:i]) != 1:
			return 0
		case text[i] == text[0]:
			return i + 1
		}
	}
	return 0
}

const tabWidth = 4

func expandTabs(line string) string {
	var expanded strings.Builder
	column := 0
	for {
		before, after, found := strings.Cut(line, "\t")
		expanded.WriteString(before)
		if !found {
			return expanded.String()
		}
		column += utf8.RuneCountInString(before)
		spaces := tabWidth - column%tabWidth
		expanded.WriteString(strings.Repeat(" ", spaces))
		line, column = after, column+spaces
	}
}
