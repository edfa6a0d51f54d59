package cli

import "github.com/spf13/cobra"

func demoCommand(window Window) *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Open a small built-in crash",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return show(command, window, Launch{Demo: true}) },
	}
}
