package tokio

import (
	"fmt"
	"slices"
	"strings"

	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/values/value"
)

// waits say what tokio's functions and futures wait for, by the start and the end of their names. The first that fits counts.
var waits = []struct{ start, end, what string }{
	{"tokio::sync::mutex::", "", "for a Mutex"},
	{"tokio::sync::rwlock::", "read", "to read an RwLock"},
	{"tokio::sync::rwlock::", "write", "to write an RwLock"},
	{"tokio::sync::rwlock::", "", "for an RwLock"},
	{"tokio::sync::semaphore::", "", "for a Semaphore"},
	{"tokio::sync::notify::", "", "for a Notify"},
	{"tokio::sync::barrier::", "", "at a Barrier"},
	{"tokio::sync::mpsc::bounded::Sender", "", "for room in an mpsc channel"},
	{"tokio::sync::mpsc::", "", "to receive from an mpsc channel"},
	{"tokio::sync::oneshot::Receiver", "", "to receive from a oneshot channel"},
	{"tokio::sync::broadcast::", "", "to receive from a broadcast channel"},
	{"tokio::sync::watch::Receiver", "", "for a watch channel to change"},
	{"tokio::time::", "Sleep", "for a timer"},
	{"tokio::time::interval::", "", "for an interval's tick"},
	{"tokio::task::join_set::", "", "for a task of a JoinSet"},
	{"tokio::net::", "accept", "to accept a connection"},
	{"tokio::net::", "connect", "to connect"},
	{"tokio::net::", "", "for a socket"},
	{"tokio::io::util::read", "", "to read"},
	{"tokio::io::util::lines", "", "to read"},
	{"tokio::io::util::write", "", "to write"},
	{"tokio::io::util::flush", "", "to write"},
	{"tokio::process::", "", "for a child process"},
	{"tokio::signal::", "", "for a signal"},
	{"tokio::fs::", "", "for a file"},
	{"core::future::pending::", "", "for ever, on a Pending"},
}

func waitOf(name string) string {
	for _, wait := range waits {
		if strings.HasPrefix(name, wait.start) && strings.HasSuffix(name, wait.end) {
			return "waiting " + wait.what
		}
	}
	return ""
}

// waiting names the outermost thing of tokio's that the program's innermost function awaits: a Mutex, and not the semaphore in it.
func (r *Runtime) waiting(c *chain) string {
	own := len(c.frames)
	for own > 0 && c.frames[own-1].Library {
		own--
	}
	for _, f := range c.frames[own:] {
		if wait := waitOf(f.Function); wait != "" {
			return wait
		}
	}
	if c.awaited.Context == nil {
		return ""
	}
	return r.waitingOn(c.awaited, c)
}

// waitingOn says what a future that is no async function waits for.
func (r *Runtime) waitingOn(future value.Value, c *chain) string {
	for range dwarf.MaxNesting {
		if !isNamed(future.Type, "Pin") && r.futureOf(future.Type).kind != pointer || future.Err != nil {
			break
		}
		if future.Has("pointer|__pointer") {
			future = future.Member("pointer|__pointer")
		} else {
			future = future.Deref()
		}
	}
	name := future.Type.Plain().QualifiedName()
	if wait := waitOf(name); wait != "" {
		return wait
	}
	switch {
	case isNamed(future.Type, "JoinHandle"):
		return r.joining(future)
	case strings.HasPrefix(name, "tokio::time::timeout::Timeout<") && future.Has("value"):
		return r.waitingOn(future.Member("value"), c) + ", with a timeout"
	case isNamed(future.Type, "PollFn") && c.endsInMacro():
		return "waiting in select! or join!"
	}
	return "waiting on a " + names.Own(names.Generic(name))
}

// endsInMacro reports whether the innermost function has the variable in which select! and join! keep their futures.
func (c *chain) endsInMacro() bool {
	last := len(c.frames) - 1
	return last >= 0 && slices.ContainsFunc(c.frames[last].slots, func(s slot) bool { return s.Name == "futures" })
}

// joining names the task of a JoinHandle.
func (r *Runtime) joining(handle value.Value) string {
	raw := handle.Member("raw")
	at, _ := raw.Address()
	if task, err := r.Memory.Pointer(at); err == nil && task != 0 {
		if layout := r.layoutOf(task, headerType(raw.Type)); layout.err == nil && layout.id != 0 {
			return fmt.Sprintf("waiting for task %d to end", r.idOf(task, layout))
		}
	}
	return "waiting for a task to end"
}
