package report

import (
	"fmt"
	"strings"

	"cairn/engine"
)

// Markdown gives a bug report: the findings, the stacks and the build IDs. What was read from the program's
// memory may be secret, so values, recovered messages and the command line go in only withValues.
func Markdown(s *engine.Snapshot, withValues bool) string {
	options := Options{Thread: "all", Values: NoValues, discreet: !withValues}
	if withValues {
		options.Values, options.Depth = AllValues, 1
	}
	r, _ := New(s, options) // It fails only for one thread or an expression.
	var out strings.Builder
	summary := []string{Headline(s) + " (" + s.Arch.Name + ")"}
	for _, finding := range s.Findings() {
		if summary = append(summary, finding.Redacted); withValues {
			summary[len(summary)-1] = finding.Summary
		}
	}
	if withValues && s.CommandLine != "" {
		summary = append(summary, "Command line: "+s.CommandLine)
	}
	section(&out, "What happened", summary)
	var stacks strings.Builder
	_ = r.writeStacks(&stacks) // A Builder does not fail.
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
		if run++; c != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	fmt.Fprintf(out, "### %s\n\n%stext\n%s\n%s\n\n", title, fence, body, fence)
}
