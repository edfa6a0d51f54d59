// Package target names what is to be looked at, and opens it, for the command line and the window alike.
package target

import (
	"context"

	"cairn/engine"
)

// Target is what to open: a core or a folder of them, one or more processes, the demo, or nothing.
type Target struct {
	Path    string
	PID     int
	Others  []int // Processes beside that one.
	Tree    bool  // Their descendants too.
	Demo    bool
	Options engine.Options
}

// Open takes the snapshot of a core, a process or the demo.
func (t Target) Open(ctx context.Context) (*engine.Snapshot, error) {
	switch {
	case t.Demo:
		return openDemo(ctx)
	case t.PID != 0:
		return engine.Attach(ctx, t.PID, t.Options)
	}
	return engine.Open(ctx, t.Path, t.Options)
}

// IsFamily reports whether the target is several processes, or may be.
func (t Target) IsFamily() bool { return t.Tree || len(t.Others) > 0 }

// OpenFamily takes the snapshots of all the processes.
func (t Target) OpenFamily(ctx context.Context) (*engine.Family, error) {
	return engine.AttachFamily(ctx, append([]int{t.PID}, t.Others...), t.Tree, t.Options)
}

// PairCore tells a core from its executable, which gdb's users name the other way round. ok is whether just one is a program.
func PairCore(a, b string) (core, executable string, ok bool) {
	first, second := engine.IsExecutable(a), engine.IsExecutable(b)
	if first && !second {
		return b, a, true
	}
	return a, b, first != second
}
