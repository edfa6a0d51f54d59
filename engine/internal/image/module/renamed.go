package module

import (
	"debug/elf"
	"io/fs"
	"path/filepath"
	"strings"

	"cairn/engine/internal/base/mapfile"
	"cairn/engine/internal/image/locate"
)

// maxFolderEntries bounds the search of one folder for files by their contents.
const maxFolderEntries = 10_000

// underOtherNames lists the files in the user's folders that have the module's build ID, whatever they are called.
func (m *Module) underOtherNames() (places []locate.Place) {
	if m.BuildID == "" {
		return nil
	}
	for _, folder := range m.set.Options.Folders(m.Path) {
		for _, path := range m.set.byBuildID.Get(folder, func() map[string][]string { return filesByBuildID(folder) })[m.BuildID] {
			places = append(places, locate.Place{Path: path})
		}
	}
	return places
}

func filesByBuildID(folder locate.Folder) map[string][]string {
	paths, left, root := map[string][]string{}, maxFolderEntries, folder.Path+"/" // The slash follows a link.
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, _ error) error {
		left--
		switch {
		case left < 0:
			return fs.SkipAll
		case path == root: // Only that can come without an entry.
		case entry.IsDir() && (!folder.Deep || strings.HasPrefix(entry.Name(), ".")):
			return fs.SkipDir
		case !entry.IsDir():
			if id := buildIDOf(path); id != "" {
				paths[id] = append(paths[id], path)
			}
		}
		return nil
	})
	return paths
}

// buildIDOf gives "" for any file but a program, a library or a debug file that has one.
func buildIDOf(path string) (id string) {
	file, release, err := holdFile(path)
	if err != nil {
		return ""
	}
	defer release()
	_ = mapfile.Guard(func() error { // One that is being written is passed over.
		if file.Type != elf.ET_CORE {
			id = file.BuildID()
		}
		return nil
	})
	return id
}
