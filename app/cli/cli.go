// Package cli is the command line: its commands, their flags, and what they print beside their results.
package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"cairn/app/target"
	"cairn/engine"
)

// The exit statuses.
const (
	exitFailure = 1 // The target cannot be opened.
	exitUsage   = 2
)

const release = "0.1.0"

// Launch is what the command line names.
type Launch = target.Target

// Version names this build.
func Version() string {
	if info, known := debug.ReadBuildInfo(); known {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				return fmt.Sprintf("%s (%.12s)", release, setting.Value)
			}
		}
	}
	return release
}

// Main runs the command line and gives the exit status. window is nil in a build that has none.
func Main(window Window) int { return Run(os.Args[1:], os.Stdout, os.Stderr, window) }

// Run is Main with its surroundings given.
func Run(args []string, stdout, stderr io.Writer, window Window) int {
	root := Root(window)
	root.SetArgs(append([]string{}, args...))
	root.SetOut(stdout)
	root.SetErr(stderr)
	command, err := root.ExecuteC()
	if err == nil {
		return 0
	}
	fmt.Fprintln(stderr, "cairn:", engine.Printable(err.Error()))
	if _, failed := errors.AsType[failure](err); failed {
		return exitFailure
	}
	fmt.Fprintf(stderr, "Run '%s --help' for the usage.\n", command.CommandPath())
	return exitUsage
}

// failure is an error in the work itself. Any other is one of usage.
type failure struct{ error }

func failed(err error) error {
	if err == nil {
		return nil
	}
	return failure{err}
}

// Root is the command `cairn`, with all those under it.
func Root(window Window) *cobra.Command {
	var target targetFlags
	root := &cobra.Command{
		Use:   "cairn [CORE [EXE]]",
		Short: "Browse the stacks of a crashed or hung program",
		Long: `Cairn shows the threads, frames, variables and call sites of a core file or a running process,
and says what went wrong. It only reads: it never changes a process or its files.`,
		Example: `  cairn core                open a core in the window
  cairn --pid 4211          look into a process that hangs
  cairn --tree --pid 4211   or into it and all its descendants
  cairn --host web-1        choose a process on another machine
  cairn report core         print what happened, and every stack
  cairn heap core           print what the memory went to
  cairn triage /var/crash   group many cores by cause
  cairn demo                try it on a built-in crash`,
		Version:       Version(),
		Args:          cobra.MaximumNArgs(2),
		SilenceErrors: true,
		SilenceUsage:  true,
		PreRun:        handOver,
		RunE: func(command *cobra.Command, args []string) error {
			launch, err := target.launch(command, args)
			if err != nil {
				return err
			}
			if info, err := os.Stat(launch.Path); err == nil && info.IsDir() && launch.Options.Executable != "" && launch.Options.Host == "" {
				return errors.New("a folder of cores takes no program; use --debug-dir for a folder of those")
			}
			return show(command, window, launch)
		},
	}
	target.addTo(root)
	target.addFamilyTo(root)
	root.AddCommand(reportCommand(), heapCommand(), triageCommand(), saveCommand(), packCommand(), natvisCommand(), demoCommand(window), serveCommand())
	root.AddCommand(lookCommands()...)
	return root
}
