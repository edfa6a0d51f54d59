package stack

import (
	"errors"
	"fmt"
	"slices"

	"cairn/engine/arch"
	"cairn/engine/internal/base/printable"
	"cairn/engine/unwind"
)

// MaxFrames is the most frames that one stack is followed for.
const MaxFrames = 32 << 20

// walk makes the stack that a cursor leads through.
func (t *Thread) walk(cursor *unwind.Cursor) *Stack {
	t.Visit()
	s := &Stack{Thread: t, step: (*unwind.Cursor).Step}
	for stepper := range Having[Stepper](t.target) {
		s.step = stepper.Step(t, s.step)
	}
	var expanders []func(*Place, unwind.Cursor) []Logical
	for expander := range Having[Expander](t.target) {
		if expand := expander.Expand(t); expand != nil {
			expanders = append(expanders, expand)
		}
	}
	var err error
	var interpreted map[int32][]Logical // By their hosts.
	for ; err == nil; err = s.step(cursor) {
		host := s.hosts.len()
		if host == MaxFrames {
			err = fmt.Errorf("the stack has more than %d frames", MaxFrames)
			break
		}
		s.addHost(cursor)
		s.addNative(cursor, host)
		for _, expand := range expanders {
			if frames := expand(s.Place(s.Len()-1), *cursor); frames != nil {
				if interpreted == nil {
					interpreted = map[int32][]Logical{}
				}
				interpreted[int32(host)] = append(interpreted[int32(host)], frames...)
			}
		}
	}
	if s.folded {
		s.decideFolds()
	}
	if interpreted != nil {
		s.insert(interpreted)
	}
	for finisher := range Having[Finisher](t.target) {
		if frames := finisher.Rest(s); frames != nil {
			s.addLogical(frames, int32(s.hosts.len()-1), s.Place(s.Len()-1).PC)
		}
	}
	if !errors.Is(err, unwind.ErrOutermost) {
		s.StoppedEarly = printable.String(err.Error())
	}
	return s
}

// suspended makes the stack of a task that has no physical frames. Their host has no registers.
func (t *Thread) suspended(frames []Logical) *Stack {
	s := &Stack{Thread: t}
	s.addHost(new(t.Start()))
	s.addLogical(frames, 0, arch.PC{})
	return s
}

func (s *Stack) addHost(cursor *unwind.Cursor) {
	if s.hosts.len()%markEvery == 0 {
		s.marks.add(*cursor)
	}
	cfa, _ := cursor.CFA() // Zero is unknown.
	s.hosts.add(host{cursor.SP(), cfa})
}

// addNative adds a host's frame with what only debug information knows: the calls inlined into it, and the frames that tail calls removed.
func (s *Stack) addNative(cursor *unwind.Cursor, host int) {
	places := s.Thread.target.placesUnder(cursor)
	if host > 0 {
		s.addTailCalls(s.Place(s.Len()-1), places[0], host)
	}
	s.add(places, frameRecord{host: int32(host), foundBy: cursor.FoundBy(), afterGap: cursor.AfterGap()})
}

func (t *Target) placesUnder(cursor *unwind.Cursor) []*Place {
	if cursor.IsSignalFrame() {
		return t.PlacesAt(cursor.PC(), Signal)
	}
	return t.PlacesAt(cursor.PC(), Normal)
}

func (s *Stack) add(places []*Place, frame frameRecord) {
	for _, frame.place = range places {
		s.frames.add(frame)
		s.folded = s.folded || frame.place.fold != nil
	}
}

// addTailCalls adds the frames between a callee and its caller, which is in host.
func (s *Stack) addTailCalls(callee, caller *Place, host int) {
	call, made := caller.call()
	if !made || call.AtJump || callee.code == nil || callee.code.Function.Function == nil {
		return
	}
	t := s.Thread.target
	targets := t.callTargets(caller, call, callee, func() *scope { return s.scopeOf(frameRecord{place: caller, host: int32(host)}, -1, s.recall()) })
	for _, tail := range slices.Backward(t.Program.TailCalls(targets, callee.code.Function)) {
		s.add(t.PlacesAt(tail.PC(), TailCall), frameRecord{host: int32(host - 1), foundBy: unwind.ByCallSite, gone: true})
	}
}

// insert puts interpreted frames before those of their hosts.
func (s *Stack) insert(interpreted map[int32][]Logical) {
	native := s.frames
	s.frames = column[frameRecord]{}
	for i := range native.len() {
		frame := *native.at(i)
		if frames := interpreted[frame.host]; frames != nil {
			s.addLogical(frames, frame.host, frame.place.PC)
			delete(interpreted, frame.host)
			if frame.place.StandIn {
				for i := s.Len() - len(frames); i < s.Len(); i++ {
					s.frames.at(i).foundBy, s.frames.at(i).afterGap = frame.foundBy, frame.afterGap
				}
				continue
			}
		}
		s.frames.add(frame)
	}
}

// hosted is an interpreted place, with the PC of its host.
type hosted struct {
	Site
	pc   arch.PC
	kind Kind
}

func (s *Stack) addLogical(frames []Logical, host int32, pc arch.PC) {
	if s.scopes == nil {
		s.scopes = map[int]Scope{}
	}
	t := s.Thread.target
	for _, frame := range frames {
		kind := Interpreted
		if frame.Compiled {
			kind = JIT
		}
		place := t.interpreted.Get(hosted{frame.Site, pc, kind}, func() *Place {
			return finish([]*Place{{Site: frame.Site, PC: pc, Kind: kind}})[0]
		})
		s.scopes[s.Len()] = frame.Scope
		s.frames.add(frameRecord{place: place, host: host, foundBy: unwind.ByRuntime})
	}
}

// WalkFrom walks the thread's stack from a frame that the user supplies. All its frames are marked as guesses.
func (t *Thread) WalkFrom(pc, sp arch.Addr) *Stack {
	cursor := t.Start()
	cursor.AssumeFrame(pc, sp)
	s := t.walk(&cursor)
	for i := range s.Len() {
		if frame := s.frames.at(i); !frame.foundBy.IsGuess() {
			frame.foundBy = unwind.ByAssumption
		}
	}
	return s
}

// Candidates yields the addresses that lie behind a call, with the SP that a frame there would have:
// those above where the walk stopped early, or else above the thread's SP.
func (s *Stack) Candidates(yield func(*Place, arch.Addr) bool) {
	if s.Len() == 0 {
		return
	}
	from := s.cursorAt(0)
	if s.StoppedEarly != "" {
		from = s.cursorAt(s.hosts.len() - 1)
	}
	for cursor := range from.Candidates() {
		if !yield(s.Thread.target.placesUnder(&cursor)[0], cursor.SP()) {
			return
		}
	}
}
