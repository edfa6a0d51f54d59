package cli_test

import (
	"strings"
	"testing"

	"cairn/app/cli"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

func TestNatvis(t *testing.T) {
	core, file := lab.Crash(t, "types/own.cpp", "g++ -g").Core, lab.Source("types/own.natvis")
	output := func(args ...string) string {
		var out strings.Builder
		if status := cli.Run(append(args, "--natvis", file, core), &out, &out, nil); status != 0 {
			t.Errorf("%v ends with %d", args, status)
		}
		return out.String()
	}
	inspect.Contains(t, output("report", "--values", "none", "--eval", "kept.ring"), "kept.ring = {10, 20, 30}")
	inspect.Contains(t, output("natvis"), "own.natvis:40: Ring: fits Ring", "own.natvis:92: not used for Release: DisplayString: former")
	inspect.Contains(t, output("natvis", "--json"), `{"line":40,"name":"Ring","fits":["Ring"]}`)
}
