package browse

import "cairn/app/report"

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
