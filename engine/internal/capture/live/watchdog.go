package live

import (
	"context"
	"errors"
	"runtime"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// stallLimit is how long the copying may stay in one system call. It can hang on a file that the process itself serves.
const stallLimit = 5 * time.Second

var errStalled = errors.New("its memory could not be read in time, so it was let go")

// watch runs work on a thread of its own, and gives up waiting if that sleeps in the kernel for all of a period.
// A thread that computes, or waits for a processor or for Go's scheduler, is only slow.
func watch(ctx context.Context, period time.Duration, work func()) error {
	started, done := make(chan task), make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		started <- task(unix.Gettid())
		work()
	}()
	worker := <-started
	for {
		before := worker.processorTime()
		select {
		case <-done:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(period):
		}
		if _, now := worker.state(); now != 'R' && worker.processorTime() == before && !worker.isParked() {
			return errStalled
		}
	}
}

// processorTime tells how long one of our own threads has run.
func (t task) processorTime() (spent unix.Timespec) {
	const threadSchedulerClock = 6 // The kernel's MAKE_THREAD_CPUCLOCK with CPUCLOCK_SCHED.
	_ = unix.ClockGettime(^int32(t)<<3|threadSchedulerClock, &spent)
	return spent
}

// isParked reports whether one of our own threads waits on a futex, as it does for Go's scheduler and collector.
func (t task) isParked() bool {
	return strings.HasPrefix(string(t.read("syscall")), strconv.Itoa(unix.SYS_FUTEX)+" ")
}
