//go:build versions

package golang_test

import (
	"path/filepath"
	"testing"

	"cairn/testdata/lab"
)

// Go 1.18 has the oldest table and type descriptors that are read, and 1.23 the last labels in a map.
func TestVersions(t *testing.T) {
	for _, version := range []string{"1.18", "1.23"} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			prefix, exe := lab.Conda(t, "go-nocgo="+version), filepath.Join(t.TempDir(), "parked")
			lab.Run(t, filepath.Dir(exe), "env", "-u", "GOROOT", "-u", "GOFLAGS", "GOTOOLCHAIN=local", "CGO_ENABLED=0",
				filepath.Join(prefix, "bin/go"), "build", "-ldflags=-s -w", "-o", exe, lab.Source("golang/parked.go"))
			checkParked(t, exe)
		})
	}
}

func TestVersionsBusy(t *testing.T) { checkBusy(t, lab.Build(t, "golang/busy.go", stripped), 500) }
