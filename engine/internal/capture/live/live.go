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

	"golang.org/x/sys/unix"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/capture/target"
	"cairn/engine/internal/image/objfile"
)

// budget is the most memory that a snapshot takes, unless it is a full one.
const budget = 256 << 20

// The copying may take copyLimit, and a second more for each slowestRate bytes. It can hang on a file that the process itself serves.
const copyLimit, slowestRate = 5 * time.Second, 50 << 20

var errEnded = errors.New("it ended while it was being read")

// snapshot is a capture under way.
type snapshot struct {
	*target.Process
	*copier
	own        ownFiles
	before     map[task]activity
	goroutines arch.Addr
}

// Capture takes a snapshot of the process that has a thread with the given ID. A full one has all writable memory, however large.
// Its only problem is what it lacks, if it is partial.
func Capture(ctx context.Context, pid int, full bool) (*target.Process, error) {
	process := cmp.Or(task(task(pid).status().number("Tgid")), task(pid))
	s := &snapshot{Process: &target.Process{PID: int(process), Live: true}}
	err := s.prepare(process, full)
	if err == nil {
		err = s.take(ctx, process)
	} else {
		s.own.close()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot attach to process %d: %w", pid, explain(process, err))
	}
	return s.Process, nil
}

// prepare does all that can be done while the process runs.
func (s *snapshot) prepare(process task, full bool) (err error) {
	t := process.living()
	if err := withExecutable(t, func(file *objfile.File) { s.Arch = file.Arch }); err != nil {
		return err
	}
	s.Name, _ = process.state()
	s.Users = t.users()
	s.CommandLine, s.Environment = strings.Join(t.words("cmdline"), " "), t.words("environ")
	s.Auxv, s.Root = target.ParseAuxv(t.read("auxv"), s.Arch), foreignRoot(t)
	l := readLayout(t)
	s.own.add(t, l)
	size, limit := l.cost(s.own.paths), uint64(budget)
	if full {
		if err := checkFits(size, availableMemory()); err != nil {
			return err
		}
		limit = size + size/4 + budget // It may grow meanwhile.
	}
	if s.Partial = size > limit; s.Partial {
		s.goroutines = findGoroutines(t, arch.Addr(s.Auxv[target.AuxEntry]))
	}
	s.before = activities(process, s.Arch)
	if s.copier, err = newCopier(limit&^uint64(os.Getpagesize()-1), size); err == nil {
		s.layout, s.files = l, s.own.paths
	}
	return err
}

func (s *snapshot) take(ctx context.Context, process task) (err error) {
	p, copied := &pause{process: process}, make(chan struct{})
	onDisposableThread(func() {
		defer func() { s.Pause = time.Since(p.began) }()
		defer p.release()
		if err = p.stop(ctx); err != nil {
			close(copied)
			return
		}
		p.readRegisters(s.Arch)
		go func() {
			defer close(copied)
			s.copy(p.tracees)
		}()
		select {
		case <-copied:
			err = s.err
		case <-ctx.Done():
			err = ctx.Err()
		case <-time.After(copyLimit + time.Duration(len(s.arena)/slowestRate)*time.Second):
			err = errors.New("its memory could not be read in time, so it was let go")
		}
	})
	if err != nil {
		s.abandoned.Store(true)
		go func() { <-copied; _ = s.release() }()
		return err
	}
	s.finish()
	return nil
}

func (s *snapshot) release() error {
	s.own.close()
	return s.free()
}

// copy runs while the process stands still.
func (s *snapshot) copy(tracees []*tracee) {
	for _, t := range tracees {
		thread := target.Thread{ID: int(t.task), Registers: arch.Registers{Arch: s.Arch, Sets: t.sets}}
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
	s.from = task(s.Threads[0].ID)
	if !bytes.Equal(s.from.read("maps"), s.maps) {
		s.layout = readLayout(s.from)
		s.own.add(s.from, s.layout)
		if auxv := target.ParseAuxv(s.from.read("auxv"), s.Arch); len(s.mappings) == 0 || auxv[target.AuxRandom] != s.Auxv[target.AuxRandom] {
			s.err = errors.New("it ended or started another program while it was being read; try again")
			return
		}
	}
	for i := range s.mappings {
		if s.mappings[i].wanted(s.files) {
			s.mappings[i].Absence = memory.NotCaptured
		}
	}
	s.pages.page = s.page
	if file, err := os.Open(s.from.path("pagemap")); err == nil {
		defer file.Close()
		s.pages.file = file
	}
	if s.Partial {
		s.copyReachable(s.Arch, s.Threads, s.goroutines)
	} else {
		s.copyAll()
	}
}

// finish does what can wait until the process runs again.
func (s *snapshot) finish() {
	s.Memory, s.Files, s.Release = s.space(s.Arch), s.own.paths, s.release
	if spare := s.arena[s.used:]; len(spare) > 0 {
		_ = unix.Madvise(spare, unix.MADV_DONTNEED)
	}
	if s.Partial = s.Partial || s.short; s.Partial {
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
	extent := ": stacks, globals, and what those point to"
	if s.stacksCut {
		extent = ", which is too little even for its stacks: some end early, and most values are missing"
	}
	return fmt.Sprintf("Only %s of the process's %s were captured%s. A full snapshot (--full) takes the rest.", memory.Size(s.used), memory.Size(s.cost(s.files)), extent)
}
