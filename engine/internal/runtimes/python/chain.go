package python

import (
	"errors"
	"fmt"

	"cairn/engine/arch"
	"cairn/engine/internal/runtimes/records"
)

var (
	errSwitching = errors.New("it was running, and seems to have been stopped between two frames, with its list of them half changed")
	errBadChain  = errors.New("its list of frames is damaged")
)

// run is the frames that one native call of the interpreter is running, the innermost first.
type run struct {
	anchor arch.Addr // An address within that call's own frame. It is not known before 3.11.
	frames []frame
}

// chain reads the frames of one thread state. A running thread can be stopped between any two of the stores that push or pop one.
type chain struct {
	*reader
	state   records.Record
	running bool
	seen    map[arch.Addr]bool
}

// runs gives the whole frames, the innermost first. With an error, they are those that are certain.
func (h *heap) runs(state arch.Addr, running bool) (runs []run, err error) {
	r := h.reader()
	c := chain{r, r.At(state, "PyThreadState"), running, map[arch.Addr]bool{}}
	switch {
	case r.minor >= 13:
		runs = c.markedRuns()
	case r.minor >= 11:
		runs = c.listedRuns()
	default:
		runs = c.singleRuns()
	}
	switch {
	case r.Err == nil, errors.Is(r.Err, errSwitching):
		return runs, r.Err
	case running && r.minor >= 11: // A link that is not yet written may have led to these.
		return nil, errSwitching
	case errors.Is(r.Err, errBadChain):
		return runs, r.Err
	}
	return runs, fmt.Errorf("its list of frames cannot be read: %w", r.Err)
}

// visit reports whether the walk may go on to a frame.
func (c chain) visit(addr arch.Addr) bool {
	if addr == 0 || addr%word != 0 || c.seen[addr] {
		c.Fail(errBadChain)
	}
	c.seen[addr] = true
	return c.Proceed()
}

// singleRuns is for 3.9 and 3.10, where each frame has a native call of its own, unless it is only being passed an exception.
func (c chain) singleRuns() (runs []run) {
	var next run
	for addr := c.state.Pointer("frame"); addr != 0 && c.visit(addr) && c.expect(addr, kindFrame).class != nil; {
		record := c.frameRecord(addr)
		f := c.frameAt(addr)
		if c.Err != nil {
			break
		}
		next.frames = append(next.frames, f)
		if c.hasCall(record, f) {
			runs, next = append(runs, next), run{}
		}
		addr = record.Pointer("f_back")
	}
	return appendRun(runs, next)
}

func (c chain) hasCall(record records.Record, f frame) bool {
	if c.minor == 9 {
		return record.Flag("f_executing")
	}
	return record.Int("f_state") >= c.constants["FRAME_EXECUTING"] && (record.Int("f_stackdepth") < 0 || !c.isAtYieldFrom(f))
}

func appendRun(runs []run, next run) []run {
	if len(next.frames) == 0 {
		return runs
	}
	return append(runs, next)
}

// add puts a frame into a run, unless it is a marker, or has not got through its prologue. Python's own tracebacks leave those out too.
func (c chain) add(to *run, record records.Record) {
	owner := record.Uint("owner")
	if owner >= ownedByC || c.Err != nil {
		return
	}
	if record.Addr >= c.state.Pointer("datastack_top") && record.Addr < c.state.Pointer("datastack_limit") {
		if !c.running || len(to.frames) > 0 { // Only the innermost can have been popped and not yet unlinked.
			c.Fail(errBadChain)
		}
		return
	}
	f := c.frameAt(record.Addr)
	if c.Err == nil && (f.code.err != nil || owner == ownedByGenerator || f.offset >= f.code.prologue) {
		to.frames = append(to.frames, f)
	}
}

// listedRuns is for 3.11 and 3.12, where each native call has a _PyCFrame with its innermost frame.
func (c chain) listedRuns() (runs []run) {
	first := c.state.Follow("cframe", "_PyCFrame")
	switching := false
	for call := range first.Chain("previous") {
		outer := call.Follow("previous", "_PyCFrame")
		if outer.Addr == 0 || !c.visit(call.Addr) { // The last is the thread state's own.
			break
		}
		next, end, entered := run{anchor: call.Addr}, outer.Pointer("current_frame"), true
		for addr := call.Pointer("current_frame"); addr != end && c.visit(addr); {
			record := c.frameRecord(addr)
			c.add(&next, record)
			entered = c.minor == 11 && record.Flag("is_entry") || record.Uint("owner") >= ownedByC
			addr = record.Pointer("previous")
		}
		if !entered {
			c.Fail(errBadChain)
		}
		if c.running && call.Addr == first.Addr && (c.Err != nil || !isSound(next)) {
			// A call is listed before its frame is, and until then has whatever was on the stack.
			c.Err, next.frames, switching = nil, nil, true
			clear(c.seen)
		}
		runs = appendRun(runs, next)
	}
	if switching {
		c.Fail(errSwitching)
	}
	return runs
}

// isSound reports whether a run's innermost frame has code, and stands in it.
func isSound(r run) bool {
	return len(r.frames) == 0 || r.frames[0].code.err == nil && r.frames[0].offset < r.frames[0].code.size
}

// markedRuns is for 3.13 and later, where a marker on the native stack follows the frames of each call.
func (c chain) markedRuns() (runs []run) {
	var next run
	ended := true
	for addr := c.state.Pointer("current_frame"); addr != 0 && c.visit(addr); {
		record := c.frameRecord(addr)
		c.add(&next, record)
		ended = record.Uint("owner") >= ownedByC
		if ended {
			next.anchor = addr
			runs, next = appendRun(runs, next), run{}
		}
		addr = record.Pointer("previous")
	}
	if !ended {
		c.Fail(errBadChain)
	}
	return appendRun(runs, next)
}
