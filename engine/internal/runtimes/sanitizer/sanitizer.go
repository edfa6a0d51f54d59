// Package sanitizer shows the earlier stacks in AddressSanitizer's report as tasks, so that their frames can be opened:
// where the memory was allocated and freed, and where the threads were created.
package sanitizer

import (
	"cairn/engine/internal/diagnose"
	"cairn/engine/internal/stack"
)

// Runtime is a sanitizer's, as it may be in one target.
type Runtime struct{ target *stack.Target }

// Open reads nothing yet.
func Open(t *stack.Target) stack.Runtime { return Runtime{t} }

// Problems has none.
func (Runtime) Problems() []string { return nil }

// Tasks lists the stacks in the order of the report.
func (r Runtime) Tasks() (tasks []*stack.Thread, err error) {
	for i, recorded := range (&diagnose.Case{Target: r.target}).RecordedStacks() {
		frames := func() (all []stack.Logical) {
			for _, place := range recorded.Places {
				site := place.Site
				site.Function, site.As = place.Title(), stack.Recorded
				all = append(all, stack.Logical{Site: site})
			}
			return all
		}
		note := "by thread " + recorded.Thread
		if recorded.Event == "created" {
			note = "of thread " + recorded.Thread
		}
		task := stack.Task{Runtime: "sanitizer", Noun: "stack", Note: note, Frames: frames, Record: recorded}
		tasks = append(tasks, r.target.NewTask(i+1, recorded.Event, "recorded", task))
	}
	return tasks, nil
}
