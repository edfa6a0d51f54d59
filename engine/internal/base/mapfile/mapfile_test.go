package mapfile

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func touch(data []byte) error {
	return Guard(func() error { return errors.New(string(data[:1])) })
}

func TestAFaultInAFileNamesIt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "shrinking")
	if err := os.WriteFile(path, []byte("text"), 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if err := os.Truncate(path, 0); err != nil {
		t.Fatal(err)
	}
	if err := touch(file.Data); !errors.Is(err, ErrChanged) || !strings.Contains(err.Error(), path) {
		t.Errorf("got %v", err)
	}
}

func TestAFaultInAFileWithNoNameIsALackOfRoom(t *testing.T) {
	scratch, err := os.OpenFile(t.TempDir(), os.O_RDWR|unix.O_TMPFILE, 0o600)
	if err != nil {
		t.Fatal(err)
	}
	defer scratch.Close()
	if err := scratch.Truncate(1); err != nil {
		t.Fatal(err)
	}
	file, err := Map(scratch)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if err := scratch.Truncate(0); err != nil { // It faults as a full tmpfs does, and needs no mount.
		t.Fatal(err)
	}
	if err := touch(file.Data); !errors.Is(err, unix.ENOSPC) {
		t.Errorf("got %v", err)
	}
}

func TestAnyOtherFaultGoesOn(t *testing.T) {
	page, err := unix.Mmap(-1, 0, 4096, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		t.Fatal(err)
	}
	defer func() {
		if recover() == nil {
			t.Error("it was taken for a changed file")
		}
	}()
	_ = touch(page)
}
