//go:build !headless

package main

import (
	"cairn/app"
	"cairn/ui"
)

var window app.Window = ui.Run
