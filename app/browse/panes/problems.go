package panes

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"cairn/engine"
)

var flagInParentheses = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(` \(([^()]*: )?--[a-z-]+\.?\)`) })

// withoutFlags takes from one of the engine's messages the flags of the command line.
func withoutFlags(text string) string { return flagInParentheses().ReplaceAllString(text, "") }

// windowProblems gives a snapshot's problems in the window's words. A file that is missing or refused is named by its path.
func windowProblems(snapshot *engine.Snapshot) []engine.Problem {
	problems := snapshot.ListProblems()
	for i := range problems {
		p := &problems[i]
		p.Text = withoutFlags(p.Text)
		if p.Kind == engine.FileMissing {
			p.Text = missingFiles(snapshot)
		}
	}
	return problems
}

func missingFiles(snapshot *engine.Snapshot) string {
	const mostNamed = 3
	var paths []string
	for _, module := range snapshot.Modules() {
		if module.Status() == engine.Missing && module.Name != "[vdso]" {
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
