// Package core reads and writes ELF core files, as the kernel, gcore and qemu-user make them.
package core

import (
	"bytes"
	"cmp"
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"

	"cairn/engine/arch"
	"cairn/engine/internal/base/mapfile"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/capture/minidump"
	"cairn/engine/internal/capture/target"
	"cairn/engine/internal/capture/unpack"
	"cairn/engine/internal/image/objfile"
)

// Open reads the core at path, which may be compressed or inside an apport report or an archive, or come through a pipe;
// "-" is standard input. It tells progress how much of such a core it has read.
// The error is one sentence that names the file and the cause.
func Open(ctx context.Context, path string, progress func(done, total int64)) (*target.Process, error) {
	process, err := open(ctx, path, progress)
	return process, cannotOpen(path, err)
}

func cannotOpen(path string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok && cause.Path == path {
		err = cause.Err
	}
	if err != nil {
		return fmt.Errorf("cannot open %s: %w", path, err)
	}
	return nil
}

// Read is Open for a stream, which has a name for errors.
func Read(ctx context.Context, name string, stream io.Reader, progress func(read int64)) (*target.Process, error) {
	contents, err := unpack.Unpack(ctx, stream, progress)
	if err != nil {
		return nil, cannotOpen(name, err)
	}
	process, err := inContents(ctx, contents)
	return process, cannotOpen(name, err)
}

func open(ctx context.Context, path string, progress func(done, total int64)) (process *target.Process, err error) {
	file, info, err := openInput(path)
	if err != nil {
		return nil, err
	}
	if file != os.Stdin {
		defer file.Close()
	}
	contents, err := load(ctx, file, info, progress)
	if err == nil {
		process, err = inContents(ctx, contents)
	}
	if err != nil {
		return nil, err
	}
	// The notes have the user's ID in the process's own namespace. The kernel gives the file to the same user by ours.
	process.Users = append(process.Users, int(info.Sys().(*syscall.Stat_t).Uid))
	if process.Time.IsZero() && info.Mode().IsRegular() {
		process.Time = info.ModTime()
	}
	return process, nil
}

// inContents reads the core in what was unpacked, and takes that over.
func inContents(ctx context.Context, contents unpack.Contents) (*target.Process, error) {
	if contents.Folder == nil {
		return parseFile(contents.File)
	}
	process, err := inArchive(ctx, contents.Folder)
	if err != nil {
		contents.Folder.Remove()
	}
	return process, err
}

func parseFile(file *mapfile.File) (process *target.Process, err error) {
	err = mapfile.Guard(func() (err error) {
		process, err = Parse(file.Data)
		return err
	})
	if err != nil {
		file.Close()
		return nil, err
	}
	process.Dump, process.Release = file.Data, file.Close
	return process, nil
}

// Parse reads a core or a minidump in place.
func Parse(data []byte) (*target.Process, error) {
	if bytes.HasPrefix(data, []byte(unpack.MinidumpMagic)) {
		return minidump.Parse(data)
	}
	file, err := objfile.Parse("", data)
	switch {
	case errors.Is(err, objfile.ErrNotELF):
		return nil, fmt.Errorf("it is %s", identify(data))
	case err != nil:
		return nil, err
	case file.Type != elf.ET_CORE:
		return nil, fmt.Errorf("it is %s, not a core", identifyELF(file))
	}
	process := &target.Process{Arch: file.Arch}
	notes := noteReader{process: process}
	loads := segmentReader{regions: make([]memory.Region, 0, len(file.Segments)), chunks: make([]memory.Chunk, 0, len(file.Segments))}
	var size uint64
	for _, s := range file.Segments {
		present := file.Present(s.Offset, s.FileSize)
		if s.FileSize > 0 {
			size = max(size, s.Offset+s.FileSize)
		}
		if s.Type == elf.PT_NOTE {
			notes.read(present)
		} else {
			loads.add(s, present)
		}
	}
	cut := ""
	if size > uint64(len(data)) {
		cut = fmt.Sprintf("cut short: %s of %s are present", memory.Size(len(data)), memory.Size(size))
		process.Problems = append(process.Problems, "The core is "+cut+".")
	}
	switch {
	case len(process.Threads) == 0 && cut != "":
		return nil, fmt.Errorf("it is %s, and its threads were in the part that is lost", cut)
	case len(process.Threads) == 0:
		return nil, errors.New("it is damaged, or no core of a Linux process: it records no threads")
	}
	process.PID = cmp.Or(process.PID, process.Threads[0].ID)
	process.Memory = memory.NewSpace(file.Arch, loads.regions, loads.chunks)
	nameRegions(process.Memory, notes.files)
	if notes.byGDB {
		dropUnread(process)
	}
	readArguments(process)
	return process, nil
}

// maxZeros is the size of the largest address space in common use.
const maxZeros = 1 << 48

// segmentReader gathers a core's memory.
type segmentReader struct {
	regions []memory.Region
	chunks  []memory.Chunk
	partial memory.Region // The last of partialSegments.
	zeros   uint64
}

func (r *segmentReader) add(s objfile.Segment, present []byte) {
	region := memory.Region{Start: arch.Addr(s.Addr), End: arch.Addr(s.Addr) + arch.Addr(s.MemSize), Dumped: min(s.FileSize, s.MemSize)}
	region.SetFlags(s.Flags)
	if region.Start >= region.End {
		return
	}
	if s.Type != elf.PT_LOAD {
		for absence, kind := range partialSegments {
			if s.Type == kind {
				region.Absence = absence
				r.partial, r.regions = region, append(r.regions, region)
			}
		}
		return
	}
	if region.Start < r.partial.Start || region.End > r.partial.End {
		r.regions = append(r.regions, region)
	}
	present = present[:min(uint64(len(present)), s.MemSize)]
	if s.Flags&flagZeros != 0 && s.FileSize == 0 && s.MemSize <= maxZeros-r.zeros {
		r.zeros += s.MemSize
		r.chunks = append(r.chunks, memory.Zeros(region.Start, region.End)...)
	} else if len(present) > 0 {
		r.chunks = append(r.chunks, memory.Chunk{Start: region.Start, Data: present})
	}
}
