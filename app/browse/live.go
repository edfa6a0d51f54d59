package browse

import (
	"fmt"
	"time"

	"cairn/app/browse/panes"
	"cairn/app/browse/view"
	"cairn/app/browse/work"
	"cairn/app/target"
	"cairn/engine"
)

// Renew takes a new snapshot of a process, and marks what has changed. For a core it looks for the files again.
func (s *Session) Renew() {
	if s.Snapshot.Live {
		s.retake(s.Shows(panes.Heap) && s.Snapshot.Options().Full) // Growth is told from two full ones.
	} else {
		s.Files.reload()
	}
}

func (s *Session) retake(full bool) {
	process := target.Target{PID: s.Snapshot.PID, Options: s.Files.options}
	process.Options.Full = process.Options.Full || full
	s.workspace.acquire(s.jobs, &s.renewal, "Taking a new snapshot", process.Open, func(snapshot *engine.Snapshot) {
		if s.Baseline != nil {
			defer s.workspace.release(s.Baseline)
		}
		s.Baseline, s.Taken = s.Snapshot, time.Now()
		s.Adopt(snapshot)
	})
}

// AskFull says how large a snapshot of all memory would be, and takes one if the user agrees.
func (s *Session) AskFull() {
	w := s.workspace
	s.measure(func(size engine.Size, err error) {
		if err != nil {
			w.Fail("A full snapshot", err)
			return
		}
		text := fmt.Sprintf("It takes %v of memory. %s", size, pauseFor(size))
		w.Confirm("Take a full snapshot?", text, view.Do("Take it", func() { s.retake(true) }), view.Action{Label: "Not now"})
	})
}

func (s *Session) measure(then func(engine.Size, error)) {
	pid, host := s.Snapshot.PID, s.Snapshot.Options().Host
	s.jobs.Request("Measuring the process", func(t *work.Task) func() {
		size, err := engine.FullSizeOn(t, host, pid)
		return func() { then(size, err) }
	})
}

func pauseFor(size engine.Size) string {
	if pause := engine.LongPause(size); pause > 0 {
		return fmt.Sprintf("The process may stand still for %v.", pause)
	}
	return "The process stands still while that is copied."
}
