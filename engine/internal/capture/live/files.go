package live

import (
	"fmt"
	"os"
	"strings"
	"syscall"

	"cairn/engine/internal/base/mapfile"
)

// ownFiles reaches the files that a process runs code from, even if they were deleted or lie in its container.
type ownFiles struct {
	paths map[string]string // "" for one that cannot be reached.
	held  []*os.File        // These stay readable when the process has ended.
}

func (o *ownFiles) add(t task, l layout) {
	if o.paths == nil {
		o.paths = map[string]string{}
	}
	for _, m := range l.mappings {
		if _, known := o.paths[m.Path]; !known && m.Executable && !m.shared && !m.excluded && strings.HasPrefix(m.Path, "/") {
			o.paths[m.Path] = o.reach(t, m)
		}
	}
}

func (o *ownFiles) reach(t task, m mapping) string {
	// Only the inode is compared, as on overlayfs and btrfs the two devices differ.
	isIt := func(info os.FileInfo, err error) bool {
		return err == nil && info.Sys().(*syscall.Stat_t).Ino == m.inode
	}
	inRoot := t.path("root" + m.Path)
	if ours, err := os.Stat(m.Path); isIt(ours, err) {
		if theirs, err := os.Stat(inRoot); err != nil || os.SameFile(ours, theirs) {
			return m.Path
		}
	}
	for _, path := range []string{t.path(fmt.Sprintf("map_files/%x-%x", uint64(m.Start), uint64(m.End))), t.path("exe"), inRoot} {
		if !isIt(os.Stat(path)) {
			continue
		}
		if file, _, err := mapfile.OpenRegular(path); err == nil {
			o.held = append(o.held, file)
			return fmt.Sprint("/proc/self/fd/", file.Fd())
		}
	}
	return ""
}

func (o *ownFiles) close() {
	for _, file := range o.held {
		file.Close()
	}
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
