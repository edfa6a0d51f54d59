package lab

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// Running is a program that a test has started, and that ends with the test.
type Running struct {
	PID    int
	input  io.Writer
	output *bufio.Reader
}

// Start runs a command, and waits for it to print "ready".
func Start(t testing.TB, command ...string) *Running {
	t.Helper()
	cmd := exec.Command(command[0], command[1:]...)
	input, _ := cmd.StdinPipe()
	output, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	running := &Running{cmd.Process.Pid, input, bufio.NewReader(output)}
	if line, err := running.output.ReadString('\n'); line != "ready\n" {
		t.Fatalf("%s printed %q: %v", command[0], line, err)
	}
	return running
}

// Ask sends the program a line, and gives the one that it answers with.
func (r *Running) Ask(line string) string {
	fmt.Fprintln(r.input, line)
	answer, _ := r.output.ReadString('\n')
	return strings.TrimSpace(answer)
}

// Eventually waits for what another process or goroutine is sure to bring about.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never: " + what)
		}
	}
}
