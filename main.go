// Cairn browses the stacks of a crashed or hung program.
package main

import (
	"os"

	"cairn/app/cli"
)

func main() { os.Exit(cli.Main(window)) }
