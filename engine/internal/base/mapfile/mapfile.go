// Package mapfile maps files read-only, and turns the fault that follows when one shrinks or is rewritten into an error.
package mapfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime/debug"

	"golang.org/x/sys/unix"
)

// ErrChanged reports that a mapped file was cut or rewritten while it was open.
var ErrChanged = errors.New("changed on disk while it was open; open the target again")

// File is a mapped file.
type File struct {
	Path string
	Data []byte
	Info fs.FileInfo // As it was when mapped.
}

// OpenRegular opens a regular file for reading, and describes the file that it opened.
// A FIFO or a device is never opened, since opening one can block or act.
func OpenRegular(path string) (*os.File, fs.FileInfo, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, nil, &fs.PathError{Op: "open", Path: path, Err: fmt.Errorf("it is %s, not a file", kindOf(info.Mode()))}
	}
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY, 0)
	if err != nil {
		return nil, nil, err
	}
	if info, err = file.Stat(); err != nil {
		file.Close()
		return nil, nil, err
	}
	return file, info, nil
}

func kindOf(mode fs.FileMode) string {
	switch {
	case mode.IsDir():
		return "a folder"
	case mode&fs.ModeNamedPipe != 0:
		return "a pipe"
	case mode&fs.ModeSocket != 0:
		return "a socket"
	}
	return "a device"
}

// Open maps the regular file at path.
func Open(path string) (*File, error) {
	file, _, err := OpenRegular(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Map(file)
}

// Map maps an open file, which the caller may then close.
func Map(file *os.File) (*File, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	mapped := &File{Path: file.Name(), Info: info}
	if info.Size() > 0 {
		mapped.Data, err = unix.Mmap(int(file.Fd()), 0, int(info.Size()), unix.PROT_READ, unix.MAP_PRIVATE)
		if err != nil {
			return nil, &fs.PathError{Op: "map", Path: file.Name(), Err: err}
		}
		watch(mapped)
		keepHoles(mapped, file)
	}
	return mapped, nil
}

// Close unmaps the file. Nothing may use Data afterwards.
func (f *File) Close() error {
	if f.Data == nil {
		return nil
	}
	unwatch(f)
	forgetHoles(f)
	return unix.Munmap(f.Data)
}

// Guard runs work that reads mapped files, and gives ErrChanged, with the file's name, if one faults.
// Any other fault or panic is a bug, and goes on. Each goroutine that reads a mapping needs a Guard of its own.
func Guard(work func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		cause := recover()
		if cause == nil {
			return
		}
		var file *File
		if fault, isFault := cause.(interface{ Addr() uintptr }); isFault {
			file = fileAt(fault.Addr())
		}
		if file == nil {
			panic(cause)
		}
		err = fmt.Errorf("the file %s %w", file.Path, ErrChanged)
		// A file with no name goes by its folder, and nobody can change it. On tmpfs, reading one of its holes takes room.
		if info, absent := os.Stat(file.Path); absent == nil && info.IsDir() {
			err = fmt.Errorf("what was unpacked into %s cannot be read: %w; set TMPDIR to a folder with more room", file.Path, unix.ENOSPC)
		}
	}()
	revokeChanged()
	return work()
}
