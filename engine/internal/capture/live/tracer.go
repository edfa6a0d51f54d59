package live

import (
	"context"
	"errors"
	"os"
	"runtime"
	"slices"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"cairn/engine/arch"
)

const (
	// A thread in uninterruptible sleep is waited for this long, and any other for stopLimit.
	sleeperLimit = 20 * time.Millisecond
	stopLimit    = time.Second
	pollInterval = 50 * time.Microsecond
)

// onDisposableThread runs work on an OS thread that ends with it. The end of a tracer is the only way to let go
// of a thread that never stopped, which would otherwise freeze when it woke.
func onDisposableThread(work func()) {
	finished := make(chan task)
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() == os.Getpid() { // Go never ends its first thread.
			onDisposableThread(work)
			runtime.UnlockOSThread()
			close(finished)
			return
		}
		work()
		finished <- task(unix.Gettid())
	}()
	thread := <-finished
	for start := time.Now(); thread != 0 && time.Since(start) < stopLimit; nap() {
		if _, s := thread.state(); s == 0 {
			return
		}
	}
}

// nap is shorter than time.Sleep can be.
func nap() { _ = unix.Nanosleep(new(unix.NsecToTimespec(int64(pollInterval))), nil) }

func ptrace(request int, t task, addr uintptr, data unsafe.Pointer) error {
	if _, _, errno := unix.RawSyscall6(unix.SYS_PTRACE, uintptr(request), uintptr(t), addr, uintptr(data), 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// tracee is a thread that has been seized.
type tracee struct {
	task
	stopped bool
	signal  int // The one that it was about to take when it stopped.
	sets    []arch.RegisterSet
}

// poll notes whether the thread has stopped. It does not wait(2) for it: that would take the thread's
// signal out of the kernel's hands, and so lose it if Cairn were killed.
func (t *tracee) poll() {
	var info unix.Siginfo
	t.stopped = ptrace(unix.PTRACE_GETSIGINFO, t.task, 0, unsafe.Pointer(&info)) == nil
	if t.stopped && info.Code>>8 != unix.PTRACE_EVENT_STOP {
		t.signal = int(info.Signo)
	}
}

// pause is a process whose threads are being held. All its methods run on one disposable thread.
type pause struct {
	process task
	tracees []*tracee
	began   time.Time
}

// stop holds every thread, and those that they start meanwhile. It gives up on any that will not stop.
func (p *pause) stop(ctx context.Context) error {
	seen := map[task]bool{}
	for {
		fresh, err := p.seize(seen)
		if err != nil || len(fresh) == 0 {
			return err
		}
		if p.began.IsZero() {
			p.began = time.Now()
		}
		for _, t := range fresh {
			_ = ptrace(unix.PTRACE_INTERRUPT, t.task, 0, nil) // It fails only for a thread that has ended.
		}
		p.await(ctx, fresh)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if time.Since(p.began) > 3*stopLimit {
			return errors.New("it starts threads faster than they can be stopped")
		}
	}
}

func (p *pause) seize(seen map[task]bool) (fresh []*tracee, err error) {
	// A listing can skip threads while others end, so it is repeated until it agrees with the kernel's count.
	for try := 0; try < 100 && len(fresh) == 0; try++ {
		threads, news := p.process.threads(), false
		for _, t := range threads {
			if seen[t] {
				continue
			}
			seen[t], news = true, true
			if err := ptrace(unix.PTRACE_SEIZE, t, 0, nil); err == nil {
				fresh = append(fresh, &tracee{task: t})
				p.tracees = append(p.tracees, fresh[len(fresh)-1])
			} else if _, s := t.state(); !s.ended() && !errors.Is(err, unix.ESRCH) {
				return nil, &refusal{t, err}
			}
		}
		if !news && len(threads) >= p.process.status().number("Threads") {
			break
		}
	}
	return fresh, nil
}

// refusal is the kernel's answer for a thread that may not be traced.
type refusal struct {
	thread task
	error
}

func (p *pause) await(ctx context.Context, waiting []*tracee) {
	for start, round := time.Now(), 1; time.Since(start) < stopLimit && ctx.Err() == nil; round++ {
		waiting = slices.DeleteFunc(waiting, func(t *tracee) bool {
			t.poll()
			if t.stopped || round%8 != 0 {
				return t.stopped
			}
			_, s := t.state()
			return s.ended() || s == 'D' && time.Since(start) > sleeperLimit
		})
		if len(waiting) == 0 {
			return
		}
		nap()
	}
}

// readRegisters reads each stopped thread's registers, which the kernel lays out for the thread's own architecture.
func (p *pause) readRegisters(a *arch.Arch) {
	kinds, buffer := a.Sets, make([]byte, 9<<10) // Enough for the longest SVE vectors.
	for _, t := range p.tracees {
		for i := 0; t.stopped && i < len(kinds); i++ {
			vector := unix.Iovec{Base: &buffer[0]}
			vector.SetLen(len(buffer))
			if ptrace(unix.PTRACE_GETREGSET, t.task, uintptr(kinds[i]), unsafe.Pointer(&vector)) == nil {
				t.sets = append(t.sets, arch.RegisterSet{Type: kinds[i], Data: slices.Clone(buffer[:vector.Len])})
			}
		}
	}
}

// release lets the threads go, each with its signal. One that was stopped before stays stopped.
func (p *pause) release() {
	for _, t := range p.tracees {
		if t.stopped {
			_, _, _ = unix.RawSyscall6(unix.SYS_PTRACE, unix.PTRACE_DETACH, uintptr(t.task), 0, uintptr(t.signal), 0, 0)
		}
	}
}
