package cli

import (
	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
)

func manualCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "manual DIR",
		Short:  "Write the man pages into a folder",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			command.Root().DisableAutoGenTag = true
			return failed(doc.GenManTree(command.Root(), &doc.GenManHeader{Title: "CAIRN", Section: "1", Source: "Cairn " + release}, args[0]))
		},
	}
}
