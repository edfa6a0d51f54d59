package unpack

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"cairn/engine/internal/base/draft"
	"cairn/engine/internal/base/mapfile"
)

// MaxEntries is the most files that an archive may hold.
const MaxEntries = 200_000

func isZip(head []byte) bool { return bytes.HasPrefix(head, []byte("PK\x03\x04")) }

// isTar is false for a core that happens to have the same bytes in that place.
func isTar(head []byte) bool {
	const magicAt = 257
	return len(head) > magicAt && bytes.HasPrefix(head[magicAt:], []byte("ustar")) && kindOf(head) == Other
}

// extractor fills a folder. As it makes no symbolic link, and takes every name as starting from the folder, nothing leads out.
type extractor struct {
	*Folder
	copier
	entries int
}

// extract gives the folder that fill has filled. An archive that is cut short gives what it has.
func extract(ctx context.Context, progress func(), fill func(*extractor) error) (*Folder, error) {
	folder, err := newFolder()
	if err != nil {
		return nil, err
	}
	err = fill(&extractor{Folder: folder, copier: copier{ctx: ctx, progress: progress}})
	if errors.Is(err, io.ErrUnexpectedEOF) && len(folder.Files) > 0 {
		folder.Problems, err = append(folder.Problems, "The archive is cut short."), nil
	}
	if err != nil {
		folder.Remove()
		return nil, err
	}
	return folder, nil
}

func (x *extractor) pathOf(name string) string {
	return filepath.Join(x.Path, filepath.Clean("/"+name))
}

func (x *extractor) count() error {
	x.entries++
	if x.entries > MaxEntries {
		return fmt.Errorf("it holds more than the limit of %d files", MaxEntries)
	}
	return x.ctx.Err()
}

// clear makes way for a file. Of two entries with one name the later counts, as with tar.
func (x *extractor) clear(name string) (path string, err error) {
	path = x.pathOf(name)
	if os.Remove(path) != nil {
		x.Files = append(x.Files, path)
	}
	return path, os.MkdirAll(filepath.Dir(path), 0o700)
}

func (x *extractor) file(name string, modified time.Time, contents io.Reader) error {
	if x.pathOf(name) == x.Path {
		return nil
	}
	path, err := x.clear(name)
	var file *os.File
	if err == nil {
		file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	}
	if err != nil {
		return fmt.Errorf("its file %s cannot be unpacked: %w", name, errors.Unwrap(err))
	}
	out := draft.Over(file)
	defer out.Close()
	if err := out.CheckRoom(0); err != nil {
		return noRoom(err)
	}
	err = x.copy(out, contents)
	if _, failure := out.Contents(); failure != nil {
		return noRoom(failure)
	}
	_ = os.Chtimes(path, time.Time{}, modified) // It tells whether a source is newer than its program.
	return err
}

func (x *extractor) link(name, to string) {
	if info, err := os.Stat(x.pathOf(to)); err != nil || !info.Mode().IsRegular() || x.pathOf(name) == x.pathOf(to) || x.pathOf(name) == x.Path {
		return
	}
	if path, err := x.clear(name); err == nil {
		_ = os.Link(x.pathOf(to), path) // It is only another name.
	}
}

func (x *extractor) tar(stream io.Reader) error {
	archive := tar.NewReader(stream)
	for {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return x.copy(io.Discard, stream) // The compressed stream's checksum comes last.
		case err != nil && !errors.Is(err, tar.ErrInsecurePath):
			return damaged(err)
		}
		if err := x.count(); err != nil {
			return err
		}
		switch header.Typeflag {
		case tar.TypeLink:
			x.link(header.Name, header.Linkname)
		case tar.TypeReg, tar.TypeGNUSparse:
			if err := x.file(header.Name, header.ModTime, archive); err != nil {
				return err
			}
		}
	}
}

func (x *extractor) zip(file *mapfile.File) error {
	return mapfile.Guard(func() error {
		archive, err := zip.NewReader(bytes.NewReader(file.Data), int64(len(file.Data)))
		if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
			return fmt.Errorf("it is a zip archive that is cut short or damaged: %w", err)
		}
		for _, entry := range archive.File {
			if err := x.count(); err != nil {
				return err
			}
			if err := x.zipped(entry); err != nil {
				return err
			}
		}
		return nil
	})
}

func (x *extractor) zipped(entry *zip.File) error {
	const encrypted = 1
	if !entry.Mode().IsRegular() {
		return nil
	}
	if entry.Flags&encrypted != 0 {
		return errors.New("it is a zip archive with a password; take the core out of it first")
	}
	contents, err := entry.Open()
	if err != nil {
		return fmt.Errorf("its file %s cannot be unpacked: %w", entry.Name, err)
	}
	defer contents.Close()
	return x.file(entry.Name, entry.Modified, contents)
}
