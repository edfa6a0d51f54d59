package ui

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestStartsQuietlyInAnyLocale(t *testing.T) {
	for _, locale := range []string{"", "C", "C.UTF-8", "de_DE.UTF-8"} {
		cmd := exec.Command(os.Args[0], "-test.list", "^$")
		cmd.Env = append(os.Environ(), "LC_ALL="+locale, "LANGUAGE=")
		if output, err := cmd.CombinedOutput(); err != nil || strings.TrimSpace(string(output)) != "" {
			t.Errorf("%q: %v: %s", locale, err, output)
		}
	}
}
