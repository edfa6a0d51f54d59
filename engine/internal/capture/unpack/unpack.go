// Package unpack takes a core out of a compressed file or an apport report, whatever its name.
package unpack

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/ulikunitz/xz"

	"cairn/engine/internal/base/draft"
	"cairn/engine/internal/base/mapfile"
)

const (
	// MaxSize is the most that a core may unpack to.
	MaxSize = 1 << 40
	// maxLayers allows for a compressed report that holds a compressed core.
	maxLayers = 3
	maxWindow = 1 << 31
	magicSize = 16
)

// opener gives the way to unpack data that begins with head, or nil.
func opener(head []byte) func(*bufio.Reader) (io.Reader, error) {
	begins := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	switch {
	case begins("\x28\xb5\x2f\xfd"), begins("\x50\x2a\x4d\x18"): // pzstd begins with a skippable frame.
		return func(r *bufio.Reader) (io.Reader, error) {
			return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
		}
	case begins("\x04\x22\x4d\x18"), begins("\x02\x21\x4c\x18"):
		return func(r *bufio.Reader) (io.Reader, error) { return lz4.NewReader(r), nil }
	case begins("\xfd7zXZ\x00"):
		return func(r *bufio.Reader) (io.Reader, error) { return xz.NewReader(r) }
	case begins("\x1f\x8b"):
		return func(r *bufio.Reader) (io.Reader, error) { return gzip.NewReader(r) }
	case begins("\x78\x9c"): // In old apport reports.
		return func(r *bufio.Reader) (io.Reader, error) { return zlib.NewReader(r) }
	case begins("BZh"):
		return func(r *bufio.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil }
	case begins(reportMagic):
		return coreInReport
	}
	return nil
}

// IsPacked reports whether a file has to be unpacked.
func IsPacked(file *os.File) bool {
	head := make([]byte, magicSize)
	n, _ := file.ReadAt(head, 0)
	return opener(head[:n]) != nil
}

// counter counts what is read.
type counter struct {
	io.Reader
	read int64
}

func (c *counter) Read(into []byte) (int, error) {
	n, err := c.Reader.Read(into)
	c.read += int64(n)
	return n, err
}

// unwrap gives a reader of what lies within all the layers of packing.
func unwrap(packed io.Reader) (*bufio.Reader, error) {
	reader := bufio.NewReaderSize(packed, 64<<10)
	head, err := reader.Peek(magicSize)
	for layer := 0; layer < maxLayers && opener(head) != nil; layer++ {
		inner, failure := opener(head)(reader)
		if failure != nil {
			return nil, failure
		}
		reader = bufio.NewReader(inner)
		head, err = reader.Peek(magicSize)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return reader, nil
}

// Unpack writes what a file holds to a sparse file with no name, and maps that. It tells progress how much it has read.
// A file that is cut short gives what it has. Of one that holds no ELF file, only enough to tell what it is is unpacked.
func Unpack(ctx context.Context, file io.Reader, progress func(read int64)) (*mapfile.File, error) {
	packed := &counter{Reader: file}
	reader, err := unwrap(packed)
	if err != nil {
		return nil, fmt.Errorf("it cannot be unpacked: %w", err)
	}
	head, _ := reader.Peek(min(len(elf.ELFMAG), reader.Buffered()))
	isELF := string(head) == elf.ELFMAG
	out, err := draft.Scratch()
	if err != nil {
		return nil, fmt.Errorf("it cannot be unpacked: %w", err)
	}
	defer out.Close()
	for buffer, done := make([]byte, 1<<20), false; !done; {
		n, failure := io.ReadFull(reader, buffer)
		if _, err := out.Write(buffer[:n]); err != nil {
			return nil, fmt.Errorf("it cannot be unpacked: %w; set TMPDIR to a folder with more room", err)
		}
		progress(packed.read)
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case out.Size() > MaxSize:
			return nil, fmt.Errorf("it unpacks to more than the limit of %d TiB", MaxSize>>40)
		case failure != nil && !errors.Is(failure, io.EOF) && !errors.Is(failure, io.ErrUnexpectedEOF):
			return nil, fmt.Errorf("its compressed data is damaged: %w", failure)
		}
		done = failure != nil || !isELF
	}
	contents, err := out.Contents()
	if err != nil {
		return nil, err
	}
	return mapfile.Map(contents)
}
