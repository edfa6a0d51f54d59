//go:build versions

package tokio_test

import (
	"path/filepath"
	"testing"

	"cairn/testdata/lab"
)

func TestVersionsOfRust(t *testing.T) {
	for _, version := range []string{"rust=1.70", "rust=1.96"} {
		t.Run(version, func(t *testing.T) {
			rustc := filepath.Join(lab.Conda(t, version), "bin", "rustc") + " -C linker=cc"
			for _, flags := range []string{"", " -O -C symbol-mangling-version=v0"} {
				checkShop(t, lab.Build(t, "tasks/shop.rs", lab.Tokio(t, rustc+flags)))
			}
		})
	}
}
