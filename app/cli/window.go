package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"cairn/app/triage"
	"cairn/engine"
)

// Window shows the window until it is closed. Its error says why there can be none.
type Window func(Launch) error

// windowProgram leads from the folder of an installed command to the build that has the window. The Makefile has the linker set it.
// They are two files because loading the window's libraries would cost every report 5 ms and 12 MB, and a server may lack them.
var windowProgram string

// handOver replaces an installed command with the build that has the window. It returns only where there is none.
func handOver(command *cobra.Command, _ []string) {
	if windowProgram == "" {
		return
	}
	self, err := os.Executable()
	if err == nil {
		program := filepath.Join(filepath.Dir(self), windowProgram)
		err = &os.PathError{Op: "cannot start", Path: program, Err: syscall.Exec(program, os.Args, os.Environ())}
	}
	command.PrintErrln("cairn:", engine.Printable(err.Error()))
}

func demoCommand(window Window) *cobra.Command {
	return &cobra.Command{
		Use:    "demo",
		Short:  "Open a small built-in crash",
		Args:   cobra.NoArgs,
		PreRun: handOver,
		RunE:   func(command *cobra.Command, _ []string) error { return show(command, window, Launch{Demo: true}) },
	}
}

// show opens the window, or where there can be none, says why and prints the report.
func show(command *cobra.Command, window Window, launch Launch) error {
	err := errors.New("this build of Cairn has no window")
	if window != nil {
		if err = window(launch); err == nil {
			return nil
		}
	}
	if launch.Path == "" && launch.PID == 0 && !launch.Demo {
		return fmt.Errorf("%w; name a core to get its report", err)
	}
	command.PrintErrf("cairn: %v, so here is the report.\n", err)
	if launch.Options.Host == "" && triage.Takes(launch.Path) {
		return failed(runTriage(command, []string{launch.Path}, launch.Options, false))
	}
	flags := defaultReport
	if launch.Demo {
		flags.Values = "all"
	}
	return flags.write(command, launch)
}
