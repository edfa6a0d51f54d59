//go:build soak

package golang_test

import (
	"fmt"
	"testing"

	"cairn/engine"
	"cairn/testdata/lab"
	"cairn/testdata/step"
)

func TestSoak(t *testing.T) {
	const snapshots = 500
	pid, cut := lab.Start(t, lab.Build(t, "golang/busy.go", stripped)).PID, 0
	for range snapshots {
		s, workers := step.Must(engine.Attach(t.Context(), pid, engine.Options{})), 0
		for _, thread := range append(goroutines(t, s), s.Threads()...) {
			checkCalls(t, thread)
			if isWorker(thread) {
				workers++
			}
			if thread.Stack().StoppedEarly == betweenStacks {
				cut++
			}
		}
		s.Close()
		if workers != 7 {
			t.Errorf("%d goroutines work", workers)
		}
	}
	if t.Logf("%d stacks were cut", cut); cut > snapshots/20 {
		t.Fail()
	}
}

// A snapshot seldom falls on the instructions that switch stacks, so each of those gets one.
func TestSoakEverySwitch(t *testing.T) {
	exe := lab.Build(t, "golang/busy.go", withSymbols)
	for _, function := range []string{"gosave_systemstack_switch", "runtime.systemstack", "runtime.mcall", "gogo", "runtime.gogo", "runtime.morestack", "runtime.nanotime1", "time.now"} {
		reached := 0
		for _, addr := range trappable(exe, function) {
			t.Run(fmt.Sprintf("%s/%#x", function, addr), func(t *testing.T) {
				if checkAt(t, exe, addr, 5) {
					reached++
				}
			})
		}
		if t.Logf("%d instructions of %s were reached", reached, function); reached == 0 {
			t.Fail()
		}
	}
}
