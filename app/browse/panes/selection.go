package panes

import (
	"slices"

	"cairn/app/browse/dialog"
	"cairn/app/browse/work"
	"cairn/engine"
)

// threadKey finds a thread or a task in any snapshot of its process. The zero key is the first thread.
type threadKey struct {
	id      int
	runtime string
}

func keyOf(thread *engine.Thread) threadKey { return threadKey{thread.ID, thread.Runtime} }

func (k threadKey) find(snapshot *engine.Snapshot) *engine.Thread {
	threads := snapshot.Threads()
	if k.runtime != "" {
		threads, _ = snapshot.Tasks()
	}
	if at := slices.IndexFunc(threads, func(t *engine.Thread) bool { return keyOf(t) == k }); at >= 0 {
		return threads[at]
	}
	return nil
}

// OwnFrame asks for the frame that a stack is best opened on.
const OwnFrame = -1

// spot is a selection in terms that outlive the snapshot.
type spot struct {
	thread  threadKey
	from    unwindStart
	frame   int         // Or OwnFrame.
	title   string      // Of that frame, once it has been seen,
	callers int         // and how many frames lay beyond it.
	address engine.Addr // In the Memory pane. Zero has it follow the frame.
	source  visitedLine // In the Source pane. The zero one is the frame's own.
}

// visitedLine is a line that the user has gone to.
type visitedLine struct {
	file, module string
	line         int
	name         string
}

func visitedIn(place *engine.Place, line int, name string) visitedLine {
	visited := visitedLine{file: place.File, line: line, name: name}
	if place.Module != nil {
		visited.module = place.Module.Path
	}
	return visited
}

// unwindStart is a frame that the user asked to unwind from. The zero value stands for the thread's own stack.
type unwindStart struct{ pc, sp engine.Addr }

// in finds the spot's frame in a stack, which may have grown or shrunk since.
func (p spot) in(stack *engine.Stack) int {
	if p.title == "" && p.frame >= 0 && p.frame < stack.Len() {
		return p.frame
	}
	expected := stack.Len() - 1 - p.callers
	for distance := 0; p.title != "" && distance < stack.Len()+p.callers; distance++ {
		for _, at := range []int{expected - distance, expected + distance} {
			if at >= 0 && at < stack.Len() && stack.Place(at).Title() == p.title {
				return at
			}
		}
	}
	return stack.Focus()
}

// earlierFrame finds the same call in an earlier snapshot, or gives nil.
func (p spot) earlierFrame(snapshot *engine.Snapshot, style engine.Style) *engine.Frame {
	if snapshot == nil || p.from != (unwindStart{}) {
		return nil
	}
	if thread := p.thread.find(snapshot); thread != nil {
		stack := thread.Stack()
		if index := stack.Len() - 1 - p.callers; index >= 0 && stack.Place(index).Title() == p.title {
			return frameRef{stack, index, style}.frame()
		}
	}
	return nil
}

// frameRef is a frame for background work to read.
type frameRef struct {
	stack *engine.Stack
	index int
	style engine.Style
}

func (r frameRef) frame() *engine.Frame { return r.stack.Frame(r.index).Styled(r.style) }

// Selection is the snapshot, thread and frame being looked at, and the frames looked at before.
type Selection struct {
	Snapshot *engine.Snapshot
	Baseline *engine.Snapshot // The moment before, which changes are marked against.
	Style    engine.Style

	thread   *engine.Thread
	stack    *engine.Stack // Nil while it is being read,
	reading  *work.Task    // by this.
	index    int
	history  []spot
	step     int  // Where in history the selection is.
	restored bool // The first spot is where the user was in an earlier sitting.
	show     func(spot)
	dialogs  *dialog.Manager
}

func (s *Selection) here() spot { return s.history[s.step] }

func (s *Selection) selected() (frameRef, bool) {
	return frameRef{s.stack, s.index, s.Style}, s.stack != nil && s.stack.Len() > 0
}

// AwaitsFirstStack reports whether no stack has shown yet, of this snapshot or one before it.
func (s *Selection) AwaitsFirstStack() bool { return s.thread == nil && s.here().title == "" }

// untouched reports whether the user has selected nothing yet.
func (s *Selection) untouched() bool { return len(s.history) == 1 && s.Baseline == nil && !s.restored }

// CanRetrace reports whether there is a selection to go back to, for -1, or forward to, for 1.
func (s *Selection) CanRetrace(by int) bool { return s.step+by >= 0 && s.step+by < len(s.history) }

// openOn moves an untouched selection to a thread.
func (s *Selection) openOn(thread *engine.Thread) {
	if s.untouched() {
		s.history[0] = spot{thread: keyOf(thread), frame: OwnFrame}
		s.show(s.here())
	}
}

func (s *Selection) record(to spot) {
	const longest = 500
	if to != s.here() {
		s.history = append(s.history[max(0, s.step+2-longest):s.step+1], to)
		s.step = len(s.history) - 1
	}
}

func (s *Selection) goTo(to spot) {
	s.dialogs.Message = ""
	to.address, to.source = s.here().address, visitedLine{}
	s.record(to)
	s.show(to)
}

// SelectFrame selects a frame of any thread, which may be of another snapshot of the same moment.
func (s *Selection) SelectFrame(thread *engine.Thread, frame int) {
	s.goTo(spot{thread: keyOf(thread), frame: frame})
}

// link gives the action of selecting a frame.
func (s *Selection) link(thread *engine.Thread, frame int) func() {
	return func() { s.SelectFrame(thread, frame) }
}

// StepFrame selects another frame of the stack that is showing: the caller, for 1, or the callee, for -1.
func (s *Selection) StepFrame(by int) {
	if index := s.index + by; s.stack != nil && !s.reading.Running() && index >= 0 && index < s.stack.Len() && (by != 0 || s.here().source.line > 0) {
		to := s.here()
		to.frame, to.title = index, ""
		s.goTo(to)
	}
}

// settle notes the frame that was found for the last spot asked for.
func (s *Selection) settle(from unwindStart, index int) {
	s.index = index
	here := &s.history[s.step]
	here.thread, here.from = keyOf(s.thread), from
	if s.stack.Len() > 0 {
		here.frame, here.title, here.callers = index, s.stack.Place(index).Title(), s.stack.Len()-1-index
	}
}
