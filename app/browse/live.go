package browse

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"cairn/app/browse/dialog"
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
		oldest := s.Baseline
		s.Baseline, s.Taken = s.Snapshot, time.Now()
		s.Adopt(snapshot)
		s.workspace.release(oldest)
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

// saver writes a core or a pack, and says what it lacks.
type saver struct {
	title, name string // Of the prompt, and what it proposes for the file.
	write       func(ctx context.Context, path string, replace bool) (partial bool, err error)
}

// AskSave asks where to write the snapshot as a core. In place of a partial one it offers all of the process as it is now.
func (s *Session) AskSave() {
	snapshot := s.Snapshot
	this := saver{title: "Save as a core", name: fmt.Sprint("core.", snapshot.PID)}
	all := this
	this.write = func(ctx context.Context, path string, replace bool) (bool, error) {
		return snapshot.Partial(), snapshot.Save(ctx, path, replace)
	}
	all.write = func(ctx context.Context, path string, replace bool) (bool, error) {
		options := engine.Options{Host: snapshot.Options().Host, Full: true, Progress: snapshot.Options().Progress}
		saved, err := engine.SaveProcess(ctx, snapshot.PID, path, replace, options)
		return len(saved.Problems) > 0, err
	}
	if !snapshot.Partial() {
		s.askPath(this)
		return
	}
	s.measure(func(size engine.Size, _ error) {
		if size == 0 { // The process has ended.
			s.askPath(this)
			return
		}
		text := fmt.Sprintf("This snapshot lacks some memory. All %v can be saved as they are now. %s", size, pauseFor(size))
		s.workspace.Confirm("Save all memory?", text,
			view.Do("Save all memory…", func() { s.askPath(all) }), view.Do("Save only this snapshot…", func() { s.askPath(this) }))
	})
}

func (s *Session) askPath(file saver) {
	proposed, _ := filepath.Abs(file.name)
	s.workspace.AskPath(file.title, proposed, dialog.PathUse{Verb: "Save", New: true}, func(path string) { s.save(file, path, false) })
}

func (s *Session) save(file saver, path string, replace bool) {
	w, label := s.workspace, "Saving "+filepath.Base(path)
	w.Jobs.Start(nil, label, func(t *work.Task) func() {
		partial, err := file.write(t, path, replace)
		return func() {
			switch {
			case errors.Is(err, fs.ErrExist) && !replace:
				w.Confirm("Replace the file?", path+" exists already.",
					view.Do("Choose another name…", func() { s.askPath(file) }), view.Do("Replace it", func() { s.save(file, path, true) }))
			case err != nil:
				w.Fail(label, err)
			case partial:
				w.Message = "Saved " + path + ", without the memory that was not captured."
			default:
				w.Message = "Saved " + path + "."
			}
		}
	})
}
