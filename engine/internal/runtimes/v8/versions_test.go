//go:build versions

package v8_test

import (
	"path/filepath"
	"testing"

	"cairn/testdata/lab"
)

// conda-forge's builds keep V8 in libnode.so, as Debian's do.
func TestVersions(t *testing.T) {
	for _, version := range []string{"20", "22", "24", "26"} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			prefix := lab.Conda(t, "nodejs="+version)
			node := filepath.Join(prefix, "bin/node")
			checkTiers(t, "small", node)
			checkFatal(t, node)
			checkPaused(t, lab.Start(t, "env", "HOME="+t.TempDir(), node, "--require", lab.Source("node/hook.js"),
				filepath.Join(prefix, "bin/npm"), "ls", "--offline", "--no-update-notifier"))
		})
	}
}
