// Package locale keeps Fyne quiet in the locale C.UTF-8, whose name it complains of as it is initialised, in every command.
// Go initialises packages that are ready in the order of their paths, so this one comes first.
package locale

import (
	"cmp"
	"os"
	"strings"
)

func init() {
	if locale := cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_MESSAGES"), os.Getenv("LANG")); strings.HasPrefix(locale, "C.") && os.Getenv("LANGUAGE") == "" {
		_ = os.Setenv("LANGUAGE", "en")
	}
}
