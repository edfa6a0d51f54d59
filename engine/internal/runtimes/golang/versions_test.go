//go:build versions

package golang_test

import (
	"path/filepath"
	"testing"

	"cairn/testdata/lab"
)

// Go 1.18 has the oldest table and type descriptors that are read, and its labels in a map.
func TestVersionsOldest(t *testing.T) {
	prefix, exe := lab.Conda(t, "go-nocgo=1.18"), filepath.Join(t.TempDir(), "parked")
	lab.Run(t, filepath.Dir(exe), "env", "-u", "GOROOT", "-u", "GOFLAGS", "CGO_ENABLED=0",
		filepath.Join(prefix, "bin/go"), "build", "-ldflags=-s -w", "-o", exe, lab.Source("golang/parked.go"))
	checkParked(t, exe)
}
