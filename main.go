// Cairn browses the stacks of a crashed or hung program.
package main

import (
	"os"

	"cairn/app"
)

func main() { os.Exit(app.Main(window)) }
