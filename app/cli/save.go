package cli

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"cairn/engine"
)

func saveCommand() *cobra.Command {
	var target targetFlags
	var out output
	command := &cobra.Command{
		Use:     "save --pid PID -o FILE",
		Short:   "Write a core of a running process, which goes on",
		Example: "  cairn save --pid 4211 -o web.core\n  cairn save --pid 4211 -o - | zstd -o web.core.zst",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if !command.Flags().Changed("pid") || out.path == "" {
				return errors.New("name a process with --pid, and a file with -o")
			}
			launch, err := target.launch(command, nil)
			if err != nil {
				return err
			}
			return out.write(command, func(stream io.Writer) error { return save(command, launch, out.path, out.force, stream) })
		},
	}
	flags := command.Flags()
	target.addProcessTo(command)
	flags.BoolVar(&target.options.Full, "full", true, "save all memory in use; --full=false keeps to 256 MiB")
	out.addTo(command, "core")
	return command
}

func save(command *cobra.Command, launch Launch, path string, replace bool, stream io.Writer) error {
	options := launch.Options
	options.Progress = progressTo(command.ErrOrStderr())
	if options.Full && options.Host == "" {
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
	tell(command, saved.Problems...)
	return nil
}
