package cli

import (
	"github.com/spf13/cobra"

	"cairn/engine"
)

func serveCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "serve",
		Short:  "Answer one request of another machine's --host, on standard input and output",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return failed(engine.Serve(command.Context(), command.InOrStdin(), command.OutOrStdout()))
		},
	}
}
