package python

import (
	"cmp"
	"encoding/binary"

	"cairn/engine/arch"
	"cairn/engine/internal/stack"
	"cairn/engine/unwind"
)

// Expand is for stack.Expander. A run of frames goes before the native frame in which its anchor lies.
func (p *Runtime) Expand(t *stack.Thread) func(*stack.Place, unwind.Cursor) []stack.Logical {
	runs := p.runsOf(t)
	if len(runs) == 0 {
		return nil
	}
	space := p.target.Memory
	var start arch.Addr // Of the frames since the last signal's, whose handler may have had a stack of its own.
	return func(_ *stack.Place, cursor unwind.Cursor) (frames []stack.Logical) {
		if len(runs) == 0 || cursor.IsSignalFrame() {
			start = 0
			return nil
		}
		start = cmp.Or(start, cursor.SP())
		end, _ := cursor.CFA()
		for len(runs) > 0 && start <= runs[0].anchor && runs[0].anchor < end && space.RegionAt(runs[0].anchor) == space.RegionAt(end-1) {
			frames = append(frames, p.logical(runs[0].frames)...)
			runs = runs[1:]
		}
		return frames
	}
}

// Rest is for stack.Finisher.
func (p *Runtime) Rest(s *stack.Stack) (rest []stack.Logical) {
	runs, placed := p.runsOf(s.Thread), 0
	for i := 0; len(runs) > 0 && i < s.Len(); i++ {
		if s.Place(i).Language == language {
			placed++
		}
	}
	for _, r := range runs {
		if placed <= 0 {
			rest = append(rest, p.logical(r.frames)...)
		}
		placed -= len(r.frames)
	}
	return rest
}

func (p *Runtime) logical(frames []frame) []stack.Logical {
	all, h := make([]stack.Logical, len(frames)), p.interpreter().heap
	for i, f := range frames {
		all[i] = stack.Logical{Site: f.site(), Scope: &scope{h, f}}
	}
	return all
}

// anchor finds the native calls of the runs of 3.9 and 3.10, which record none, by counting those of the interpreter's loop.
func (p *Runtime) anchor(t *stack.Thread, runs []run) {
	if len(runs) == 0 {
		return
	}
	var calls []arch.Addr
	unsettled := false // The innermost is at work itself, so it may not have pushed its frame, or may have popped it.
	cursor := t.Start()
	for depth, err := 0, error(nil); err == nil && depth < stack.MaxFrames; depth, err = depth+1, cursor.Step() {
		if p.isInLoop(&cursor) {
			unsettled = unsettled || calls == nil && depth <= 1
			calls = append(calls, cursor.SP())
		}
	}
	// Else the calls that are too many are at the outer end: those of the stack that a greenlet began on.
	if unsettled && len(calls) > len(runs) {
		calls = calls[1:]
	}
	for i := range min(len(runs), len(calls)) {
		runs[i].anchor = calls[i]
	}
}

// isInLoop reports whether a frame is _PyEval_EvalFrameDefault's. The part of that which gcc moves away has no symbol once stripped,
// and is known by the many branches that lead there.
func (p *Runtime) isInLoop(cursor *unwind.Cursor) bool {
	const manyBranches = 16
	in, pc := p.interpreter(), cursor.PC().Within()
	if in.evalStart <= pc && pc < in.evalEnd {
		return true
	}
	if !p.target.Arch.X86 || pc < in.module.Start || pc >= in.module.End {
		return false
	}
	procedure, err := cursor.Procedure()
	return err == nil && p.cold.Get(procedure.Start, func() bool {
		code, _ := p.target.Memory.Bytes(in.evalStart, uint64(in.evalEnd-in.evalStart))
		branches := 0
		for i := 0; i+6 <= len(code); i++ {
			if code[i] != 0x0f || code[i+1]&0xf0 != 0x80 { // jcc rel32
				continue
			}
			if to := in.evalStart.Add(int64(i+6) + int64(int32(binary.LittleEndian.Uint32(code[i+2:])))); procedure.Start <= to && to < procedure.End {
				branches++
			}
		}
		return branches >= manyBranches
	})
}
