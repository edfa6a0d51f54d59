package python_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"cairn/app/browse"
	"cairn/app/browse/panes"
	"cairn/app/report"
	"cairn/app/target"
	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

func TestEveryOutputGoesByPythonFrames(t *testing.T) {
	core := lab.Dump(t, debian(t).command("service.py")...)
	s := inspect.Open(t, core, engine.Options{})
	// The first workers began before their calls were specialised, and so have other native frames than those like them.
	var sizes []int
	for _, group := range report.GroupThreads(s.Threads(), func(*engine.Thread) bool { return true }) {
		if strings.HasPrefix(group[0].Name, "worker-") {
			sizes = append(sizes, len(group))
		}
	}
	if len(sizes) != 20 || slices.Max(sizes) != 10 {
		t.Errorf("the workers are in groups of %v", sizes)
	}
	loop := named(t, s.Threads(), "loop").Stack()
	inspect.Match(t, "the focus of a thread in the standard library", loop.Place(loop.Focus()).Language, "python")

	answers := make(chan func(), 1<<10)
	w := browse.New(func(answer func()) { answers <- answer }, nil, "")
	defer w.Close()
	rows := func(id panes.ID) (text string) {
		for len(answers) > 0 || !w.Jobs.Idle() {
			(<-answers)()
		}
		for pane, i := &w.Session().Panes[id], 0; i < pane.Len(); i++ {
			text += fmt.Sprintln(strings.Fields(pane.Row(i).String()))
		}
		return text
	}
	w.Launch(target.Target{Path: core})
	inspect.Contains(t, rows(panes.Variables), "address 8", "service.py")
	inspect.Contains(t, rows(panes.Threads), "500 × poll", "MainThread checksum")
	w.Session().Visit(panes.Graph)
	if graph := rows(panes.Graph); !strings.Contains(graph, "descend.<locals>.<lambda>") || strings.Contains(graph, "Vectorcall") {
		t.Errorf("the graph has %s", graph)
	}
}
