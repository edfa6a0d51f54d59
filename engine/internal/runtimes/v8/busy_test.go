//go:build soak

package v8_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

// callGraph reads from busy.js the function that each line is in, and the one that it calls.
func callGraph() (owners, callees map[int]string) {
	source, _ := os.ReadFile(lab.Source("node/busy.js"))
	owners, callees = map[int]string{}, map[int]string{}
	start, owner := regexp.MustCompile(`^    (?:return )?function\*? (\w+)`), ""
	for i, line := range strings.Split(string(source), "\n") {
		if found := start.FindStringSubmatch(line); found != nil {
			owner = found[1]
		}
		owners[i+1] = owner
		_, callees[i+1], _ = strings.Cut(line, "// calls ")
	}
	return owners, callees
}

// checkBusy takes snapshots of a program whose every call is known.
func checkBusy(t *testing.T, snapshots int, node ...string) {
	owners, callees := callGraph()
	pid, counts := lab.Start(t, append(node, "--max-semi-space-size=2", "--max-old-space-size=64", lab.Source("node/busy.js"))...).PID, map[string]int{}
	for range snapshots {
		s, err := engine.Attach(t.Context(), pid, engine.Options{})
		if err != nil {
			t.Fatal(err)
		}
		stack, callee, wrong := s.Threads()[0].Stack(), "", ""
		for i := range stack.Len() {
			p := stack.Place(i)
			if stack.Frame(i).FoundBy.IsGuess() && stack.Place(i-1).Module == nil {
				wrong = "a guess"
			}
			if p.File != "/srv/busy.js" || p.Function == "main" || p.Function == "(anonymous)" {
				continue
			}
			counts[string(p.Kind)]++
			switch {
			case p.Line == 0 && callee == "":
				counts["innermost without a line"]++
			case owners[p.Line] != p.Function, callee != "" && callees[p.Line] != callee:
				wrong = fmt.Sprint("line ", p.Line, " of ", p.Function)
			}
			callee = p.Function
		}
		if strings.HasPrefix(stack.StoppedEarly, "V8 is replacing") {
			counts["cut"]++
		} else if stack.StoppedEarly != "" || callee != "" && callee != "round" {
			wrong = "the end"
		}
		if frames, _ := scripted(s.Threads()[0]); wrong != "" {
			t.Errorf("%s is wrong at %v: %s\n%s", wrong, stack.Place(0).PC, frames, inspect.Functions(s.Threads()[0]))
		}
		s.Close()
	}
	t.Log(counts)
	if counts["cut"]+counts["innermost without a line"] > 5+snapshots/4 || snapshots > 100 && min(counts["jit"], counts["inlined"], counts["interpreted"]) == 0 {
		t.Fail()
	}
}

func TestSoak(t *testing.T) {
	t.Run("debian", func(t *testing.T) { checkBusy(t, 100, installedNode(t)) })
	for version, snapshots := range map[string]int{"20": 100, "22": 100, "24": 100, "26": 500} {
		t.Run(version, func(t *testing.T) {
			checkBusy(t, snapshots, filepath.Join(lab.Conda(t, "nodejs="+version), "bin/node"))
		})
	}
}
