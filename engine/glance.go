package engine

import (
	"path/filepath"
	"strings"

	"cairn/engine/internal/capture/unpack"
)

// IsExecutable reports whether the file at path is a program, as opposed to a core.
func IsExecutable(path string) bool {
	kind, _ := unpack.Glance(path)
	return kind == unpack.Binary
}

// LooksLikeCore reports whether a file in a folder of all sorts is worth opening as a core: it is compressed or an archive,
// begins as a core does, or is named as one.
func LooksLikeCore(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	kind, packed := unpack.Glance(path)
	return packed || kind == unpack.Core || (kind == unpack.Other && (name == "core" || strings.HasSuffix(name, ".core") || isNumberedCore(name)))
}

func isNumberedCore(name string) bool {
	suffix, found := strings.CutPrefix(name, "core.")
	return found && strings.ContainsAny(suffix, "0123456789")
}
