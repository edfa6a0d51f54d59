package glibc

import (
	"slices"
	"strconv"
	"strings"
)

// heapComplaints begin the messages with which the allocator gives up.
var heapComplaints = []string{
	"free(", "malloc", "realloc(", "calloc(", "munmap_chunk(", "mremap_chunk(", "double free", "corrupted ", "invalid fastbin",
	"invalid chunk size", "_int_", "int_mallinfo(", "break adjusted", "tcache", "Fatal glibc error: malloc",
}

// pointerComplaints end those that a pointer which never came from malloc also leads to.
var pointerComplaints = []string{"invalid pointer", "invalid size", "invalid old size", "(out)"}

// HeapComplaint reports whether a message is the allocator's, and whether a sound heap could have led to it.
func HeapComplaint(message string) (is, mayBePointer bool) {
	failed, isAssertion := ParseAssertion(message)
	if isAssertion {
		return failed.File == "malloc.c" && strings.Contains(failed.Function, "malloc"), false // As before 2.36.
	}
	is = slices.ContainsFunc(heapComplaints, func(prefix string) bool { return strings.HasPrefix(message, prefix) })
	return is, slices.ContainsFunc(pointerComplaints, func(suffix string) bool { return strings.HasSuffix(message, suffix) })
}

// Assertion is a failure of assert.
type Assertion struct {
	File, Function, Condition string
	Line                      int
}

// ParseAssertion takes apart "program: file:line: function: Assertion `condition' failed."
func ParseAssertion(message string) (a Assertion, is bool) {
	place, condition, is := strings.Cut(message, "Assertion `")
	a.Condition = strings.TrimSuffix(condition, "' failed.")
	parts := strings.Split(place, ": ")
	for i, part := range parts {
		colon := strings.LastIndexByte(part, ':')
		if line, err := strconv.Atoi(part[colon+1:]); err == nil && colon > 0 {
			a.File, a.Line, a.Function = part[:colon], line, strings.Join(parts[i+1:], ": ")
			break
		}
	}
	return a, is
}
