// Package diagnose says what went wrong in a snapshot: why it crashed, or which threads wait for each other.
// It says only what the snapshot proves, and ties each claim to the frame that shows it.
package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/base/printable"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/capture/target"
	"cairn/engine/internal/debug/program"
	"cairn/engine/internal/image/glibc"
)

// Kind is the sort of a finding.
type Kind string

// The kinds of finding.
const (
	NullDereference   Kind = "null-dereference"
	BadAddress        Kind = "bad-address"
	BadJump           Kind = "bad-jump"
	StackOverflow     Kind = "stack-overflow"
	Assertion         Kind = "assertion"
	UncaughtException Kind = "uncaught-exception"
	HeapCorruption    Kind = "heap-corruption"
	Panic             Kind = "panic"
	DivisionByZero    Kind = "division-by-zero"
	Sanitizer         Kind = "sanitizer"
	OutOfMemory       Kind = "out-of-memory"
	Abort             Kind = "abort"
	Signal            Kind = "signal"
	Deadlock          Kind = "deadlock"
)

// InRecursion is the Cause of a stack overflow that the thread's longest recursion led to.
const InRecursion = "recursion"

// maxMessage is how much of a recovered message is quoted.
const maxMessage = 1000

// Finding is one thing that went wrong.
type Finding struct {
	Kind     Kind
	Claim    string // A sentence without its full stop.
	Message  string // Recovered from the program's memory, so it may be secret.
	Cause    string // What tells it from others of its kind in the same function. It is the same in every run.
	Threads  []Thread
	Evidence []Evidence
}

// Summary is the finding as one sentence, which quotes the message if asked to.
func (f Finding) Summary(withMessage bool) string {
	if f.Message == "" || !withMessage {
		return printable.String(f.Claim) + "."
	}
	return printable.String(f.Claim + `: "` + strings.TrimSpace(f.Message) + `".`)
}

// Evidence is a claim, and the frame that shows it.
type Evidence struct {
	Text   string
	Thread Thread
	Frame  int
}

// Case is a snapshot to be diagnosed. It is safe for concurrent use.
type Case struct {
	Process *target.Process
	Program *program.Program
	Memory  *memory.Space
	Threads []Thread // As in Process.

	threads lazy.Value[*roster]
}

func (c *Case) libc() *glibc.Library { return c.Program.Libc() }

// Crash says why the process got its signal. The first finding is the cause: a fault comes before what its handler then did.
func (c *Case) Crash() []Finding {
	if c.Process.Signal == nil || len(c.Threads) == 0 || c.Threads[0].Len() == 0 {
		return nil
	}
	t := c.Threads[0]
	findings := c.Handled(t)
	own, found := c.ownFault(t)
	if !found {
		own, found = c.abort(t, 0)
		// A handler that only raises or aborts again adds nothing.
		found = found && !slices.ContainsFunc(findings, func(f Finding) bool { return own.Kind == Abort || f.Kind == own.Kind })
	}
	if found {
		findings = append(findings, own)
	} else if len(findings) == 0 || c.sentByAnother(c.Process.Signal) {
		findings = append(findings, c.signal(t, c.Process.Signal, t.Focus()))
	}
	return findings
}

// Handled finds the faults and aborts whose signal handlers a thread is in, the earliest first.
func (c *Case) Handled(t Thread) (findings []Finding) {
	for i := t.Len() - 2; i >= 0; i-- {
		if !t.IsSignal(i) || len(findings) == maxHandled {
			continue
		}
		if finding, found := c.FailureAt(t, i+1); found {
			finding.add(t, max(i-1, 0), "A signal handler then ran")
			findings = append(findings, finding)
		}
	}
	return findings
}

// FailureAt finds whether a frame that a signal interrupted was faulting or aborting.
func (c *Case) FailureAt(t Thread, index int) (Finding, bool) {
	if finding, found := c.inferredFault(t, index); found {
		return finding, true
	}
	return c.abort(t, index)
}

// maxHandled bounds the findings of a handler that faults again and again.
const maxHandled = 3

func newFinding(kind Kind, t Thread, format string, args ...any) Finding {
	return Finding{Kind: kind, Claim: fmt.Sprintf(format, args...), Threads: []Thread{t}}
}

func (f *Finding) add(t Thread, frame int, format string, args ...any) {
	f.Evidence = append(f.Evidence, Evidence{printable.String(fmt.Sprintf(format, args...)), t, frame})
}
