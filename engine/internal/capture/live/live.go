// Package live takes a snapshot of a running process: it stops all threads, copies, and lets go.
// It never writes to the process, and whatever can be done before or after the pause is.
package live

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"cairn/engine/arch"
	"cairn/engine/internal/base/draft"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/capture/target"
	"cairn/engine/internal/image/objfile"
)

// Budget is the most memory that a snapshot takes, unless it is a full one or the stacks alone need more.
const Budget = 256 << 20

var errEnded = errors.New("it ended while it was being read")

// Options say how much to copy, and to where.
type Options struct {
	Full   bool   // All memory in use, however large.
	Budget uint64 // If not zero, a smaller one than the usual.
	// InFamily leaves it to the caller to ask for the Surroundings soon, of all members at once, so that they share a look at /proc.
	InFamily bool
	// Overflow is set for a snapshot that is only to be written out, and so has Discard. It gives a file for one that would crowd our memory.
	Overflow   func(size uint64) (*draft.File, error)
	Collectors []Collector
}

// Collector looks at the program and at each library of a process that is larger than the budget, before it is stopped.
// It gives what names a runtime's own memory during the pause, or nil.
type Collector func(file *objfile.File, bias objfile.Bias) func(Picker)

// Picker takes memory from a stopped process, whatever the budget.
type Picker interface {
	Take(start, size arch.Addr)
	// TakeStack takes frames, whose pointers are then followed as those of a thread's stack are.
	TakeStack(start, size arch.Addr)
	// TakeAll has the whole process taken if it has no more than so many bytes in use, and reports whether it will be.
	TakeAll(most uint64) bool
	// Word reads what has been taken, and is 0 for the rest. To take much and then read it is quicker than to take turns.
	Word(at arch.Addr) arch.Addr
	// Memory reads the process, and takes what it reads. It serves one goroutine, for the pause only.
	Memory() *memory.Space
	// Threads gives the threads with their registers.
	Threads() []target.Thread
	// RegionAt gives the mapping that holds an address, or nil.
	RegionAt(arch.Addr) *memory.Region
}

// snapshot is a capture under way.
type snapshot struct {
	*target.Process
	copier
	Options
	size    uint64 // Of all memory in use.
	budget  uint64
	before  map[task]activity
	outside *outside
	collect []func(Picker)
}

// Capture takes a snapshot of the process that has a thread with the given ID. Its only problem is what it lacks, if it is partial.
func Capture(ctx context.Context, pid int, options Options) (*target.Process, error) {
	process := cmp.Or(task(task(pid).status().number("Tgid")), task(pid))
	s := &snapshot{Process: &target.Process{PID: int(process), Live: true}, Options: options}
	s.files = new(ownFiles)
	err := s.prepare(process)
	if err == nil {
		err = s.hold(ctx, process)
	} else {
		s.files.close()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot attach to process %d: %w", pid, explain(process, err))
	}
	if !options.InFamily {
		go s.Surroundings()
	}
	return s.Process, nil
}

// prepare does all that can be done while the process runs.
func (s *snapshot) prepare(process task) (err error) {
	t := process.living()
	if s.Arch, err = t.arch(); err != nil {
		return err
	}
	s.arch = s.Arch
	s.Name, _ = process.state()
	s.Users, s.Forked = t.users(), process.statField(flagsField)&target.ForkedFlag != 0
	s.Parent, s.Time = t.status().number("PPid"), time.Now()
	s.CommandLine, s.Environment = strings.Join(t.words("cmdline"), " "), t.words("environ")
	s.Auxv, s.Root = target.ParseAuxv(t.read("auxv"), s.Arch), foreignRoot(t)
	s.layout = readLayout(t)
	s.size = s.survey(t, s.files)
	if s.store, err = s.newStore(availableMemory()); err != nil {
		return err
	}
	if !s.Full && s.size > s.budget {
		s.askCollectors()
	}
	s.before = map[task]activity{}
	for _, thread := range process.threads() {
		s.before[thread] = thread.activity(s.Arch)
	}
	s.outside = lookOutside(process, t, s.before)
	return nil
}

// askCollectors shows them each file that the process runs code from.
func (s *snapshot) askCollectors() {
	for _, m := range s.mappings {
		if path := s.files.code[m.Path]; path != "" && m.Offset == 0 {
			_ = withFile(path, func(file *objfile.File) {
				start, _ := file.Span()
				for _, collector := range s.Collectors {
					if collect := collector(file, objfile.Bias(m.Start)-objfile.Bias(start&^objfile.Addr(os.Getpagesize()-1))); collect != nil {
						s.collect = append(s.collect, collect)
					}
				}
			})
		}
	}
}

// newStore leaves room for the process to grow until it is stopped. Room that is not used costs nothing.
func (s *snapshot) newStore(available uint64) (*store, error) {
	pages := func(size uint64) uint64 { return max(size, 1<<20) &^ uint64(os.Getpagesize()-1) }
	limit := 2*s.size + Budget
	s.budget = pages(min(Budget, cmp.Or(s.Budget, Budget), available/2))
	switch {
	case !s.Full:
		return inMemory(pages(min(limit, available/2)), min(s.size, s.budget))
	case s.Overflow != nil && s.size > available/2:
		file, err := s.Overflow(s.size)
		if err != nil {
			return nil, err
		}
		return inFile(file, pages(limit))
	}
	if err := checkFits(s.size, available); err != nil {
		return nil, err
	}
	return inMemory(pages(min(limit, available-available/20)), s.size)
}

// hold stops the process for as long as the copying takes.
func (s *snapshot) hold(ctx context.Context, process task) (err error) {
	p, copied := &pause{process: process}, make(chan struct{})
	onDisposableThread(func() {
		defer func() { s.Pause = time.Since(p.began) }()
		defer p.release()
		if err = p.stop(ctx); err != nil {
			close(copied)
			return
		}
		p.readRegisters(s.Arch)
		err = watch(ctx, stallLimit, func() {
			defer close(copied)
			s.copy(p.tracees)
		})
		if err == nil {
			err = s.err
		}
	})
	if err != nil {
		s.abandoned.Store(true)
		go func() {
			<-copied
			_ = s.release()
		}()
		return err
	}
	s.finish()
	return nil
}

func (s *snapshot) release() error {
	s.files.close()
	return s.free()
}

// copy runs while the process stands still.
func (s *snapshot) copy(tracees []*tracee) {
	for _, t := range tracees {
		thread := target.Thread{ID: int(t.task), Registers: arch.Registers{Arch: s.Arch, Sets: t.sets}}
		if t.stopped && t.sets == nil { // Only being killed takes a thread out of its stop.
			s.err = errEnded
			return
		}
		if t.sets == nil {
			_, now := t.state()
			if now.ended() {
				continue
			}
			thread.Missing = "the thread did not stop in time, being " + now.String()
		}
		s.Threads = append(s.Threads, thread)
	}
	if len(s.Threads) == 0 {
		s.err = errEnded
		return
	}
	from := task(s.Threads[0].ID)
	if !bytes.Equal(from.read("maps"), s.maps) {
		s.layout = readLayout(from)
		s.size = s.survey(from, s.files)
		if auxv := target.ParseAuxv(from.read("auxv"), s.Arch); len(s.mappings) == 0 || auxv[target.AuxRandom] != s.Auxv[target.AuxRandom] {
			s.err = errors.New("it ended or started another program while it was being read; try again")
			return
		}
	}
	defer s.open(from)()
	// Without the page tables, a vast reservation would be read as if it were in use.
	if s.Full || s.size <= s.budget && s.pages.file != nil {
		s.Partial = !s.copyAll()
	} else {
		s.Partial = !s.copyNearest()
	}
}

// finish does what can wait until the process runs again.
func (s *snapshot) finish() {
	s.Memory, s.Files, s.Release = s.space(s.Partial), s.files.code, s.release
	s.Outside = s.outside.settle()
	if s.Overflow != nil {
		s.Discard = s.discard
	}
	s.trim()
	if s.Partial {
		s.Problems = []string{s.uncaptured()}
	}
	slices.SortStableFunc(s.Threads, func(a, b target.Thread) int { return cmp.Compare(uint(a.ID-s.PID), uint(b.ID-s.PID)) })
	contained := len(task(s.PID).ids()) != 1
	for i := range s.Threads {
		thread := &s.Threads[i]
		thread.InnerID = thread.ID
		if contained {
			thread.InnerID = task(thread.ID).innerID()
		}
		was, known := s.before[task(thread.ID)]
		if !known {
			was.name, _ = task(thread.ID).state()
		}
		thread.Name, thread.State = was.name, state('R').String()
		// What a thread was doing just before the pause still holds if its stack has not moved since.
		if sp, _ := thread.Registers.Word(s.Arch.SP); known && (sp == was.sp || thread.Missing != "") {
			thread.State, thread.Syscall = was.state.String(), was.syscall
		}
	}
}

// uncaptured says what a partial snapshot lacks.
func (s *snapshot) uncaptured() string {
	if s.Full {
		return fmt.Sprintf("The process grew so fast that only the first %s of it were captured.", memory.Size(s.used))
	}
	return fmt.Sprintf("Only %s of the process's %s were captured: the stacks, the globals, and what lies nearest to those. A full snapshot (--full) takes the rest.",
		memory.Size(s.used), memory.Size(s.size))
}
