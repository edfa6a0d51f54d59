//go:build versions

package heap_test

import (
	"os"
	"path/filepath"
	"testing"

	"cairn/engine/internal/heap"
	"cairn/testdata/lab"
)

// TestVersions takes its C libraries from conda-forge, and from the folders that CAIRN_LIBCS lists, between colons.
func TestVersions(t *testing.T) {
	sysroot := func(version string) string {
		return filepath.Join(lab.Conda(t, "sysroot_linux-64="+version), "x86_64-conda-linux-gnu/sysroot")
	}
	oldest := sysroot("2.28")
	folders := []string{oldest + "/lib64", sysroot("2.34") + "/lib64", sysroot("2.39") + "/lib64"}
	for _, folder := range append(folders, filepath.SplitList(os.Getenv("CAIRN_LIBCS"))...) {
		t.Run(folder, func(t *testing.T) {
			link := " -Wl,--disable-new-dtags,-rpath," + folder + ",--dynamic-linker=" + folder + "/ld-linux-x86-64.so.2"
			compiler := "gcc -w -g -O1 -pthread -no-pie --sysroot=" + oldest + " -B" + oldest + "/usr/lib64 -L" + oldest + "/usr/lib64" + link
			exe := lab.Build(t, "heap/churn.c", compiler)
			churn(t, lab.Dump, exe, "alone", "threads", "threads", "threads", "arenas", "sbrk", "wall")
			heap.StepThrough(t, exe, 10_000)
			t.Setenv("GLIBC_TUNABLES", "glibc.malloc.tcache_max=100000")
			churn(t, lab.Dump, exe, "threads")
		})
	}
}
