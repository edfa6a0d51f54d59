package engine

import "cairn/engine/internal/diagnose"

// Finding is something that the snapshot proves to have gone wrong.
type Finding struct {
	Kind     string // Such as "null-dereference" or "deadlock".
	Summary  string // One sentence.
	Redacted string // Summary without any message from the program's memory, which may be secret.
	Message  string // The whole message, where Summary is too short for it.
	// Cause tells it from others of its kind in the same function, as an assertion's condition does. It is the same in every run.
	Cause    string
	Threads  []*Thread // Tasks, where the finding is about those.
	Evidence []Evidence
}

// IsHang reports whether the finding is of a wait that can never end.
func (f Finding) IsHang() bool {
	return f.Kind == string(diagnose.Deadlock) || f.Kind == string(diagnose.Stuck)
}

// Evidence is a claim of a finding, with the frame that shows it.
type Evidence struct {
	Text   string
	Thread *Thread
	Frame  int
	Block  Addr // The place in the heap that it is about, or 0.
}

// Findings says what went wrong, the cause first. It reads the crashed thread's stack, and those of any deadlock.
func (s *Snapshot) Findings() []Finding {
	return s.findings.Get(func() []Finding {
		found, _ := reading(s, s.diagnosis.Findings)
		return each(found, func(f diagnose.Finding) Finding {
			return Finding{
				Kind: string(f.Kind), Summary: f.Summary(true), Redacted: f.Summary(false), Cause: Printable(f.Cause),
				Message: f.Unabridged(), Threads: each(f.Threads, s.threadOf),
				Evidence: each(f.Evidence, func(e diagnose.Evidence) Evidence { return Evidence{e.Text, s.threadOf(e.Thread), e.Frame, e.Block} }),
			}
		})
	})
}
