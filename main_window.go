//go:build !headless

package main

import (
	"cairn/app/cli"
	"cairn/app/target"
	"cairn/ui"
)

func window(launch target.Target) error { return ui.Run(launch, cli.Version()) }
