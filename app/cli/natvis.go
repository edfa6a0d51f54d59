package cli

import (
	"github.com/spf13/cobra"

	"cairn/app/report"
)

func natvisCommand() *cobra.Command {
	var target targetFlags
	var asJSON bool
	command := &cobra.Command{
		Use:     "natvis [flags] CORE [EXE] | --pid PID",
		Short:   "Try natvis files on the variables of all frames, and list each entry that fits or does not",
		Example: "  cairn natvis --natvis qt6.natvis core",
		Args:    cobra.MaximumNArgs(2),
		RunE: func(command *cobra.Command, args []string) error {
			launch, err := target.launch(command, args)
			if err == nil && launch.Path == "" && launch.PID == 0 {
				err = errNoTarget
			}
			if err != nil {
				return err
			}
			snapshot, err := open(command, launch)
			if err != nil {
				return failed(err)
			}
			defer snapshot.Close()
			return failed(report.WriteNatvis(command.OutOrStdout(), snapshot, asJSON))
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	target.addTo(command)
	return command
}
