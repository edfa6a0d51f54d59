package jit

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"cairn/engine/internal/image/locate"
)

// ownedBy stands in for another user's file, which only root could make.
type ownedBy struct {
	fs.FileInfo
	user int
}

func (o ownedBy) Sys() any { return &syscall.Stat_t{Uid: uint32(o.user)} }

func TestWhoseLogsAreTrusted(t *testing.T) {
	dir := t.TempDir()
	link := filepath.Join(dir, "perf-1.map")
	if err := os.Symlink(dir, link); err != nil {
		t.Fatal(err)
	}
	info, _ := os.Stat(link)
	writer := Writer{Users: []int{os.Geteuid() + 1}}
	for user, trusted := range map[int]bool{0: true, os.Geteuid(): true, os.Geteuid() + 1: true, os.Geteuid() + 2: false} {
		if err := writer.checkOwners(locate.Place{Path: link}, ownedBy{info, user}); (err == nil) != trusted {
			t.Errorf("user %d: %v", user, err)
		}
	}
}
