// Package inspect reads snapshots for the tests of the packages beneath the engine.
package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"cairn/engine"
)

// Open opens a core until the test ends.
func Open(t testing.TB, core string, options engine.Options) *engine.Snapshot {
	t.Helper()
	s, err := engine.Open(t.Context(), core, options)
	return kept(t, s, err)
}

// Attach takes a snapshot that lasts until the test ends.
func Attach(t testing.TB, pid int, options engine.Options) *engine.Snapshot {
	t.Helper()
	s, err := engine.Attach(t.Context(), pid, options)
	return kept(t, s, err)
}

func kept(t testing.TB, s *engine.Snapshot, err error) *engine.Snapshot {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

// Functions gives a thread's functions, innermost first and between spaces, then any reason why there are no more.
func Functions(thread *engine.Thread) string {
	var names []string
	stack := thread.Stack()
	for i := range stack.Len() {
		names = append(names, cmp.Or(stack.Place(i).Function, "?"))
	}
	return strings.TrimSpace(strings.Join(names, " ") + " " + stack.StoppedEarly)
}

// Frame finds the innermost frame of a function, in the first of the threads that has one.
func Frame(t testing.TB, threads []*engine.Thread, function string) *engine.Frame {
	t.Helper()
	var seen []string
	for _, thread := range threads {
		for i := range thread.Stack().Len() {
			if thread.Stack().Place(i).Function == function {
				return thread.Stack().Frame(i)
			}
		}
		seen = append(seen, Functions(thread))
	}
	t.Fatalf("no frame of %s in %q", function, seen)
	return nil
}

// Value gives the text of a frame's variable, or of the child at a path of names such as "request/next". A missing value gives its reason in <>.
func Value(frame *engine.Frame, path string) string {
	among := append(frame.Parameters(), frame.Locals()...)
	var v *engine.Variable
	for name := range strings.SplitSeq(path, "/") {
		i := slices.IndexFunc(among, func(v *engine.Variable) bool { return v.Name == name })
		if i < 0 {
			return "<no " + name + ">"
		}
		v = among[i]
		among = v.Children(0, 1000)
	}
	return cmp.Or(v.Text, "<"+v.Unavailable+">")
}

// Module finds a module by the start of its name.
func Module(t testing.TB, s *engine.Snapshot, name string) *engine.Module {
	t.Helper()
	for _, m := range s.Modules() {
		if strings.HasPrefix(m.Name, name) {
			return m
		}
	}
	t.Fatalf("no module %s", name)
	return nil
}

// Contains fails the test unless what was got, as text, holds each of the parts.
func Contains(t testing.TB, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(got), part) {
			t.Errorf("got %v\nwant it to hold %q", got, part)
		}
	}
}
