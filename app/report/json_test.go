package report_test

import (
	"fmt"
	"strings"
	"testing"

	"cairn/app/report"
	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

func TestAFindingsThreadsAreTheKernels(t *testing.T) {
	t.Setenv("GOTRACEBACK", "crash")
	s := inspect.Open(t, lab.Crash(t, "golang/fatal.go", "go build", "constant").Core, engine.Options{})
	r, err := report.New(s, report.Options{Thread: "crashed", Values: report.NoValues})
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	if err := r.WriteJSON(&text); err != nil {
		t.Fatal(err)
	}
	inspect.Contains(t, text.String(), fmt.Sprintf(`{"kind":"panic","threads":[%d],`, s.Crash.Thread.ID), `"goroutine":1,`)
}
