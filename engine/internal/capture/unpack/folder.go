package unpack

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// folderPrefix begins the name of each Folder, by which those that a killed Cairn left are known.
const folderPrefix = "cairn-unpacked-"

// Folder holds the files of an archive. Only its owner can enter it, and it has no symbolic links.
type Folder struct {
	Path     string
	Files    []string // Their paths, in the archive's order.
	Problems []string

	lock *os.File
}

// newFolder makes one in $TMPDIR, or else /var/tmp: /tmp is often kept in memory.
func newFolder() (*Folder, error) {
	path, err := os.MkdirTemp(cmp.Or(os.Getenv("TMPDIR"), "/var/tmp"), folderPrefix)
	if err != nil && os.Getenv("TMPDIR") == "" {
		path, err = os.MkdirTemp("", folderPrefix)
	}
	if err != nil {
		return nil, fmt.Errorf("no folder can be made for its files: %w; set TMPDIR to another folder", errors.Unwrap(err))
	}
	folder := &Folder{Path: path}
	folder.lock, _ = lock(path) // Where the file system has no locks, nothing is swept either.
	sweep(filepath.Dir(path))
	return folder, nil
}

func lock(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// sweep removes this user's folders that no Cairn holds. A new one is spared, as it may not be locked yet.
func sweep(parent string) {
	paths, _ := filepath.Glob(filepath.Join(parent, folderPrefix+"*"))
	for _, path := range paths {
		var stat unix.Stat_t
		if unix.Lstat(path, &stat) != nil || int(stat.Uid) != os.Geteuid() || time.Since(time.Unix(stat.Mtim.Unix())) < time.Minute {
			continue
		}
		if held, err := lock(path); err == nil {
			_ = os.RemoveAll(path)
			held.Close()
		}
	}
}

// Remove deletes the folder, if there is one.
func (f *Folder) Remove() {
	if f != nil {
		_ = os.RemoveAll(f.Path)
		f.lock.Close()
	}
}
