package lab

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Hosts makes names into machines that ssh reaches for the rest of a test, and gives the home folder that they share.
// Each is this one, through an sshd that ssh itself starts on a pipe. Neither reads anybody's own keys or settings.
func Hosts(t testing.TB) (home string) {
	t.Helper()
	dir := t.TempDir()
	home = filepath.Join(dir, "home")
	sshd := "/usr/sbin/sshd -i -f " + dir + "/sshd_config"
	if _, err := os.Stat("/run/sshd"); err != nil && os.Geteuid() == 0 { // Root's sshd needs that folder, so it gets a /run of its own.
		if output, err := exec.Command("unshare", "-m", "mount", "-t", "tmpfs", "none", "/run").CombinedOutput(); err != nil {
			t.Skipf("root's sshd needs /run/sshd, and it can have no private one: %s", output)
		}
		sshd = "unshare -m sh -c 'mount -t tmpfs -o mode=755 none /run && mkdir /run/sshd && exec " + sshd + "'"
	}
	ssh, err := exec.LookPath("ssh")
	if err != nil {
		t.Fatalf("%v (make test installs the tools)", err)
	}
	Run(t, dir, "mkdir", "-p", "bin", "home/.local/bin")
	Run(t, dir, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", "key")
	for name, text := range map[string]string{
		"sshd_config": "HostKey %[1]s/key\nAuthorizedKeysFile %[1]s/key.pub\nStrictModes no\nUsePAM no\nPermitUserRC no\nLogLevel ERROR\n" +
			"SetEnv HOME=%[1]s/home PATH=/usr/bin:/bin\n",
		"ssh_config": "ProxyCommand " + sshd + "\nIdentityFile %[1]s/key\nIdentitiesOnly yes\nIdentityAgent none\nBatchMode yes\n" +
			"UserKnownHostsFile /dev/null\nStrictHostKeyChecking no\nLogLevel ERROR\nKexAlgorithms curve25519-sha256\n",
		"bin/ssh": "#!/bin/sh\nexec " + ssh + " -F %[1]s/ssh_config \"$@\"\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), fmt.Appendf(nil, text, dir), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", filepath.Join(dir, "bin")+":"+os.Getenv("PATH"))
	return home
}

// InstallCairn makes the test's own program the cairn of the Hosts, which is to act as that where CAIRN_AS_COMMAND is set.
// It runs in their home, and what it prints passes through a filter such as "| tee sent".
func InstallCairn(t testing.TB, home, filter string) {
	t.Helper()
	self, _ := os.Executable()
	script := fmt.Sprintf("#!/bin/sh\ncd && CAIRN_AS_COMMAND=1 GORACE=atexit_sleep_ms=0 %q \"$@\" %s\n", self, filter)
	if err := os.WriteFile(filepath.Join(home, ".local/bin/cairn"), []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
}
