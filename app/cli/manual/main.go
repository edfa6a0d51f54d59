// Manual writes the man pages into the folder that it is given. It stands apart, as its libraries would slow the start of every command.
package main

import (
	"log"
	"os"

	"github.com/spf13/cobra/doc"

	"cairn/app/cli"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: manual DIR")
	}
	root := cli.Root(nil)
	root.DisableAutoGenTag = true
	if err := doc.GenManTree(root, &doc.GenManHeader{Title: "CAIRN", Section: "1", Source: "Cairn " + root.Version}, os.Args[1]); err != nil {
		log.Fatal(err)
	}
}
