package engine

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"cairn/engine/internal/base/lazy"
	"cairn/engine/unwind"
)

const (
	// MaxFrames is the most frames that one stack is followed for.
	MaxFrames = 32 << 20
	// markEvery is how far apart the cursors are that a stack keeps. The others are stepped to again.
	markEvery = 64
)

// Stack is a thread's frames, innermost first.
type Stack struct {
	Thread       *Thread
	StoppedEarly string // Why the walk ended before the outermost frame.

	frames column[frameRecord]
	hosts  column[host]
	marks  column[unwind.Cursor]
	folded bool // A frame stands in code that several functions share.
	step   func(*unwind.Cursor) error
	memo   atomic.Pointer[stackMemo] // Nil unless it was read recently.
	key    lazy.Value[StackKey]
	cycles lazy.Value[[]Cycle]
}

// frameRecord is a frame in a few bytes, as a stack may have millions.
type frameRecord struct {
	place    *Place
	host     int32 // For a tail call: the frame that took its place.
	foundBy  unwind.Method
	gone     bool // It made a tail call, or is inlined into a frame that did.
	afterGap bool
}

// host is a frame that is really on the stack.
type host struct{ sp, cfa Addr }

// stackFrom walks from a cursor. step must do the same each time, as frames are stepped to again. It runs within read.
func (t *Thread) stackFrom(cursor unwind.Cursor, step func(*unwind.Cursor) error) *Stack {
	t.visit()
	stack := &Stack{Thread: t, step: step}
	var err error
	for ; err == nil; err = step(&cursor) {
		if stack.hosts.len() == MaxFrames {
			err = fmt.Errorf("the stack has more than %d frames", MaxFrames)
			break
		}
		stack.addHost(&cursor)
	}
	if stack.folded {
		stack.decideFolds()
	}
	if !errors.Is(err, unwind.ErrOutermost) {
		stack.StoppedEarly = Printable(err.Error())
	}
	return stack
}

// addHost adds a frame with what only debug information knows: the calls inlined into it, and the frames that tail calls removed.
func (s *Stack) addHost(cursor *unwind.Cursor) {
	index, kind := s.hosts.len(), Normal
	if index%markEvery == 0 {
		s.marks.add(*cursor)
	}
	cfa, _ := cursor.CFA() // Zero is unknown.
	if s.hosts.add(host{cursor.SP(), cfa}); cursor.IsSignalFrame() {
		kind = Signal
	}
	places := s.Thread.snapshot.placesAt(cursor.PC(), kind)
	if index > 0 {
		s.addTailCalls(s.Place(s.Len()-1), places, index)
	}
	s.add(places, frameRecord{host: int32(index), foundBy: cursor.FoundBy(), afterGap: cursor.AfterGap()})
}

func (s *Stack) add(places []*Place, frame frameRecord) {
	for _, frame.place = range places {
		s.frames.add(frame)
		s.folded = s.folded || frame.place.fold != nil
	}
}

// addTailCalls adds the frames between callee and the host that stands at places.
func (s *Stack) addTailCalls(callee *Place, places []*Place, host int) {
	call, made := places[0].call()
	if !made || call.AtJump || callee.code == nil || callee.code.Function.Function == nil {
		return
	}
	targets := places[0].targets(call, callee, func() *scope { return s.scopeOf(frameRecord{place: places[0], host: int32(host)}, -1, s.recall()) })
	calls := s.Thread.snapshot.program.TailCalls(targets, callee.code.Function)
	for _, tail := range slices.Backward(calls) {
		s.add(s.Thread.snapshot.placesAt(tail.PC(), TailCall), frameRecord{host: int32(host - 1), foundBy: unwind.ByCallSite, gone: true})
	}
}

// cursorAt gives the cursor on a host. It runs within read.
func (s *Stack) cursorAt(host int) unwind.Cursor {
	cursor := *s.marks.at(host / markEvery)
	for range host % markEvery {
		_ = s.step(&cursor) // It went before.
	}
	return cursor
}

// Len counts the frames.
func (s *Stack) Len() int { return s.frames.len() }

// Place tells where a frame stands, and costs nothing.
func (s *Stack) Place(index int) *Place { return s.frames.at(index).place }

// Frame gives a frame. Its values are read when asked for.
func (s *Stack) Frame(index int) *Frame {
	record := s.frames.at(index)
	frame := &Frame{Place: record.place, Index: index, FoundBy: record.foundBy, Stack: s}
	frame.AfterGap = record.afterGap && s.frames.at(index-1).host != record.host
	if h := s.hosts.at(int(record.host)); !record.gone {
		frame.SP, frame.CFA = h.sp, h.cfa
	}
	return frame
}

// StackKey is equal for stacks that stand at the same places, in one snapshot or in several of one process.
type StackKey [sha256.Size]byte

// Key identifies the stack's places.
func (s *Stack) Key() StackKey {
	return s.key.Get(func() StackKey {
		hash, record := sha256.New(), []byte(s.StoppedEarly)
		for i := range s.Len() {
			frame := s.frames.at(i)
			if record = append(binary.LittleEndian.AppendUint64(record, uint64(frame.place.PC)), byte(frame.foundBy)); len(record) >= 1<<10 {
				hash.Write(record)
				record = record[:0]
			}
		}
		hash.Write(record)
		return StackKey(hash.Sum(nil))
	})
}

// Cycle is recursion: the functions of Period frames from Start on, Repeats times over.
type Cycle struct {
	Start, Period, Repeats int
}

// End is the index after the cycle's last frame.
func (c Cycle) End() int { return c.Start + c.Period*c.Repeats }

// Cycles finds the recursion that is long enough to fold.
func (s *Stack) Cycles() []Cycle { return slices.Clone(s.cycles.Get(s.findCycles)) }

// LongestCycle gives the recursion with the most frames. Where there is none, its Repeats is zero.
func (s *Stack) LongestCycle() (longest Cycle) {
	for _, cycle := range s.Cycles() {
		if cycle.Period*cycle.Repeats > longest.Period*longest.Repeats {
			longest = cycle
		}
	}
	return longest
}

func (s *Stack) findCycles() (cycles []Cycle) {
	const longestPeriod, fewestRepeats, fewestFrames = 256, 4, 12
	for start := 0; start+fewestFrames <= s.Len(); start++ {
		for period := 1; period <= longestPeriod && start+fewestRepeats*period <= s.Len(); period++ {
			end := start + period
			for end < s.Len() && s.Place(end).sameFunction(s.Place(end-period)) {
				end++
			}
			if cycle := (Cycle{start, period, (end - start) / period}); cycle.Repeats >= fewestRepeats && cycle.End()-start >= fewestFrames {
				cycles, start = append(cycles, cycle), cycle.End()-1
				break
			}
		}
	}
	return cycles
}
