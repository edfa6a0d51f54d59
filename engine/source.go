package engine

import (
	"bytes"
	"context"
	"crypto/md5"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"cairn/engine/internal/base/mapfile"
	"cairn/engine/internal/image/locate"
)

// MaxSource is the largest source file that is read.
const MaxSource = 64 << 20

// PathMapping says that source files recorded under From are now under To.
type PathMapping struct{ From, To string }

// MappingFor gives the mapping by which a recorded file is the one that the user picked, and so finds its neighbours too.
func MappingFor(recorded, picked string) PathMapping {
	m := PathMapping{filepath.Clean(recorded), filepath.Clean(picked)}
	for filepath.Base(m.From) == filepath.Base(m.To) && m.From != filepath.Dir(m.From) && m.To != filepath.Dir(m.To) {
		m = PathMapping{filepath.Dir(m.From), filepath.Dir(m.To)}
	}
	return m
}

// apply maps a path, by whole names only. An empty From, or ".", takes every relative path.
func (m PathMapping) apply(path string) (string, bool) {
	from := filepath.Clean(m.From)
	rest, err := filepath.Rel(from, path)
	return filepath.Join(m.To, rest), err == nil && (from == "." || rest != ".." && !strings.HasPrefix(rest, "../"))
}

// Source is a source file.
type Source struct {
	Path    string // Where it was found.
	Name    string // For people: Path, or for a file out of a pack, the path that it was packed from.
	Text    []byte
	Differs string // A sentence, where it is not or may not be the file that was compiled.

	modified time.Time
}

// Source reads a place's source file. Of several, it prefers one that nothing speaks against. A file that is nowhere gives fs.ErrNotExist.
func (s *Snapshot) Source(place *Place) (*Source, error) {
	if place.File == "" {
		return nil, errors.New("no source file is recorded for this frame")
	}
	var binary string
	if place.Module != nil {
		_ = s.read(func() { binary, _ = place.Module.module.Paths() })
	}
	var built time.Time
	if !place.Kind.IsNative() { // These have no module. The moment's date at least shows an edit since.
		built = s.Origin.Time
	} else if info, err := os.Stat(binary); err == nil {
		built = info.ModTime()
	}
	var doubtful *Source
	failure := fs.ErrNotExist
	for _, at := range s.sourcePlaces(place.File, binary) {
		source, err := readSource(at.Resolve(), place.checksum, built)
		if err == nil && at.Root != "" && at.Root == s.modules.Options.Pack {
			source.Name = at.Path
		}
		if err == nil && source.Differs == "" {
			return source, nil
		} else if err != nil && !locate.IsAbsent(err) {
			failure = err
		} else if doubtful == nil {
			doubtful = source
		}
	}
	if served, known := s.servedSource(place); known {
		if s.options.Debuginfod {
			_ = s.DownloadSource(context.Background(), place) // Then it is as missing as it was.
		}
		if source, err := readSource(served.Cached(), place.checksum, time.Time{}); err == nil && len(source.Text) > 0 {
			return source, nil
		}
	}
	if doubtful != nil {
		return doubtful, nil
	}
	if cause, ok := errors.AsType[*fs.PathError](failure); ok {
		failure = cause.Err
	}
	return nil, fmt.Errorf("cannot read %s: %w", Printable(place.File), failure)
}

func (s *Snapshot) sourcePlaces(path, binary string) (places []locate.Place) {
	for _, mapping := range s.options.SourceMap {
		if mapped, applies := mapping.apply(path); applies {
			places = append(places, locate.Place{Path: mapped})
		}
	}
	return append(places, s.modules.Options.Source(path, binary)...)
}

// readSource compares a file with the checksum that the compiler recorded, or else with the date of the binary, where those are known.
func readSource(path string, checksum []byte, built time.Time) (*Source, error) {
	file, info, err := mapfile.OpenRegular(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info.Size() > MaxSource {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", MaxSource>>20)
	}
	source := &Source{Path: path, Name: path, Text: make([]byte, info.Size()), modified: info.ModTime()}
	if _, err := io.ReadFull(file, source.Text); err != nil {
		return nil, err
	}
	sum := md5.Sum(source.Text)
	reversed := sum // As some releases of the GNU assembler write it.
	slices.Reverse(reversed[:])
	switch hasChecksum := len(bytes.Trim(checksum, "\x00")) > 0; {
	case hasChecksum && !bytes.Equal(checksum, sum[:]) && !bytes.Equal(checksum, reversed[:]):
		source.Differs = "This file is not the one that was compiled: its checksum differs."
	case !hasChecksum && !built.IsZero() && info.ModTime().After(built):
		source.Differs = "This file is newer than the program, so it may not be the one that was compiled."
	}
	return source, nil
}
