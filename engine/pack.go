package engine

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"cairn/engine/internal/capture/core"
	"cairn/engine/internal/capture/pack"
	"cairn/engine/internal/stack"
	"cairn/engine/internal/values/natvis"
)

// PackNotice is what whoever passes a pack on should know.
const PackNotice = pack.Notice

// PackOptions say what goes into a pack beside the core and the files that it takes to read it.
type PackOptions struct {
	Sources bool // The source files of all frames.
}

// Packed tells of a pack that was written.
type Packed struct {
	Files    int      // Apart from the core.
	Problems []string // What it lacks.
}

// SavePack writes one file that [Open] reads on any machine, and that only its owner can read. It appears whole or not at all.
// A file that is there gives fs.ErrExist unless replace is set.
func (s *Snapshot) SavePack(ctx context.Context, path string, replace bool, options PackOptions) (packed Packed, err error) {
	err = saveFile(path, replace, func(out io.Writer) error {
		packed, err = s.WritePack(ctx, out, options)
		return err
	})
	return packed, err
}

// WritePack is SavePack to a stream.
func (s *Snapshot) WritePack(ctx context.Context, to io.Writer, options PackOptions) (Packed, error) {
	own, err := s.Reload(s.Options()) // To look for every file would add to this snapshot's problems.
	if err != nil {
		return Packed{}, err
	}
	defer own.Close()
	defer context.AfterFunc(ctx, own.Close)()
	manifest, err := own.manifest(ctx, options)
	if err == nil {
		err = own.writePack(ctx, to, manifest, "Packing ")
	}
	if err != nil {
		return Packed{}, cmp.Or(ctx.Err(), err)
	}
	return Packed{len(manifest.Files), own.Problems()}, nil
}

func (s *Snapshot) writePack(ctx context.Context, to io.Writer, manifest pack.Manifest, verb string) error {
	advance, finish := s.options.task(verb + filepath.Base(cmp.Or(s.Executable, s.Path)))
	defer finish()
	contents := pack.Dumped(s.process)
	if s.process.Dump == nil {
		contents.Size = core.Size(s.process)
		contents.Write = func(to io.Writer) error { return core.Write(ctx, to, s.process, func(_, _ int64) {}) }
	}
	return s.try(func() error { return pack.Write(ctx, to, manifest, contents, advance) })
}

// manifest reads every stack, since that is what makes a runtime look for its files.
func (s *Snapshot) manifest(ctx context.Context, options PackOptions) (pack.Manifest, error) {
	manifest := pack.Manifest{Executable: s.Executable, Host: s.Origin.Host, Path: s.Origin.Path, Time: s.Origin.Time}
	tasks, _ := s.Tasks() // Its error is among the problems.
	s.PrepareContext(ctx, s.threads)
	var sources []pack.File
	seen := map[string]bool{"": true}
	for _, thread := range slices.Concat(s.threads, tasks) {
		if ctx.Err() != nil {
			return manifest, ctx.Err()
		}
		frames := thread.Stack()
		for i := 0; options.Sources && i < frames.Len(); i++ {
			if place := frames.Place(i); !seen[place.File] {
				seen[place.File] = true
				sources = append(sources, s.packedSource(place)...)
			}
		}
	}
	files, err := reading(s, func() []pack.File {
		for user := range stack.Having[stack.FileUser](s.target) {
			user.OpenFiles()
		}
		return append(s.modules.Files(), s.packedNatvis()...)
	})
	manifest.Files = named(append(files, sources...))
	return manifest, err
}

// packedNatvis puts the natvis files beside the program, numbered so that they are tried in the same order. It runs within read.
func (s *Snapshot) packedNatvis() (files []pack.File) {
	for i, path := range natvis.Paths(s.natvisSources()) {
		if text, err := os.ReadFile(path); err == nil && natvis.HasExtension(path) {
			name := filepath.Join(filepath.Dir(s.Executable), fmt.Sprintf("%03d-%s", i, filepath.Base(path)))
			files = append(files, pack.File{Name: pack.InSysroot(name), Role: pack.Natvis, Data: text, Modified: s.Origin.Time})
		}
	}
	return files
}

func (s *Snapshot) packedSource(place *Place) []pack.File {
	source, err := s.Source(place)
	if err != nil {
		return nil
	}
	return []pack.File{{Name: pack.InSysroot(place.File), Role: pack.Source, Path: place.File, Data: source.Text, Modified: source.modified}}
}

// named gives each file a name of its own, and drops those that come twice. A JIT's logs are read in the manifest's order,
// and so is a binary whose path another has too; neither is left where a search would come upon it.
func named(all []pack.File) (files []pack.File) {
	taken := map[string][]byte{}
	for i, file := range all {
		other, clashes := taken[file.Name]
		switch {
		case file.Role == pack.JITMap, clashes && file.Role == pack.Binary && !slices.Equal(other, file.Data):
			file.Name = fmt.Sprintf("other/%d-%s", i, file.Role)
		case clashes:
			continue
		}
		file.Size, taken[file.Name] = int64(len(file.Data)), file.Data
		files = append(files, file)
	}
	for i := range files {
		files[i].Links = slices.DeleteFunc(files[i].Links, func(name string) bool { return taken[name] != nil })
	}
	return files
}
