package golang

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"sync/atomic"

	"cairn/engine/arch"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/base/mapfile"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/image/objfile"
	"cairn/engine/internal/runtimes/records"
)

// MaxGoroutines is the most that are listed.
const MaxGoroutines = 1 << 22

// scheduler reads the runtime's records of goroutines, its g's, and of threads, its m's. It is safe for concurrent use.
type scheduler struct {
	*layout
	memory    *memory.Space
	bias      objfile.Bias
	names     lazy.Map[[2]uint64, string] // Of statuses with their reasons.
	labelKind lazy.Value[reflect.Kind]
	visits    atomic.Int64
}

// Goroutine is one goroutine, or one of the two records that stand for a thread's own stacks.
type Goroutine struct {
	ID       int
	State    string    // With the reason, for one that waits.
	Creator  arch.Addr // The return address of its go statement.
	LabelSet arch.Addr // Goroutines with the same one have the same labels.

	scheduler                 *scheduler
	ended, running            bool
	record, start, m          arch.Addr
	low, high, pc, sp, bp, lr arch.Addr
}

// The runtime's statuses that need more than a name.
const idle, running, waiting, dead, leaked, deadExtra, beingScanned = 0, 2, 4, 6, 10, 11, 0x1000

func (s *scheduler) number(record []byte, m records.Member) uint64 {
	return s.memory.Arch.Uint(record[m.Offset:][:min(m.Size, 8)])
}

// pointer reads a member of a record. One that is missing is 0.
func (s *scheduler) pointer(record arch.Addr, m records.Member) arch.Addr {
	if record == 0 {
		return 0
	}
	return s.memory.Field(record+arch.Addr(m.Offset), 0)
}

func (s *scheduler) goroutineAt(record arch.Addr) (*Goroutine, error) {
	s.visit(record)
	data, err := s.memory.Bytes(record, s.gSize)
	if err != nil {
		return nil, err
	}
	addr := func(m records.Member) arch.Addr { return arch.Addr(s.number(data, m)) }
	status := s.number(data, s.status) &^ beingScanned
	return &Goroutine{
		ID: int(s.number(data, s.id)), State: s.stateName(status, s.number(data, s.waitReason)),
		Creator: addr(s.creator), LabelSet: addr(s.labels),
		scheduler: s, ended: status == dead || status == deadExtra || status == idle, running: status == running,
		record: record, start: addr(s.start), m: addr(s.thread),
		low: addr(s.low), high: addr(s.high), pc: addr(s.pc), sp: addr(s.sp), bp: addr(s.bp), lr: addr(s.lr),
	}, nil
}

// stateName gives a status in the runtime's own words.
func (s *scheduler) stateName(status, reason uint64) string {
	if status != waiting && status != leaked {
		reason = 0
	}
	return s.names.Get([2]uint64{status, reason}, func() string {
		name := "status " + strconv.FormatUint(status, 10)
		if status <= deadExtra {
			name = cmp.Or(s.text(s.states, status), name)
		}
		why := s.text(s.reasons, reason)
		if status == leaked && why != "" {
			return why + " (leaked)"
		}
		return cmp.Or(why, name)
	})
}

// holds reports whether an address is on the goroutine's stack.
func (g *Goroutine) holds(sp arch.Addr) bool { return g != nil && g.low <= sp && sp < g.high }

// list finds runtime.allgs, as the slice whose first record points to itself.
func (s *scheduler) list() (array arch.Addr, count uint64, err error) {
	for _, addr := range s.lists {
		r := records.Reader{Memory: s.memory}
		slice := s.bias.ToProcess(addr)
		array, length, capacity := r.Element(slice, 0), r.Element(slice, 1), r.Element(slice, 2)
		if r.Err == nil && array == 0 && length == 0 && len(s.lists) == 1 {
			return 0, 0, nil // The runtime has not started.
		}
		if length > 0 && length <= capacity && capacity < array {
			if first := r.Pointer(array); first != 0 && r.Pointer(first+arch.Addr(s.self.Offset)) == first {
				return array, uint64(length), nil
			}
		}
		err = cmp.Or(err, r.Err)
	}
	return 0, 0, fmt.Errorf("their list cannot be read: %w", cmp.Or(err, errors.New("it is not where the runtime's code suggests")))
}

// all lists the goroutines that have not ended. With an error, they are the ones that could be read.
func (s *scheduler) all() (list []*Goroutine, err error) {
	array, count, err := s.list()
	var unreadable int
	var cause error
	for i := range min(count, MaxGoroutines) {
		record, err := s.memory.Pointer(array + arch.Addr(i)*arch.Addr(s.memory.Arch.WordSize))
		if err != nil {
			return list, fmt.Errorf("their list breaks off after %d of %d: %w", i, count, err)
		}
		if record == 0 && i == count-1 { // The list is being added to.
			break
		}
		g, err := s.goroutineAt(record)
		if err != nil {
			unreadable, cause = unreadable+1, err
		} else if !g.ended {
			list = append(list, g)
		}
	}
	switch {
	case count > MaxGoroutines:
		return list, fmt.Errorf("only the first %d are listed", MaxGoroutines)
	case cause != nil:
		return list, fmt.Errorf("%d cannot be read: %w", unreadable, cause)
	}
	return list, err
}

// machine is an m that has a goroutine.
type machine struct {
	id                  int // Of its thread, as the process knows it.
	current, g0, signal *Goroutine
	vdsoPC, vdsoSP      arch.Addr // Of the frame that is asking the kernel for the time.
}

// machineOf gives the m that is running a goroutine, or nil.
func (s *scheduler) machineOf(g *Goroutine) *machine {
	if s.pointer(g.m, s.current) != g.record {
		return nil
	}
	id, _ := s.memory.Uint(g.m+arch.Addr(s.threadID.Offset), int(min(s.threadID.Size, 8)))
	m := &machine{id: int(id), current: g, vdsoPC: s.pointer(g.m, s.vdsoPC), vdsoSP: s.pointer(g.m, s.vdsoSP)}
	m.g0, _ = s.goroutineAt(s.pointer(g.m, s.g0))
	m.signal, _ = s.goroutineAt(s.pointer(g.m, s.signalG))
	return m
}

// visit notes that a goroutine's record or stack is about to be read. Now and then the heap's pages are given back,
// or a pass over very many goroutines would end with the whole core resident.
func (s *scheduler) visit(addr arch.Addr) {
	const often = 4096
	if s.visits.Add(1)%often != 0 {
		return
	}
	if heap := s.memory.RegionAt(addr); heap != nil {
		mapfile.Shed(s.memory.Held(heap.Start))
	}
}
