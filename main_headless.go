//go:build headless

package main

import "cairn/app/cli"

var window cli.Window
