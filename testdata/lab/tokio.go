package lab

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// crate finds the source that Debian's librust-tokio-dev installs.
func crate(t testing.TB, name string) string {
	t.Helper()
	found, _ := filepath.Glob("/usr/share/cargo/registry/" + name + "-[0-9]*/src/lib.rs")
	if found == nil {
		t.Fatalf("this test needs the source of %s: install librust-tokio-dev", name)
	}
	return found[len(found)-1]
}

// Tokio compiles tokio without cargo, and gives the command that builds a program with it.
func Tokio(t testing.TB, rustc string) string {
	t.Helper()
	dir := t.TempDir()
	rustc += " -g --cap-lints allow -L " + dir
	processors := filepath.Join(dir, "num_cpus.rs") // The test's program says how many workers it wants.
	if err := os.WriteFile(processors, []byte("pub fn get() -> usize { 2 }"), 0o644); err != nil {
		t.Fatal(err)
	}
	for _, arguments := range []string{
		processors,
		"--crate-name pin_project_lite " + crate(t, "pin-project-lite"),
		`--crate-name tokio --extern pin_project_lite --extern num_cpus --cfg feature="rt" --cfg feature="rt-multi-thread" ` +
			`--cfg feature="sync" --cfg feature="time" ` + crate(t, "tokio"),
	} {
		Run(t, dir, strings.Fields(rustc+" --crate-type lib --edition 2018 "+arguments)...)
	}
	return rustc + " --edition 2021 --extern tokio"
}
