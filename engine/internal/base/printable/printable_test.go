package printable

import "testing"

func TestOnlyWhatIsNotTextIsEscaped(t *testing.T) {
	for text, want := range map[string]string{
		`Zoë "a\b" 😀`: `Zoë "a\b" 😀`, "\x1b[2J\r\n": `\x1b[2J\r\n`, "a\xffb\xc3": `a\xffb\xc3`, "\u202egnp\u009b": `\u202egnp\u009b`, "\ufffd": "\ufffd",
	} {
		if got := String(text); got != want {
			t.Errorf("%q gave %s, want %s", text, got, want)
		}
	}
}
