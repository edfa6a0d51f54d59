// Package engine reads one moment of a program, from its core file or from the running process. It never writes to the target.
//
// [Open] and [Attach] give a [Snapshot]. Its Findings say what went wrong, and its Threads and Tasks each have a [Stack].
// A [Frame] of that stands at a [Place], and reads or evaluates each [Variable]. Its [Heap] says what the memory went to.
//
// Everything is read when first asked for, and all is safe for concurrent use. What cannot be
// known is a value too: a stack, a variable or a module carries the reason why it is incomplete.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"cairn/engine/arch"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/base/mapfile"
	"cairn/engine/internal/base/printable"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/capture/target"
	"cairn/engine/internal/debug/program"
	"cairn/engine/internal/diagnose"
	"cairn/engine/internal/heap"
	"cairn/engine/internal/image/module"
	"cairn/engine/internal/runtimes"
	"cairn/engine/internal/stack"
	"cairn/engine/internal/values/natvis"
)

// Addr is an address in the target.
type Addr = arch.Addr

// ErrClosed reports the use of a snapshot after Close.
var ErrClosed = errors.New("the snapshot is closed")

// Snapshot is one moment of a process.
type Snapshot struct {
	Live        bool   // It was taken from a running process.
	Path        string // Of the core.
	PID         int
	Parent      int // Of a live process.
	Executable  string
	CommandLine string
	Arch        *arch.Arch
	Pause       time.Duration // How long a running process stood still.
	Crash       *Crash        // Nil where no signal ended the process.
	Origin      Whence

	given     Options
	options   Options // Those of them that bear on this machine.
	moment    *moment
	process   *target.Process
	modules   *module.Set
	memory    *memory.Space
	target    *stack.Target
	heap      *heap.Reader
	diagnosis *diagnose.Case
	threads   []*Thread
	tasks     lazy.Value[[]*Thread]
	findings  lazy.Value[[]Finding]
	public    lazy.Map[*module.Module, *Module]

	users   atomic.Int64 // One for each read in progress, and one until Close.
	closed  atomic.Bool
	life    context.Context // Ends with Close.
	end     context.CancelFunc
	failure atomic.Pointer[error] // Why nothing more can be read.
	revoked atomic.Int64          // mapfile's count, when this snapshot's files were last found whole.
}

// Whence is where and when a snapshot's moment was. A pack remembers it.
type Whence struct {
	Host string
	Path string    // Of the core on that host.
	Time time.Time // For most cores, when the file was written. Zero where it is not known.
}

// Crash is the signal that ended a process.
type Crash struct {
	Thread  *Thread
	Signal  string // Such as "SIGSEGV".
	Address *Addr  // Of a fault.
}

// Progress tells of work that can take a while. Total is zero where it is not known.
type Progress struct {
	Task        string
	Done, Total int64
	Finished    bool
}

// newSnapshot joins a process and its modules. Closing the snapshot releases the moment.
func newSnapshot(m *moment, given Options) *Snapshot {
	process, options := m.process, given.local()
	search := module.Options{Executable: options.Executable, Files: options.Files, Sysroot: options.Sysroot, DebugDirs: options.DebugDirs}
	if m.path != "" {
		search.Beside = filepath.Dir(m.path)
	}
	modules := module.NewSet(process, search)
	s := &Snapshot{
		Live: process.Live, Path: m.path, PID: process.PID, Parent: process.Parent,
		CommandLine: Printable(process.CommandLine), Arch: process.Arch, Pause: process.Pause,
		given: given, options: options, moment: m, process: process, modules: modules, memory: modules.Memory,
	}
	s.users.Store(1)
	s.life, s.end = context.WithCancel(context.Background())
	if main := modules.Main(); main != nil {
		s.Executable = main.Path
	}
	s.target = stack.NewTarget(process, &program.Program{Modules: modules, Busy: s.busy, Context: s.life})
	s.target.Read, s.target.JITMaps = s.read, s.options.JITMaps
	if process.Bundle != nil {
		s.target.JITMaps = slices.Concat(s.options.JITMaps, process.Bundle.JITMaps)
	}
	s.Origin = Whence{process.Host, process.Path, process.Time}
	s.heap = &heap.Reader{Target: s.target}
	s.target.Heap = s.heap
	s.target.Natvis = natvis.NewSet(s.natvisSources)
	s.target.Start(runtimes.Open(s.target))
	s.diagnosis, s.threads = &diagnose.Case{Target: s.target, Blocks: s.heap}, each(s.target.Threads, s.threadOf)
	if signal := process.Signal; signal != nil && len(s.threads) > 0 {
		s.Crash = &Crash{Thread: s.threads[0], Signal: signalName(signal)}
		if signal.IsFault() {
			s.Crash.Address = &signal.Addr
		}
	}
	return s
}

func signalName(signal *target.Signal) string {
	if name := unix.SignalName(signal.Number); name != "" {
		return name
	}
	return fmt.Sprintf("signal %d", signal.Number)
}

func (s *Snapshot) busy(task string) (done func()) {
	s.options.report(Progress{Task: task})
	return func() { s.options.report(Progress{Task: task, Finished: true}) }
}

// Close frees the snapshot. The reads in progress give up soon, with ErrClosed. What was read before stays valid.
func (s *Snapshot) Close() {
	if !s.closed.Swap(true) {
		s.end()
		s.leave()
	}
}

// Err says why nothing more can be read: the snapshot is closed, or one of its files has changed. It is nil until then.
func (s *Snapshot) Err() error { return s.read(func() {}) }

func (s *Snapshot) enter() bool {
	for users := s.users.Load(); users > 0 && !s.closed.Load(); users = s.users.Load() {
		if s.users.CompareAndSwap(users, users+1) {
			return true
		}
	}
	return false
}

func (s *Snapshot) leave() {
	if s.users.Add(-1) == 0 {
		for closer := range stack.Having[io.Closer](s.target) {
			_ = closer.Close() // Nothing is written, so nothing can be lost.
		}
		s.modules.Close()
		s.moment.release()
	}
}

// read runs work that touches mapped files. All of the engine's work passes through here, on whichever goroutine.
// After an error, what work produced must not be used.
func (s *Snapshot) read(work func()) error {
	if !s.enter() {
		return ErrClosed
	}
	defer s.leave()
	if failure := s.failure.Load(); failure != nil {
		return *failure
	}
	err := mapfile.Guard(func() error {
		work()
		if count := mapfile.Revoked(); count != s.revoked.Load() { // A file has changed. If it is one of these, touching it faults.
			s.modules.Touch()
			s.revoked.Store(count)
		}
		return nil
	})
	if err != nil {
		s.failure.Store(new(err))
	} else if s.closed.Load() {
		return ErrClosed
	}
	return err
}

// try is read for work that can fail by itself.
func (s *Snapshot) try(work func() error) (err error) {
	failure := s.read(func() { err = work() })
	return cmp.Or(failure, err)
}

// trying is try for work with a result, which is the zero value if the snapshot cannot be read.
func trying[T any](s *Snapshot, work func() (T, error)) (result T, err error) {
	if failure := s.read(func() { result, err = work() }); failure != nil {
		var none T
		return none, failure
	}
	return result, err
}

// untilClosed gives a context that Close ends too.
func (s *Snapshot) untilClosed(ctx context.Context) (_ context.Context, release func()) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(s.life, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

// reading is read for work with a result, which is the zero value after an error.
func reading[T any](s *Snapshot, work func() T) (T, error) {
	return trying(s, func() (T, error) { return work(), nil })
}

// Printable escapes what in a target's text is not text: control characters and invalid UTF-8.
// The engine has done so for all that it gives, except paths.
func Printable(text string) string { return printable.String(text) }

// each gives the public forms of the elements of a list.
func each[From, To any](list []From, convert func(From) To) []To {
	if len(list) == 0 {
		return nil
	}
	converted := make([]To, len(list))
	for i := range list {
		converted[i] = convert(list[i])
	}
	return converted
}
