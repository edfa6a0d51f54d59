//go:build headless

package main

import "cairn/app"

var window app.Window
