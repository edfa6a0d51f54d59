// Package unpack takes a core out of a compressed file, an apport report or an archive, whatever its name.
package unpack

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"context"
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
	magicSize = 16
	// headSize is the first block of a tar.
	headSize   = 512
	bufferSize = 1 << 20
)

// maxWindow is that of zstd --long=31, the most that its command writes.
var maxWindow uint64 = 1 << 31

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

func headOf(file *os.File) []byte {
	head := make([]byte, headSize)
	n, _ := file.ReadAt(head, 0)
	return head[:n]
}

// IsPacked reports whether a file has to be unpacked.
func IsPacked(file *os.File) bool {
	head := headOf(file)
	return opener(head) != nil || isZip(head) || isTar(head)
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

// Unwrap gives a reader of what lies within all the layers of packing.
func Unwrap(packed io.Reader) (*bufio.Reader, error) {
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

// Contents is what a file held: another file, or else a folder of them.
type Contents struct {
	File   *mapfile.File
	Folder *Folder
}

// Unpack writes what a file holds to a sparse file with no name, and maps that; an archive's files go to a folder.
// It tells progress how much it has read. A file that is cut short gives what it has.
// Of one that is nothing Cairn reads, only enough to tell what it is is unpacked.
func Unpack(ctx context.Context, file io.Reader, progress func(read int64)) (contents Contents, err error) {
	packed := &counter{Reader: file}
	advance := func() { progress(packed.read) }
	reader, err := Unwrap(packed)
	if err != nil {
		return contents, fmt.Errorf("it cannot be unpacked: %w", err)
	}
	head, _ := reader.Peek(headSize)
	if isTar(head) {
		contents.Folder, err = extract(ctx, advance, func(x *extractor) error { return x.tar(reader) })
		return contents, err
	}
	zipped, wanted := isZip(head), io.Reader(reader)
	if !zipped && kindOf(head) == Other {
		wanted = io.LimitReader(reader, bufferSize)
	}
	if contents.File, err = toScratch(&copier{ctx: ctx, progress: advance}, wanted); err != nil || !zipped {
		return contents, err
	}
	defer contents.File.Close()
	folder, err := extract(ctx, advance, func(x *extractor) error { return x.zip(contents.File) })
	return Contents{Folder: folder}, err
}

func toScratch(c *copier, from io.Reader) (*mapfile.File, error) {
	out, err := draft.Scratch()
	if err != nil {
		return nil, fmt.Errorf("it cannot be unpacked: %w", err)
	}
	defer out.Close()
	if err := c.copy(out, from); err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, err
	}
	contents, err := out.Contents()
	if err != nil {
		return nil, err
	}
	return mapfile.Map(contents)
}

// copier copies all that one file unpacks to, up to the limit.
type copier struct {
	ctx      context.Context
	progress func()
	buffer   []byte
	total    int64
}

func (c *copier) copy(to io.Writer, from io.Reader) (failure error) {
	if c.buffer == nil {
		c.buffer = make([]byte, bufferSize)
	}
	for failure == nil {
		n := 0
		for n < len(c.buffer) && failure == nil { // io.ReadFull would not tell an end from a cut.
			var read int
			read, failure = from.Read(c.buffer[n:])
			n += read
		}
		if _, err := to.Write(c.buffer[:n]); err != nil {
			return noRoom(err)
		}
		c.total += int64(n)
		c.progress()
		switch {
		case c.ctx.Err() != nil:
			return c.ctx.Err()
		case c.total > MaxSize:
			return fmt.Errorf("it unpacks to more than the limit of %d TiB", MaxSize>>40)
		}
	}
	if errors.Is(failure, io.EOF) {
		return nil
	}
	return damaged(failure)
}

func damaged(err error) error { return fmt.Errorf("its compressed data is damaged: %w", err) }

func noRoom(err error) error {
	return fmt.Errorf("it cannot be unpacked: %w; set TMPDIR to a folder with more room", err)
}
