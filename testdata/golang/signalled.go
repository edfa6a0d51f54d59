//go:build ignore

// Another process sends this one SIGQUIT.
package main

import (
	"os/exec"
	"time"
)

func main() {
	_ = exec.Command("sh", "-c", "kill -QUIT $PPID").Run()
	time.Sleep(time.Hour)
}
