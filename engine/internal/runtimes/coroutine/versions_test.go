//go:build versions

package coroutine_test

import (
	"path/filepath"
	"testing"

	"cairn/testdata/lab"
)

func TestVersionsOfCompilers(t *testing.T) {
	gxx := filepath.Join(lab.Conda(t, "gxx=16"), "bin", "x86_64-conda-linux-gnu-g++")
	checkOrders(t, tasksOf(t, gxx))
	checkOptimised(t, tasksOf(t, gxx+" -O2"))
	checkOptimised(t, tasksOf(t, "clang++")) // With clang 14, a method's members are not found by name.
	checkOptimised(t, tasksOf(t, "clang++ -O2"))
}
