package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"cairn/engine/arch"
)

// heapComplaints begin the messages with which glibc's allocator gives up.
var heapComplaints = []string{
	"free(", "malloc", "realloc(", "calloc(", "munmap_chunk(", "mremap_chunk(", "double free", "corrupted ", "invalid fastbin", "_int_", "int_mallinfo(",
	"break adjusted", "tcache", "Fatal glibc error: malloc",
}

// terminating is parts of the names of the C++ runtime's functions that end a program.
var terminating = []string{"std::terminate", "__terminate", "terminate_handler", "__cxa_throw", "__cxa_rethrow"}

// abort explains a call of abort that is in progress from a frame on.
func (c *Case) abort(t Thread, start int) (Finding, bool) {
	called := false
	for _, frame := range plumbing(t, start) {
		called = called || strings.TrimPrefix(frame.Function, "__GI_") == "abort"
	}
	signal := c.Process.Signal
	raised := start == 0 && signal != nil && signal.Number == syscall.SIGABRT && signal.HasInfo && signal.Sender == c.Process.PID
	panicAt, panicked := within(t, start, "panic_with_hook", "rust_panic")
	if !called && !raised && !panicked {
		return Finding{}, false
	}
	own := ownFrame(t, start)
	where, message := t.Frame(own).where(), c.abortMessage(t.Frame(start))
	if t.Frame(own).Library {
		where = "library code" // The stack shows none of the program's.
	}
	_, asserted := within(t, start, "__assert", "__glibcxx_assert", "__libcpp_verbose_abort")
	var finding Finding
	switch _, terminated := within(t, start, terminating...); {
	case panicked:
		finding, message = newFinding(Panic, t, "Panicked in %s", where), c.rustPanicMessage(t, panicAt)
	case slices.ContainsFunc(heapComplaints, func(prefix string) bool { return strings.HasPrefix(message, prefix) }):
		finding = newFinding(HeapCorruption, t, "The heap is corrupt, as the allocator found when %s called it", where)
	case asserted || strings.Contains(message, "Assertion "):
		finding = newFinding(Assertion, t, "An assertion failed in %s", where)
		if _, condition, quoted := strings.Cut(message, "Assertion `"); quoted {
			message = strings.TrimSuffix(strings.TrimSpace(condition), "' failed.")
		}
	case terminated:
		if thrown, found := c.exception(t, start); found {
			finding, message = newFinding(UncaughtException, t, "Nothing caught the %s thrown beneath %s", thrown.class, where), thrown.what
			if _, still := within(t, start, "__cxa_throw"); still {
				finding.Claim = fmt.Sprintf("Nothing caught the %s thrown in %s", thrown.class, where)
			}
		} else {
			finding = newFinding(Abort, t, "%s called std::terminate", where)
		}
	case message != "":
		finding = newFinding(Abort, t, "The C library aborted the program in %s", where)
	case called:
		finding = newFinding(Abort, t, "%s called abort", where)
	default:
		finding = newFinding(Abort, t, "The program sent itself SIGABRT, which arrived in %s", where)
	}
	finding.Message = message
	if finding.add(t, own, "%s led to it", where); own > start {
		finding.add(t, own-1, "It called %s", t.Frame(own-1).Title)
	}
	return finding, true
}

// abortMessage reads what glibc printed before it aborted: it keeps a copy, behind a 32-bit size, for debuggers.
func (c *Case) abortMessage(raising Frame) string {
	holder := c.Program.Symbol("__abort_msg", raising.Module)
	if holder.Module == nil {
		return ""
	}
	record, err := c.Memory.Pointer(holder.Module.Bias.ToProcess(holder.Symbol.Addr))
	if err != nil || record == 0 {
		return ""
	}
	message, _, _ := c.Memory.CString(record+4, maxMessage)
	return message
}

// rustPanicMessage reads the payload, which has no debug information, from the small frame that handed it to the hook.
// It is {pointer, length} for a constant message. A formatted one has a capacity too, before the pointer or, in older releases, behind it.
func (c *Case) rustPanicMessage(t Thread, hook int) string {
	frame, word := t.Frame(min(hook+1, t.Len()-1)), arch.Addr(c.Memory.Arch.WordSize)
	field := func(at arch.Addr) arch.Addr { value, _ := c.Memory.Pointer(at); return value }
	fits := func(length, capacity arch.Addr) bool { return length <= capacity && capacity <= 4*length+4096 }
	for at := frame.SP; at+2*word <= min(frame.CFA, frame.SP+16*word); at += word {
		text, length := field(at), field(at+word)
		region := c.Memory.RegionAt(text)
		if region != nil && region.Writable && (at == frame.SP || !fits(length, field(at-word))) {
			if length = field(at + 2*word); !fits(length, field(at+word)) {
				continue
			}
		}
		if region == nil || length == 0 || length > region.End-text {
			continue
		}
		if data, err := c.Memory.Bytes(text, min(uint64(length), maxMessage)); err == nil && (utf8.Valid(data) || length > maxMessage) {
			return string(data)
		}
	}
	return ""
}
