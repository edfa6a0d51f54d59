package core

import (
	"debug/elf"
	"strings"

	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/capture/target"
	"cairn/engine/internal/image/objfile"
)

// partialSegments are for a mapping of which only the PT_LOAD segments that follow are held, by why the rest is not.
// As a PT_LOAD without contents, gdb would show the rest as zeros.
var partialSegments = map[memory.Absence]elf.ProgType{
	memory.NotCaptured: elf.PT_LOOS + 0xca1,
	memory.Untouched:   elf.PT_LOOS + 0xca2,
	memory.LeftOut:     elf.PT_LOOS + 0xca3,
}

// manyZeros are worth a segment of their own. A sanitizer's terabytes would fit neither a pipe nor a sparse file.
const manyZeros = 1 << 20

// plan is how a process's memory is laid out in a core.
type plan struct {
	segments          []objfile.Segment
	contents          []memory.Chunk // Of the segments, in order.
	files, otherFiles []memory.Region
}

func planMemory(p *target.Process) *plan {
	l, chunks := new(plan), p.Memory.Chunks
	for _, region := range p.Memory.Regions {
		n := 0
		for n < len(chunks) && chunks[n].Start < region.End {
			n++
		}
		_, isCode := p.Files[region.Path]
		l.addRegion(region, chunks[:n], isCode)
		chunks = chunks[n:]
	}
	return l
}

// addRegion describes a region so that gdb shows the process's bytes or none. It fills what a core lacks from the files in NT_FILE,
// which is right only for a module's constant parts.
func (l *plan) addRegion(region memory.Region, chunks []memory.Chunk, isCode bool) {
	whole := objfile.Segment{Type: elf.PT_LOAD, Flags: region.Flags(), Addr: objfile.Addr(region.Start), MemSize: uint64(region.End - region.Start), Align: pageSize}
	runs := l.addContents(whole.Flags, chunks, isCode)
	var written uint64
	for _, run := range runs {
		written += run.FileSize
	}
	fromFile := region.Absence == memory.LeftOut && !region.Writable && strings.HasPrefix(region.Path, "/")
	switch {
	case len(runs) == 1 && runs[0].MemSize == whole.MemSize:
		whole, runs = runs[0], nil
	case len(runs) == 0 && (fromFile || !region.Readable):
	case len(runs) == 1 && fromFile && runs[0].Addr == whole.Addr && written > 0: // A file's first page.
		whole.FileSize, runs = written, nil
	default:
		whole.Type = partialSegments[region.Absence]
	}
	l.segments = append(append(l.segments, whole), runs...)
	switch {
	case !strings.HasPrefix(region.Path, "/"):
	case written == whole.MemSize || fromFile && whole.Type == elf.PT_LOAD:
		l.files = append(l.files, region)
	default:
		l.otherFiles = append(l.otherFiles, region)
	}
}

// addContents gives a segment for each run of chunks.
func (l *plan) addContents(flags elf.ProgFlag, chunks []memory.Chunk, isCode bool) (runs []objfile.Segment) {
	for len(chunks) > 0 {
		n := 1
		for n < len(chunks) && chunks[n].Zero == chunks[0].Zero && chunks[n].Start == chunks[n-1].End() {
			n++
		}
		size := uint64(chunks[n-1].End() - chunks[0].Start)
		run := objfile.Segment{Type: elf.PT_LOAD, Flags: flags, Addr: objfile.Addr(chunks[0].Start), MemSize: size, Align: pageSize}
		if chunks[0].Zero && size >= manyZeros && !isCode {
			run.Flags |= flagZeros
		} else {
			run.FileSize = size
			l.contents = append(l.contents, chunks[:n]...)
		}
		if last := len(runs) - 1; last >= 0 && runs[last].Flags == run.Flags && runs[last].Addr+objfile.Addr(runs[last].MemSize) == run.Addr {
			runs[last].FileSize += run.FileSize
			runs[last].MemSize += size
		} else {
			runs = append(runs, run)
		}
		chunks = chunks[n:]
	}
	return runs
}
