package hotspot

import (
	"fmt"
	"path"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/diagnose"
	"cairn/engine/internal/stack"
)

// failure is what the class VMError keeps of the error that it is reporting.
type failure struct {
	id              uint32 // A signal's number, or a VMErrorType.
	message, detail string
	file            string
	line            int
	size            uint64 // Of the memory that was not to be had.
}

// The values of VMErrorType, from debug.hpp. Those between them are for the other ways in which native memory runs out.
const (
	internalError = 0xe0000000
	heapFull      = 0xe0000004
	arenaFull     = 0xe0000005
)

// Findings is for diagnose.Explainer. Deadlocks come through Blocked.
func (rt *Runtime) Findings(c *diagnose.Case) []diagnose.Finding {
	if rt.vm() == nil {
		return nil
	}
	finding, found := rt.fatalError(c)
	if !found {
		finding, found = rt.refusal()
	}
	if found {
		finding.Fatal = true
		return []diagnose.Finding{finding}
	}
	if signal := rt.Process.Signal; signal == nil || c.SentByAnother(signal) {
		return rt.outOfMemory()
	}
	return nil
}

// failing gives the thread that is reporting a fatal error, or nil.
func (rt *Runtime) failing() *stack.Thread {
	v := rt.vm()
	addr := v.reader().static("VMError::_thread")
	if t := rt.roster().kernel[v.holders().byAddress[addr]]; t != nil {
		return t
	}
	if len(rt.Threads) > 0 && rt.Threads[0].Crashed && rt.readFailure().id != 0 { // The collector's threads are not Java's.
		return rt.Threads[0]
	}
	return nil
}

// symbol finds a static member that the runtime's tables do not describe, or gives 0.
func (rt *Runtime) symbol(class, member string) arch.Addr {
	return rt.module.AddressOf(fmt.Sprintf("_ZN%d%s%d%sE", len(class), class, len(member), member))
}

// readFailure takes the members of VMError by their symbols. A libjvm without those is read as GCC lays them out
// behind the one member that is described, if what lies there makes sense.
func (rt *Runtime) readFailure() (f failure) {
	const detailSize = 1024
	r := rt.vm().reader()
	member := func(name string) arch.Addr { return rt.symbol("VMError", name) }
	id, message, detail := member("_id"), member("_message"), member("_detail_msg")
	if id == 0 {
		detail = r.staticAt("VMError::_thread") + word
		message, id = detail+detailSize, detail+detailSize+word
	}
	f.id = uint32(r.Uint(id, 4))
	if f.id == 0 || f.id < internalError && unix.SignalName(syscall.Signal(f.id)) == "" || f.id > arenaFull {
		return failure{}
	}
	f.message = cString(&r.Reader, r.Pointer(message))
	f.detail, _, _ = rt.Memory.CString(detail, min(detailSize, diagnose.MaxMessage))
	if file := member("_filename"); file != 0 {
		f.file, f.line, f.size = cString(&r.Reader, r.Pointer(file)), int(r.Uint(member("_lineno"), 4)), r.Uint(member("_size"), word)
	}
	return f
}

// fatalError explains what the JVM wrote its hs_err file for. A fault is left to those who read the instruction.
func (rt *Runtime) fatalError(c *diagnose.Case) (finding diagnose.Finding, found bool) {
	t := rt.failing()
	if t == nil || t.Len() == 0 {
		return finding, false
	}
	f, where := rt.readFailure(), diagnose.InOwnFrame(t, 0)
	switch {
	case f.id == 0:
		return finding, false
	case f.id < internalError:
		return rt.fatalSignal(c, t, syscall.Signal(f.id))
	case f.id == heapFull || strings.HasPrefix(f.detail, "OutOfMemory encountered"):
		finding = diagnose.NewFinding(diagnose.OutOfMemory, t, "The JVM ran out of memory%s", where)
		finding.Message = "java.lang.OutOfMemoryError: " + strings.TrimPrefix(f.detail, "OutOfMemory encountered: ")
		finding.Cause = "java"
	case f.id == internalError:
		finding = diagnose.NewFinding(diagnose.Panic, t, "The JVM met a fatal error%s", where)
		finding.Message, finding.Cause = strings.TrimSuffix(f.message+": "+f.detail, ": "), f.message
	default:
		amount := ""
		if f.size != 0 {
			amount = memory.Size(f.size).String() + " of "
		}
		finding = diagnose.NewFinding(diagnose.OutOfMemory, t, "The JVM could not get %snative memory%s", amount, where)
		finding.Message, finding.Cause = f.detail, "native"
	}
	own := diagnose.OwnFrame(t, 0)
	if where != "" {
		finding.Add(t, own, "%s led to it", diagnose.Where(t.Frame(own)))
	}
	if f.file != "" {
		finding.Add(t, 0, "The JVM reported it at %s", stack.Position(path.Base(f.file), f.line))
	}
	return finding, true
}

// fatalSignal is for a signal that the JVM took for a crash, where the instruction that it interrupted shows none.
func (rt *Runtime) fatalSignal(c *diagnose.Case, t *stack.Thread, signal syscall.Signal) (diagnose.Finding, bool) {
	if !t.Crashed || c.Interrupted(t.Stack()) != 0 {
		return diagnose.Finding{}, false
	}
	for i := min(t.Len()-1, stack.MaxHandlerFrames) - 1; i >= 0; i-- {
		if t.Stack().Place(i).Kind == stack.Signal {
			name := unix.SignalName(signal)
			finding := diagnose.NewFinding(diagnose.Signal, t, "The JVM ended itself for a %s, which arrived in %s", name, diagnose.Call(t, i+1))
			finding.Cause = name
			finding.Add(t, i+1, "The thread was in %s", t.Frame(i+1).Title())
			return finding, true
		}
	}
	return diagnose.Finding{}, false
}

// refusal explains a call of JNI's FatalError. The JVM prints its message and keeps no copy, so only the caller can tell it.
func (rt *Runtime) refusal() (diagnose.Finding, bool) {
	if len(rt.Threads) == 0 || !rt.Threads[0].Crashed {
		return diagnose.Finding{}, false
	}
	t := rt.Threads[0]
	for i := range min(t.Len()-1, diagnose.MaxPlumbing) {
		if f := t.Frame(i); f.Module != rt.module || f.Function != "jni_FatalError" {
			continue
		}
		own := diagnose.OwnFrame(t, i)
		finding := diagnose.NewFinding(diagnose.Panic, t, "Native code told the JVM of a fatal error%s", diagnose.InOwnFrame(t, i))
		if call := t.Frame(i).IncomingCall(); call != nil {
			thread := rt.javaThreadOf(t)
			for _, argument := range call.Arguments { // The other, the JNIEnv, lies within the thread's record.
				if thread != nil && argument.Target-thread.addr > rt.vm().reader().sizeOf("JavaThread") {
					finding.Message, _, _ = rt.Memory.CString(argument.Target, diagnose.MaxMessage)
				}
			}
		}
		finding.Add(t, own, "%s led to it", diagnose.Where(t.Frame(own)))
		return finding, true
	}
	return diagnose.Finding{}, false
}

// outOfMemory tells of the OutOfMemoryErrors that the program has outlived. One often ends a thread that others then wait for.
func (rt *Runtime) outOfMemory() (findings []diagnose.Finding) {
	for _, kind := range [][2]string{{"java_heap", ""}, {"metaspace", " for Metaspace"}, {"class_metaspace", " for the compressed class space"}} {
		count, _ := rt.Memory.Uint(rt.symbol("Exceptions", "_out_of_memory_error_"+kind[0]+"_errors"), 4)
		if count > 0 && len(rt.Threads) > 0 {
			finding := diagnose.NewFinding(diagnose.OutOfMemory, rt.Threads[0], "The JVM had thrown OutOfMemoryError%s earlier, and ran on", kind[1])
			finding.Cause = kind[0]
			findings = append(findings, finding)
		}
	}
	return findings
}

// Expects is for diagnose.Handler. The JVM lets its code fault, for a null check or to halt a thread, and carries on.
func (rt *Runtime) Expects(t *stack.Thread, interrupted int) bool {
	v, place := rt.vm(), t.Stack().Place(interrupted)
	if v == nil || v.siteAt(place.PC).blob == nil && !strings.Contains(place.Function, "SafeFetch") {
		return false
	}
	return rt.failing() != t
}
