// Package syntax colours source, by one set of rules for the languages that Cairn reads.
package syntax

import (
	"path/filepath"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"cairn/app/browse/view"
	"cairn/engine"
)

// File is a file's lines, which are coloured when they come into view.
type File struct {
	Path, Differs string
	Lines         []string
	open          []literal // At the start of each line.
}

// LongestLine is how many bytes of a line are shown.
const LongestLine = 2000

// Read splits a source into lines.
func Read(source *engine.Source) *File {
	f := &File{Path: source.Path, Differs: source.Differs}
	var open literal
	for line := range strings.Lines(strings.TrimPrefix(string(source.Text), "\ufeff")) {
		line = strings.TrimRight(line, "\r\n")
		f.Lines = append(f.Lines, line)
		f.open = append(f.open, open)
		if open.end != "" || strings.ContainsAny(line, "*\"`") {
			open = tokens(line, filepath.Ext(f.Path), open, func(string, view.Style) {})
		}
	}
	return f
}

// Colour gives a line, with a span for each token.
func (f *File) Colour(index int) (code view.Cell) {
	line := view.ExpandTabs(view.Clip(f.Lines[index], LongestLine))
	tokens(line, filepath.Ext(f.Path), f.open[index], func(text string, tone view.Style) { code = append(code, tone.Span(text)) })
	return code
}

// Names gives the words of a line that may be variables: those in code that are not members.
func (f *File) Names(index int) (names []string) {
	before := ""
	for _, token := range f.Colour(index) {
		member := strings.HasSuffix(before, ".") || strings.HasSuffix(before, "->") || strings.HasSuffix(before, "::")
		if !member && token.Style != view.Quoted && token.Style != view.Dim {
			names = append(names, token.Text)
		}
		before = strings.TrimSpace(token.Text)
	}
	return names
}

// reservedWords gives the tone of the reserved words of the languages that Cairn reads, which share C's comments and strings.
var reservedWords = sync.OnceValue(func() map[string]view.Style {
	tones := map[string]view.Style{}
	for tone, list := range map[view.Style]string{
		view.Keyword: `alignas as async await break case catch chan class co_await co_return const const_cast constexpr
			continue decltype default defer delete do dyn dynamic_cast else enum explicit extern finally fn for foreach friend
			func go goto if impl import inline interface let loop match mod mut mutable namespace new noexcept operator override
			package private protected pub public range register reinterpret_cast return select sizeof static static_cast struct
			switch template this throw trait try typedef typename union unsafe use using var virtual volatile while`,
		view.TypeName: `auto bool byte char double f32 f64 float float32 float64 i8 i16 i32 i64 int int32 int64 isize long short
			signed u8 u16 u32 u64 uint uint32 uint64 unsigned usize void`,
		view.Number: `NULL false nil null nullptr true`,
	} {
		for word := range strings.FieldsSeq(list) {
			tones[word] = tone
		}
	}
	return tones
})

func inWord(char rune) bool { return char == '_' || unicode.IsLetter(char) || unicode.IsDigit(char) }

func opensNothing(char rune) bool { return !inWord(char) && !strings.ContainsRune("/\"'`#@", char) }

// lengthWhile gives the length of a text's first characters that pass a test.
func lengthWhile(text string, test func(rune) bool) int {
	return len(text) - len(strings.TrimLeftFunc(text, test))
}

// literal is a comment or a string that has begun. The zero value is none.
type literal struct {
	end     string
	escapes bool // A backslash takes the next character with it.
}

// opening gives the literal that a text starts with, and the length of what opens it.
func opening(text, extension string) (literal, int) {
	prefix, body, quoted := strings.Cut(text[:min(len(text), 24)], `"`)
	switch hashes := strings.TrimLeft(prefix, "bcr"); {
	case strings.HasPrefix(text, "/*"):
		return literal{end: "*/"}, 2
	case text[0] == '`' && extension == ".go":
		return literal{end: "`"}, 1
	case !quoted:
	case strings.HasPrefix(text, `"""`):
		return literal{`"""`, extension != ".cs"}, 3
	case prefix == "":
		return literal{`"`, true}, 1
	case prefix == "@" || prefix == "@$":
		return literal{end: `"`}, len(prefix) + 1
	case extension == ".rs" && strings.HasSuffix(prefix, "r"+hashes) && strings.Trim(hashes, "#") == "":
		return literal{end: `"` + hashes}, len(prefix) + 1
	case strings.TrimLeft(prefix, "u8UL") == "R" && strings.Contains(body, "("):
		tag, _, _ := strings.Cut(body, "(")
		return literal{end: ")" + tag + `"`}, len(prefix) + len(tag) + 2
	}
	return literal{}, 0
}

// scan gives the length of a text up to the end of the literal, and what is open after that.
func (l literal) scan(text, extension string) (int, literal) {
	for i := 0; i < len(text); i++ {
		switch {
		case l.escapes && text[i] == '\\':
			i++
		case l == literal{end: `"`} && extension == ".cs" && strings.HasPrefix(text[i:], `""`):
			i++
		case strings.HasPrefix(text[i:], l.end):
			return i + len(l.end), literal{}
		}
	}
	if l == (literal{`"`, true}) && extension != ".rs" && !strings.HasSuffix(text, `\`) {
		return len(text), literal{} // Only in Rust does a plain string go on by itself.
	}
	return len(text), l
}

// tokens calls emit with each piece of a line of a file with some extension. It is told, and tells, which literal is open.
func tokens(line, extension string, open literal, emit func(text string, tone view.Style)) literal {
	for rest := line; rest != ""; {
		first, length := utf8.DecodeRuneInString(rest)
		tone, skip := view.Plain, 0
		if open.end == "" {
			open, skip = opening(rest, extension)
		}
		switch {
		case open.end != "":
			tone = view.Quoted
			if open.end == "*/" {
				tone = view.Dim
			}
			length, open = open.scan(rest[skip:], extension)
			length += skip
		case strings.HasPrefix(rest, "//"):
			length, tone = len(rest), view.Dim
		case first == '\'':
			// A lone quote is a Rust lifetime's.
			inner, unclosed := literal{"'", true}.scan(rest[1:], "")
			if unclosed.end == "" && (rest[1] == '\\' || utf8.RuneCountInString(rest[1:inner]) == 1) {
				length, tone = 1+inner, view.Quoted
			}
		case first == '#' && strings.TrimSpace(line[:len(line)-len(rest)]) == "":
			length, tone = 1+lengthWhile(rest[1:], inWord), view.Keyword
		case unicode.IsDigit(first):
			length, tone = lengthWhile(rest, inWord), view.Number
		case inWord(first):
			length = lengthWhile(rest, inWord)
			tone = wordTone(rest[:length], rest[length:])
		default:
			length = max(length, lengthWhile(rest, opensNothing))
		}
		emit(rest[:length], tone)
		rest = rest[length:]
	}
	return open
}

func wordTone(word, after string) view.Style {
	switch tone, reserved := reservedWords()[word]; {
	case reserved:
		return tone
	case strings.HasPrefix(after, "(") || strings.HasPrefix(after, "!("):
		return view.Callee
	case strings.HasSuffix(word, "_t"):
		return view.TypeName
	}
	return view.Plain
}
