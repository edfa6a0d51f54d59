package browse

import (
	"fmt"
	"strings"

	"cairn/app/report"
	"cairn/engine"
)

// CopyStack copies the selected thread's stack as text.
func (s *Session) CopyStack() {
	if stack := s.stack; stack != nil {
		s.copyLater("the stack of "+s.thread.Title(), func() string { return report.StackText(stack) })
	}
}

// CopyReport copies the findings, the stacks and the build IDs as Markdown. Values, which may be secret, go in only if asked for.
func (s *Session) CopyReport(withValues bool) {
	snapshot, what := s.snapshot, "a bug report, without values or messages"
	if withValues {
		what = "a bug report, with values that may be secret"
	}
	s.copyLater(what, func() string { return report.Markdown(snapshot, withValues) })
}

func (s *Session) copyLater(what string, write func() string) {
	s.crew.start(&s.errand, "Copying "+what, func(*task) func() {
		text := write()
		return func() { s.workspace.Copy(what, text) }
	})
}

// The bounds of a copied subtree, since pointers lead round in circles.
const (
	deepestCopy = 6
	longestCopy = 10_000
)

func (s *Session) copyTree(root *engine.Variable) {
	s.crew.start(&s.errand, "Copying "+root.Name, func(t *task) func() {
		var text strings.Builder
		lines := 0
		var write func(v *engine.Variable, depth int)
		write = func(v *engine.Variable, depth int) {
			lines++
			indent := strings.Repeat("  ", depth)
			fmt.Fprintf(&text, "%s%s = %s\n", indent, engine.Printable(v.Name), valueCell(v))
			count := 0
			if depth < deepestCopy && t.Err() == nil {
				count = max(0, min(v.Len(), longestCopy-lines))
			}
			for _, child := range v.Children(0, count) {
				write(child, depth+1)
			}
			if count < v.Len() {
				fmt.Fprintf(&text, "%s  … %s more\n", indent, grouped(v.Len()-count))
			}
		}
		write(root, 0)
		return func() { s.workspace.Copy(counted(lines, "line"), text.String()) }
	})
}

// Copy puts text on the clipboard, and says so.
func (w *Workspace) Copy(what, text string) {
	if text != "" {
		w.host.Clipboard(text)
		w.Message = fmt.Sprintf("Copied %s.", what)
	}
}
