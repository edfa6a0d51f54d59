// Package assets holds the icon, and beside it the files that make Cairn known to a desktop.
package assets

import _ "embed"

// Icon is the program's icon, as a PNG image drawn from cairn.svg.
//
//go:embed cairn.png
var Icon []byte
