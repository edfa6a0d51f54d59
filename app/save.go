package app

import (
	"errors"
	"fmt"
	"io/fs"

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
		Example: "  cairn save --pid 4211 -o web.core\n  cairn save --pid 4211 --full -o web.core",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			launch, err := target.launch(command, nil)
			if err != nil {
				return err
			}
			if launch.PID == 0 || path == "" {
				return errors.New("name a process with --pid, and a file with -o")
			}
			if err = save(command, launch, path, force); errors.Is(err, fs.ErrExist) {
				err = fmt.Errorf("%w; --force replaces it", err)
			}
			return failed(err)
		},
	}
	target.addProcessTo(command)
	command.Flags().StringVarP(&path, "output", "o", "", "write the core to `FILE`")
	command.Flags().BoolVarP(&force, "force", "f", false, "replace FILE if it exists")
	return command
}

func save(command *cobra.Command, launch Launch, path string, replace bool) error {
	if err := engine.CheckSave(path, replace); err != nil {
		return err
	}
	snapshot, err := open(command, launch)
	if err != nil {
		return err
	}
	defer snapshot.Close()
	if err := snapshot.Save(command.Context(), path, replace); err != nil {
		return err
	}
	command.PrintErrf("cairn: Saved %s. The process stood still for %.1f ms.\n", engine.Printable(path), snapshot.Pause.Seconds()*1000)
	if lack := snapshot.Uncaptured(); lack != "" {
		command.PrintErrln("cairn:", lack)
	}
	return nil
}
