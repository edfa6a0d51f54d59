package engine

import (
	"context"
	"path/filepath"

	"cairn/engine/internal/core"
	"cairn/engine/internal/mapfile"
	"cairn/engine/internal/module"
)

// Options say where a target's files are. The zero value serves a core on the machine that made it.
type Options struct {
	Executable string
	Sysroot    string
	DebugDirs  []string
	SourceMap  []PathMapping
	Debuginfod bool
	Full       bool
	Progress   func(Progress) // It may be called from any goroutine.
}

// PathMapping says that source files recorded under From are now under To.
type PathMapping struct{ From, To string }

// origin is how a snapshot was opened, and what it holds open.
type origin struct {
	options Options
	release func()
}

// Open reads a core file.
func Open(ctx context.Context, path string, options Options) (s *Snapshot, err error) {
	process, err := core.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	release := func() { _ = process.Release() }
	if err = mapfile.Guard(func() error {
		search := module.Options{Executable: options.Executable, Sysroot: options.Sysroot, DebugDirs: options.DebugDirs, Beside: filepath.Dir(path)}
		s = newSnapshot(process, module.NewSet(process, search), origin{options, release})
		s.Path = path
		return nil
	}); err != nil {
		release()
	}
	return s, err
}

// checkFiles is asked after every read whether a mapped file has changed. It must cost next to nothing.
func (s *Snapshot) checkFiles() error { return nil }

// fileProblems says which files are missing or refused. It runs within read.
func (s *Snapshot) fileProblems() []string { return nil }
