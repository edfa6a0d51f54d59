package syntax

import (
	"slices"
	"strings"
	"unicode/utf8"

	"cairn/app/browse/view"
	"cairn/app/prose"
)

// Chain is a name with all that leads to it, such as order->items[i].count.
type Chain struct {
	Text, Root string // The whole, and its first name.
	Start, End int    // Of the whole, in its line.
	Name       int    // Where its last name starts.
	Called     bool
	Element    bool // It ends in a subscript, which stands for its last name.
}

func (t token) isName() bool {
	first, _ := utf8.DecodeRuneInString(t.text)
	isObject := t.text == "this" || t.text == "self"
	return inWord(first) && (isObject || t.tone == view.Plain || t.tone == view.Callee || strings.HasSuffix(t.text, "_t"))
}

// Chains gives one for each name in a line's code. A member of something that is not on the line has none.
func (f *File) Chains(index int) (chains []Chain) {
	line, tokens := f.Line(index), f.code(index)
	var outer []Chain // Those that brackets have interrupted.
	var current Chain // What a step would go on from,
	stepped := false  // and whether one has been taken.
	for i := 0; i < len(tokens); i++ {
		t, rest := tokens[i], line[tokens[i].start:]
		switch {
		case t.isName():
			if !stepped {
				current = Chain{Root: t.text, Start: t.start}
			}
			current.Name, current.End = t.start, t.start+len(t.text)
			current.Text, current.Called = line[current.Start:current.End], t.tone == view.Callee
			if current.Root != "" {
				chains = append(chains, current)
			}
			stepped = false
		case strings.HasPrefix(rest, "->") || strings.HasPrefix(rest, "::"):
			stepped = true
			i++
		case t.text == "." && !strings.HasPrefix(rest, "..") && !strings.HasSuffix(line[:t.start], "."), t.text == "%" && f.language.anyCase:
			stepped = true
		case t.text == "[" || t.text == "(":
			outer, current, stepped = append(outer, current), Chain{}, false
		case (t.text == "]" || t.text == ")") && len(outer) > 0:
			outer, current = outer[:len(outer)-1], outer[len(outer)-1]
			if end := t.start + 1; t.text == "]" && current.Root != "" {
				element := Chain{Text: line[current.Start:end], Root: current.Root, Start: current.Start, End: end, Name: t.start, Element: true}
				chains = append(chains, element)
			}
		default:
			current, stepped = Chain{}, false
		}
	}
	return chains
}

// ChainAt gives the chain whose last name has a byte of a line, or ends there.
func (f *File) ChainAt(at view.Position) (Chain, bool) {
	if at.Row >= len(f.Lines) {
		return Chain{}, false
	}
	for _, chain := range f.Chains(at.Row) {
		if chain.Name <= at.Offset && at.Offset <= chain.End && !chain.Element {
			return chain, true
		}
	}
	return Chain{}, false
}

func (f *File) indent(index int) int {
	line := prose.Displayed(f.Line(index), view.DefaultTabWidth)
	return len(line) - len(strings.TrimLeft(line, " "))
}

// farthest is more lines than a function is followed for, either way.
const farthest = 5000

// Function gives the first and the last line, counted from 1, of the function that has a line.
// It begins at declared, or where that is 0, at its name. If it cannot be found, it is that line alone.
func (f *File) Function(name string, declared, line int) (first, last int) {
	if line < 1 || line > len(f.Lines) {
		return 0, -1
	}
	first = declared
	if declared < 1 || declared > line {
		first = f.header(name[strings.LastIndexAny(name, ".:")+1:], line-1) + 1
	}
	switch {
	case first == 0:
		return line, line
	case f.language.blocks:
		return first, f.closingBrace(first-1, line-1) + 1
	}
	last = line
	for last < min(len(f.Lines), line+farthest) && (f.indent(last) > f.indent(first-1) || len(f.code(last)) == 0 || f.open[last].end != "") {
		last++
	}
	return first, last
}

// header finds the nearest line above that names a function and is less indented, or gives -1.
func (f *File) header(name string, below int) int {
	for index := below; index >= max(0, below-farthest); index-- {
		named := func(t token) bool { return t.text == name && t.tone == view.Callee }
		if strings.Contains(f.Lines[index], name) && f.indent(index) < f.indent(below) && slices.ContainsFunc(f.code(index), named) {
			return index
		}
	}
	return -1
}

// closingBrace finds the end of a function. Its indentation tells too, as #if can leave braces unpaired.
func (f *File) closingBrace(header, inside int) int {
	depth := 0
	for index := header; index < min(len(f.Lines), inside+farthest); index++ {
		if !strings.ContainsAny(f.Lines[index], "{}") {
			continue
		}
		tokens := f.code(index)
		for _, t := range tokens {
			switch t.text {
			case "{":
				depth++
			case "}":
				depth--
			}
		}
		if index >= inside && (depth <= 0 || len(tokens) == 1 && tokens[0].text == "}" && f.indent(index) <= f.indent(header)) {
			return index
		}
	}
	return inside
}

// Introduces finds the line, from 1, on which a keyword such as def or #define stands before a name. It is 0 if there is none.
func (f *File) Introduces(name string) int {
	introducers := strings.Fields("#define class const def enum fn func function interface struct subroutine type union")
	for index, line := range f.Lines {
		if !strings.Contains(line, name) {
			continue
		}
		tokens := f.code(index)
		for i := 1; i < len(tokens); i++ {
			if tokens[i].text == name && slices.Contains(introducers, strings.ReplaceAll(tokens[i-1].text, " ", "")) {
				return index + 1
			}
		}
	}
	return 0
}
