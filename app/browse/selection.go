package browse

import (
	"slices"

	"cairn/engine"
)

// threadKey finds a thread or goroutine in any snapshot of its process. The zero key is the first thread.
type threadKey struct {
	id        int
	goroutine bool
}

func keyOf(thread *engine.Thread) threadKey { return threadKey{thread.ID, thread.Goroutine} }

func (k threadKey) find(snapshot *engine.Snapshot) *engine.Thread {
	threads := snapshot.Threads()
	if k.goroutine {
		threads, _ = snapshot.Goroutines()
	}
	if at := slices.IndexFunc(threads, func(t *engine.Thread) bool { return t.ID == k.id }); at >= 0 {
		return threads[at]
	}
	return nil
}

// ownFrame asks for the frame that a stack is best opened on.
const ownFrame = -1

// spot is a selection in terms that outlive the snapshot.
type spot struct {
	thread  threadKey
	from    unwindStart
	frame   int         // Or ownFrame.
	title   string      // Of that frame, once it has been seen,
	callers int         // and how many frames lay beyond it.
	address engine.Addr // In the Memory pane. Zero has it follow the frame.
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

// longestHistory is how many selections Back can go through.
const longestHistory = 500

// selection is the thread and frame being looked at, and those looked at before.
type selection struct {
	thread  *engine.Thread
	stack   *engine.Stack // Nil while it is being read.
	index   int
	history []spot
	step    int // Where in history the selection is.
}

func (s *selection) here() spot { return s.history[s.step] }

// awaitsFirstStack reports whether no stack has shown yet, of this snapshot or one before it.
func (s *selection) awaitsFirstStack() bool { return s.thread == nil && s.here().title == "" }

func (s *selection) record(to spot) {
	if to != s.here() {
		s.history = append(s.history[max(0, s.step+2-longestHistory):s.step+1], to)
		s.step = len(s.history) - 1
	}
}

// frameRef is a frame for background work to read.
type frameRef struct {
	stack *engine.Stack
	index int
	style engine.Style
}

func (r frameRef) frame() *engine.Frame { return r.stack.Frame(r.index).Styled(r.style) }

func (s *Session) selected() (frameRef, bool) {
	return frameRef{s.stack, s.index, s.Style}, s.stack != nil && s.stack.Len() > 0
}

// selectFrame selects a frame of any thread.
func (s *Session) selectFrame(thread *engine.Thread, frame int) {
	s.goTo(spot{thread: keyOf(thread), frame: frame, address: s.here().address})
}

// frameLink gives the action of selecting a frame.
func (s *Session) frameLink(thread *engine.Thread, frame int) func() {
	return func() { s.selectFrame(thread, frame) }
}

// StepFrame selects the caller, for 1, or the callee, for -1.
func (s *Session) StepFrame(by int) { s.selectIndex(s.index + by) }

// selectIndex selects another frame of the stack that is showing.
func (s *Session) selectIndex(index int) {
	if s.stack != nil && !s.Lists[Frames].work.running() && index >= 0 && index < s.stack.Len() && index != s.index {
		to := s.here()
		to.frame, to.title = index, ""
		s.goTo(to)
	}
}

func (s *Session) goTo(to spot) {
	s.workspace.Message = ""
	s.record(to)
	s.travel(to)
}

// Retrace goes back, for -1, or forward, for 1, among the selections made.
func (s *Session) Retrace(by int) {
	if step := s.step + by; step >= 0 && step < len(s.history) {
		moved := s.history[step].address != s.here().address
		s.step = step
		s.travel(s.here())
		if moved {
			s.memory = memoryView{}
			s.invalidate(Memory)
		}
	}
}

// travel shows a spot: at once in the stack that is showing, and otherwise when its stack has been read.
func (s *Session) travel(to spot) {
	list := &s.Lists[Frames]
	list.work.stop()
	if s.stack != nil && keyOf(s.thread) == to.thread && s.frames.from == to.from {
		s.arrive(to.in(s.stack))
		return
	}
	for _, pane := range followers {
		s.Lists[pane].work.stop()
	}
	snapshot := s.snapshot
	reading := s.crew.start(&list.work, "Reading the stack", func(*task) func() {
		to, thread := to, to.thread.find(snapshot)
		if thread == nil {
			to, thread = spot{frame: ownFrame}, firstThread(snapshot)
		}
		stack := thread.Stack()
		if to.from != (unwindStart{}) {
			stack = thread.UnwindFrom(to.from.pc, to.from.sp)
		}
		frames, index := foldFrames(thread, stack, to.from), to.in(stack)
		return func() {
			s.thread, s.stack, s.frames, list.Top = thread, stack, frames, 0
			if gone := s.here().thread; gone != keyOf(thread) && gone != (threadKey{}) {
				s.workspace.Message = "The selected thread is not in this snapshot."
			}
			s.arrive(index)
			s.survey()
		}
	})
	// No pane may go on showing the thread that was selected before.
	blank := func(row Row) {
		list.showRows(row)
		s.stack, list.Caption = nil, ""
		s.invalidate(followers...)
		s.showCensus()
	}
	reading.onSlow = func() { blank(note(Dim, reading.label+"…")) }
	reading.onStopped = func() { blank(cancelled(func() { s.travel(to) })) }
}

func firstThread(snapshot *engine.Snapshot) *engine.Thread {
	if snapshot.Crash != nil {
		return snapshot.Crash.Thread
	}
	return snapshot.Threads()[0]
}

func (s *Session) arrive(index int) {
	s.index, s.sources.detour = index, nil
	here := &s.history[s.step]
	here.thread, here.from = keyOf(s.thread), s.frames.from
	if s.stack.Len() > 0 {
		here.frame, here.title, here.callers = index, s.stack.Place(index).Title(), s.stack.Len()-1-index
	}
	s.frames.unfoldAround(index)
	s.showFrames()
	s.Lists[Frames].point(s.frames.rowOf(index), Nearest)
	s.pointAtThread()
	s.pointAtBox()
	s.invalidate(followers...)
	s.stale[Memory] = s.stale[Memory] || s.showsStack()
	s.stale[Modules] = s.stale[Modules] || !s.Shows(Modules) // Browsing reads more of them.
	for _, pane := range []Pane{Memory, Graph, Search, Modules} {
		if s.stale[pane] {
			s.invalidate(pane)
		}
	}
}
