package module

import (
	"cmp"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"cairn/engine/internal/capture/pack"
	"cairn/engine/internal/image/locate"
	"cairn/engine/internal/image/objfile"
)

// ledger is the files that runtimes have used, apart from modules.
type ledger struct {
	mu    sync.Mutex
	files []pack.File
}

// NoteUse records that a runtime has used a file, whose contents last as long as the set.
func (s *Set) NoteUse(role pack.Role, path string, data []byte) {
	s.used.mu.Lock()
	defer s.used.mu.Unlock()
	s.used.files = append(s.used.files, pack.File{Role: role, Path: path, Data: data})
}

// Files looks for the files of every module, and lists those found with the ones that runtimes have used.
// Each has the name in a pack at which a search finds it.
func (s *Set) Files() (files []pack.File) {
	for _, m := range s.loaded {
		if m.image == nil {
			files = append(files, m.files()...)
		}
	}
	s.used.mu.Lock()
	defer s.used.mu.Unlock()
	for _, file := range s.used.files {
		file.Name, file.Modified = pack.InSysroot(locate.Undeleted(file.Path)), s.process.Time
		files = append(files, file)
	}
	return files
}

func packed(role pack.Role, file *objfile.File, path, buildID string) pack.File {
	return pack.File{Name: pack.InSysroot(path), Role: role, BuildID: buildID, Data: file.Data, Modified: time.Unix(0, file.Modified)}
}

func (m *Module) files() (files []pack.File) {
	binary, debug, path := m.binary(), m.debug().file, locate.Undeleted(cmp.Or(m.Path, m.Name))
	if binary.file != nil {
		file := packed(pack.Binary, binary.file, path, binary.file.BuildID())
		file.Path, file.Verified = m.Path, binary.verified
		linked, _, _ := m.set.Memory.CString(m.link().Name, maxPath)
		if name := pack.InSysroot(linked); linked != "" && name != file.Name {
			file.Links = []string{name}
		}
		files = append(files, file)
	}
	debugPath := path
	if debug != nil && debug != binary.file {
		if debugPath = locate.InstalledDebug(m.FileID()); debugPath == "" {
			link, _ := binary.file.DebugLink()
			debugPath = filepath.Join(filepath.Dir(path), filepath.Base(link))
		}
		files = append(files, packed(pack.Debug, debug, debugPath, m.FileID()))
	}
	if m.DWARF() == nil {
		return files
	}
	return slices.Concat(files, m.supplement(debugPath), m.splitFiles(path))
}

func (m *Module) supplement(owner string) []pack.File {
	file, path := m.DWARF().SupplementFile()
	if file == nil {
		return nil
	}
	_, id := m.DebugFile().SupplementLink()
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(owner), filepath.Base(path))
	}
	return []pack.File{packed(pack.Debug, file, cmp.Or(locate.InstalledDebug(id), path), id)}
}

func (m *Module) splitFiles(owner string) (files []pack.File) {
	for _, split := range m.DWARF().SplitFiles() {
		path := split.Name
		switch {
		case split.File.Section(".debug_cu_index") != nil:
			path = owner + ".dwp"
		case !filepath.IsAbs(path):
			path = filepath.Join(cmp.Or(split.CompDir, filepath.Dir(owner)), path)
		}
		files = append(files, packed(pack.Debug, split.File, path, ""))
	}
	return files
}
