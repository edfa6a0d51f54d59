package engine

import (
	"bufio"
	"path/filepath"
	"strings"

	"cairn/engine/internal/capture/core"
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

// Head gives up to size bytes, at most 4096, from the start of the plain file at path, within any compression.
func Head(path string, size int) []byte { return unpack.Head(path, size) }

// Peek opens a file, a pipe or "-", and gives what lies within any compression, for a caller that takes other things than cores too.
// If it is a core after all, [Read] goes on from there.
func Peek(path string) (stream *bufio.Reader, closeStream func(), err error) { return core.Peek(path) }
