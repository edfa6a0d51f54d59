package triage_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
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
assertion in check < main [assert.new assert.old]
deadlock in transfer [deadlock.new deadlock.old]
heap-corruption in free_twice < main [double-free.new double-free.old]
null-dereference in write_current < main [null-global.new null-global.old]
stack-overflow in even, odd [recursion.new recursion.old]`)
	inspect.Match(t, "problems", strings.Join(result.Problems, "\n"), "...cut...\n...absent...")
}
