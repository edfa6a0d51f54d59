package cli

import (
	"github.com/spf13/cobra"

	"cairn/app/report"
	"cairn/engine"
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
			launch, err := target.required(command, args)
			if err != nil {
				return err
			}
			return withSnapshot(command, launch, func(s *engine.Snapshot) error { return failed(report.WriteNatvis(command.OutOrStdout(), s, asJSON)) })
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	target.addTo(command)
	return command
}
