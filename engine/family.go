package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"cairn/engine/internal/capture/live"
	"cairn/engine/internal/capture/remote"
	"cairn/engine/internal/capture/target"
	"cairn/engine/internal/runtimes"
)

// MaxFamily is the most processes that are attached together.
const MaxFamily = 4096

// Family is snapshots of several processes. Those that run the same program share its files and debug information.
type Family struct {
	Members  []*Snapshot // A parent comes before its children.
	Problems []string    // Why some processes are not among them.
}

// AttachFamily takes a snapshot of each of some processes, and with tree, of all their descendants. They stand still a few at a time.
// It fails only if none can be read.
func AttachFamily(ctx context.Context, pids []int, tree bool, options Options) (*Family, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	family := new(Family)
	var processes []*target.Process
	var err error
	if options.Host != "" {
		var result remote.Result
		processes, result, err = options.ask(ctx, remote.Request{PIDs: pids, Tree: tree, Family: true})
		family.Problems = each(result.Problems, Printable)
	} else {
		processes, family.Problems, err = captureFamily(ctx, pids, tree, options)
	}
	for _, process := range processes {
		if err != nil {
			_ = process.Release()
			continue
		}
		var member *Snapshot
		if member, err = (&moment{process: process}).start(ctx, options); err == nil {
			family.Members = append(family.Members, member)
		}
	}
	if err != nil {
		family.Close()
		return nil, err
	}
	return family, nil
}

func captureFamily(ctx context.Context, named []int, tree bool, options Options) (processes []*target.Process, problems []string, err error) {
	pids := live.Family(named, tree)
	if len(pids) > MaxFamily {
		return nil, nil, fmt.Errorf("these are %d processes, and the limit is %d", len(pids), MaxFamily)
	}
	captured, failures := captureAll(ctx, pids, options)
	failure := errors.New("no process is named")
	for i, pid := range pids {
		switch {
		case captured[i] != nil:
			processes = append(processes, captured[i])
			go captured[i].Surroundings()
		case failures[i] != nil && (slices.Contains(named, pid) || !live.HasEnded(pid)): // Descendants come and go.
			failure, problems = failures[i], append(problems, Printable(sentence(failures[i])))
		}
	}
	if processes == nil {
		return nil, nil, cmp.Or(ctx.Err(), failure)
	}
	return processes, problems, ctx.Err()
}

func captureAll(ctx context.Context, pids []int, options Options) ([]*target.Process, []error) {
	const sharedBudget, leastBudget, atOnce = 2 << 30, 4 << 20, 4
	share := live.Options{Full: options.Full, InFamily: true, Collectors: runtimes.Collectors()}
	share.Budget = uint64(max(sharedBudget/max(len(pids), 1), leastBudget))
	advance, finish := options.task("Taking snapshots")
	defer finish()
	processes, failures := make([]*target.Process, len(pids)), make([]error, len(pids))
	var workers errgroup.Group
	workers.SetLimit(atOnce)
	if options.Full { // Each must see the memory that those before it have taken.
		workers.SetLimit(1)
	}
	for i := 0; i < len(pids) && ctx.Err() == nil; i++ {
		workers.Go(func() error {
			processes[i], failures[i] = live.Capture(ctx, pids[i], share)
			return nil
		})
		advance(int64(i), int64(len(pids)))
	}
	_ = workers.Wait()
	return processes, failures
}

// Close closes every member.
func (f *Family) Close() {
	for _, member := range f.Members {
		member.Close()
	}
}

// Wait is a thread's wait for other members of its family.
type Wait struct {
	Member *Snapshot
	Thread *Thread
	Text   string      // Such as "on descriptor 4, a pipe, written by process 7 (cat)".
	On     []*Snapshot // Those whose act would end it.
	Holder *Thread     // Of a lock in shared memory. Of a pipe or a file, only the process is known.
}

// Waits lists the threads that wait on another member's pipe, socket or lock, or for it to end.
func (f *Family) Waits() (waits []Wait) {
	type holder struct {
		member *Snapshot
		thread *Thread
	}
	members, holders := map[int]*Snapshot{}, map[int][]holder{}
	for _, member := range f.Members {
		members[member.PID] = member
		for i, thread := range member.process.Threads {
			id := cmp.Or(thread.InnerID, thread.ID)
			holders[id] = append(holders[id], holder{member, member.threads[i]})
		}
	}
	for _, member := range f.Members {
		for _, thread := range member.threads {
			blockage := thread.Blockage()
			wait := Wait{Member: member, Thread: thread, Text: blockage.Text}
			for _, pid := range blockage.Processes {
				if other := members[pid]; other != nil && other != member && !slices.Contains(wait.On, other) {
					wait.On = append(wait.On, other)
				}
			}
			var owner int
			var lock string
			_ = member.read(func() { owner, lock = member.diagnosis.ForeignOwner(thread.inner) })
			if found := holders[owner]; len(found) == 1 { // Members in several containers may have the same ID.
				wait.On, wait.Holder = []*Snapshot{found[0].member}, found[0].thread
				wait.Text = fmt.Sprintf("for %s, held by thread %d of process %d", Printable(lock), wait.Holder.ID, wait.On[0].PID)
			}
			if wait.On != nil {
				waits = append(waits, wait)
			}
		}
	}
	return waits
}
