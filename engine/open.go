package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync/atomic"

	"cairn/engine/internal/base/mapfile"
	"cairn/engine/internal/capture/core"
	"cairn/engine/internal/capture/remote"
	"cairn/engine/internal/capture/target"
)

// Options say where a target's files are. The zero value serves a core on the machine that made it.
type Options struct {
	// Host is another machine, as ssh names it, on which the core or the process is read by its own cairn.
	// Executable, Sysroot and JITMaps are then paths there, and the rest are paths here.
	Host string

	Executable string
	Files      []string // Binaries, debug files, or folders of them or of sources. Each serves whichever module it fits.
	Sysroot    string
	DebugDirs  []string
	SourceMap  []PathMapping
	JITMaps    []string       // Perf maps and jitdumps.
	Natvis     []string       // Natvis files, or folders of them. They outrank those beside the program and in NatvisFolder.
	Debuginfod bool           // Download what the stacks lack before Open or Attach returns, and sources when they are asked for.
	Full       bool           // Attach copies all memory in use, however large.
	Progress   func(Progress) // It may be called from any goroutine.
	OnClose    func()         // Called when the snapshot and all that were reloaded from it are closed.
}

// check refuses a path that the user named and that is not there, since passing over it would hide a slip.
func (o Options) check() error {
	for _, path := range []string{o.local().Executable, o.local().Sysroot} {
		if _, err := os.Stat(path); path != "" && err != nil {
			return fmt.Errorf("cannot open %s: %w", path, errors.Unwrap(err))
		}
	}
	return nil
}

// moment is what a snapshot shares with those reloaded from it.
type moment struct {
	process   *target.Process
	path      string // Of the core.
	holders   atomic.Int64
	onClose   func()
	downloads downloads
}

func (m *moment) release() {
	if m.holders.Add(-1) == 0 {
		_ = m.process.Release()
		if m.onClose != nil {
			m.onClose()
		}
	}
}

// Open reads a core, which may be compressed, or inside an apport report, a pack or another archive.
// It may come through a pipe, and "-" is standard input. The snapshot does not keep ctx.
func Open(ctx context.Context, path string, options Options) (*Snapshot, error) {
	if options.Host != "" {
		return options.open(ctx, "", func() (*target.Process, error) { return options.fetch(ctx, remote.Request{Core: []byte(path)}) })
	}
	return options.open(ctx, path, func() (*target.Process, error) {
		advance, finish := options.task("Unpacking " + filepath.Base(path))
		defer finish()
		return core.Open(ctx, path, advance)
	})
}

// Read is Open for a stream, which has a name for errors.
func Read(ctx context.Context, name string, stream io.Reader, options Options) (*Snapshot, error) {
	return options.open(ctx, "", func() (*target.Process, error) {
		advance, finish := options.task("Unpacking " + name)
		defer finish()
		return core.Read(ctx, name, stream, func(read int64) { advance(read, 0) })
	})
}

// open makes the first snapshot of the process that read gives. path is that of its core on this machine, if it has one.
func (o Options) open(ctx context.Context, path string, read func() (*target.Process, error)) (*Snapshot, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	process, err := read()
	if err != nil {
		return nil, err
	}
	return (&moment{process: process, path: path, onClose: o.OnClose}).start(ctx, o)
}

func (o Options) report(p Progress) {
	if o.Progress != nil {
		p.Task = Printable(p.Task)
		o.Progress(p)
	}
}

// task gives the means to tell of a piece of work. One that never advances is never told of.
func (o Options) task(name string) (advance func(done, total int64), finish func()) {
	var last Progress
	advance = func(done, total int64) {
		last = Progress{Task: name, Done: done, Total: max(total, 0)}
		o.report(last)
	}
	return advance, func() {
		last.Finished = true
		if last.Task != "" {
			o.report(last)
		}
	}
}

// start makes the first snapshot of a moment.
func (m *moment) start(ctx context.Context, options Options) (*Snapshot, error) {
	if p := m.process; p.Host == "" {
		p.Host, _ = os.Hostname()
		if m.path != "" && m.path != "-" {
			p.Path, _ = filepath.Abs(m.path)
		}
	}
	m.holders.Store(1)
	defer m.release()
	s, err := m.snapshot(options)
	for err == nil && options.Debuginfod {
		// A file that arrives can lengthen a stack, into modules that lack files too.
		stop := context.AfterFunc(ctx, s.Close)
		for _, t := range s.threads {
			t.Stack()
		}
		stop()
		var arrived atomic.Bool
		_ = s.Download(ctx, func() { arrived.Store(true) }) // Problems has the failures.
		if ctx.Err() == nil && !arrived.Load() {
			break
		}
		s.Close()
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		s, err = m.snapshot(options)
	}
	return s, err
}

// snapshot looks for the process's files. The caller holds the moment.
func (m *moment) snapshot(options Options) (s *Snapshot, err error) {
	err = mapfile.Guard(func() error {
		s = newSnapshot(m, options)
		m.holders.Add(1)
		return nil
	})
	return s, err
}

// Reload gives a new snapshot of the same moment, whose files are looked for afresh. Both must be closed.
func (s *Snapshot) Reload(options Options) (*Snapshot, error) {
	if !s.enter() {
		return nil, ErrClosed
	}
	defer s.leave()
	if err := options.check(); err != nil {
		return nil, err
	}
	return s.moment.snapshot(options)
}

// Options gives those that the snapshot was opened or reloaded with.
func (s *Snapshot) Options() Options { return s.given }

// Environment gives the variables that the process was started with. They often hold secrets.
func (s *Snapshot) Environment() []string { return each(s.process.Environment, Printable) }
