package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"cairn/engine/internal/base/draft"
	"cairn/engine/internal/capture/core"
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
	out, err := startSave(path, replace)
	if err != nil {
		return saveError(path, err)
	}
	defer out.Close()
	advance, finish := s.options.task("Saving " + filepath.Base(path))
	defer finish()
	failure := s.read(func() { err = core.Write(ctx, out, s.process, advance) })
	if err = cmp.Or(failure, err); err == nil {
		err = out.Commit(path, replace)
	}
	return saveError(path, err)
}
