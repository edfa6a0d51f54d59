package browse

import (
	"context"
	"path/filepath"

	"cairn/engine"
)

// AskSymbols asks for a binary, a debug file or a folder of them, and uses it for whichever modules it fits.
func (s *Session) AskSymbols() {
	kind := picking{verb: "Use", folder: "Use the files in this folder"}
	s.askPath("Choose a binary, a debug file or a folder", "", kind, s.useFile)
}

func (s *Session) useFile(path string) {
	options := s.options
	options.Files = toFront(options.Files, path)
	s.reload(options)
	s.workspace.Message = "Using " + filepath.Base(path) + " where its build matches. Modules lists what was tried."
}

// AskLocate asks where the file that the Source pane wants is now, and remembers that for the files around it too.
func (s *Session) AskLocate() {
	ref, selected := s.selected()
	if !selected || s.wantedLine(ref).place.File == "" {
		s.workspace.Message = "This frame names no source file."
		return
	}
	file := s.wantedLine(ref).place.File
	s.askPath("Locate "+file, "", picking{verb: "Choose"}, func(path string) {
		mapping, options := engine.MappingFor(file, path), s.options
		s.workspace.Remember(func(settings *Settings) { settings.SourceMap = toFront(settings.SourceMap, mapping) })
		options.SourceMap = toFront(options.SourceMap, mapping)
		s.reload(options)
	})
}

// reload looks for the files again, and keeps the selection.
func (s *Session) reload(options engine.Options) {
	old := s.snapshot
	s.options = options
	get := func(context.Context) (*engine.Snapshot, error) { return old.Reload(options) }
	s.workspace.acquire(&s.crew, &s.reloading, "Looking for the files", get, func(snapshot *engine.Snapshot) {
		s.adopt(snapshot)
		s.crew.release(old)
	})
}
