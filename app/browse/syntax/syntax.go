// Package syntax colours source, and finds the names and functions in it, by a table of rules for each language that Cairn reads.
package syntax

import (
	"slices"
	"strings"

	"cairn/app/browse/view"
	"cairn/app/prose"
	"cairn/engine"
)

// File is a file's lines, which are coloured when they come into view.
type File struct {
	Path, Differs string
	Lines         []string  // With their line breaks.
	open          []literal // At the start of each line.
	language      *language
}

// LongestLine is how many bytes of a line are shown.
const LongestLine = 2000

// Read splits a source into lines.
func Read(source *engine.Source) *File {
	text := strings.TrimPrefix(string(source.Text), "\ufeff")
	f := &File{Path: source.Path, Differs: source.Differs, Lines: slices.Collect(strings.Lines(text)), language: languageOf(source.Path, text)}
	var open literal
	for _, line := range f.Lines {
		f.open = append(f.open, open)
		if open.end != "" || strings.ContainsAny(line, "*\"`") || strings.Contains(line, "'''") {
			open = f.language.tokens(strings.TrimRight(line, "\r\n"), open, func(token) {})
		}
	}
	return f
}

// Line gives as much of a line as is shown.
func (f *File) Line(index int) string {
	return prose.Clip(strings.TrimRight(f.Lines[index], "\r\n"), LongestLine)
}

// Colour gives a line as it is shown, with a span for each run of one tone.
func (f *File) Colour(index, tabWidth int) (code view.Cell) {
	f.language.tokens(prose.Displayed(f.Line(index), tabWidth), f.open[index], func(t token) {
		if last := len(code) - 1; last >= 0 && code[last].Style == t.tone {
			code[last].Text += t.text
		} else {
			code = append(code, view.Span{Text: t.text, Style: t.tone})
		}
	})
	return code
}

// code gives a line's tokens, but for spaces and comments.
func (f *File) code(index int) (tokens []token) {
	f.language.tokens(f.Line(index), f.open[index], func(t token) {
		if t.tone != view.Dim && strings.TrimSpace(t.text) != "" {
			tokens = append(tokens, t)
		}
	})
	return tokens
}
