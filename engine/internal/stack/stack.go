package stack

import (
	"crypto/sha256"
	"encoding/binary"
	"sync/atomic"

	"cairn/engine/arch"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/unwind"
)

// markEvery is how far apart the cursors are that a stack keeps. The others are stepped to again.
const markEvery = 64

// Stack is a thread's frames, innermost first.
type Stack struct {
	Thread       *Thread
	StoppedEarly string // Why the walk ended before the outermost frame.

	frames column[frameRecord]
	hosts  column[host]
	marks  column[unwind.Cursor]
	folded bool          // A frame stands in code that several functions share.
	scopes map[int]Scope // Those of the interpreted frames, by index.
	step   Step
	memo   atomic.Pointer[stackMemo] // Nil unless it was read recently.
	key    lazy.Value[Key]
	cycles lazy.Value[[]Cycle]
	hidden lazy.Value[int] // The first frame that may be hidden.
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
type host struct{ sp, cfa arch.Addr }

// cursorAt gives the cursor on a host.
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
func (s *Stack) Frame(index int) Frame {
	record := s.frames.at(index)
	frame := Frame{Place: record.place, Index: index, FoundBy: record.foundBy, Stack: s}
	frame.AfterGap = record.afterGap && s.frames.at(index-1).host != record.host
	if h := s.hosts.at(int(record.host)); !record.gone {
		frame.SP, frame.CFA = h.sp, h.cfa
	}
	return frame
}

// Key is equal for stacks that stand at the same places, in one snapshot or in several of one process.
type Key [sha256.Size]byte

// Key identifies the stack's places, but for those that are hidden.
func (s *Stack) Key() Key {
	return s.key.Get(func() Key {
		hash, record := sha256.New(), []byte(s.StoppedEarly)
		for i := range s.Len() {
			if s.Hidden(i) { // An interpreter has many ways to make one call.
				continue
			}
			frame := s.frames.at(i)
			record = append(binary.LittleEndian.AppendUint64(record, frame.place.identity), byte(frame.foundBy))
			if len(record) >= 1<<10 {
				hash.Write(record)
				record = record[:0]
			}
		}
		hash.Write(record)
		return Key(hash.Sum(nil))
	})
}

// Cycle is recursion: the functions of Period frames from Start on, Repeats times over.
type Cycle struct {
	Start, Period, Repeats int
}

// End is the index after the cycle's last frame.
func (c Cycle) End() int { return c.Start + c.Period*c.Repeats }

// Cycles finds the recursion that is long enough to fold. The caller must not change the list.
func (s *Stack) Cycles() []Cycle { return s.cycles.Get(s.findCycles) }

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
