package browse

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"cairn/engine"
)

// Renew takes a new snapshot of a process, and marks what has changed. For a core it looks for the files again.
func (s *Session) Renew() {
	if s.Live() {
		s.retake(false)
	} else {
		s.reload(s.options)
	}
}

func (s *Session) retake(full bool) {
	pid, options := s.snapshot.PID, s.options
	options.Full = options.Full || full
	get := func(ctx context.Context) (*engine.Snapshot, error) { return engine.Attach(ctx, pid, options) }
	s.workspace.acquire(&s.crew, &s.renewal, "Taking a new snapshot", get, func(snapshot *engine.Snapshot) {
		oldest := s.baseline
		s.baseline = s.snapshot
		s.adopt(snapshot)
		s.crew.release(oldest)
	})
}

// AskFull says how large a snapshot of all memory would be, and takes one if the user agrees.
func (s *Session) AskFull() {
	w, pid := s.workspace, s.snapshot.PID
	s.crew.start(&s.errand, "Measuring the process", func(*task) func() {
		size, err := engine.FullSize(pid)
		if err != nil {
			return func() { w.fail("A full snapshot", err) }
		}
		return func() {
			text := fmt.Sprintf("It takes %v of memory, and the process stands still while all of that is copied.", size)
			s.confirm("Take a full snapshot?", text, Action{"Take it", func() { s.retake(true) }}, Action{Label: "Not now"})
		}
	})
}

// AskSave asks where to write the snapshot as a core.
func (s *Session) AskSave() {
	proposed, _ := filepath.Abs(fmt.Sprint("core.", s.snapshot.PID))
	s.askPath("Save as a core", proposed, picking{verb: "Save", fresh: true}, func(path string) { s.save(path, false) })
}

func (s *Session) save(path string, replace bool) {
	w, snapshot, label := s.workspace, s.snapshot, "Saving "+filepath.Base(path)
	w.crew.start(nil, label, func(t *task) func() {
		err := snapshot.Save(t, path, replace)
		return func() {
			switch {
			case errors.Is(err, fs.ErrExist) && !replace:
				s.confirm("Replace the file?", path+" exists already.",
					Action{"Choose another name…", s.AskSave}, Action{"Replace it", func() { s.save(path, true) }})
			case err != nil:
				w.fail(label, err)
			case snapshot.Partial():
				w.Message = "Saved " + path + ", without the memory that was not captured."
			default:
				w.Message = "Saved " + path + "."
			}
		}
	})
}
