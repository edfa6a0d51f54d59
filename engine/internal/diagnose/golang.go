package diagnose

import (
	"slices"
	"strconv"
	"strings"
	"syscall"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/capture/target"
)

// Go is a Go runtime in a snapshot.
type Go interface {
	// Goroutines lists them. Without debug information there are none.
	Goroutines() []Thread
	// On gives the goroutine that a thread is running, or nil.
	On(Thread) Thread
	// Panic gives the text of the value that a thread's goroutine is panicking with, and where that text lies.
	Panic(Thread) (message string, addr arch.Addr)
	// FunctionAt names the function that begins at an address.
	FunctionAt(arch.Addr) string
}

// GoFailure explains the panic, the fatal error or the signal for which Go's runtime is ending the program.
// The runtime passes a signal from thread to thread to have each print its stack, so the last to get it need not be the one that failed.
func (c *Case) GoFailure(runtime Go) (Finding, bool) {
	for _, t := range c.Threads {
		closure := -1
		for i := range min(t.Len(), maxPlumbing) {
			switch t.Frame(i).Function {
			case "runtime.fatalpanic":
				return c.goPanic(runtime, t, i), true
			case "runtime.throw", "runtime.fatal":
				return c.goFatal(runtime, t, i), true
			case "runtime.fatalthrow.func1":
				closure = i
			}
		}
		if closure >= 0 { // The stack of a stripped program may end where it left the goroutine's.
			return c.goFatal(runtime, t, closure), true
		}
	}
	return c.goSignal()
}

// goSignal finds a signal that was sent to the program, and that the runtime's handler answered with a SIGABRT of its own.
func (c *Case) goSignal() (Finding, bool) {
	if c.sentByAnother(c.Process.Signal) {
		return Finding{}, false
	}
	for _, t := range c.Threads {
		for i := 1; i < min(t.Len(), maxPlumbing); i++ {
			if !t.IsSignal(i) || !strings.HasPrefix(t.Frame(i-1).Function, "runtime.sigtramp") {
				continue
			}
			// The runtime and abort signal single threads, and others the whole process.
			if signal := c.handledSignal(t.Frame(i)); signal.HasSender() && (c.sentByAnother(signal) || signal.Code != target.SentToThread) {
				return c.signal(t, signal, ownFrame(t, min(i+1, t.Len()-1))), true
			}
		}
	}
	return Finding{}, false
}

// handledSignal reads the siginfo_t in a trampoline's frame. It is there only if the handler asked for it, as Go's does.
func (c *Case) handledSignal(trampoline Frame) *target.Signal {
	data, err := c.Memory.Bytes(trampoline.SP.Add(c.Memory.Arch.SignalInfo), 24)
	if err != nil {
		return &target.Signal{}
	}
	r := binread.New(data, c.Memory.Arch.Format)
	number, _, code := syscall.Signal(r.U32()), r.U32(), int32(r.U32())
	r.Align(r.WordSize)
	return &target.Signal{Number: number, HasInfo: unix.SignalName(number) != "", Code: code, Sender: int(r.U32()), User: int(r.U32())}
}

// failing gives what to blame for a failure in a thread: its goroutine, whose frames are the same, or else itself.
func failing(runtime Go, t Thread) (culprit Thread, subject string) {
	if g := runtime.On(t); g != nil && g.Len() == t.Len() {
		return g, "Goroutine " + strconv.Itoa(g.ID())
	}
	return t, "Thread " + strconv.Itoa(t.ID())
}

func (c *Case) goPanic(runtime Go, t Thread, at int) Finding {
	culprit, subject := failing(runtime, t)
	own := ownFrame(t, at)
	finding := newFinding(Panic, culprit, "%s panicked%s", subject, inOwnFrame(t, at))
	message, addr := runtime.Panic(t)
	finding.Message, finding.Cause = message, c.panicCause(message, addr, t.Frame(own))
	finding.add(culprit, own, "%s led to it", t.Frame(own).where())
	return finding
}

func (c *Case) goFatal(runtime Go, t Thread, at int) Finding {
	culprit, _ := failing(runtime, t)
	own, where, message := ownFrame(t, at), inOwnFrame(t, at), c.goFatalMessage(runtime, t.Frame(at))
	finding := newFinding(Panic, culprit, "Go's runtime met a fatal error%s", where)
	switch {
	case strings.HasSuffix(message, "deadlock!"):
		finding = goDeadlock(runtime, culprit)
	case message == "stack overflow":
		finding = overflowed(culprit, at)
		finding.add(culprit, at, "Go's runtime refused to let the stack grow")
		finding.nameRecursion(culprit, ownFrame(culprit, at))
		return finding
	case strings.Contains(message, "out of memory"), strings.Contains(message, "cannot allocate memory"):
		finding = newFinding(OutOfMemory, culprit, "Go's runtime ran out of memory%s", where)
	}
	finding.Message, finding.Cause = message, message
	finding.add(culprit, own, "%s led to it", t.Frame(own).where())
	return finding
}

// goDeadlock names where the program's own goroutines sleep. The thread that noticed is running none of them.
func goDeadlock(runtime Go, noticed Thread) Finding {
	const mostNamed = 8
	finding := Finding{Kind: Deadlock, Claim: "Deadlock: Go's runtime found no goroutine that can run"}
	var places []string
	for _, g := range runtime.Goroutines() {
		own, found := g.OwnFrame(0)
		if !found || slices.Contains(places, g.Frame(own).where()) {
			continue
		}
		places, finding.Threads = append(places, g.Frame(own).where()), append(finding.Threads, g)
		finding.add(g, own, "Goroutine %d waits in %s", g.ID(), place(g, 0))
		if len(places) == mostNamed {
			break
		}
	}
	if len(places) == 0 {
		finding.Threads = []Thread{noticed}
	} else {
		finding.Claim += ", and goroutine " + strconv.Itoa(finding.Threads[0].ID()) + " waits in " + places[0]
	}
	return finding
}

// goFatalMessage reads the argument of throw or fatal, which the debug information has lost by now. It is still in their frame,
// in the closure that printed it: the closure's code, in newer releases a pointer, and then the string.
func (c *Case) goFatalMessage(runtime Go, f Frame) string {
	const mostWords = 32
	word := arch.Addr(c.Memory.Arch.WordSize)
	field := func(at arch.Addr) arch.Addr {
		value, _ := c.Memory.Pointer(at)
		return value
	}
	for at := f.SP; at < min(f.CFA, f.SP+mostWords*word); at += word {
		if !strings.HasPrefix(runtime.FunctionAt(field(at)), f.Function+".func") {
			continue
		}
		for _, text := range []arch.Addr{at + word, at + 2*word} {
			length := field(text + word)
			data, err := c.Memory.Bytes(field(text), uint64(min(length, maxMessage)))
			if err == nil && length > 0 && length <= maxMessage && utf8.Valid(data) {
				return string(data)
			}
		}
	}
	return ""
}
