package engine

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"cairn/engine/arch"
	"cairn/engine/internal/lazy"
	"cairn/engine/unwind"
)

const (
	// MaxFrames is the most frames that one stack is followed for.
	MaxFrames = 32 << 20
	// markEvery is how far apart the cursors are that a stack keeps. The others are stepped to again.
	markEvery = 16
)

// Stack is a thread's frames, innermost first.
type Stack struct {
	Thread       *Thread
	StoppedEarly string // Why the walk ended before the outermost frame.

	frames []frameRecord
	hosts  []host
	marks  []unwind.Cursor
	step   func(*unwind.Cursor) error
	memo   atomic.Pointer[stackMemo] // Nil unless it was read recently.
	key    lazy.Value[StackKey]
	cycles lazy.Value[[]Cycle]
}

// frameRecord is a frame in a few bytes, as a stack may have millions.
type frameRecord struct {
	place *Place
	host  int32 // For a tail call: the frame that took its place.
	gone  bool  // It made a tail call, or is inlined into a frame that did.
}

// host is a frame that is really on the stack.
type host struct {
	pc, sp, cfa    Addr
	foundBy        unwind.Method
	inCall, signal bool
}

// stackFrom walks from a cursor. step must do the same each time, as frames are stepped to again. It runs within read.
func (t *Thread) stackFrom(cursor unwind.Cursor, step func(*unwind.Cursor) error) *Stack {
	stack := &Stack{Thread: t, step: step}
	t.visit()
	for {
		if len(stack.hosts)%markEvery == 0 {
			stack.marks = append(roomy(stack.marks), cursor)
		}
		cfa, _ := cursor.CFA() // Zero is unknown.
		stack.hosts = append(roomy(stack.hosts), host{cursor.PC().Addr, cursor.SP(), cfa, cursor.FoundBy(), cursor.PC().Return, cursor.IsSignalFrame()})
		err := step(&cursor)
		if err == nil && len(stack.hosts) == MaxFrames {
			err = fmt.Errorf("the stack has more than %d frames", MaxFrames)
		}
		if err != nil {
			if !errors.Is(err, unwind.ErrOutermost) {
				stack.StoppedEarly = Printable(err.Error())
			}
			break
		}
	}
	stack.describe()
	return stack
}

// roomy doubles a full slice. append alone grows a large one in small steps, which for millions of frames leaves five times as much garbage.
func roomy[T any](s []T) []T {
	if len(s) < cap(s) {
		return s
	}
	return slices.Grow(s, len(s))
}

// describe adds what only debug information knows: inlined calls, and the frames that tail calls removed.
func (s *Stack) describe() {
	snapshot := s.Thread.snapshot
	s.frames = make([]frameRecord, 0, len(s.hosts))
	var callee *Place
	for i, h := range s.hosts {
		kind := Normal
		if h.signal {
			kind = Signal
		}
		places := snapshot.placesAt(arch.PC{Addr: h.pc, Return: h.inCall}, kind)
		if callee != nil {
			s.addTailCalls(callee, places, i)
		}
		s.add(places, i, false)
		callee = places[len(places)-1]
	}
}

func (s *Stack) add(places []*Place, host int, gone bool) {
	for _, place := range places {
		s.frames = append(roomy(s.frames), frameRecord{place, int32(host), gone})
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
		s.add(s.Thread.snapshot.placesAt(tail.PC(), TailCall), host-1, true)
	}
}

// cursorAt gives the cursor on a host. It runs within read.
func (s *Stack) cursorAt(host int) unwind.Cursor {
	cursor := s.marks[host/markEvery]
	for range host % markEvery {
		_ = s.step(&cursor) // It went before.
	}
	return cursor
}

// Len counts the frames.
func (s *Stack) Len() int { return len(s.frames) }

// Place tells where a frame stands, and costs nothing.
func (s *Stack) Place(index int) *Place { return s.frames[index].place }

// Frame gives a frame. Its values are read when asked for.
func (s *Stack) Frame(index int) *Frame {
	record := s.frames[index]
	h := s.hosts[record.host]
	frame := &Frame{Place: record.place, Index: index, SP: h.sp, CFA: h.cfa, FoundBy: h.foundBy, Stack: s}
	if record.gone {
		frame.SP, frame.CFA, frame.FoundBy = 0, 0, unwind.ByCallSite
	}
	return frame
}

// StackKey is equal for stacks that stand at the same places, in one snapshot or in several of one process.
type StackKey [sha256.Size]byte

// Key identifies the stack's places.
func (s *Stack) Key() StackKey {
	return s.key.Get(func() StackKey {
		hash, record := sha256.New(), []byte(s.StoppedEarly)
		for _, frame := range s.frames {
			record = append(binary.LittleEndian.AppendUint64(record, uint64(frame.place.PC)), byte(s.hosts[frame.host].foundBy))
			hash.Write(record)
			record = record[:0]
		}
		hash.Write(record)
		return StackKey(hash.Sum(nil))
	})
}

// Focus gives the frame to look at first: the program's own, behind abort, assert and any crash handler.
func (s *Stack) Focus() int {
	start := 0
	if s.Thread.Crashed {
		start = s.interruptedByCrash()
	}
	own := -1
	for i := start; i < min(s.Len(), start+maxHandlerFrames); i++ {
		switch p := s.Place(i); {
		case p.Library:
		case p.File != "" && (own < 0 || p.Module == s.Place(own).Module || s.Place(own).Function == ""):
			return i // What came before it in its module without lines is a library that was linked in.
		case own < 0 || (s.Place(own).Function == "" && p.Function != ""):
			own = i
		}
	}
	return max(own, start)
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
	for start := 0; start+fewestFrames <= len(s.frames); start++ {
		for period := 1; period <= longestPeriod && start+fewestRepeats*period <= len(s.frames); period++ {
			end := start + period
			for end < len(s.frames) && s.frames[end].place.sameFunction(s.frames[end-period].place) {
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
