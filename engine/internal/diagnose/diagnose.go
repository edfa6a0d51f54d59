// Package diagnose says what went wrong in a snapshot: why it crashed, or which threads wait for each other.
// It says only what the snapshot proves, and ties each claim to the frame that shows it.
package diagnose

import (
	"fmt"
	"iter"
	"path"
	"slices"
	"strconv"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/instruction"
	"cairn/engine/internal/lazy"
	"cairn/engine/internal/memory"
	"cairn/engine/internal/module"
	"cairn/engine/internal/printable"
	"cairn/engine/internal/program"
	"cairn/engine/internal/target"
	"cairn/engine/internal/value"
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
	Abort             Kind = "abort"
	Signal            Kind = "signal"
	Deadlock          Kind = "deadlock"
)

// maxMessage is how much of a recovered message is quoted.
const maxMessage = 1000

// Finding is one thing that went wrong.
type Finding struct {
	Kind     Kind
	Claim    string // A sentence without its full stop.
	Message  string // Recovered from the program's memory, so it may be secret.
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

// Thread is a thread whose stack is read when first asked for.
type Thread interface {
	ID() int
	Registers() arch.Registers
	Len() int
	Frame(index int) Frame
	// IsSignal reports whether a frame is the trampoline of a signal.
	IsSignal(index int) bool
	// Focus is the index of the program's own frame.
	Focus() int
	// Recursion gives the longest run of repeating frames, if there is one.
	Recursion() (start, period, repeats int)
}

// Frame is a frame's place, and a way to its state.
type Frame struct {
	Function, Title, File string
	Line                  int
	PC                    arch.PC
	SP, CFA               arch.Addr
	Module                *module.Module
	Library, Guessed      bool
	State
}

// State is what a frame holds.
type State interface {
	Register(arch.Reg) (uint64, error)
	// Variables yields the parameters and locals, innermost first, of the frame and of those that it is inlined into.
	Variables() iter.Seq2[string, value.Value]
	// Global gives the variable whose symbol covers addr, with its type where that is known.
	Global(addr arch.Addr) (name string, v value.Value, found bool)
	// Instructions decodes the frame's function.
	Instructions() []instruction.Instruction
}

// where names a frame for a sentence.
func (f Frame) where() string {
	var notes []string
	if f.File != "" {
		notes = append(notes, path.Base(f.File)+":"+strconv.Itoa(f.Line))
	}
	if f.Guessed {
		notes = append(notes, "a guess")
	}
	if notes == nil {
		return f.Title
	}
	return f.Title + " (" + strings.Join(notes, ", ") + ")"
}

// Case is a snapshot to be diagnosed. It is safe for concurrent use.
type Case struct {
	Process *target.Process
	Program *program.Program
	Memory  *memory.Space
	Threads []Thread // The crashed one first.
	// SyscallName names a system call by its number.
	SyscallName func(number int) string

	byID lazy.Value[map[int]Thread]
}

func (c *Case) thread(id uint64) Thread {
	return c.byID.Get(func() map[int]Thread {
		byID := make(map[int]Thread, len(c.Threads))
		for _, t := range c.Threads {
			byID[t.ID()] = t
		}
		return byID
	})[int(id)]
}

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
		found = found && !slices.ContainsFunc(findings, func(f Finding) bool { return own.Kind == Abort || f.Message == own.Message })
	}
	if found {
		findings = append(findings, own)
	} else if len(findings) == 0 || c.sentByAnother() {
		findings = append(findings, c.signal(t))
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

// Panicked is the finding for a goroutine that panicked.
func (c *Case) Panicked(t Thread, message string) Finding {
	finding := newFinding(Panic, t, "Goroutine %d panicked", t.ID())
	if finding.Message = message; t.Len() > 0 {
		finding.Claim += " in " + t.Frame(t.Focus()).where()
		finding.add(t, t.Focus(), "%s led to it", t.Frame(t.Focus()).where())
	}
	return finding
}

// maxHandled bounds the findings of a handler that faults again and again.
const maxHandled = 3

func newFinding(kind Kind, t Thread, format string, args ...any) Finding {
	return Finding{Kind: kind, Claim: fmt.Sprintf(format, args...), Threads: []Thread{t}}
}

func (f *Finding) add(t Thread, frame int, format string, args ...any) {
	f.Evidence = append(f.Evidence, Evidence{printable.String(fmt.Sprintf(format, args...)), t, frame})
}

// ownFrame finds the first frame from start on that is the program's own, or else start.
// A library that is linked in shows as frames with no source, beneath one of the same module that has it.
func ownFrame(t Thread, start int) int {
	first := -1
	for i := start; i < min(t.Len(), start+maxPlumbing) && !t.IsSignal(i); i++ {
		frame := t.Frame(i)
		if frame.Library {
			continue
		} else if first < 0 {
			first = i
		}
		if frame.Module != t.Frame(first).Module || frame.Module == nil {
			break
		} else if frame.File != "" {
			return i
		}
	}
	return max(first, start)
}

// maxPlumbing is how many frames of a library are looked through.
const maxPlumbing = 64

// plumbing yields the library's frames from start on, up to the program's own or a signal's.
func plumbing(t Thread, start int) iter.Seq2[int, Frame] {
	return func(yield func(int, Frame) bool) {
		for i, own := start, ownFrame(t, start); i < min(t.Len(), start+maxPlumbing); i++ {
			if frame := t.Frame(i); t.IsSignal(i) || (i >= own && !frame.Library && frame.Function != "") || !yield(i, frame) {
				return
			}
		}
	}
}

// within finds the outermost of the library's frames from start on whose name contains one of some texts.
func within(t Thread, start int, texts ...string) (index int, found bool) {
	for i, frame := range plumbing(t, start) {
		for _, text := range texts {
			if strings.Contains(frame.Function, text) {
				index, found = i, true
			}
		}
	}
	return index, found
}
