//go:build versions

package python_test

import (
	"os"
	"path/filepath"
	"testing"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

var versions = map[string][]string{
	"3.9": {"python=3.9"}, "3.10": {"python=3.10"}, "3.11": {"python=3.11"}, "3.12": {"python=3.12"}, "3.13": {"python=3.13"},
	"3.14": {"python=3.14", "numpy"}, "3.15": {"python=3.15"},
	"3.13t": {"python-freethreading=3.13"}, "3.14t": {"python-freethreading=3.14"},
}

func TestVersions(t *testing.T) {
	t.Run("arm64", testARM64)
	for name, packages := range versions {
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

func testARM64(t *testing.T) {
	t.Parallel()
	const root = "/usr/aarch64-linux-gnu"
	exe := filepath.Join(lab.Conda(t, "python=3.12", "--platform", "linux-aarch64"), "bin/python3.12")
	account := filepath.Join(t.TempDir(), "truth")
	core := lab.Machine{Emulator: "qemu-aarch64"}.Dump(t, "-L", root, "-E", "CAIRN_TRUTH="+account, exe, "-B", lab.Source("python/shop.py"))
	s := inspect.Open(t, core, engine.Options{Executable: exe, Sysroot: root})
	text, _ := os.ReadFile(account)
	parseTruth(t, string(text)).agrees(t, s)
	build{minor: 12}.checkValues(t, s)
}
