package variable

import (
	"slices"
	"strings"
)

// Follow evaluates a path such as this.items[2].name among a scope's variables, the innermost first.
// It reports false for any other expression.
func Follow(path string, scope []Variable) (found Variable, isPath bool) {
	const searched = 1 << 16
	for step := range strings.SplitSeq(strings.ReplaceAll(path, "[", ".["), ".") {
		if isPath && found.Parts != nil {
			scope = found.Parts.Page(0, searched)
		}
		i := slices.IndexFunc(scope, func(v Variable) bool { return v.Name == strings.TrimSpace(step) })
		if i < 0 {
			return found, false
		}
		found, isPath, scope = scope[i], true, nil
	}
	return found, isPath
}
