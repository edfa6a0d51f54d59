package report

import (
	"context"
	"fmt"
	"io"
	"strings"

	"cairn/app/terminal"
	"cairn/engine"
)

// Markdown gives a bug report of all threads, with or without what was read from the program's memory. It is cut short if ctx ends.
func Markdown(ctx context.Context, s *engine.Snapshot, withValues bool) string {
	options := Options{Thread: "all", Values: NoValues}
	if withValues {
		options.Values, options.Depth = AllValues, 1
	}
	r, _ := New(s, options) // It fails only for one thread or an expression.
	return r.markdown(ctx)
}

// WriteMarkdown writes a bug report: the findings, the stacks and the build IDs. What was read from the program's
// memory may be secret, so recovered messages and the command line go in only with AllValues.
func (r *Report) WriteMarkdown(to io.Writer) error {
	_, err := io.WriteString(to, r.markdown(context.Background()))
	return err
}

func (r *Report) markdown(ctx context.Context) string {
	s, withValues := r.snapshot, r.Values == AllValues
	r.discreet, r.Screen = !withValues, terminal.Screen{}
	var out strings.Builder
	summary := []string{Headline(s) + " (" + s.Arch.Name + ")"}
	for _, finding := range s.Findings() {
		if withValues {
			summary = append(summary, finding.Summary)
		} else {
			summary = append(summary, finding.Redacted)
		}
	}
	summary = append(summary, r.summary()...)
	if withValues && s.CommandLine != "" {
		summary = append(summary, "Command line: "+s.CommandLine)
	}
	section(&out, "What happened", summary)
	if evaluated := r.evaluatedText(); len(evaluated) > 0 {
		section(&out, "Expressions", []string{string(evaluated)})
	}
	var stacks strings.Builder
	_ = r.writeStacks(ctx, &stacks) // A Builder does not fail.
	section(&out, "Stacks", []string{strings.TrimPrefix(stacks.String(), "\n")})
	var modules []string
	for _, m := range s.Modules() {
		if status := m.Status(); status != engine.Unread {
			modules = append(modules, fmt.Sprintf("%-40s %-10s %s", m.BuildID, status, engine.Printable(m.Path)))
		}
	}
	section(&out, "Modules", modules)
	section(&out, "Problems", r.Problems())
	return strings.TrimSuffix(out.String(), "\n")
}

// section fences a target's text with more backticks than it holds in a row, so that none of it is markup.
func section(out *strings.Builder, title string, lines []string) {
	if len(lines) == 0 {
		return
	}
	body, longest, run := strings.TrimRight(strings.Join(lines, "\n"), "\n"), 2, 0
	for _, c := range []byte(body) {
		run++
		if c != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	fmt.Fprintf(out, "### %s\n\n%stext\n%s\n%s\n\n", title, fence, body, fence)
}
