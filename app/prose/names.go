package prose

import (
	"iter"
	"strings"
	"unicode"
)

// Shorter yields ever shorter forms of a function's or a type's name. Its own name is the last thing left.
func Shorter(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		name = FoldTemplates(name)
		if !yield(name) {
			return
		}
		for rest, found := cutQualifier(name); found; rest, found = cutQualifier(rest) {
			name = "…" + rest
			if !yield(name) {
				return
			}
		}
		if strings.Contains(name, "<…>") {
			yield(strings.ReplaceAll(name, "<…>", "…"))
		}
	}
}

// ShorterType is Shorter for a type, in which namespaces say less than a template's arguments.
func ShorterType(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		name = withoutNamespaces(name)
		if yield(name) {
			yield(FoldTemplates(name))
		}
	}
}

// cutQualifier takes the first namespace, package or class off a name.
func cutQualifier(name string) (rest string, found bool) {
	depth := 0
	for i := 0; i+1 < len(name); i++ {
		switch char, next := name[i], name[i+1]; {
		case strings.IndexByte("(<[{", char) >= 0:
			depth++
		case strings.IndexByte(")>]}", char) >= 0:
			depth--
		case depth != 0 || i == 0:
		case char == ' ' || char == '+': // It is an expression, an operator or an offset.
			return name, false
		case char == ':' && next == ':' && i+2 < len(name):
			return name[i+2:], true
		case (char == '.' || char == '/') && (next < '0' || next > '9'):
			return name[i+1:], true
		}
	}
	return name, false
}

func withoutNamespaces(name string) string {
	pieces := strings.Split(strings.ReplaceAll(name, "(anonymous namespace)::", ""), "::")
	for i, piece := range pieces[:len(pieces)-1] {
		pieces[i] = strings.TrimRightFunc(piece, InWord)
		if pieces[i] == piece {
			pieces[i] += "::" // It follows a template's arguments.
		}
	}
	return strings.Join(pieces, "")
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

// InWord reports whether a character can be part of a name or a number.
func InWord(char rune) bool { return char == '_' || unicode.IsLetter(char) || unicode.IsDigit(char) }
