package natvis

import (
	"cmp"
	"strconv"
	"strings"

	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/values/eval"
	"cairn/engine/internal/values/pretty"
	"cairn/engine/internal/values/variable"
)

// Limits on a display string.
const (
	maxLine      = 300 // Bytes, after which no further piece is written.
	maxLineDepth = 8
)

// piece is a display string's own text, or one of its expressions.
type piece struct {
	text         string
	isExpression bool
}

// splitTemplate takes apart "{{ size={count} }}".
func splitTemplate(text string) (pieces []piece, err error) {
	for text != "" {
		at := strings.IndexAny(text, "{}")
		switch {
		case at < 0:
			return append(pieces, piece{text: text}), nil
		case at > 0:
			pieces, text = append(pieces, piece{text: text[:at]}), text[at:]
		case strings.HasPrefix(text, "{{") && !strings.HasPrefix(text, "{{,,"), text[0] == '}':
			pieces, text = append(pieces, piece{text: text[:1]}), strings.TrimPrefix(text[1:], text[:1])
		default:
			end := len(eval.Bracketed(text, "{", "}")) - 1
			if end < 0 {
				return nil, fault("a brace is not closed")
			}
			pieces, text = append(pieces, piece{strings.TrimSpace(text[1:end]), true}), text[end+1:]
		}
	}
	return pieces, nil
}

// soleExpression gives the expression of a template that has nothing else.
func soleExpression(text string) (expression string, isSole bool) {
	if pieces, _ := splitTemplate(text); len(pieces) == 1 && pieces[0].isExpression && !strings.HasPrefix(pieces[0].text, "$T") {
		return pieces[0].text, true
	}
	return "", false
}

// write fills in a template, for a value that lies depth levels within a line.
func (s *scope) write(template string, style variable.Style, depth int) (text string, cut bool) {
	pieces, _ := splitTemplate(template) // The entry has been checked.
	var line strings.Builder
	for _, p := range pieces {
		if line.Len() > maxLine || (p.isExpression && depth > maxLineDepth) {
			return line.String() + "…", true
		}
		part, partCut := s.piece(p, style, depth+min(len(pieces)-1, 1))
		line.WriteString(part)
		cut = cut || partCut
	}
	return cmp.Or(line.String(), nothing), cut
}

// oneLine puts a space in place of each line break and the indentation around it.
func oneLine(text string) string {
	lines := strings.Split(text, "\n")
	for i := range len(lines) - 1 {
		lines[i], lines[i+1] = strings.TrimRight(lines[i], " \t"), strings.TrimLeft(lines[i+1], " \t")
	}
	return strings.Join(lines, " ")
}

// caption writes the template's arguments into a text that is for people.
func (b *binding) caption(text string) string {
	for n := len(b.captures); n > 0 && strings.Contains(text, "$T"); n-- {
		text = strings.ReplaceAll(text, "$T"+strconv.Itoa(n), names.Numeral(names.Short(b.captures[n-1].spelt)))
	}
	return text
}

func (s *scope) piece(p piece, style variable.Style, depth int) (text string, cut bool) {
	if !p.isExpression {
		return oneLine(s.caption(p.text)), false
	}
	if _, isArgument := s.capture(p.text); isArgument {
		return s.caption(p.text), false
	}
	text, cut = pretty.Part(s.value(p.text), style, max(depth, 1))
	if _, f := cutFormat(p.text); text == nothing && f.isString() && strings.HasSuffix(f.style, "b") {
		return "", false
	}
	return text, cut
}
