package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"cairn/engine/internal/base/draft"
	"cairn/engine/internal/base/mapfile"
	"cairn/engine/internal/capture/core"
	"cairn/engine/internal/capture/pack"
	"cairn/engine/internal/capture/target"
)

// CheckSave says whether Save could write to path, so that a process is not stopped for nothing.
// A file that is there gives fs.ErrExist unless replace is set, and only a plain file is ever replaced.
func CheckSave(path string, replace bool) error {
	out, err := startSave(path, replace)
	if err == nil {
		out.Close()
	}
	return saveError(path, err)
}

func startSave(path string, replace bool) (*draft.File, error) {
	switch info, err := os.Lstat(path); {
	case err != nil:
	case !info.Mode().IsRegular():
		return nil, errors.New("it is there already, and is not a plain file")
	case !replace:
		return nil, fs.ErrExist
	}
	return draft.New(filepath.Dir(path))
}

func saveError(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot save to %s: %w", path, err)
}

// Save writes a live snapshot as a sparse ELF core that only its owner can read. The file appears whole or not at all.
func (s *Snapshot) Save(ctx context.Context, path string, replace bool) error {
	if !s.Live {
		return saveError(path, errors.New("this snapshot is a core already; copy its file"))
	}
	if !s.enter() { // The memory stays until it is written, even if the snapshot is closed meanwhile.
		return saveError(path, ErrClosed)
	}
	defer s.leave()
	return saveFile(path, replace, func(out io.Writer) error {
		return mapfile.Guard(func() error { return writeCore(ctx, out, s.process, s.options) })
	})
}

// saveFile has a file appear at path once write has filled it.
func saveFile(path string, replace bool, write func(io.Writer) error) error {
	out, err := startSave(path, replace)
	if err != nil {
		return saveError(path, err)
	}
	defer out.Close()
	if err := write(out); err != nil {
		return saveError(path, err)
	}
	return saveError(path, out.Commit(path, replace))
}

// Saved tells of a core that was written from a running process.
type Saved struct {
	Pause    time.Duration
	Problems []string // What it lacks.
}

// SaveProcess is Attach and Save in one. With options.Full it also serves a process that would not fit in memory,
// which is then copied straight to the disk.
func SaveProcess(ctx context.Context, pid int, path string, replace bool, options Options) (Saved, error) {
	out, err := startSave(path, replace)
	if err != nil {
		return Saved{}, saveError(path, err)
	}
	defer out.Close()
	saved, err := saveProcess(ctx, pid, out, path, options, func() (*draft.File, error) { return draft.New(filepath.Dir(path)) })
	if err != nil {
		return saved, err
	}
	return saved, saveError(path, out.Commit(path, replace))
}

// StreamProcess is SaveProcess to a stream, which gets nothing until the process runs again.
func StreamProcess(ctx context.Context, pid int, to io.Writer, options Options) (Saved, error) {
	return saveProcess(ctx, pid, to, "the stream", options, draft.Scratch)
}

func saveProcess(ctx context.Context, pid int, to io.Writer, name string, options Options, scratch func() (*draft.File, error)) (Saved, error) {
	overflow := func(size uint64) (*draft.File, error) {
		file, err := scratch()
		if err != nil {
			return nil, err
		}
		file.Forget()
		if err := file.CheckRoom(size); err != nil {
			file.Close()
			return nil, fmt.Errorf("its %v do not fit in memory, and %w", Size(size), err)
		}
		return file, nil
	}
	process, err := options.capture(ctx, pid, overflow)
	if err != nil {
		return Saved{}, err
	}
	err = writeCore(ctx, to, process, options)
	return Saved{process.Pause, process.Problems}, saveError(name, cmp.Or(err, process.Release()))
}

func writeCore(ctx context.Context, to io.Writer, process *target.Process, options Options) error {
	advance, finish := options.task("Saving the core")
	defer finish()
	if process.Dump != nil { // Another machine has written it.
		return pack.Dumped(process).Write(cancellable{ctx, to})
	}
	return core.Write(ctx, to, process, advance)
}

// cancellable is a writer that fails once a context has ended.
type cancellable struct {
	ctx context.Context
	to  io.Writer
}

func (c cancellable) Write(data []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.to.Write(data)
}
