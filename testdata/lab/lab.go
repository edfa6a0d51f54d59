// Package lab builds the programs in testdata and crashes them, for tests.
// It needs neither root nor a change to the machine's settings.
package lab

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// Crashed is a program and the core that it left.
type Crashed struct {
	Exe, Core string
}

// Main runs a package's tests apart from the user's cache, natvis files and debuginfod servers.
func Main(m *testing.M) {
	home, err := os.MkdirTemp("", "cairn-test-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(home)
	// Go's own cache stays where it is, for the tests that build Go programs.
	if cache, err := os.UserCacheDir(); err == nil && os.Getenv("GOCACHE") == "" {
		os.Setenv("GOCACHE", filepath.Join(cache, "go-build"))
	}
	os.Setenv("XDG_CACHE_HOME", home)
	if config, err := os.UserConfigDir(); err == nil && os.Getenv("GOENV") == "" {
		os.Setenv("GOENV", filepath.Join(config, "go", "env"))
	}
	os.Setenv("XDG_CONFIG_HOME", home)
	os.Setenv("DEBUGINFOD_URLS", "")
	m.Run()
}

// Source gives the path of a file in testdata.
func Source(name string) string {
	_, self, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(filepath.Dir(self)), name)
}

// Run runs a tool in dir and gives its output. The test fails if the tool does.
func Run(t testing.TB, dir string, command ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir = dir
	var complaints strings.Builder
	cmd.Stderr = &complaints
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v (make test installs the tools)\n%s", strings.Join(command, " "), err, complaints.String())
	}
	return string(output)
}

// Build compiles a file of testdata, in a folder of its own, with a command such as "gcc -g -O2".
// The words of after, such as libraries, follow the file. It gives the program's path.
func Build(t testing.TB, source, compiler string, after ...string) string {
	t.Helper()
	exe := filepath.Join(t.TempDir(), strings.TrimSuffix(filepath.Base(source), filepath.Ext(source)))
	Run(t, filepath.Dir(exe), append(append(strings.Fields(compiler), "-o", exe, Source(source)), after...)...)
	return exe
}

// Crash builds a program, runs it with args, and expects it to dump core.
func Crash(t testing.TB, source, compiler string, args ...string) Crashed {
	t.Helper()
	exe := Build(t, source, compiler)
	return Crashed{exe, Dump(t, append([]string{exe}, args...)...)}
}

// Dump runs a command that dies of a signal, and gives the path of its core.
// Where the kernel would hand the core to systemd or apport, gdb writes it instead.
func Dump(t testing.TB, command ...string) string {
	t.Helper()
	if !kernelDumpsHere() {
		return DumpWithGDB(t, command...)
	}
	return dump(t, append([]string{"sh", "-c", `ulimit -c "$(ulimit -H -c)"; exec "$@"`, "sh"}, command...))
}

// DumpWithGDB is Dump with gdb's gcore as the writer.
func DumpWithGDB(t testing.TB, command ...string) string {
	t.Helper()
	return dump(t, append([]string{"gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off", "-x", Source("lab/gcore.py"), "--args"}, command...))
}

// NeedsKernelCore skips a test where gdb writes the cores, and says why those will not do.
func NeedsKernelCore(t testing.TB, why string) {
	t.Helper()
	if !kernelDumpsHere() {
		t.Skip("the kernel writes no cores here, and " + why)
	}
}

// kernelDumpsHere reports whether the kernel writes a core into the crashing program's own folder.
// LAB_GCORE=1 makes it say no, to try the tests as other machines run them.
func kernelDumpsHere() bool {
	pattern, _ := os.ReadFile("/proc/sys/kernel/core_pattern")
	limit, _ := exec.Command("sh", "-c", "ulimit -H -c").Output()
	return strings.HasPrefix(string(pattern), "core") && !strings.Contains(string(pattern), "/") &&
		string(limit) == "unlimited\n" && os.Getenv("LAB_GCORE") == ""
}

func dump(t testing.TB, command []string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir = t.TempDir()
	output, err := cmd.CombinedOutput()
	if _, err := os.Stat(filepath.Join(cmd.Dir, "too-large")); err == nil {
		t.Skip("gcore would fill the disk with the address space that this program has reserved")
	}
	cores, _ := filepath.Glob(filepath.Join(cmd.Dir, "core*"))
	if len(cores) == 0 {
		t.Fatalf("%s left no core: %v\n%s", strings.Join(command, " "), err, output)
	}
	return cores[0]
}
