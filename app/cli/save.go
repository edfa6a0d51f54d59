package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"cairn/engine"
)

func saveCommand() *cobra.Command {
	var target targetFlags
	var path string
	var force bool
	command := &cobra.Command{
		Use:     "save --pid PID -o FILE",
		Short:   "Write a core of a running process, which goes on",
		Example: "  cairn save --pid 4211 -o web.core\n  cairn save --pid 4211 -o - | zstd -o web.core.zst",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if !command.Flags().Changed("pid") || path == "" {
				return errors.New("name a process with --pid, and a file with -o")
			}
			launch, err := target.launch(command, nil)
			if err != nil {
				return err
			}
			err = save(command, launch, path, force)
			if errors.Is(err, fs.ErrExist) {
				err = fmt.Errorf("%w; --force replaces it", err)
			}
			return failed(err)
		},
	}
	flags := command.Flags()
	target.addProcessTo(command)
	flags.BoolVar(&target.options.Full, "full", true, "save all memory in use; --full=false keeps to 256 MiB")
	flags.StringVarP(&path, "output", "o", "", "write the core to `FILE`; - is standard output")
	flags.BoolVarP(&force, "force", "f", false, "replace FILE if it exists")
	return command
}

func save(command *cobra.Command, launch Launch, path string, replace bool) error {
	stream := command.OutOrStdout()
	switch info, err := os.Stat(path); {
	case path == "-" || path == "/dev/stdout":
		if isTerminal(stream) {
			return errors.New("a core is not for a terminal; redirect standard output")
		}
	case err == nil && info.Mode()&fs.ModeNamedPipe != 0:
		pipe, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		defer pipe.Close()
		stream = pipe
	default:
		if err := engine.CheckSave(path, replace); err != nil {
			return err
		}
		stream = nil
	}
	options := launch.Options
	options.Progress = progressTo(command.ErrOrStderr())
	if options.Full {
		// One that does not fit in memory is copied to the disk, and any other error comes again below.
		if size, _ := engine.FullSize(launch.PID); engine.LongPause(size) > 0 {
			command.PrintErrf("cairn: %s --full=false keeps to 256 MiB.\n", announce(size))
		}
	}
	var saved engine.Saved
	var err error
	if stream != nil {
		saved, err = engine.StreamProcess(command.Context(), launch.PID, stream, options)
		path = "the core"
	} else {
		saved, err = engine.SaveProcess(command.Context(), launch.PID, path, replace, options)
	}
	if err != nil {
		return err
	}
	command.PrintErrf("cairn: Saved %s. The process stood still for %.1f ms.\n", engine.Printable(path), saved.Pause.Seconds()*1000)
	for _, problem := range saved.Problems {
		command.PrintErrln("cairn:", problem)
	}
	return nil
}
