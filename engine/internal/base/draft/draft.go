// Package draft makes private, sparse files that have no name until they are whole,
// so that a failure or a kill leaves nothing behind.
package draft

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

const (
	blockSize = 4096
	// reserve is the room that is left for the machine's other programs. It is checked each time so much has been written.
	reserve = 16 << 20
)

var zeros [blockSize]byte

// File is a file being written. Only its owner can read it.
type File struct {
	file      *os.File
	dir       string
	temporary string // Its name, on a file system that has no O_TMPFILE.
	transient bool   // It will never be committed, and need not reach the disk.
	size      int64
	unchecked int64
}

// Scratch starts a file that will never have a name, in $TMPDIR or else /var/tmp: /tmp is often kept in memory.
func Scratch() (*File, error) {
	file, err := New(cmp.Or(os.Getenv("TMPDIR"), "/var/tmp"))
	if err != nil && os.Getenv("TMPDIR") == "" {
		file, err = New(os.TempDir())
	}
	if err != nil {
		return nil, fmt.Errorf("%w; set TMPDIR to another folder", err)
	}
	file.Forget()
	return file, nil
}

// New starts a file in a folder.
func New(dir string) (*File, error) {
	file, err := os.OpenFile(dir, os.O_RDWR|unix.O_TMPFILE, 0o600)
	if err == nil {
		return &File{file: file, dir: dir}, nil
	}
	if file, err = os.CreateTemp(dir, ".cairn-"); err != nil {
		return nil, fmt.Errorf("no file can be made in %s: %w", dir, errors.Unwrap(err))
	}
	return &File{file: file, dir: dir, temporary: file.Name()}, nil
}

// Over writes to an empty file that is to keep the name that it has.
func Over(file *os.File) *File {
	return &File{file: file, dir: filepath.Dir(file.Name()), transient: true}
}

// Write appends data, and leaves holes for its blocks of zeros.
func (f *File) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		n := 0
		for n < len(rest) && n < reserve {
			block := rest[n:min(len(rest), n+blockSize-int(f.size+int64(n))%blockSize)]
			if bytes.Equal(block, zeros[:len(block)]) {
				if n > 0 {
					break
				}
				f.Skip(int64(len(block)))
				rest = rest[len(block):]
				continue
			}
			n += len(block)
		}
		if err := f.write(rest[:n]); err != nil {
			return len(data) - len(rest), err
		}
		rest = rest[n:]
	}
	return len(data), nil
}

func (f *File) write(data []byte) error {
	_, err := f.file.WriteAt(data, f.size)
	f.size += int64(len(data))
	f.unchecked += int64(len(data))
	if err == nil && f.unchecked >= reserve {
		f.unchecked = 0
		if !f.transient { // The disk then works alongside, and leaves Commit little to wait for.
			_ = unix.SyncFileRange(int(f.file.Fd()), 0, f.size&^(reserve-1), unix.SYNC_FILE_RANGE_WRITE)
		}
		return f.CheckRoom(0)
	}
	return f.explain(err)
}

func (f *File) explain(err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	if err != nil {
		return fmt.Errorf("there is no room for it in %s: %w", f.dir, err)
	}
	return nil
}

// Skip appends n zeros.
func (f *File) Skip(n int64) { f.size += n }

// Punch gives back the room of a range, which then reads as zeros. Not every file system can.
func (f *File) Punch(offset, size int64) {
	_ = unix.Fallocate(int(f.file.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, offset, size)
}

// CheckRoom says whether so many more bytes would fit.
func (f *File) CheckRoom(size uint64) error {
	var disk unix.Statfs_t
	if unix.Fstatfs(int(f.file.Fd()), &disk) == nil && disk.Blocks > 0 && disk.Bavail*uint64(disk.Bsize) < size+reserve {
		return f.explain(unix.ENOSPC)
	}
	return nil
}

// Size counts the bytes so far.
func (f *File) Size() int64 { return f.size }

// Contents gives the file as written so far, for reading.
func (f *File) Contents() (*os.File, error) { return f.file, f.explain(f.file.Truncate(f.size)) }

// Forget makes sure that the file has no name, for one that is never to get one.
func (f *File) Forget() {
	f.transient = true
	if f.temporary != "" {
		_ = os.Remove(f.temporary)
		f.temporary = ""
	}
}

// Commit gives the file its name, in the folder that it was started in.
// Unless replace is set, a file that is there already gives fs.ErrExist.
func (f *File) Commit(path string, replace bool) error {
	if _, err := f.Contents(); err != nil {
		return err
	}
	if err := f.file.Sync(); err != nil {
		return f.explain(err)
	}
	if f.temporary == "" {
		name := filepath.Join(f.dir, ".cairn-"+rand.Text())
		if err := unix.Linkat(unix.AT_FDCWD, fmt.Sprint("/proc/self/fd/", f.file.Fd()), unix.AT_FDCWD, name, unix.AT_SYMLINK_FOLLOW); err != nil {
			return err
		}
		f.temporary = name
	}
	if replace {
		return os.Rename(f.temporary, path)
	}
	err := unix.Renameat2(unix.AT_FDCWD, f.temporary, unix.AT_FDCWD, path, unix.RENAME_NOREPLACE)
	if errors.Is(err, unix.EINVAL) || errors.Is(err, unix.ENOSYS) { // As on NFS.
		return os.Link(f.temporary, path)
	}
	return err
}

// Close discards the file unless it was committed.
func (f *File) Close() {
	f.Forget()
	f.file.Close()
}
