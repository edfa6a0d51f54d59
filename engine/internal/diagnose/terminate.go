package diagnose

import (
	"fmt"
	"strings"

	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/stack"
)

// terminators are parts of the names of the functions by which the C++ runtime ends a program.
var terminators = []string{
	"std::terminate", "__terminate", "terminate_handler", "_call_terminate", "__cxa_throw", "__cxa_rethrow", "__cxa_pure_virtual",
	"__cxa_deleted_virtual", "__cxa_call_unexpected", "__gxx_personality",
}

// terminated explains an end by the C++ runtime. That the thread holds an exception proves nothing: it may be handling it,
// or be on the way to its handler. Only what called std::terminate tells.
func (c *Case) terminated(a aborting) (Finding, bool) {
	at, found := terminateFrame(a)
	if !found {
		return Finding{}, false
	}
	own := OwnFrame(a.Thread, at)
	where := "library code"
	if !a.Frame(own).Library {
		where = Where(a.Frame(own))
	}
	has := func(texts ...string) bool {
		_, found := within(a.Thread, at, texts...)
		return found
	}
	thrower, throwing := within(a.Thread, at, "__cxa_throw", "__cxa_rethrow", "rethrow_exception")
	barred := has("_call_terminate", "__gxx_personality", "__cxa_call_unexpected")
	if !barred && has("_Unwind_") { // The unwinder itself gave up.
		return Finding{}, false
	}
	thrown, holds := c.exception(a.Thread, at, throwing || barred)
	class := briefName(thrown.class)
	origin := "beneath " + where
	if throwing && thrower+1 < a.Len() && (own <= thrower+1 || a.Frame(own-1).Function != "") {
		origin = "in " + culprit(a.Thread, thrower+1)
	}
	verb := "thrown"
	if has("rethrow") {
		verb = "rethrown"
	}
	finding := NewFinding(Abort, a.Thread, "%s called std::terminate", where)
	switch {
	case has("__cxa_pure_virtual"):
		finding.Claim, finding.Cause = "A pure virtual function was called in "+where, "pure virtual"
	case has("__cxa_deleted_virtual"):
		finding.Claim, finding.Cause = "A deleted virtual function was called in "+where, "deleted virtual"
	case holds && barred:
		finding = NewFinding(UncaughtException, a.Thread, "The %s %s %s reached a function that may not throw", class, verb, origin)
	case holds && throwing:
		finding = NewFinding(UncaughtException, a.Thread, "Nothing caught the %s %s %s", class, verb, origin)
	case has("thread::~thread", "thread::operator="):
		finding.Claim, finding.Cause = "A std::thread that was still joinable was destroyed or replaced in "+where, "joinable thread"
	case throwing || barred:
		finding.Claim, finding.Cause = "The C++ runtime called std::terminate on a throw "+origin, "throw"
	case holds:
		finding.Claim, finding.Cause = fmt.Sprintf("%s while it was handling a %s", finding.Claim, class), "terminate"
	default:
		finding.Cause = "terminate"
	}
	if finding.Kind == UncaughtException {
		finding.Message, finding.Values = c.members(thrown, a.Frame(own))
		finding.Cause = thrown.class
		if finding.Message == thrown.class {
			finding.Message = ""
		}
		if thrown.isOutOfMemory() {
			finding.Kind, finding.Claim = OutOfMemory, fmt.Sprintf("Memory ran out in %s%s, and nothing caught the %s", where, requested(a, own), class)
		}
	}
	finding.Add(a.Thread, own, "%s led to it", where)
	if own > at {
		finding.Add(a.Thread, own-1, "It called %s", a.Frame(own-1).Title())
	}
	return finding, true
}

func (e thrown) isOutOfMemory() bool {
	_, failed := e.bases["std::bad_alloc"]
	_, absurd := e.bases["std::bad_array_new_length"]
	return failed && !absurd
}

// requested says how much operator new was asked for, where the code shows it.
func requested(a aborting, own int) string {
	for i := own - 1; i > a.call; i-- {
		if frame := a.Frame(i); strings.HasPrefix(frame.Function, "operator new") {
			if size, known := passedTo(frame, 0); known {
				return fmt.Sprintf(", which asked for %v", memory.Size(size))
			}
		}
	}
	return ""
}

// terminateFrame finds where the C++ runtime began to end the program. A handler of the program's own may stand before it.
func terminateFrame(a aborting) (index int, found bool) {
	for i := a.start; i < min(a.Len(), a.start+MaxPlumbing) && a.Frame(i).Kind != stack.Signal; i++ {
		if frame := a.Frame(i); frame.Library && containsAny(frame.Function, terminators) {
			return i, true
		}
	}
	return 0, false
}
