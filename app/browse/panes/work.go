package panes

import (
	"strings"

	"cairn/app/browse/settings"
	"cairn/engine"
)

// restore begins with the frame, the watches and the open rows of earlier work.
func (s *Set) restore(earlier settings.Work) {
	for _, text := range earlier.Watches {
		s.Variables.watches = append(s.Variables.watches, watch{text, text})
	}
	s.Variables.tree.Restore(earlier.OpenRows)
	if f := earlier.Frame; f != nil {
		s.history[0], s.restored = spot{thread: threadKey{f.Thread, f.Runtime}, frame: f.Index}, true
	}
}

// Work gives what restore takes, and what became of the program.
func (s *Set) Work() settings.Work {
	work := settings.Work{OpenRows: s.Variables.tree.Folds(), Failure: s.Survey.Failure, Function: s.Survey.Function}
	for _, w := range s.Variables.watches {
		if w.kept == "" { // The rows after it would be others.
			work.OpenRows = nil
		} else {
			work.Watches = append(work.Watches, w.kept)
		}
	}
	if here := s.here(); !s.untouched() && here.from == (unwindStart{}) {
		work.Frame = &settings.Frame{Thread: here.thread.id, Runtime: here.thread.runtime, Index: here.frame}
	}
	return work
}

// nameFailure says in a few words what went wrong, and in which function. It gives no message of the program's.
func nameFailure(snapshot *engine.Snapshot) (failure, function string) {
	var thread *engine.Thread
	if crash := snapshot.Crash; crash != nil {
		failure, thread = crash.Signal, crash.Thread
	}
	if findings := snapshot.Findings(); len(findings) > 0 {
		if kind := findings[0].Kind; kind != "signal" { // Its name says more.
			failure = strings.ReplaceAll(kind, "-", " ")
		}
		if len(findings[0].Threads) > 0 {
			thread = findings[0].Threads[0]
		}
	}
	if thread != nil && thread.Stack().Len() > 0 {
		function = thread.Stack().Place(thread.Stack().Focus()).Function
	}
	return failure, function
}
