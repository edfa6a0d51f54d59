package engine

import (
	"context"
	"time"

	"cairn/engine/internal/base/draft"
	"cairn/engine/internal/capture/live"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/capture/remote"
	"cairn/engine/internal/capture/target"
	"cairn/engine/internal/runtimes"
)

// Size is a number of bytes, which prints as people read it.
type Size = memory.Size

// Process is a running process.
type Process = live.Process

// Processes lists this machine's processes by ID, each with the reason why it cannot be attached, if there is one.
func Processes() []Process { return printableProcesses(live.Processes()) }

func printableProcesses(list []Process) []Process {
	for i := range list {
		p := &list[i]
		p.User = Printable(p.User)
		p.Name, p.CommandLine, p.Obstacle = Printable(p.Name), Printable(p.CommandLine), Printable(p.Obstacle)
	}
	return list
}

// Attach takes a snapshot of a running process, which stands still only while its memory is copied. The snapshot does not keep ctx.
func Attach(ctx context.Context, pid int, options Options) (*Snapshot, error) {
	return options.open(ctx, "", func() (*target.Process, error) { return options.capture(ctx, pid, nil) })
}

func (o Options) capture(ctx context.Context, pid int, overflow func(size uint64) (*draft.File, error)) (*target.Process, error) {
	if o.Host != "" {
		return o.fetch(ctx, remote.Request{PIDs: []int{pid}})
	}
	return live.Capture(ctx, pid, live.Options{Full: o.Full, Overflow: overflow, Collectors: runtimes.Collectors()})
}

// FullSize gives the size that a full snapshot of a process would have now, and an error if it would not fit in memory.
func FullSize(pid int) (Size, error) {
	size, err := live.FullSize(pid)
	if err == nil {
		err = live.CheckFits(size)
	}
	return Size(size), err
}

// LongPause estimates how long a process stands still for a full snapshot of a size. It is 0 for one that an ordinary snapshot could have.
func LongPause(size Size) time.Duration {
	const bytesPerSecond = 1e9 // Slower than most machines copy, and about as fast as their disks write.
	if size <= live.Budget {
		return 0
	}
	return time.Duration(float64(size) / bytesPerSecond * float64(time.Second)).Round(100 * time.Millisecond)
}

// Partial reports whether a live snapshot lacks memory that a full one would have.
func (s *Snapshot) Partial() bool { return s.process.Partial }

// Uncaptured gives the one of Problems that says what a partial snapshot lacks, or "".
func (s *Snapshot) Uncaptured() string {
	if !s.Partial() {
		return ""
	}
	return Printable(s.process.Problems[0])
}
