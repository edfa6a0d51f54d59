package engine

import (
	"cmp"
	"errors"

	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/image/module"
	"cairn/engine/unwind"
)

// accessors let the unwinder read a snapshot, and not write to it.
type accessors struct {
	*memory.Space
	snapshot *Snapshot
	images   lazy.Map[*module.Module, *unwind.Image]
}

func (s *Snapshot) newAddressSpace() *unwind.AddressSpace {
	return unwind.New(s.Arch, &accessors{Space: s.memory, snapshot: s})
}

func (a *accessors) FindProcedure(addr Addr) (*unwind.Procedure, error) {
	if method := a.snapshot.methodAt(addr); method != nil {
		return &unwind.Procedure{Name: method.Name, Start: method.Start, End: method.End, States: method.States, Runtime: true}, nil
	}
	m := a.snapshot.modules.At(addr)
	if m == nil {
		return nil, nil
	}
	m.Need()
	if procedure := a.snapshot.goTable(m).Procedure(addr); procedure != nil {
		return procedure, nil
	}
	return a.images.Get(m, func() *unwind.Image { return unwind.NewImage(m.Binary(), m.DebugFile, m.Bias) }).FindProcedure(addr)
}

func (a *accessors) FindMapping(addr Addr) (unwind.Mapping, bool) {
	region := a.RegionAt(addr)
	if region == nil {
		return unwind.Mapping{}, false
	}
	return unwind.Mapping{Start: region.Start, End: region.End, Executable: region.Executable || region.FlagsUnknown, Generated: a.snapshot.isGenerated(addr)}, true
}

func (a *accessors) FindSymbol(addr Addr) (unwind.Symbol, bool) {
	name, offset, found := a.snapshot.program.SymbolAt(addr)
	return unwind.Symbol{Name: name, Start: addr - Addr(offset)}, found
}

// Unwind calls walk with a cursor on the thread's innermost frame, and gives its error.
// The cursor and its copies read the snapshot's files, so they must not be used after walk returns, nor by other goroutines.
func (t *Thread) Unwind(walk func(unwind.Cursor) error) (err error) {
	failure := t.snapshot.read(func() {
		switch {
		case !t.Goroutine:
			err = walk(t.snapshot.space.Start(t.registers))
		case t.Stack().Len() == 0:
			err = errors.New(t.Stack().StoppedEarly)
		default:
			err = walk(t.Stack().cursorAt(0))
		}
	})
	return cmp.Or(failure, err)
}

// UnwindFrom walks the thread's stack from a frame that the user supplies, to see past a damaged one.
// All its frames are marked as guesses. The snapshot and the thread's own Stack stay as they are.
func (t *Thread) UnwindFrom(pc, sp Addr) *Stack {
	stack, err := reading(t.snapshot, func() *Stack {
		cursor := t.snapshot.space.Start(t.registers)
		cursor.AssumeFrame(pc, sp)
		return t.stackFrom(cursor, (*unwind.Cursor).Step)
	})
	if err != nil {
		return &Stack{Thread: t, StoppedEarly: err.Error()}
	}
	for i := range stack.Len() {
		if frame := stack.frames.at(i); !frame.foundBy.IsGuess() {
			frame.foundBy = unwind.ByAssumption
		}
	}
	return stack
}

// Candidate is a frame that may be on a stack: an address behind a call, and the SP that the frame would have.
type Candidate struct {
	*Place
	SP Addr
}

// MaxCandidates is the most that Candidates lists.
const MaxCandidates = 500

// Candidates lists frames for UnwindFrom, innermost first: those above where the walk stopped early, or else above the thread's SP.
// Many are left over from calls that have returned.
func (t *Thread) Candidates() []Candidate {
	stack := t.Stack()
	if stack.Len() == 0 {
		return nil
	}
	candidates, _ := reading(t.snapshot, func() (candidates []Candidate) {
		from := stack.cursorAt(0)
		if stack.StoppedEarly != "" {
			from = stack.cursorAt(stack.hosts.len() - 1)
		}
		for cursor := range from.Candidates() {
			kind := Normal
			if cursor.IsSignalFrame() {
				kind = Signal
			}
			candidates = append(candidates, Candidate{t.snapshot.placesAt(cursor.PC(), kind)[0], cursor.SP()})
			if len(candidates) == MaxCandidates {
				break
			}
		}
		return candidates
	})
	return candidates
}
