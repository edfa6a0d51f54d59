// Package core reads and writes ELF core files, as the kernel, gcore and qemu-user make them.
package core

import (
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"cairn/engine/arch"
	"cairn/engine/internal/base/mapfile"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/capture/target"
	"cairn/engine/internal/capture/unpack"
	"cairn/engine/internal/image/objfile"
)

// Open reads the core at path, which may be compressed or inside an apport report. It tells progress
// how much of such a file it has unpacked. The error is one sentence that names the file and the cause.
func Open(ctx context.Context, path string, progress func(done, total int64)) (*target.Process, error) {
	process, err := open(ctx, path, progress)
	if cause, ok := errors.AsType[*fs.PathError](err); ok && cause.Path == path {
		err = cause.Err
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open %s: %w", path, err)
	}
	return process, nil
}

func open(ctx context.Context, path string, progress func(done, total int64)) (process *target.Process, err error) {
	file, info, err := mapfile.OpenRegular(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var mapped *mapfile.File
	if unpack.IsPacked(file) {
		mapped, err = unpack.Unpack(ctx, file, func(read int64) { progress(read, info.Size()) })
	} else {
		mapped, err = mapfile.Map(file)
	}
	if err != nil {
		return nil, err
	}
	if err = mapfile.Guard(func() (err error) { process, err = Parse(mapped.Data); return err }); err != nil {
		mapped.Close()
		return nil, err
	}
	// The notes have the user's ID in the process's own namespace. The kernel gives the file to the same user by ours.
	process.Users = append(process.Users, int(info.Sys().(*syscall.Stat_t).Uid))
	process.Release = mapped.Close
	return process, nil
}

// Parse reads a core in place.
func Parse(data []byte) (*target.Process, error) {
	file, err := objfile.Parse("", data)
	switch {
	case errors.Is(err, objfile.ErrNotELF):
		return nil, fmt.Errorf("it is %s", identify(data))
	case err != nil:
		return nil, err
	case file.Type != elf.ET_CORE:
		return nil, fmt.Errorf("it is %s, not a core", identifyELF(file))
	}
	notes := noteReader{process: &target.Process{Arch: file.Arch}}
	regions, chunks := make([]memory.Region, 0, len(file.Segments)), make([]memory.Chunk, 0, len(file.Segments))
	var size uint64
	var partial memory.Region
	for _, s := range file.Segments {
		present := file.Present(s.Offset, s.FileSize)
		if s.FileSize > 0 {
			size = max(size, s.Offset+s.FileSize)
		}
		start, end := arch.Addr(s.Addr), arch.Addr(s.Addr)+arch.Addr(s.MemSize)
		if s.Type == elf.PT_NOTE {
			notes.read(present)
		} else if (s.Type == elf.PT_LOAD || s.Type == segmentPartial) && start < end {
			region := memory.Region{Start: start, End: end, Dumped: min(s.FileSize, s.MemSize)}
			region.SetFlags(s.Flags)
			if s.Type == segmentPartial {
				region.Absence, partial = memory.NotCaptured, region
			}
			if s.Type == segmentPartial || start < partial.Start || end > partial.End {
				regions = append(regions, region)
			}
			if present = present[:min(uint64(len(present)), s.MemSize)]; len(present) > 0 {
				chunks = append(chunks, memory.Chunk{Start: start, Data: present})
			}
		}
	}
	process := notes.finish()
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
	process.Memory = memory.NewSpace(file.Arch, regions, chunks)
	nameRegions(process.Memory, notes.files)
	readArguments(process)
	return process, nil
}
