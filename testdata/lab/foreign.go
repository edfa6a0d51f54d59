package lab

import (
	"os/exec"
	"path/filepath"
	"testing"
)

// Machine is an architecture that tests build for and run on.
type Machine struct {
	Name     string // As GOARCH has it.
	Compiler string // For static programs, unless it is the host's.
	Emulator string // Empty where an amd64 host runs the programs itself.
}

// Machines lists all that Cairn reads.
var Machines = []Machine{
	{"amd64", "gcc", ""},
	{"386", "i686-linux-gnu-gcc -static", ""},
	{"arm64", "aarch64-linux-gnu-gcc -static", "qemu-aarch64"},
	{"arm", "arm-linux-gnueabihf-gcc -static", "qemu-arm"},
	{"s390x", "s390x-linux-gnu-gcc -static", "qemu-s390x"},
	{"ppc64le", "powerpc64le-linux-gnu-gcc -static", "qemu-ppc64le"},
}

// Dump runs a program of the machine that dies of a signal, and gives the path of its core.
func (m Machine) Dump(t testing.TB, command ...string) string {
	t.Helper()
	if m.Emulator == "" {
		return Dump(t, command...)
	}
	// qemu writes the guest's core itself, and none of its own.
	cmd := exec.CommandContext(t.Context(), "sh", append([]string{"-c", `ulimit -c "$(ulimit -H -c)"; exec "$@"`, "sh", m.Emulator}, command...)...)
	cmd.Dir = t.TempDir()
	output, err := cmd.CombinedOutput()
	cores, _ := filepath.Glob(filepath.Join(cmd.Dir, "qemu_*.core"))
	if len(cores) == 0 {
		t.Fatalf("%s left no core under %s: %v\n%s", command[0], m.Emulator, err, output)
	}
	return cores[0]
}
