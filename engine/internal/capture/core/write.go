package core

import (
	"context"
	"debug/elf"
	"encoding/json"
	"io"
	"maps"
	"slices"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/capture/target"
	"cairn/engine/internal/image/objfile"
)

// What Write adds to the format, and other tools pass over.
const (
	ownNotes              = "CAIRN"
	noteThread  elf.NType = 0x54485244
	noteProblem elf.NType = 0x50524f42
	// noteSurroundings holds the open descriptors and the awaited children, as the JSON of a target.Surroundings.
	noteSurroundings elf.NType = 0x53555252
	// noteOtherFiles is an NT_FILE of the mappings whose missing parts gdb must not take from their files.
	noteOtherFiles elf.NType = 0x4f544852
	// flagZeros marks a PT_LOAD without contents as zeros, which is how gdb reads all such.
	flagZeros elf.ProgFlag = 0x00100000
)

const pageSize, manySegments = 4096, 0xffff

// sparseWriter is a writer that can pass over zeros.
type sparseWriter interface{ Skip(n int64) }

// encoder appends integers in a target's format.
type encoder struct {
	*arch.Arch
	bytes []byte
}

func (e *encoder) put(size int, values ...uint64) {
	for _, value := range values {
		e.bytes = append(e.bytes, e.Encode(value, size)...)
	}
}

func (e *encoder) words(values ...uint64) { e.put(e.WordSize, values...) }
func (e *encoder) zeros(n int)            { e.bytes = append(e.bytes, make([]byte, n)...) }
func (e *encoder) align(n int)            { e.zeros(-len(e.bytes) & (n - 1)) }
func (e *encoder) text(text string)       { e.bytes = append(append(e.bytes, text...), 0) }

func (e *encoder) paddedText(text string, size int) {
	text = text[:min(len(text), size-1)]
	e.text(text)
	e.zeros(size - 1 - len(text))
}

func (e *encoder) note(owner string, kind elf.NType, fill func(*encoder)) {
	contents := encoder{Arch: e.Arch}
	fill(&contents)
	e.put(4, uint64(len(owner)+1), uint64(len(contents.bytes)), uint64(kind))
	e.text(owner)
	e.align(4)
	e.bytes = append(e.bytes, contents.bytes...)
	e.align(4)
}

// Write writes a live process's snapshot as an ELF core. It tells progress how many bytes of memory are done.
func Write(ctx context.Context, w io.Writer, p *target.Process, progress func(done, total int64)) error {
	headers, contents, total := layOut(p)
	if _, err := w.Write(headers); err != nil {
		return err
	}
	var done int64
	for _, chunk := range contents {
		for piece := range slices.Chunk(chunk.Data, 8<<20) {
			if sparse, can := w.(sparseWriter); can && chunk.Zero {
				sparse.Skip(int64(len(piece)))
			} else if _, err := w.Write(piece); err != nil {
				return err
			}
			if ctx.Err() != nil {
				return ctx.Err()
			}
			if p.Discard != nil {
				p.Discard(piece)
			}
			done += int64(len(piece))
			progress(done, total)
		}
	}
	return nil
}

// Size gives the length of what Write writes.
func Size(p *target.Process) int64 {
	headers, _, size := layOut(p)
	return int64(len(headers)) + size
}

// layOut gives a core's headers, the memory that follows them, and the size of that.
func layOut(p *target.Process) (headers []byte, contents []memory.Chunk, size int64) {
	plan := planMemory(p)
	notes := encodeNotes(p, plan)
	segments := append([]objfile.Segment{{Type: elf.PT_NOTE, FileSize: uint64(len(notes)), Align: 4}}, plan.segments...)
	for _, chunk := range plan.contents {
		size += int64(len(chunk.Data))
	}
	return encodeHeaders(p.Arch, segments, notes), plan.contents, size
}

// encodeHeaders gives all that comes before the contents of memory. The first segment is that of the notes.
func encodeHeaders(a *arch.Arch, segments []objfile.Segment, notes []byte) []byte {
	word, count := uint64(a.WordSize), uint64(len(segments))
	headerSize, segmentSize, sectionSize := 40+3*word, 8+6*word, 16+6*word
	order := elf.ELFDATA2LSB
	if a.BigEndian {
		order = elf.ELFDATA2MSB
	}
	var sections uint64 // One, to hold a count that is too large for the header.
	if count >= manySegments {
		sections = 1
	}
	e := encoder{a, []byte(elf.ELFMAG)}
	e.put(1, word/4, uint64(order), uint64(elf.EV_CURRENT))
	e.align(elf.EI_NIDENT)
	e.put(2, uint64(elf.ET_CORE), uint64(a.Machine))
	e.put(4, uint64(elf.EV_CURRENT))
	e.words(0, headerSize+sections*sectionSize, sections*headerSize)
	e.put(4, 0)
	e.put(2, headerSize, segmentSize, min(count, manySegments), sections*sectionSize, sections, 0)
	if sections > 0 {
		e.put(4, 0, 0)
		e.words(0, 0, 0, sections)
		e.put(4, 0, count)
		e.words(0, 0)
	}
	offset := uint64(len(e.bytes)) + count*segmentSize
	for _, s := range segments {
		e.put(4, uint64(s.Type))
		if word == 8 {
			e.put(4, uint64(s.Flags))
		}
		e.words(offset, uint64(s.Addr), 0, s.FileSize, s.MemSize)
		if word == 4 {
			e.put(4, uint64(s.Flags))
		}
		e.words(s.Align)
		offset = (offset + s.FileSize + pageSize - 1) &^ (pageSize - 1)
	}
	e.bytes = append(e.bytes, notes...)
	e.align(pageSize)
	return e.bytes
}

func encodeNotes(p *target.Process, plan *plan) []byte {
	notes := encoder{Arch: p.Arch}
	notes.note("CORE", elf.NT_PRPSINFO, func(e *encoder) {
		user, size, flags := uint64(0), e.UserIDSize, uint64(0)
		if p.Forked {
			flags = target.ForkedFlag
		}
		e.words(0, flags) // The first holds the state.
		if len(p.Users) > 0 && p.Users[0]>>(8*size) == 0 {
			user = uint64(p.Users[0])
		}
		e.put(size, user, 0) // The user and the group.
		e.put(4, uint64(p.PID), 0, 0, 0)
		e.paddedText(p.Name, nameSize)
		e.paddedText(p.CommandLine, argumentsSize)
	})
	notes.note("CORE", noteAuxv, func(e *encoder) {
		for _, key := range slices.Sorted(maps.Keys(p.Auxv)) {
			e.words(key, p.Auxv[key])
		}
		e.words(0, 0)
	})
	notes.note("CORE", noteFile, func(e *encoder) { e.files(plan.files) })
	notes.note(ownNotes, noteOtherFiles, func(e *encoder) { e.files(plan.otherFiles) })
	for _, thread := range p.Threads {
		encodeThread(&notes, thread)
	}
	for _, problem := range p.Problems {
		notes.note(ownNotes, noteProblem, func(e *encoder) { e.text(problem) })
	}
	if p.Outside != nil {
		notes.note(ownNotes, noteSurroundings, func(e *encoder) { e.bytes, _ = json.Marshal(p.Outside()) }) // Its types cannot fail.
	}
	return notes.bytes
}

func (e *encoder) files(files []memory.Region) {
	e.words(uint64(len(files)), pageSize)
	for _, file := range files {
		e.words(uint64(file.Start), uint64(file.End), file.Offset/pageSize)
	}
	for _, file := range files {
		e.text(file.Path)
	}
}

func encodeThread(notes *encoder, thread target.Thread) {
	for _, set := range thread.Registers.Sets {
		owner := "LINUX"
		if set.Type == elf.NT_PRSTATUS || set.Type == elf.NT_FPREGSET {
			owner = "CORE"
		}
		notes.note(owner, set.Type, func(e *encoder) {
			if set.Type != elf.NT_PRSTATUS {
				e.bytes = set.Data
				return
			}
			e.zeros(16 + 2*e.WordSize)
			e.put(4, uint64(thread.ID), 0, 0, 0)
			e.zeros(8 * e.WordSize)
			e.bytes = append(e.bytes, set.Data...)
			e.put(4, 1) // pr_fpvalid
			e.align(e.WordSize)
		})
	}
	notes.note(ownNotes, noteThread, func(e *encoder) {
		e.put(4, uint64(thread.ID))
		for _, text := range []string{thread.Name, thread.State, thread.Syscall, thread.Missing} {
			e.text(text)
		}
		e.put(4, uint64(thread.InnerID))
	})
}
