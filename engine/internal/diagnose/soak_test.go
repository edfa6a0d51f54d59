//go:build soak

package diagnose_test

import (
	"regexp"
	"testing"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

func TestSoakHealthyPrograms(t *testing.T) {
	const snapshots = 500
	for _, program := range [][2]string{
		{"findings/contended.cpp", "g++ -g -O2"}, {"findings/contended.cpp", "g++ -O2 -Wl,-rpath," + libcWithoutDebugFile(t)},
		{"findings/contended.rs", "rustc -g"}, {"findings/contended.rs", "rustc -g -O"}, {"golang/contended.go", "go build -ldflags=-s"},
	} {
		t.Run(program[0], func(t *testing.T) {
			pid := lab.Start(t, lab.Build(t, program[0], program[1])).PID
			pid = append(childrenOf(pid), pid)[0]
			inspect.Attach(t, pid, engine.Options{}).Findings() // It keeps the files open for the others.
			seen, numbers := map[string]int{}, regexp.MustCompile(`(0x)?[0-9][0-9a-f]*`)
			for range snapshots {
				s, err := engine.Attach(t.Context(), pid, engine.Options{})
				if err != nil {
					t.Fatal(err)
				}
				inspect.Match(t, "findings", findings(t, s), "")
				tasks, _ := s.Tasks()
				for _, thread := range append(tasks, s.Threads()...) {
					seen[numbers.ReplaceAllString(thread.Waiting(), "N")]++
				}
				s.Close()
			}
			if t.Log(seen); len(seen) < 3 {
				t.Error("it was not seen to contend")
			}
		})
	}
}
