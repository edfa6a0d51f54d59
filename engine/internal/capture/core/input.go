package core

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"cairn/engine/internal/base/mapfile"
	"cairn/engine/internal/capture/unpack"
)

// writerLimit is how long a named pipe is given to get a writer.
const writerLimit = 2 * time.Second

var errEmptyPipe = errors.New("it is a pipe that nothing came through")

// load maps a core: in place where it can, and else from an unpacked copy.
func load(ctx context.Context, file *os.File, info fs.FileInfo, progress func(done, total int64)) (unpack.Contents, error) {
	if info.Mode().IsRegular() && !unpack.IsPacked(file) {
		mapped, err := mapfile.Map(file)
		return unpack.Contents{File: mapped}, err
	}
	defer context.AfterFunc(ctx, func() { _ = file.SetReadDeadline(time.Now()) })()
	contents, err := unpack.Unpack(ctx, &waitingPipe{file: file, until: time.Now().Add(writerLimit)}, func(read int64) { progress(read, info.Size()) })
	switch {
	case errors.Is(err, errEmptyPipe):
		err = errEmptyPipe
	case err != nil:
		err = cmp.Or(ctx.Err(), err)
	}
	return contents, err
}

// Peek opens what Open would, and gives what lies within its compression.
func Peek(path string) (stream *bufio.Reader, closeStream func(), err error) {
	file, info, err := openInput(path)
	if err != nil {
		return nil, nil, cannotOpen(path, err)
	}
	closeStream = func() {
		if file != os.Stdin {
			file.Close()
		}
	}
	var packed io.Reader = file
	if !info.Mode().IsRegular() {
		packed = &waitingPipe{file: file, until: time.Now().Add(writerLimit)}
	}
	if stream, err = unpack.Unwrap(packed); err != nil {
		closeStream()
		if !errors.Is(err, errEmptyPipe) {
			err = fmt.Errorf("it cannot be unpacked: %w", err)
		}
	}
	return stream, closeStream, cannotOpen(path, err)
}

func openInput(path string) (*os.File, fs.FileInfo, error) {
	if path == "-" {
		info, err := os.Stdin.Stat()
		if err == nil && info.Mode()&fs.ModeDevice != 0 {
			err = errors.New("standard input is neither a file nor a pipe")
		}
		return os.Stdin, info, err
	}
	if info, err := os.Stat(path); err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
		pipe, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
		return pipe, info, err
	}
	return mapfile.OpenRegular(path)
}

// waitingPipe reads a pipe whose writer may be a moment late. Until it comes, the pipe reads as ended.
type waitingPipe struct {
	file  *os.File
	until time.Time
	begun bool
}

func (p *waitingPipe) Read(into []byte) (int, error) {
	for {
		n, err := p.file.Read(into)
		p.begun = p.begun || n > 0
		if p.begun || !errors.Is(err, io.EOF) {
			return n, err
		}
		if p.file == os.Stdin || time.Now().After(p.until) {
			return 0, errEmptyPipe
		}
		time.Sleep(10 * time.Millisecond)
	}
}
