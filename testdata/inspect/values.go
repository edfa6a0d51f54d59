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

// Match fails the test unless what was got is the pattern, in which "..." stands for any text.
func Match(t testing.TB, what, got, pattern string) {
	t.Helper()
	if !regexp.MustCompile(`(?s)^` + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\.\.\.`, `.*`) + `$`).MatchString(got) {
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
