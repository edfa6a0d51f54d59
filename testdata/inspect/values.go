package inspect

import (
	"cmp"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"cairn/engine"
)

// Shown gives a variable's text, or in <> the reason why it has none.
func Shown(v *engine.Variable) string { return cmp.Or(v.Text, "<"+v.Unavailable+">") }

// Listed gives variables as "a=1 b=2".
func Listed(variables []*engine.Variable) string {
	var words []string
	for _, v := range variables {
		words = append(words, v.Name+"="+Shown(v))
	}
	return strings.Join(words, " ")
}

// Matches reports whether a text is a pattern, in which "..." stands for any text.
func Matches(text, pattern string) bool {
	return regexp.MustCompile(`(?s)^` + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\.\.\.`, `.*`) + `$`).MatchString(text)
}

// Match fails the test unless what was got matches the pattern.
func Match(t testing.TB, what, got, pattern string) {
	t.Helper()
	if !Matches(got, pattern) {
		t.Errorf("%s:\n got %s\nwant %s", what, got, pattern)
	}
}

// Evaluates matches each expression's value in a frame with its pattern.
func Evaluates(t testing.TB, frame *engine.Frame, patterns map[string]string) {
	t.Helper()
	for expression, pattern := range patterns {
		Match(t, expression, Shown(frame.Evaluate(expression)), pattern)
	}
}

// Expressions checks that each of some variables and their descendants has an expression that gives it again, and lists those.
func Expressions(t testing.TB, frame *engine.Frame, variables []*engine.Variable, depth int) (all []string) {
	t.Helper()
	for _, v := range variables {
		expression := v.Expression()
		again := frame.Evaluate(expression)
		if expression == "" || again.Text != v.Text || again.Address != v.Address || again.Len() != v.Len() {
			t.Errorf("%s = %s at %v, but %q gives %s at %v", v.Name, Shown(v), v.Address, expression, Shown(again), again.Address)
			continue
		}
		all = append(all, expression)
		if depth > 0 {
			first := v.Children(0, 3)
			if len(first) > 0 && first[0].IsMember() {
				first = v.Children(0, 200)
			}
			last := v.Children(max(v.Len()-1, len(first)), 1)
			all = append(all, Expressions(t, frame, append(first, last...), depth-1)...)
		}
	}
	return all
}

// RustCompilers gives the rustc on the path, and the distribution's if that is another, as it is often years older.
func RustCompilers() []string {
	const packaged = "/usr/bin/rustc"
	usual, _ := exec.LookPath("rustc")
	if _, err := exec.LookPath(packaged); err != nil || usual == packaged {
		return []string{"rustc"}
	}
	return []string{"rustc", packaged}
}

// Crashed opens a core, and finds the innermost frame of a function in it.
func Crashed(t testing.TB, core, function string) *engine.Frame {
	t.Helper()
	return Frame(t, Open(t, core, engine.Options{}).Threads(), function)
}
