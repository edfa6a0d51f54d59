package panes

import (
	"slices"
	"strings"

	"cairn/engine"
)

// withoutFlags takes from one of the engine's messages the advice that is for the command line.
var withoutFlags = strings.NewReplacer(
	" Name the very build that crashed, or its machine's files with --sysroot.", "",
	", name the debug files' folder with --debug-dir,", ", choose the debug file,",
	" The debuginfod servers may have them (--debuginfod).", "",
	"; name it with --jit-map if you trust it", "",
	" (--full)", "",
).Replace

// windowProblems gives a snapshot's problems in the window's words. A file that is missing or refused is named by its path.
func windowProblems(snapshot *engine.Snapshot) []engine.Problem {
	problems := snapshot.ListProblems()
	for i := range problems {
		p := &problems[i]
		p.Text = withoutFlags(p.Text)
		if p.Kind == engine.FileProblem && strings.HasPrefix(p.Text, "No file was found for") {
			p.Text = missingFiles(snapshot)
		}
	}
	return problems
}

func missingFiles(snapshot *engine.Snapshot) string {
	const mostNamed = 3
	var paths []string
	for _, module := range snapshot.Modules() {
		if module.Status() == engine.Missing {
			paths = append(paths, module.Path)
		}
	}
	if len(paths) > mostNamed {
		paths = append(slices.Clip(paths[:mostNamed]), "others")
	}
	if last := len(paths) - 1; last > 0 {
		return strings.Join(paths[:last], ", ") + " and " + paths[last] + " were not found."
	}
	return strings.Join(paths, "") + " was not found."
}
