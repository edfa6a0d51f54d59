package natvis

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Source is a file, or a folder of files.
type Source struct {
	Path     string
	Optional bool // The user has not named it, so it need not be there.
}

// HasExtension reports whether a path is named as a natvis file.
func HasExtension(path string) bool { return strings.EqualFold(filepath.Ext(path), ".natvis") }

// stamp is a file as it was found.
type stamp struct {
	path     string
	rank     int
	size     int64
	modified time.Time
	problem  string
}

// survey finds the files of some sources, each once.
func survey(sources []Source) (found []stamp) {
	var seen []fs.FileInfo
	for rank, source := range sources {
		for _, path := range source.files() {
			s := stamp{path: path, rank: rank}
			switch info, err := os.Stat(path); {
			case err != nil:
				s.problem = errors.Unwrap(err).Error()
			case slices.ContainsFunc(seen, func(other fs.FileInfo) bool { return os.SameFile(info, other) }):
				continue
			case info.IsDir():
				s.problem = "no .natvis file was found in this folder"
			case !info.Mode().IsRegular():
				s.problem = "it is not a regular file"
			case info.Size() > MaxFileSize:
				s.problem = fmt.Sprintf("it is larger than %d MiB", MaxFileSize>>20)
			default:
				s.size, s.modified, seen = info.Size(), info.ModTime(), append(seen, info)
			}
			found = append(found, s)
		}
	}
	return found
}

// Paths lists the files of some sources that can be read.
func Paths(sources []Source) (paths []string) {
	for _, s := range survey(sources) {
		if s.problem == "" {
			paths = append(paths, s.path)
		}
	}
	return paths
}

// files lists a folder's natvis files. A named source that has none stands for itself.
func (s Source) files() (paths []string) {
	if info, err := os.Stat(s.Path); err == nil && info.IsDir() {
		entries, _ := os.ReadDir(s.Path) // An unreadable folder has no files.
		for _, entry := range entries {
			if HasExtension(entry.Name()) && !entry.IsDir() {
				paths = append(paths, filepath.Join(s.Path, entry.Name()))
			}
		}
	}
	if paths == nil && !s.Optional {
		return []string{s.Path}
	}
	return paths
}

func (s stamp) read() *file {
	if s.problem != "" {
		return &file{path: s.path, err: errors.New(s.problem)}
	}
	data, err := os.ReadFile(s.path)
	if err != nil {
		return &file{path: s.path, err: errors.Unwrap(err)}
	}
	f := newFile(s.path, data)
	f.rank = s.rank
	return f
}
