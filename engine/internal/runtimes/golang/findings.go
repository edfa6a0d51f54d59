package golang

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/target"
	"cairn/engine/internal/diagnose"
	"cairn/engine/internal/stack"
)

// checks begin the messages of the checks that Go makes itself.
var checks = []string{
	"runtime error: index out of range", "runtime error: slice bounds out of range", "runtime error: invalid memory address",
	"runtime error: integer divide by zero", "interface conversion", "assignment to entry in nil map",
}

// Findings is for diagnose.Explainer.
func (r *Runtime) Findings(c *diagnose.Case) []diagnose.Finding {
	if c.Process.Signal == nil || r.module() == nil {
		return nil
	}
	finding, found := explainer{r, c}.failure()
	if !found {
		return nil
	}
	finding.Fatal = true
	return []diagnose.Finding{finding}
}

type explainer struct {
	runtime *Runtime
	*diagnose.Case
}

// failure explains the panic, the fatal error or the signal for which the runtime is ending the program.
// The runtime passes a signal from thread to thread to have each print its stack, so the last to get it need not be the one that failed.
func (c explainer) failure() (diagnose.Finding, bool) {
	for _, t := range c.Threads {
		closure := -1
		for i := range min(t.Len(), diagnose.MaxPlumbing) {
			switch t.Frame(i).Function {
			case "runtime.fatalpanic":
				return c.panicked(t, i), true
			case "runtime.throw", "runtime.fatal":
				return c.fatal(t, i), true
			case "runtime.fatalthrow.func1":
				closure = i
			}
		}
		if closure >= 0 { // Where goroutines cannot be read, the stack ends where it left the goroutine's.
			return c.fatal(t, closure), true
		}
	}
	return c.signal()
}

// signal finds a signal that was sent to the program, and that the runtime's handler answered with a SIGABRT of its own.
func (c explainer) signal() (diagnose.Finding, bool) {
	if c.SentByAnother(c.Process.Signal) {
		return diagnose.Finding{}, false
	}
	for _, t := range c.Threads {
		for i := 1; i < min(t.Len(), diagnose.MaxPlumbing); i++ {
			if t.Stack().Place(i).Kind != stack.Signal || !strings.HasPrefix(t.Frame(i-1).Function, "runtime.sigtramp") {
				continue
			}
			// The runtime and abort signal single threads, and others the whole process.
			if signal := c.handledSignal(t.Frame(i)); signal.HasSender() && (c.SentByAnother(signal) || signal.Code != target.SentToThread) {
				return c.Signalled(t, signal, diagnose.OwnFrame(t, min(i+1, t.Len()-1))), true
			}
		}
	}
	return diagnose.Finding{}, false
}

// handledSignal reads the siginfo_t in a trampoline's frame. It is there only if the handler asked for it, as Go's does.
func (c explainer) handledSignal(trampoline stack.Frame) *target.Signal {
	data, _ := c.Memory.Bytes(trampoline.SP.Add(c.Memory.Arch.SignalInfo), 24)
	signal := target.ParseSignal(data, c.Memory.Arch)
	signal.HasInfo = unix.SignalName(signal.Number) != ""
	return signal
}

// failing gives what to blame for a failure in a thread: its goroutine, whose frames are the same, or else itself.
func (c explainer) failing(t *stack.Thread) (culprit *stack.Thread, subject string) {
	goroutines, _ := c.AllTasks()
	for _, g := range goroutines {
		if g.Task.Host == t && g.Len() == t.Len() {
			return g, "Goroutine " + strconv.Itoa(g.ID)
		}
	}
	return t, "Thread " + strconv.Itoa(t.ID)
}

func (c explainer) panicked(t *stack.Thread, at int) diagnose.Finding {
	culprit, subject := c.failing(t)
	own := diagnose.OwnFrame(t, at)
	finding := diagnose.NewFinding(diagnose.Panic, culprit, "%s panicked%s", subject, diagnose.InOwnFrame(t, at))
	var addr arch.Addr
	if g := c.runtime.goroutineOf(t); g != nil {
		finding.Message, addr = c.runtime.panicMessage(g)
	}
	finding.Cause = c.PanicCause(finding.Message, addr, t.Frame(own), checks)
	finding.Add(culprit, own, "%s led to it", diagnose.Where(t.Frame(own)))
	return finding
}

func (c explainer) fatal(t *stack.Thread, at int) diagnose.Finding {
	culprit, _ := c.failing(t)
	own, where, message := diagnose.OwnFrame(t, at), diagnose.InOwnFrame(t, at), c.fatalMessage(t.Frame(at))
	finding := diagnose.NewFinding(diagnose.Panic, culprit, "Go's runtime met a fatal error%s", where)
	switch {
	case strings.HasSuffix(message, "deadlock!"):
		finding = c.deadlock(culprit)
	case message == "stack overflow":
		finding = diagnose.Overflowed(culprit, at)
		finding.Add(culprit, at, "Go's runtime refused to let the stack grow")
		finding.NameRecursion(culprit, diagnose.OwnFrame(culprit, at))
		return finding
	case strings.Contains(message, "out of memory"), strings.Contains(message, "cannot allocate memory"):
		finding = diagnose.NewFinding(diagnose.OutOfMemory, culprit, "Go's runtime ran out of memory%s", where)
	}
	finding.Message, finding.Cause = message, message
	finding.Add(culprit, own, "%s led to it", diagnose.Where(t.Frame(own)))
	return finding
}

// deadlock names where the program's own goroutines sleep. The thread that noticed is running none of them.
func (c explainer) deadlock(noticed *stack.Thread) diagnose.Finding {
	const mostNamed = 8
	finding := diagnose.Finding{Kind: diagnose.Deadlock, Claim: "Deadlock: Go's runtime found no goroutine that can run"}
	var places []string
	goroutines, _ := c.AllTasks()
	for _, g := range goroutines {
		own, found := g.Stack().OwnFrame(0)
		if !found || g.Task.Runtime != name || slices.Contains(places, diagnose.Where(g.Frame(own))) {
			continue
		}
		places, finding.Threads = append(places, diagnose.Where(g.Frame(own))), append(finding.Threads, g)
		finding.Add(g, own, "Goroutine %d waits in %s", g.ID, diagnose.Call(g, 0))
		if len(places) == mostNamed {
			break
		}
	}
	if len(places) == 0 {
		finding.Threads = []*stack.Thread{noticed}
	} else {
		finding.Claim += ", and goroutine " + strconv.Itoa(finding.Threads[0].ID) + " waits in " + places[0]
	}
	return finding
}

// fatalMessage reads the argument of throw or fatal, which the debug information has lost by now. It is still in their frame,
// in the closure that printed it: the closure's code, in newer releases a pointer, and then the string.
func (c explainer) fatalMessage(f stack.Frame) string {
	const mostWords = 32
	word := arch.Addr(c.Memory.Arch.WordSize)
	field := func(at arch.Addr) arch.Addr { return c.Memory.Field(at, 0) }
	for at := f.SP; at < min(f.CFA, f.SP+mostWords*word); at += word {
		if c.Modules.At(field(at)) != c.runtime.module() {
			continue
		}
		if closure, _ := c.runtime.functionAt(arch.PC{Addr: field(at)}); !strings.HasPrefix(closure, f.Function+".func") {
			continue
		}
		for _, text := range []arch.Addr{at + word, at + 2*word} {
			length := field(text + word)
			data, err := c.Memory.Bytes(field(text), uint64(min(length, diagnose.MaxMessage)))
			if err == nil && length > 0 && length <= diagnose.MaxMessage && utf8.Valid(data) {
				return string(data)
			}
		}
	}
	return ""
}
