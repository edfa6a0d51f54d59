//go:build versions

package python_test

import (
	"testing"

	"cairn/testdata/lab"
)

func TestVersions(t *testing.T) {
	for name, packages := range map[string][]string{
		"3.9": {"python=3.9"}, "3.10": {"python=3.10"}, "3.11": {"python=3.11"}, "3.12": {"python=3.12"}, "3.13": {"python=3.13"},
		"3.14": {"python=3.14", "numpy"}, "3.15": {"python=3.15"},
		"3.13t": {"python-freethreading=3.13"}, "3.14t": {"python-freethreading=3.14"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := installed(t, lab.Conda(t, packages...))
			if b.name != name {
				t.Fatalf("%s is %s", packages, b.name)
			}
			b.suite(t)
			if name == "3.14" {
				t.Run("numpy", b.testNumPy)
				t.Run("large", b.testLarge)
			}
		})
	}
}
