package browse

import (
	"slices"
	"strings"
)

// query is what the user typed to narrow a list: words that must all occur, in any case.
type query []string

func parseQuery(text string) query { return strings.Fields(strings.ToLower(text)) }

func (q query) matches(texts ...string) bool {
	if len(q) == 0 {
		return true
	}
	text := strings.ToLower(strings.Join(texts, " "))
	for _, word := range q {
		if !strings.Contains(text, word) {
			return false
		}
	}
	return true
}

// firstTrue ranks something by the first of some conditions that it meets, and last if it meets none.
func firstTrue(conditions ...bool) int { return slices.Index(append(conditions, true), true) }
