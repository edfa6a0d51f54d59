package diagnose

import (
	"cmp"
	"path"
	"strings"
	"syscall"

	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/image/glibc"
	"cairn/engine/internal/stack"
)

// aborting is a thread that is ending the program, from one frame on.
type aborting struct {
	*stack.Thread
	start  int
	call   int // The frame of abort, or -1.
	own    int
	caller string // The program's own frame, for a sentence.
}

// abort explains a call of abort that is in progress from a frame on.
func (c *Case) abort(t *stack.Thread, start int) (Finding, bool) {
	a := aborting{Thread: t, start: start, call: -1, own: OwnFrame(t, start), caller: "library code"}
	for i, frame := range plumbing(t, start) {
		if a.call < 0 && isAbort(frame) {
			a.call = i
		}
	}
	signal := c.Process.Signal
	raised := start == 0 && signal != nil && signal.Number == syscall.SIGABRT && signal.HasSender() && c.isSelf(signal.Sender)
	_, panicked := within(t, start, rustPanicking...)
	if a.call < 0 && !raised && !panicked {
		return Finding{}, false
	}
	if !t.Frame(a.own).Library {
		a.caller = Where(t.Frame(a.own))
	}
	for _, cause := range []func(aborting) (Finding, bool){c.rustPanic, c.rustOutOfMemory, c.sanitizer, c.libraryAbort, c.terminated, c.said} {
		if finding, found := cause(a); found {
			return a.withEvidence(finding), true
		}
	}
	finding := NewFinding(Abort, t, "%s called abort", a.caller)
	if a.call < 0 {
		finding.Claim = "The program sent itself SIGABRT, which arrived in " + a.caller
	} else if callee := t.Frame(max(a.own-1, a.call)); a.own > a.call+1 && !isAbort(callee) && !callee.Machinery {
		finding.Claim, finding.Cause = title(callee)+" aborted the program when "+a.caller+" called it", callee.Function
	}
	return a.withEvidence(finding), true
}

// said explains an abort by the last words of the function that called it.
func (c *Case) said(a aborting) (Finding, bool) { return c.byLastWords(a.Thread, a.start) }

func isAbort(f stack.Frame) bool {
	name := strings.TrimSuffix(names.Own(f.Function), ".cold")
	return name == "abort" || name == "__GI_abort" || name == "__interceptor_abort"
}

func (a aborting) withEvidence(finding Finding) Finding {
	if len(finding.Evidence) > 0 {
		return finding
	}
	finding.Add(a.Thread, a.own, "%s led to it", a.caller)
	if a.own > a.start && !a.Frame(a.own-1).Machinery {
		finding.Add(a.Thread, a.own-1, "It called %s", a.Frame(a.own-1).Title())
	}
	return finding
}

// libraryAbort explains a failed assertion, or an abort of the C library's own.
func (c *Case) libraryAbort(a aborting) (Finding, bool) {
	handler, asserted := within(a.Thread, a.start, "__assert", "__libc_assert_fail")
	message := c.abortMessage(a)
	failed, isAssertion := glibc.ParseAssertion(message)
	var finding Finding
	switch heap, mayBePointer := glibc.HeapComplaint(message); {
	case heap && mayBePointer:
		finding = NewFinding(HeapCorruption, a.Thread, "The allocator found a bad pointer or a corrupt heap when %s called it", a.caller)
	case heap:
		finding = NewFinding(HeapCorruption, a.Thread, "The heap is corrupt, as the allocator found when %s called it", a.caller)
	case asserted && handler+1 < a.Len():
		finding = NewFinding(Assertion, a.Thread, "An assertion failed in %s", culprit(a.Thread, handler+1))
		if isAssertion {
			message = failed.Condition
		}
	case asserted || isAssertion:
		finding = NewFinding(Assertion, a.Thread, "An assertion failed beneath %s", a.caller)
	case strings.HasPrefix(message, "*** stack smashing"):
		finding = NewFinding(Abort, a.Thread, "The stack protector found that a buffer on the stack of %s was overrun", a.caller)
	case strings.HasPrefix(message, "*** buffer overflow"):
		finding = NewFinding(Abort, a.Thread, "A fortified call in %s would have overrun its buffer", a.caller)
	case message != "":
		finding = NewFinding(Abort, a.Thread, "The C library aborted the program in %s", a.caller)
	default:
		return finding, false
	}
	finding.Message, finding.Cause = message, message
	return finding, true
}

// abortMessage gives what glibc printed for this very abort. It keeps only its last message, which may be
// another thread's, or that of an earlier abort which the program survived.
func (c *Case) abortMessage(a aborting) string {
	if a.call < 0 || a.call+1 >= a.Len() {
		return ""
	}
	_, terminating := within(a.Thread, a.start, terminators...)
	printer := a.Frame(a.call + 1)
	if isAbort(printer) && a.call+2 < a.Len() { // A sanitizer stands in between.
		printer = a.Frame(a.call + 2)
	}
	if terminating || !printer.Library || printer.Module != a.Frame(a.call).Module || strings.Contains(printer.Function, "::") {
		return ""
	}
	message := c.libc().AbortMessage(MaxMessage)
	failed, isAssertion := glibc.ParseAssertion(message)
	heap, _ := glibc.HeapComplaint(message)
	handler, asserted := within(a.Thread, a.start, "__assert")
	_, checking := within(a.Thread, a.start, "__stack_chk_fail", "__fortify_fail", "__chk_fail")
	switch {
	case checking != strings.HasPrefix(message, "*** ") && (checking || heap || asserted):
		return ""
	case asserted && heap && handler+1 == a.own:
		return ""
	case isAssertion && !heap && (!asserted || !madeAssertion(a.Frame(min(handler+1, a.Len()-1)), failed)):
		return ""
	}
	return message
}

// madeAssertion reports whether an assertion may be a frame's. Compilers merge calls, so either its line or its function will do.
func madeAssertion(f stack.Frame, failed glibc.Assertion) bool {
	name, _, _ := strings.Cut(names.Template(names.Own(f.Function)), ".")
	sameLine := f.Line == failed.Line && path.Base(f.File) == path.Base(failed.File)
	return f.File == "" || sameLine || strings.Contains(cmp.Or(failed.Function, name), name)
}
