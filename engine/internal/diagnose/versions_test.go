//go:build versions

package diagnose_test

import (
	"path/filepath"
	"strings"
	"testing"

	"cairn/testdata/lab"
)

func TestVersionsOfLastWordsWithTheNewestGCC(t *testing.T) {
	gcc := filepath.Join(lab.Conda(t, "gxx=16"), "bin", "x86_64-conda-linux-gnu-")
	expect(t, host, lab.Build(t, "findings/words.cpp", gcc+"g++"+hardened), lastWords, lastWordsOfLibstdcxx)
	checkSanitizersReports(t, gcc+"gcc")
}

func TestVersionsOfLastWordsOfTheNewestLibraries(t *testing.T) {
	prefix := lab.Conda(t, "libabseil=20260526", "glog=0.7", "libcxx-devel=22")
	lib := filepath.Join(prefix, "lib")
	paths := " -g -O2 -w -isystem " + prefix + "/include -L" + lib + " -Wl,-rpath," + lib
	gxx := filepath.Join(lab.Conda(t, "gxx=16"), "bin", "x86_64-conda-linux-gnu-g++") + paths
	t.Setenv("PKG_CONFIG_PATH", filepath.Join(lib, "pkgconfig"))
	abseil := strings.Fields(lab.Run(t, ".", "pkg-config", "--libs", "absl_statusor", "absl_log", "absl_check"))
	expect(t, host, lab.Build(t, "findings/loggers.cpp", gxx+" -DABSEIL", abseil...), loggers["ABSEIL"], map[string]string{
		"fatal": `abort: A fatal error was reported in fatal (loggers.cpp:20): "shelf 7 is gone".`,
	})
	expect(t, host, lab.Build(t, "findings/loggers.cpp", gxx+" -DGLOG -DGLOG_USE_GLOG_EXPORT", "-lglog"), loggers["GLOG"])
	for _, mode := range []string{"FAST", "DEBUG"} {
		clang := "clang++-22 -stdlib=libc++ -nostdinc++ -isystem " + prefix + "/include/c++/v1 -D_LIBCPP_HARDENING_MODE=_LIBCPP_HARDENING_MODE_"
		expect(t, host, lab.Build(t, "findings/words.cpp", clang+mode+paths), lastWords, map[string]string{
			"subscript": `assertion: An assertion failed in subscript (words.cpp:36): "assertion __n < size() failed: vector[] index out of bounds".`,
		})
	}
}
