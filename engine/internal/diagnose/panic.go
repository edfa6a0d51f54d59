package diagnose

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"cairn/engine/arch"
	"cairn/engine/internal/stack"
)

// rustPanicking are parts of the names of the functions through which every Rust panic goes.
var rustPanicking = []string{"panic_with_hook", "rust_panic"}

func (c *Case) rustPanic(a aborting) (Finding, bool) {
	hook, panicked := within(a.Thread, a.start, rustPanicking...)
	if !panicked {
		return Finding{}, false
	}
	finding := NewFinding(Panic, a.Thread, "Panicked in %s", a.caller)
	message, at := c.rustPanicMessage(a.Thread, hook)
	finding.Message, finding.Cause = message, c.PanicCause(message, at, a.Frame(a.own), rustChecks)
	return finding, true
}

// rustOutOfMemory explains the abort that follows a failed allocation.
func (c *Case) rustOutOfMemory(a aborting) (Finding, bool) {
	if _, failed := within(a.Thread, a.start, "rust_oom", "handle_alloc_error"); !failed {
		return Finding{}, false
	}
	return NewFinding(OutOfMemory, a.Thread, "Memory ran out in %s", a.caller), true
}

// rustChecks begin the messages of the checks that Rust makes itself.
var rustChecks = []string{"index out of bounds", "called `Result::unwrap()`", "called `Option::unwrap()`"}

// PanicCause tells the panics of one function apart. A message that was formatted holds the values of one run,
// so its place stands for it: the line, counted from the function's first so that it outlasts most edits.
// checks begin the messages of the language's own checks, in which what follows varies.
func (c *Case) PanicCause(message string, at arch.Addr, f stack.Frame, checks []string) string {
	for _, check := range checks {
		if strings.HasPrefix(message, check) {
			return check
		}
	}
	if region := c.Memory.RegionAt(at); message != "" && region != nil && !region.Writable {
		return message
	}
	first := f.Declared()
	if first.Path != f.File || first.Number == 0 || f.Line < first.Number {
		return ""
	}
	return fmt.Sprintf("line +%d", f.Line-first.Number)
}

// rustPanicMessage reads the payload, which has no debug information, from the small frame that handed it to the hook.
// It is {pointer, length} for a constant message. A formatted one has a capacity too, before the pointer or, in older releases, behind it.
func (c *Case) rustPanicMessage(t *stack.Thread, hook int) (message string, addr arch.Addr) {
	frame, word := t.Frame(min(hook+1, t.Len()-1)), arch.Addr(c.Memory.Arch.WordSize)
	fits := func(length, capacity arch.Addr) bool { return length <= capacity && capacity <= 4*length+4096 }
	for at := frame.SP; at+2*word <= min(frame.CFA, frame.SP+16*word); at += word {
		text, length := c.Memory.Field(at, 0), c.Memory.Field(at, 1)
		region := c.Memory.RegionAt(text)
		if region != nil && region.Writable && (at == frame.SP || !fits(length, c.Memory.Field(at, -1))) {
			length = c.Memory.Field(at, 2)
			if !fits(length, c.Memory.Field(at, 1)) {
				continue
			}
		}
		if region == nil || length == 0 || length > region.End-text {
			continue
		}
		if data, err := c.Memory.Bytes(text, min(uint64(length), MaxMessage)); err == nil && (utf8.Valid(data) || length > MaxMessage) {
			return string(data), text
		}
	}
	return "", 0
}
