package pack

import (
	"archive/tar"
	"context"
	"encoding/json"
	"io"
	"slices"
	"time"

	"github.com/klauspost/compress/zstd"

	"cairn/engine/arch"
	"cairn/engine/internal/base/mapfile"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/capture/target"
)

// Core is what a pack holds of the process.
type Core struct {
	Size  int64
	Write func(io.Writer) error
}

// Dumped gives the core that a process was read from, byte for byte.
func Dumped(p *target.Process) Core {
	return Core{int64(len(p.Dump)), func(to io.Writer) error { return writeMapped(to, p.Dump) }}
}

// writeMapped gives back the pages that it has passed, and reads no hole, so that a large file takes little memory.
func writeMapped(to io.Writer, data []byte) error {
	for len(data) > 0 {
		from, end := mapfile.Filled(data[:min(len(data), 4<<20)])
		piece := data[:end]
		if from > 0 {
			piece = memory.Zeros(0, arch.Addr(from))[0].Data
		}
		data = data[len(piece):]
		if _, err := to.Write(piece); err != nil {
			return err
		}
		mapfile.Shed(piece)
	}
	return nil
}

// meter tells of what is written, and stops when it is no longer wanted.
type meter struct {
	io.Writer
	ctx         context.Context
	done, total int64
	progress    func(done, total int64)
}

func (m *meter) Write(data []byte) (int, error) {
	if err := m.ctx.Err(); err != nil {
		return 0, err
	}
	m.done += int64(len(data))
	m.progress(min(m.done, m.total), m.total)
	return m.Writer.Write(data)
}

// Write writes a pack. The core comes last, so that one which is cut short still has its threads and all its files.
// It reads mapped files, so it runs under mapfile.Guard.
func Write(ctx context.Context, to io.Writer, manifest Manifest, core Core, progress func(done, total int64)) error {
	manifest.Version, manifest.Notice = Version, Notice
	text, err := json.MarshalIndent(manifest, "", "  ")
	if err != nil {
		return err
	}
	compressor, err := zstd.NewWriter(to, zstd.WithEncoderLevel(zstd.SpeedFastest))
	if err != nil {
		return err
	}
	stream := &meter{Writer: compressor, ctx: ctx, total: core.Size, progress: progress}
	for _, file := range manifest.Files {
		stream.total += file.Size
	}
	archive := tar.NewWriter(stream)
	for _, file := range slices.Concat([]File{{Name: ManifestName, Modified: manifest.Time, Data: append(text, '\n')}}, manifest.Files) {
		if err := writeFile(archive, file); err != nil {
			return err
		}
	}
	if err := archive.WriteHeader(header(CoreName, core.Size, manifest.Time)); err != nil {
		return err
	}
	if err := core.Write(archive); err != nil {
		return err
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return compressor.Close()
}

func header(name string, size int64, modified time.Time) *tar.Header {
	return &tar.Header{Typeflag: tar.TypeReg, Name: name, Size: size, Mode: 0o600, ModTime: modified, Format: tar.FormatPAX}
}

func writeFile(archive *tar.Writer, file File) error {
	if err := archive.WriteHeader(header(file.Name, int64(len(file.Data)), file.Modified)); err != nil {
		return err
	}
	if err := writeMapped(archive, file.Data); err != nil {
		return err
	}
	for _, name := range file.Links {
		link := header(name, 0, file.Modified)
		link.Typeflag, link.Linkname = tar.TypeLink, file.Name
		if err := archive.WriteHeader(link); err != nil {
			return err
		}
	}
	return nil
}
