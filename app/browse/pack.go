package browse

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"cairn/app/browse/view"
	"cairn/engine"
)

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
