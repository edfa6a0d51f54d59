package runtimes_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"cairn/app/report"
	"cairn/engine"
	"cairn/engine/internal/runtimes"
	"cairn/engine/internal/stack"
	"cairn/engine/unwind"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

// frameless is a runtime with two tasks that wait for each other, and whose frames are lost.
type frameless []*stack.Thread

func openFrameless(t *stack.Target) stack.Runtime {
	task := stack.Task{Runtime: "frameless", Noun: "task", Resume: func(*unwind.Cursor) error { return errors.New("its frames are damaged") }}
	return frameless{t.NewTask(8, "", "blocked", task), t.NewTask(9, "", "blocked", task)}
}

func (frameless) Problems() []string                { return nil }
func (r frameless) Tasks() ([]*stack.Thread, error) { return r, nil }
func (r frameless) BlockedTasks() []*stack.Thread   { return r }

func (r frameless) Blocked(t *stack.Thread) (by *stack.Thread, what string) {
	if i := slices.Index(r, t); i >= 0 {
		return r[1-i], "for the other"
	}
	return nil, ""
}

func TestDeadlockOfTasksWithNoFrames(t *testing.T) {
	defer func(all []runtimes.Plugin) { runtimes.All = all }(runtimes.All)
	runtimes.All = []runtimes.Plugin{{Open: openFrameless}}
	service := lab.Start(t, lab.Build(t, "golang/crowd.go", "go build"), "1", "wait")
	r, err := report.New(inspect.Attach(t, service.PID, engine.Options{}), report.Options{Thread: "all"})
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	if err := r.WriteText(&text); err != nil {
		t.Fatal(err)
	}
	inspect.Contains(t, text.String(), "Deadlock: task 8 waits for the other; task 9 waits for the other")
}
