package engine_test

import (
	"sync"
	"sync/atomic"
	"testing"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

// Each round closes the snapshot at another point of the reading. A reader gets the right value or is told that it is closed.
func TestConcurrentReadsWhileClosing(t *testing.T) {
	t.Parallel()
	core := lab.Crash(t, "containers.cpp", "g++ -g -std=c++20").Core
	for _, closeAfter := range []int64{1, 10, 40, 80, 200} {
		s := inspect.Open(t, core, engine.Options{})
		var steps atomic.Int64
		step := func() {
			if steps.Add(1) == closeAfter {
				s.Close()
			}
		}
		shared := sync.OnceValue(func() []*engine.Variable { return s.Threads()[0].Stack().Frame(0).Evaluate("*kept").Children(0, 100) })
		var readers sync.WaitGroup
		for range 8 {
			readers.Go(func() {
				s.Findings()
				stack := s.Threads()[0].Stack()
				for i := range stack.Len() {
					frame := stack.Frame(i)
					if v := frame.Evaluate(`kept->quota["disk"]`); v.Text != "9" && v.Unavailable != engine.ErrClosed.Error() && !frame.Library {
						t.Errorf("frame %d gave %s", i, inspect.Shown(v))
					}
					_, _, _, _, _ = frame.Parameters(), frame.Locals(), frame.CallSites(), frame.Registers(), frame.Details()
					_, _ = frame.Disassembly()
					step()
				}
				for i := 0; stack.Len() > 0 && i < len(shared()); i++ {
					shared()[i].Children(0, shared()[i].Len())
					_, _ = shared()[i].WholeText()
					step()
				}
			})
		}
		readers.Wait()
		if err := s.ReadMemory(0, nil); err == nil {
			t.Errorf("the snapshot is still open after %d steps", steps.Load())
		}
	}
}
