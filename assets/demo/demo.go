// Package demo embeds a small crash with its program and source. It shows an inlined frame,
// a tail call, and parameters that only the callers' call sites still know.
package demo

import "embed"

//go:generate sh generate.sh

// Home is the folder that the core and the debug information name.
const Home = "/opt/cairn-demo"

// Files are core.gz, the program shop, and the folder source.
//
//go:embed core.gz shop source
var Files embed.FS
