// Package diagnose says what went wrong in a snapshot: why it crashed, or which threads wait for each other.
// It says only what the snapshot proves, and ties each claim to the frame that shows it.
package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"cairn/engine/arch"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/base/printable"
	"cairn/engine/internal/heap"
	"cairn/engine/internal/image/glibc"
	"cairn/engine/internal/stack"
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
	UseAfterFree      Kind = "use-after-free"
	Panic             Kind = "panic"
	DivisionByZero    Kind = "division-by-zero"
	Sanitizer         Kind = "sanitizer"
	OutOfMemory       Kind = "out-of-memory"
	Abort             Kind = "abort"
	Signal            Kind = "signal"
	Deadlock          Kind = "deadlock"
	Stuck             Kind = "stuck"
)

// InRecursion is the Cause of a stack overflow that the thread's longest recursion led to.
const InRecursion = "recursion"

// MaxMessage is how much of a recovered message is quoted.
const MaxMessage = 4096

// How many characters of a claim, and of what it quotes, a summary has. That keeps it to a few lines.
const maxClaim, maxQuoted = 400, 240

// Finding is one thing that went wrong.
type Finding struct {
	Kind     Kind
	Claim    string // A sentence without its full stop.
	Message  string // Recovered from the program's memory, so it may be secret.
	Values   string // Likewise: the members of an exception.
	Cause    string // What tells it from others of its kind in the same function. It is the same in every run.
	Threads  []*stack.Thread
	Evidence []Evidence
	Fatal    bool // A runtime ended the program for this, so the signal that it did that with is no news.
}

// Summary is the finding as one sentence, which quotes the message if asked to.
func (f Finding) Summary(withMessage bool) string {
	summary := shortened(f.Claim, maxClaim)
	if f.Message != "" && withMessage {
		summary += `: "` + shortened(strings.TrimSpace(f.Message), maxQuoted) + `"`
	}
	if f.Values != "" && withMessage {
		summary += ", with " + shortened(f.Values, maxQuoted/2)
	}
	return summary + "."
}

// Unabridged is the message, if the summary has only some of it.
func (f Finding) Unabridged() string {
	if whole := printable.String(strings.TrimSpace(f.Message)); utf8.RuneCountInString(whole) > maxQuoted {
		return whole
	}
	return ""
}

// shortened makes a text printable, and leaves out its middle if it is too long: the end often has the cause.
func shortened(text string, most int) string {
	runes := []rune(printable.String(text))
	if len(runes) <= most {
		return string(runes)
	}
	return string(runes[:most*2/3]) + " … " + string(runes[len(runes)-most/3:])
}

// Evidence is a claim, and the frame that shows it.
type Evidence struct {
	Text   string
	Thread *stack.Thread
	Frame  int
	Block  arch.Addr // The place in the heap that it is about, or 0.
}

// Case is a snapshot to be diagnosed. It is safe for concurrent use.
type Case struct {
	*stack.Target
	Blocks *heap.Reader

	threads lazy.Value[*threadTable]
	holders lazy.Map[arch.Addr, []holding] // Of locks that record no owner.
	blamed  lazy.Value[int]
}

func (c *Case) libc() *glibc.Library { return c.Program.Libc() }

// Explainer is the part of a stack.Runtime that has findings of its own.
type Explainer interface {
	Findings(*Case) []Finding
}

// Handler is the part of a stack.Runtime whose code faults on purpose.
type Handler interface {
	// Expects reports whether a fault in a frame that a signal interrupted is one that the runtime is going to mend.
	Expects(t *stack.Thread, interrupted int) bool
}

// Findings says what went wrong, the cause first. It reads the crashed thread's stack, and those of any deadlock.
func (c *Case) Findings() (found []Finding) {
	for explainer := range stack.Having[Explainer](c.Target) {
		found = append(found, explainer.Findings(c)...)
	}
	switch {
	case slices.ContainsFunc(found, func(f Finding) bool { return f.Fatal }):
	case c.Process.Signal != nil:
		found = append(found, c.crash()...)
	default:
		// A crash handler that hangs leaves a live process.
		found = append(found, slices.Concat(stack.Gather(c.Target, c.Threads, c.handled)...)...)
	}
	for i := range found {
		c.consultHeap(&found[i])
		found[i].nameScript()
	}
	// A hung program is often ended by a watchdog, whose signal or abort is then the lesser news.
	if len(found) > 0 && slices.Contains([]Kind{Signal, Abort, Assertion, Panic, Deadlock}, found[0].Kind) {
		return append(c.hangs(), found...)
	}
	return append(found, c.hangs()...)
}

// crash says why the process got its signal. The first finding is the cause: a fault comes before what its handler then did.
func (c *Case) crash() []Finding {
	if len(c.Threads) == 0 || c.Threads[0].Len() == 0 {
		return nil
	}
	t := c.Threads[0]
	findings := c.handled(t)
	own, found := c.ownFault(t)
	if !found {
		own, found = c.abort(t, 0)
		// A handler that only raises or aborts again adds nothing.
		found = found && !slices.ContainsFunc(findings, func(f Finding) bool { return own.Kind == Abort || f.Kind == own.Kind })
	}
	if !found && len(findings) == 0 {
		own, found = c.breakpoint(t)
	}
	if found {
		findings = append(findings, own)
	} else if len(findings) == 0 || c.SentByAnother(c.Process.Signal) {
		findings = append(findings, c.Signalled(t, c.Process.Signal, c.focus(t)))
	}
	return findings
}

func (c *Case) focus(t *stack.Thread) int { return t.Stack().Focus(c.Interrupted(t.Stack())) }

// Interrupted gives the index of the frame that the crashed thread's handler interrupted, or 0.
func (c *Case) Interrupted(s *stack.Stack) int {
	if !s.Thread.Crashed || s.Len() == 0 || s != s.Thread.Stack() {
		return 0
	}
	for i := min(s.Len()-1, stack.MaxHandlerFrames) - 1; i >= 0; i-- {
		if s.Place(i).Kind != stack.Signal {
			continue
		}
		if _, failed := c.failureAt(s.Thread, i+1); failed {
			return i + 1
		}
	}
	return 0
}

// handled finds the faults and aborts whose signal handlers a thread is in, the earliest first.
func (c *Case) handled(t *stack.Thread) (findings []Finding) {
	for i := t.Len() - 2; i >= 0; i-- {
		if t.Stack().Place(i).Kind != stack.Signal || len(findings) == maxHandled {
			continue
		}
		if finding, found := c.failureAt(t, i+1); found {
			finding.Add(t, max(i-1, 0), "A signal handler then ran")
			findings = append(findings, finding)
		}
	}
	return findings
}

// failureAt finds whether a frame that a signal interrupted was faulting or aborting.
func (c *Case) failureAt(t *stack.Thread, index int) (Finding, bool) {
	for handler := range stack.Having[Handler](c.Target) {
		if handler.Expects(t, index) {
			return Finding{}, false
		}
	}
	if finding, found := c.inferredFault(t, index); found {
		return finding, true
	}
	return c.abort(t, index)
}

// maxHandled bounds the findings of a handler that faults again and again.
const maxHandled = 3

// NewFinding starts a finding about one thread.
func NewFinding(kind Kind, t *stack.Thread, format string, args ...any) Finding {
	return Finding{Kind: kind, Claim: fmt.Sprintf(format, args...), Threads: []*stack.Thread{t}}
}

// Add adds evidence.
func (f *Finding) Add(t *stack.Thread, frame int, format string, args ...any) {
	f.Evidence = append(f.Evidence, Evidence{Text: printable.String(fmt.Sprintf(format, args...)), Thread: t, Frame: frame})
}
