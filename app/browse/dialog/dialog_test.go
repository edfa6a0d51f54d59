package dialog

import (
	"strings"
	"testing"

	"cairn/engine"
)

func TestTypedPath(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	for typed, want := range map[string]string{
		" '/no/such core' \r\n": "/no/such core", "~/core": "/home/me/core", "~": "/home/me/", "file:///no/such%20core": "/no/such core",
	} {
		if got := typedPath(typed); got != want {
			t.Errorf("typedPath(%q) = %q, want %q", typed, got, want)
		}
	}
}

func TestAWholeTextLosesNoByte(t *testing.T) {
	var b Manager
	for _, text := range []string{strings.Repeat("\x80", 1000), "a" + strings.Repeat("€", 1000)} {
		b.ShowText("", text)
		var shown strings.Builder
		for i := range b.Prompt.Len() {
			shown.WriteString(b.Prompt.Row(i).String())
		}
		if shown.String() != engine.Printable(text) {
			t.Errorf("%q shows as %q", text, &shown)
		}
	}
}
