package browse

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"cairn/app/browse/dialog"
	"cairn/app/browse/view"
	"cairn/app/browse/work"
	"cairn/app/target"
	"cairn/engine"
)

// Renew takes a new snapshot of a process, and marks what has changed. For a core it looks for the files again.
func (s *Session) Renew() {
	if s.Snapshot.Live {
		s.retake(false)
	} else {
		s.Files.reload()
	}
}

func (s *Session) retake(full bool) {
	process := target.Target{PID: s.Snapshot.PID, Options: s.Files.options}
	process.Options.Full = process.Options.Full || full
	s.workspace.acquire(s.jobs, &s.renewal, "Taking a new snapshot", process.Open, func(snapshot *engine.Snapshot) {
		oldest := s.Baseline
		s.Baseline = s.Snapshot
		s.Adopt(snapshot)
		s.workspace.release(oldest)
	})
}

// AskFull says how large a snapshot of all memory would be, and takes one if the user agrees.
func (s *Session) AskFull() {
	w, pid := s.workspace, s.Snapshot.PID
	s.jobs.Request("Measuring the process", func(*work.Task) func() {
		size, err := engine.FullSize(pid)
		if err != nil {
			return func() { w.Fail("A full snapshot", err) }
		}
		return func() {
			text := fmt.Sprintf("It takes %v of memory, and the process stands still while all of that is copied.", size)
			w.Confirm("Take a full snapshot?", text, view.Do("Take it", func() { s.retake(true) }), view.Action{Label: "Not now"})
		}
	})
}

// AskSave asks where to write the snapshot as a core.
func (s *Session) AskSave() {
	proposed, _ := filepath.Abs(fmt.Sprint("core.", s.Snapshot.PID))
	s.workspace.AskPath("Save as a core", proposed, dialog.PathUse{Verb: "Save", New: true}, func(path string) { s.save(path, false) })
}

func (s *Session) save(path string, replace bool) {
	w, snapshot, label := s.workspace, s.Snapshot, "Saving "+filepath.Base(path)
	w.Jobs.Start(nil, label, func(t *work.Task) func() {
		err := snapshot.Save(t, path, replace)
		return func() {
			switch {
			case errors.Is(err, fs.ErrExist) && !replace:
				w.Confirm("Replace the file?", path+" exists already.",
					view.Do("Choose another name…", s.AskSave), view.Do("Replace it", func() { s.save(path, true) }))
			case err != nil:
				w.Fail(label, err)
			case snapshot.Partial():
				w.Message = "Saved " + path + ", without the memory that was not captured."
			default:
				w.Message = "Saved " + path + "."
			}
		}
	})
}
