package live

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"cairn/engine/internal/base/mapfile"
)

// ownFiles reaches the files that a process has mapped, even if they were deleted or lie in its container.
type ownFiles struct {
	code map[string]string // For each file that it runs code from, a path that opens it, or "".
	held []*os.File        // These stay readable when the process has ended.

	found       map[fileKey]foundFile
	descriptors map[string][]string // The process's, by the names of their files.
	opened      map[string]openedFile
}

type fileKey struct {
	path  string
	inode uint64
}

// foundFile is the file behind a mapping. Its path is "" if it cannot be reached.
type foundFile struct {
	path      string
	inMemory  bool   // It is shared memory, as on tmpfs.
	allocated uint64 // Bytes.
}

type openedFile struct {
	file *os.File
	size int64
}

// addCode finds the files that the process runs code from.
func (o *ownFiles) addCode(t task, l layout) {
	if o.code == nil {
		o.code, o.found, o.opened = map[string]string{}, map[fileKey]foundFile{}, map[string]openedFile{}
	}
	for _, m := range l.mappings {
		if _, known := o.code[m.Path]; !known && m.Executable && !m.shared && !m.excluded && !m.zeroed() && strings.HasPrefix(m.Path, "/") {
			o.code[m.Path] = o.hold(o.find(t, m).path)
		}
	}
}

// hold gives a path that outlasts the process.
func (o *ownFiles) hold(path string) string {
	if !strings.HasPrefix(path, "/proc/") {
		return path
	}
	file, _, err := mapfile.OpenRegular(path)
	if err != nil {
		return ""
	}
	o.held = append(o.held, file)
	return fmt.Sprint("/proc/self/fd/", file.Fd())
}

// find looks for the file behind a mapping.
func (o *ownFiles) find(t task, m mapping) foundFile {
	key := fileKey{m.Path, m.inode}
	found, known := o.found[key]
	if known || !strings.HasPrefix(m.Path, "/") {
		return found
	}
	var stat, ours unix.Stat_t
	// Only the inode is compared, as on overlayfs and btrfs the two devices differ.
	isIt := func(path string) bool {
		return unix.Stat(path, &stat) == nil && stat.Ino == m.inode && stat.Mode&unix.S_IFMT == unix.S_IFREG
	}
	paths := []string{t.path("root" + m.Path), t.path(fmt.Sprintf("map_files/%x-%x", uint64(m.Start), uint64(m.End)))}
	if link, _ := os.Readlink(t.path("exe")); link == m.Path {
		paths = append(paths, t.path("exe"))
	}
	i := slices.IndexFunc(paths, isIt)
	if i < 0 {
		paths = o.descriptorsOf(t, m.Path)
		i = slices.IndexFunc(paths, isIt)
	}
	if i >= 0 {
		var system unix.Statfs_t
		_ = unix.Statfs(paths[i], &system)
		kind := uint32(system.Type)
		found = foundFile{paths[i], kind == unix.TMPFS_MAGIC || kind == unix.HUGETLBFS_MAGIC || kind == unix.RAMFS_MAGIC, uint64(stat.Blocks) * 512}
		if unix.Stat(m.Path, &ours) == nil && ours.Dev == stat.Dev && ours.Ino == stat.Ino {
			found.path = m.Path
		}
	}
	o.found[key] = found
	return found
}

// descriptorsOf gives the process's descriptors for files of a name, which is how its own user can reach a memfd.
func (o *ownFiles) descriptorsOf(t task, name string) []string {
	if o.descriptors == nil {
		o.descriptors = map[string][]string{}
		links, _ := t.links()
		for number, link := range links {
			o.descriptors[link] = append(o.descriptors[link], t.descriptor(number))
		}
	}
	return o.descriptors[name]
}

// open gives the file behind a mapping, with a size of 0 if it cannot be read.
func (o *ownFiles) open(m *mapping) (*os.File, int64) {
	opened, known := o.opened[m.file]
	if known {
		return opened.file, opened.size
	}
	if file, info, err := mapfile.OpenRegular(m.file); err == nil {
		_, _ = unix.FcntlInt(file.Fd(), unix.F_SETFL, unix.O_NOATIME) // Only its owner may ask that.
		opened.file = file
		if info.Sys().(*syscall.Stat_t).Ino == m.inode { // It may have been replaced since it was found.
			opened.size = info.Size()
		}
	}
	o.opened[m.file] = opened
	return opened.file, opened.size
}

func (o *ownFiles) closeOpened() {
	for _, opened := range o.opened {
		opened.file.Close()
	}
	clear(o.opened)
}

func (o *ownFiles) close() {
	for _, file := range o.held {
		file.Close()
	}
}

// extent finds the first data in a range of a file. Both results are end where there is only a hole.
func extent(file *os.File, start, end int64) (data, hole int64) {
	data, err := file.Seek(start, unix.SEEK_DATA)
	if errors.Is(err, unix.ENXIO) || data >= end {
		return end, end
	}
	// To find where data ends, the kernel may walk through all of it.
	if err == nil && end-data > maxRead {
		hole, err = file.Seek(data, unix.SEEK_HOLE)
	}
	if err != nil {
		return start, end
	}
	if hole <= data {
		return data, end
	}
	return data, min(hole, end)
}

// foreignRoot gives the path of the process's root folder, or "" where it sees the files that we see.
func foreignRoot(t task) string {
	for _, link := range []string{"root", "ns/mnt"} {
		ours, err := os.Stat("/proc/self/" + link)
		theirs, failure := os.Stat(t.path(link))
		if err == nil && failure == nil && !os.SameFile(ours, theirs) {
			return t.path("root")
		}
	}
	return ""
}
