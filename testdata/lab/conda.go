package lab

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// userCache is read before Main moves the cache, as what is installed there should outlast one run.
var userCache, _ = os.UserCacheDir()

// Conda gives the folder in which packages from conda-forge are installed, such as "python=3.13". Its programs are in bin.
// The first call installs them, and later runs find them there. It is for the tests of make test-versions.
func Conda(t testing.TB, packages ...string) string {
	t.Helper()
	cache := filepath.Join(userCache, "cairn-test")
	prefix := filepath.Join(cache, strings.NewReplacer("=", "-", "*", "").Replace(strings.Join(packages, "+")))
	whole := filepath.Join(prefix, ".installed")
	if _, err := os.Stat(whole); err == nil {
		return prefix
	}
	if _, err := exec.LookPath("micromamba"); err != nil {
		t.Fatalf("this test takes %s from conda-forge: install micromamba, and put it on the path", packages[0])
	}
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	// Tests run side by side, and micromamba's own cache takes one writer at a time.
	check(os.MkdirAll(cache, 0o755))
	lock, err := os.Create(filepath.Join(cache, "lock"))
	check(err)
	defer lock.Close()
	check(syscall.Flock(int(lock.Fd()), syscall.LOCK_EX))
	if _, err := os.Stat(whole); err != nil {
		check(os.RemoveAll(prefix))
		Run(t, cache, append([]string{"env", "XDG_CACHE_HOME=" + userCache, "micromamba", "create", "-q", "-y", "-p", prefix, "-c", "conda-forge"}, packages...)...)
		check(os.WriteFile(whole, nil, 0o644))
	}
	return prefix
}
