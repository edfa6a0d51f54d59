package core

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cairn/engine/internal/base/mapfile"
	"cairn/engine/internal/base/printable"
	"cairn/engine/internal/capture/pack"
	"cairn/engine/internal/capture/target"
	"cairn/engine/internal/capture/unpack"
)

// maxBinaryFolders bounds the folders of an archive in which files are looked for by name.
const maxBinaryFolders = 32

// inArchive reads the one core among an archive's files. The process then owns the folder.
func inArchive(ctx context.Context, folder *unpack.Folder) (*target.Process, error) {
	for _, path := range folder.Files {
		if filepath.Base(path) == pack.ManifestName {
			manifest, err := pack.ReadManifest(path)
			if err != nil {
				return nil, err
			}
			return inPack(ctx, folder, filepath.Dir(path), manifest)
		}
	}
	bundle := &target.Bundle{Folders: []string{folder.Path}}
	var cores []string
	for _, path := range folder.Files {
		switch kind, dir := unpack.KindOf(path), filepath.Dir(path); {
		case kind == unpack.Core:
			cores = append(cores, path)
		case kind == unpack.Binary && len(bundle.Folders) < maxBinaryFolders && !slices.Contains(bundle.Folders, dir):
			bundle.Folders = append(bundle.Folders, dir)
		}
	}
	switch {
	case len(cores) == 0:
		return nil, errors.New(strings.TrimSpace("it is an archive that holds no core. " + strings.Join(folder.Problems, " ")))
	case len(cores) > 1:
		return nil, fmt.Errorf("it is an archive of %d cores, such as %s and %s; unpack it, and name one of them or their folder",
			len(cores), filepath.Base(cores[0]), filepath.Base(cores[1]))
	}
	return inFolder(ctx, folder, cores[0], bundle)
}

func inPack(ctx context.Context, folder *unpack.Folder, dir string, manifest *pack.Manifest) (*target.Process, error) {
	process, err := inFolder(ctx, folder, filepath.Join(dir, pack.CoreName), manifest.Bundle(dir))
	if errors.Is(err, os.ErrNotExist) {
		return nil, errors.New("it is a pack that is cut short before its core")
	}
	if err == nil {
		process.Host, process.Path, process.Time = printable.String(manifest.Host), manifest.Path, manifest.Time
	}
	return process, err
}

func inFolder(ctx context.Context, folder *unpack.Folder, path string, bundle *target.Bundle) (*target.Process, error) {
	file, info, err := mapfile.OpenRegular(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	_ = os.Remove(path) // So the program's memory is gone when Cairn ends, however that is.
	contents, err := load(ctx, file, info, func(_, _ int64) {})
	if err != nil {
		return nil, err
	}
	if contents.Folder != nil {
		contents.Folder.Remove()
		return nil, errors.New("its core is another archive")
	}
	process, err := parseFile(contents.File)
	if err != nil {
		return nil, err
	}
	process.Bundle, process.Problems = bundle, append(process.Problems, folder.Problems...)
	if process.Time.IsZero() {
		process.Time = info.ModTime()
	}
	process.Release = func() error {
		defer folder.Remove()
		return contents.File.Close()
	}
	return process, nil
}
