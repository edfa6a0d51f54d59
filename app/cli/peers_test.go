package cli_test

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"cairn/testdata/lab"
)

var moreCores = flag.String("cores", "", "folders, between commas, that hold a core and its exe for BenchmarkPeers")

// BenchmarkPeers times whole commands side by side. GDB and LLDB name other builds of those; a peer that is missing is skipped.
func BenchmarkPeers(b *testing.B) {
	cairn := filepath.Join(b.TempDir(), "cairn")
	lab.Run(b, "../..", "env", "CGO_ENABLED=0", "go", "build", "-tags", "headless", "-o", cairn, ".")
	workloads := map[string]lab.Crashed{
		"small":   lab.Crash(b, "small.c", "gcc -g -O2"),
		"threads": lab.Crash(b, "threads.cpp", "g++ -g -O2 -pthread", "2000"),
	}
	for _, folder := range strings.FieldsFunc(*moreCores, func(r rune) bool { return r == ',' }) {
		exe, _ := filepath.EvalSymlinks(filepath.Join(folder, "exe"))
		workloads[filepath.Base(folder)] = lab.Crashed{Exe: exe, Core: filepath.Join(folder, "core")}
	}
	tool := func(name string) string {
		if other := os.Getenv(strings.ToUpper(name)); other != "" {
			return other
		}
		return name
	}
	for name, w := range workloads {
		gdb := []string{tool("gdb"), "-nx", "-batch", "-iex", "set debug-file-directory /usr/lib/debug", w.Exe, w.Core, "-ex"}
		lldb := []string{tool("lldb"), "-x", "-b", "-O", "settings set target.debug-file-search-paths /usr/lib/debug", "-c", w.Core, w.Exe, "-o"}
		for _, job := range []struct {
			name  string
			flags []string
			peers [][]string
		}{
			{"crash", []string{"--thread", "crashed", "--values", "all"}, [][]string{append(gdb[:8:8], "bt full"), append(lldb[:9:9], "bt")}},
			{"all", []string{"--values", "all"}, [][]string{append(gdb[:8:8], "thread apply all bt full"), append(lldb[:9:9], "bt all")}},
			{"lines", []string{"--values", "none"}, [][]string{{"eu-stack", "-s", "-i", "-n", "0", "--core", w.Core, "-e", w.Exe}}},
		} {
			ours := append([]string{cairn, "report", w.Core, w.Exe}, job.flags...)
			b.Run(name+"/"+job.name+"/cairn-first", func(b *testing.B) { timeCommand(b, ours, false) })
			b.Run(name+"/"+job.name+"/cairn-again", func(b *testing.B) { timeCommand(b, ours, true) })
			for _, peer := range job.peers {
				b.Run(name+"/"+job.name+"/"+filepath.Base(peer[0]), func(b *testing.B) { timeCommand(b, peer, false) })
			}
		}
	}
}

func timeCommand(b *testing.B, line []string, warm bool) {
	if _, err := exec.LookPath(line[0]); err != nil {
		b.Skip(err)
	}
	cache, peak := b.TempDir(), int64(0)
	once := func() {
		cmd := exec.Command(line[0], line[1:]...)
		cmd.Env = append(os.Environ(), "XDG_CACHE_HOME="+cache)
		if err := cmd.Run(); err != nil && line[0] != "eu-stack" { // It exits with 1 after a partial stack.
			b.Fatal(err)
		}
		peak = cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	}
	if warm {
		once()
	}
	for b.Loop() {
		if !warm {
			cache = b.TempDir()
		}
		once()
	}
	b.ReportMetric(float64(peak)/1024, "peak-MB")
}
