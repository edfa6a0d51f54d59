package cli

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"cairn/engine"
)

func packCommand() *cobra.Command {
	var target targetFlags
	var out output
	var options engine.PackOptions
	command := &cobra.Command{
		Use:     "pack [flags] CORE [EXE] | --pid PID -o FILE",
		Short:   "Write one file with a core and all that it takes to open it elsewhere",
		Example: "  cairn pack core -o crash.cairn\n  cairn pack --sources --pid 4211 -o hang.cairn",
		Args:    cobra.MaximumNArgs(2),
		RunE: func(command *cobra.Command, args []string) error {
			launch, err := target.launch(command, args)
			if err != nil {
				return err
			}
			if launch.Path == "" && launch.PID == 0 || out.path == "" {
				return errors.New("name a core or a process with --pid, and a file with -o")
			}
			launch.Options.Full = launch.PID != 0 && (launch.Options.Full || !command.Flags().Changed("full"))
			return out.write(command, func(stream io.Writer) error {
				return withSnapshot(command, launch, func(s *engine.Snapshot) error { return pack(command, s, out, stream, options) })
			})
		},
	}
	out.addTo(command, "pack")
	command.Flags().BoolVar(&options.Sources, "sources", false, "add the source files of all frames")
	target.addTo(command)
	command.Flags().Lookup("full").Usage = "with --pid: pack all memory in use, which is the default; --full=false keeps to 256 MiB"
	return command
}

func pack(command *cobra.Command, snapshot *engine.Snapshot, out output, stream io.Writer, options engine.PackOptions) (err error) {
	var packed engine.Packed
	if stream != nil {
		packed, err = snapshot.WritePack(command.Context(), stream, options)
		out.path = "the pack"
	} else {
		packed, err = snapshot.SavePack(command.Context(), out.path, out.force, options)
	}
	if err != nil {
		return err
	}
	command.PrintErrf("cairn: Saved %s. %s\n", engine.Printable(out.path), engine.PackNotice)
	tell(command, packed.Problems...)
	return nil
}
