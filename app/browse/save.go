package browse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"cairn/app/browse/dialog"
	"cairn/app/browse/view"
	"cairn/app/browse/work"
	"cairn/engine"
)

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
	s.workspace.AskPath(file.title, absolute(file.name), dialog.PathUse{Verb: "Save", New: true}, func(path string) { s.save(file, path, false) })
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

// AskPack asks what to put into a pack, and where to write it.
func (s *Session) AskPack() {
	snapshot := s.Snapshot
	choice := func(label string, options engine.PackOptions) view.Action {
		write := func(ctx context.Context, path string, replace bool) (bool, error) {
			_, err := snapshot.SavePack(ctx, path, replace, options)
			return snapshot.Partial(), err
		}
		name := fmt.Sprintf("%s.%d.cairn", filepath.Base(cmp.Or(snapshot.Executable, "core")), snapshot.PID)
		return view.Do(label, func() { s.askPath(saver{"Save as a pack", name, write}) })
	}
	s.workspace.Confirm("Save as a pack?", "A pack opens on any machine, with no other file. "+engine.PackNotice,
		choice("Save without sources…", engine.PackOptions{}), choice("Save with the frames' sources…", engine.PackOptions{Sources: true}))
}
