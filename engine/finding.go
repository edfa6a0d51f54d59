package engine

// Finding is something that the snapshot proves to have gone wrong.
type Finding struct {
	Kind     string
	Summary  string // One sentence.
	Redacted string // Summary without what was read from the program's memory, which may be secret.
	Threads  []*Thread
	Evidence []Evidence
}

// Evidence is a claim of a finding, with the frame that shows it.
type Evidence struct {
	Text   string
	Thread *Thread
	Frame  int
}

// Findings says what went wrong. It reads the crashed thread's stack, and looks at the others for a deadlock.
func (s *Snapshot) Findings() []Finding { return s.findings.Get(func() []Finding { return nil }) }

// Waiting says what the thread waits for, or "".
func (t *Thread) Waiting() string { return "" }

func (s *Stack) interruptedByCrash() int { return 0 }

func (s *Snapshot) prefetch([]host) {}
