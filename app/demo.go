package app

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"cairn/engine"
)

func demoCommand(window Window) *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Open a small built-in crash",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return show(command, window, Launch{Demo: true}) },
	}
}

// OpenDemo opens the built-in crash.
func OpenDemo(context.Context) (*engine.Snapshot, error) { return nil, errors.New("no demo yet") }
