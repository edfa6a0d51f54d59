package natvis

import (
	"embed"
	"math"
	"strings"

	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/debug/dwarf"
)

//go:embed builtin
var builtinFiles embed.FS

var libraries lazy.Map[string, *file]

// libraryOf gives the built-in file for the library that a type seems to belong to, or nil.
func libraryOf(t *dwarf.Type) *file {
	name, library := t.QualifiedName(), ""
	isCapital := func(i int) bool { return i < len(name) && name[i] >= 'A' && name[i] <= 'Z' }
	switch namespace, _, _ := strings.Cut(name, "::"); {
	case namespace == "absl", namespace == "boost", namespace == "nlohmann":
		library = namespace
	case strings.HasPrefix(name, "Q") && isCapital(1):
		library = "qt"
	case strings.HasPrefix(name, "_G") && isCapital(2):
		library = "glib"
	default:
		return nil
	}
	return libraries.Get(library, func() *file {
		path := "builtin/" + library + ".natvis"
		text, err := builtinFiles.ReadFile(path)
		return &file{path: path, text: string(text), err: err, rank: math.MaxInt, builtIn: true}
	})
}
