package triage_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"cairn/app/triage"
	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

func TestGroupsOutlastARebuildAndABadCore(t *testing.T) {
	dir := t.TempDir()
	keep := func(core, name string) string {
		lab.Run(t, "", "mv", core, filepath.Join(dir, name))
		return filepath.Join(dir, name)
	}
	old, rebuilt := lab.Build(t, "failures.c", "gcc -g -O0"), lab.Build(t, "failures.c", "gcc -g -O2")
	for _, mode := range []string{"null-member", "null-global", "recursion", "deadlock", "assert", "double-free"} {
		keep(lab.Dump(t, old, mode), mode+".old")
		keep(lab.Dump(t, rebuilt, mode), mode+".new")
	}
	again := keep(lab.Dump(t, rebuilt, "null-member", "handled"), "null-member.handled")
	if err := os.Truncate(keep(lab.Dump(t, old, "abort"), "cut"), 100); err != nil {
		t.Fatal(err)
	}
	lab.Run(t, dir, "cp", lab.Source("failures.c"), ".")

	result := triage.Run(t.Context(), []string{dir, again, filepath.Join(dir, "absent")}, engine.Options{})
	var groups []string
	for _, group := range result.Groups {
		groups = append(groups, strings.ReplaceAll(fmt.Sprint(group.Signature, " ", group.Cores), dir+"/", ""))
	}
	inspect.Match(t, "groups", strings.Join(groups, "\n"), `null-dereference in read_next < main [null-member.handled null-member.new null-member.old]
assertion (balance >= 0) in check < main [assert.new assert.old]
deadlock in transfer [deadlock.new deadlock.old]
heap-corruption (free(): double free detected in tcache 2) in free_twice < main [double-free.new double-free.old]
null-dereference (write) in write_current < main [null-global.new null-global.old]
stack-overflow (recursion) in even, odd [recursion.new recursion.old]`)
	inspect.Match(t, "problems", strings.Join(result.Problems, "\n"), "...cut...\n...absent...")
}

// Each line is one cause, which fails in the same function as its neighbour does.
func TestCausesInOneFunctionStayApart(t *testing.T) {
	t.Setenv("GOTRACEBACK", "crash")
	c, cpp := lab.Build(t, "findings/lookalikes.c", "gcc -g -O2 -w", "-lm"), lab.Build(t, "findings/terminate.cpp", "g++ -g")
	golang := lab.Build(t, "golang/fatal.go", "go build")
	causes := [][]string{
		{c + " past-file", c + " past-file"},
		{c + " wild", c + " wild"},
		{c + " null-element"},
		{c + " balance", c + " balance"},
		{c + " count"},
		{c + " pretend 11 10"},
		{c + " pretend 11 8"},
		{cpp + " runtime"},
		{cpp + " logic"},
		{golang + " constant"},
		{golang + " formatted ann", golang + " formatted bob"},
		{golang + " unlock"},
	}
	var cores, want []string
	for _, runs := range causes {
		first := len(cores)
		for _, command := range runs {
			cores = append(cores, lab.Dump(t, strings.Fields(command)...))
		}
		want = append(want, fmt.Sprint(cores[first:]))
	}
	groups := triage.Run(t.Context(), cores, engine.Options{}).Groups
	for _, group := range groups {
		if !slices.Contains(want, fmt.Sprint(group.Cores)) {
			t.Errorf("%q has the cores %v", group.Signature, group.Cores)
		}
	}
	if len(groups) != len(causes) {
		t.Errorf("%d causes make %d groups", len(causes), len(groups))
	}
}

// TestLittleRoom runs itself again, where $TMPDIR holds one unpacked core.
func TestLittleRoom(t *testing.T) {
	if cores := os.Getenv("CORES"); cores != "" {
		result := triage.Run(t.Context(), []string{cores}, engine.Options{})
		if len(result.Problems) > 0 || len(result.Groups) != 1 || len(result.Groups[0].Cores) != 6 {
			t.Errorf("%+v", result)
		}
		return
	}
	if output, err := exec.Command("unshare", "-Urm", "true").CombinedOutput(); err != nil {
		t.Skipf("this machine lets no user mount a small file system: %s", output)
	}
	service, cores, small := lab.Start(t, lab.Build(t, "live/mappings.c", "gcc -g -w"), t.TempDir()), t.TempDir(), t.TempDir()
	if _, err := engine.SaveProcess(t.Context(), service.PID, filepath.Join(cores, "core"), false, engine.Options{}); err != nil {
		t.Fatal(err)
	}
	lab.Run(t, cores, "sh", "-c", "zstd -q --rm core && for n in 1 2 3 4 5; do cp core.zst core.$n.zst; done")
	lab.Run(t, "", "unshare", "-Urm", "sh", "-c", `mount -t tmpfs -o size=64m none "$1" && CORES=$2 TMPDIR=$1 exec "$0" -test.run LittleRoom >&2`, os.Args[0], small, cores)
}

func TestProgressEndsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	paths := slices.Repeat([]string{filepath.Join(t.TempDir(), "absent")}, 1000)
	var finished atomic.Bool
	triage.Run(ctx, paths, engine.Options{Progress: func(p engine.Progress) {
		cancel()
		finished.Store(p.Finished)
	}})
	if !finished.Load() {
		t.Error("the last report does not say that the work has ended")
	}
}
