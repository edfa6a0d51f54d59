package syntax

import (
	"slices"
	"strings"
)

// SameVariable reports whether, as far as the text shows, a name means the same on two lines of a function that begins at first.
// Lines count from 1. It sees the parameters of nested functions, and declarations with let, var, const and :=.
func (f *File) SameVariable(name string, first, line, other int) bool {
	bound, nested := f.binding(name, first-1, line-1)
	otherBound, _ := f.binding(name, first-1, other-1)
	return bound == otherBound && !nested
}

// binding finds the innermost line that declares a name for another, or gives -1, and says whether it does so for a nested function.
func (f *File) binding(name string, header, index int) (bound int, nested bool) {
	for at := index; at > header; at-- {
		if !strings.Contains(f.Lines[at], name) {
			continue
		}
		var words []string
		for _, t := range f.code(at) {
			words = append(words, t.text)
		}
		for i, word := range words {
			if word != name {
				continue
			}
			if f.isParameter(words, i) && f.reaches(at, index, true) {
				return at, true
			}
			opensBlock := slices.Contains([]string{"for", "if", "switch", "while", "case", "}"}, words[0])
			if isDeclared(words, i) && f.reaches(at, index, opensBlock) {
				return at, false
			}
		}
	}
	return -1, false
}

// reaches reports whether a line lies in the block that an earlier one opens, or else in the block that holds that.
func (f *File) reaches(from, to int, opens bool) bool {
	least := f.indent(from)
	if opens {
		least++
	}
	for index := from + 1; index <= to; index++ {
		if f.indent(index) >= least || f.open[index].end != "" {
			continue
		}
		if tokens := f.code(index); len(tokens) > 0 && tokens[0].text[0] != '#' && (tokens[0].text != "{" || !opens) {
			return false
		}
	}
	return true
}

func isDeclared(words []string, i int) bool {
	after := words[i+1:]
	for len(after) > 1 && after[0] == "," {
		after = after[2:]
	}
	introduced := i > 0 && slices.Contains([]string{"let", "var", "mut", "const"}, words[i-1])
	return begins(after, ":", "=") || introduced && (begins(after, "=") || begins(after, "of"))
}

func begins(words []string, with ...string) bool {
	return len(words) >= len(with) && slices.Equal(words[:len(with)], with)
}

// isParameter reports whether a word is among the parameters of a lambda, a closure, an inner function or a comprehension.
func (f *File) isParameter(words []string, i int) bool {
	start := i
	for start > 0 && !slices.Contains([]string{"(", ")", "|", "=", ";", "{", "lambda", "for", "in"}, words[start-1]) {
		start--
	}
	before, after := words[:start], words[i+1:]
	closing := slices.Index(after, ")")
	switch last := len(before) - 1; {
	case begins(after, "=", ">") && f.language.patterns:
		return true
	case last < 0:
		return false
	case before[last] == "lambda":
		return !slices.Contains(words[start:i], ":")
	case before[last] == "for":
		return last > 0 && !f.language.blocks
	case before[last] == "|":
		return last > 0 && slices.Contains([]string{"(", ",", "=", "move"}, before[last-1])
	case before[last] != "(":
		return false
	case closing >= 0 && begins(after[closing+1:], "=", ">"):
		return true
	}
	introducers := before[max(0, len(before)-3) : len(before)-1]
	return len(introducers) > 0 && introducers[len(introducers)-1] == "]" && f.language.lambdas ||
		slices.ContainsFunc(introducers, func(word string) bool { return word == "def" || word == "func" || word == "function" || word == "fn" })
}
