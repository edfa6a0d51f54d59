package core

import (
	"cmp"
	"debug/elf"
	"encoding/json"
	"slices"
	"strings"
	"syscall"

	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/base/printable"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/capture/target"
	"cairn/engine/internal/image/objfile"
)

// The notes that debug/elf has no name for.
const (
	noteAuxv    elf.NType = 6
	noteSiginfo elf.NType = 0x53494749
	noteFile    elf.NType = 0x46494c45
)

// The sizes of the texts that end elf_prpsinfo.
const nameSize, argumentsSize = 16, 80

// noteReader gathers a core's notes. A thread's other notes follow its NT_PRSTATUS.
type noteReader struct {
	process *target.Process
	files   []memory.Region
	byGDB   bool
}

func (r *noteReader) read(data []byte) {
	p := r.process
	for note := range objfile.Notes(data, p.Arch.Format, 4) {
		c := binread.New(note.Data, p.Arch.Format)
		switch {
		case note.Owner == ownNotes && note.Type == noteThread:
			r.readThread(&c)
		case note.Owner == ownNotes && note.Type == noteProblem:
			p.Problems = append(p.Problems, printable.String(c.CString()))
		case note.Owner == ownNotes && note.Type == noteOtherFiles:
			r.readFiles(&c)
		case note.Owner == ownNotes && note.Type == noteSurroundings:
			p.Outside = readSurroundings(note.Data)
		case note.Owner == "GDB":
			r.byGDB = true
		case note.Owner != "CORE" && note.Owner != "LINUX":
		case note.Type == elf.NT_PRSTATUS:
			r.readStatus(&c)
		case note.Type == elf.NT_PRPSINFO:
			r.readProcessInfo(&c)
		case note.Type == noteAuxv:
			p.Auxv = readAuxv(note.Data, p.Arch)
		case note.Type == noteFile:
			r.readFiles(&c)
		case note.Type == noteSiginfo:
			r.readSignal(note.Data)
		case len(p.Threads) > 0:
			registers := &p.Threads[len(p.Threads)-1].Registers
			registers.Sets = append(registers.Sets, arch.RegisterSet{Type: note.Type, Data: note.Data})
		}
	}
}

func readSurroundings(data []byte) func() *target.Surroundings {
	around := new(target.Surroundings)
	if err := json.Unmarshal(data, around); err != nil {
		around = &target.Surroundings{Problem: "the core's record of its descriptors is damaged"}
	}
	return func() *target.Surroundings { return around }
}

// readAuxv also mends the vector of qemu, which copies it from the stack. A loader that was started as the program
// has moved it there by a word, for the argument that it took, so that it begins with the value of AT_PHDR.
func readAuxv(data []byte, a *arch.Arch) map[uint64]uint64 {
	const firstAddress = 4096
	if len(data) >= a.WordSize && a.Uint(data[:a.WordSize]) >= firstAddress {
		data = append(a.Encode(target.AuxProgramHeaders, a.WordSize), data...)
	}
	return target.ParseAuxv(data, a)
}

// readStatus reads struct elf_prstatus.
func (r *noteReader) readStatus(c *binread.Cursor) {
	p, word := r.process, uint64(c.WordSize)
	c.Skip(12) // pr_info
	signal := syscall.Signal(c.U16())
	c.Skip(2 + 2*word) // pr_sigpend, pr_sighold
	thread := target.Thread{ID: int(c.U32()), Registers: arch.Registers{Arch: p.Arch}}
	c.Skip(12 + 8*word) // Three more IDs, and four times.
	general := c.Bytes(uint64(c.Left()) - word)
	if c.Err() != nil {
		thread.Missing = "the core's record of this thread is damaged"
	} else {
		thread.Registers.Sets = append(make([]arch.RegisterSet, 0, 3), arch.RegisterSet{Type: elf.NT_PRSTATUS, Data: general})
	}
	// gcore gives the SIGSTOP of its own attach as the signal.
	if len(p.Threads) == 0 && signal != 0 && signal != syscall.SIGSTOP {
		p.Signal = &target.Signal{Number: signal, Thread: thread.ID}
	}
	p.Threads = append(p.Threads, thread)
}

// readThread reads what Write adds about a thread. One that had no registers has no other note.
func (r *noteReader) readThread(c *binread.Cursor) {
	p, id := r.process, int(c.U32())
	if len(p.Threads) == 0 || p.Threads[len(p.Threads)-1].ID != id {
		p.Threads = append(p.Threads, target.Thread{ID: id, Registers: arch.Registers{Arch: p.Arch}})
	}
	t := &p.Threads[len(p.Threads)-1]
	t.Name, t.State, t.Syscall, t.Missing = c.CString(), c.CString(), c.CString(), c.CString()
	t.InnerID = int(c.U32()) // Older cores end before it, which reads as zero.
}

// readProcessInfo reads struct elf_prpsinfo, in which the width of the user's and the group's IDs varies.
func (r *noteReader) readProcessInfo(c *binread.Cursor) {
	const stateSize = 4
	ids := c.Sub(uint64(c.Left() - 16 - nameSize - argumentsSize))
	ids.Skip(uint64(max(stateSize, c.WordSize)))
	r.process.Forked = ids.Word()&target.ForkedFlag != 0
	if user := ids.Uint(ids.Left() / 2); ids.Err() == nil {
		r.process.Users = append(r.process.Users, int(user))
	}
	r.process.PID = int(c.U32())
	c.Skip(12)
	r.process.Name = c.PaddedString(nameSize)
	r.process.CommandLine = strings.TrimRight(c.PaddedString(argumentsSize), " ")
}

// readSignal reads the siginfo_t of the first thread.
func (r *noteReader) readSignal(data []byte) {
	p, signal := r.process, target.ParseSignal(data, r.process.Arch)
	if p.Signal != nil && len(p.Threads) == 1 && signal.Number == p.Signal.Number && signal.HasInfo {
		signal.Thread = p.Signal.Thread
		p.Signal = signal
	}
}

// readFiles reads NT_FILE: a table of ranges, then their paths.
func (r *noteReader) readFiles(c *binread.Cursor) {
	count, pageSize := c.Word(), c.Word()
	table := c.Sub(min(count, uint64(c.Left())) * 3 * uint64(c.WordSize))
	r.files = slices.Grow(r.files, table.Left()/(3*c.WordSize))
	for last := ""; table.More(); {
		file := memory.Region{Start: arch.Addr(table.Word()), End: arch.Addr(table.Word()), Offset: table.Word() * pageSize}
		if path := c.CBytes(); string(path) != last {
			last = string(path)
		}
		file.Path = last
		if c.Err() == nil && file.Start < file.End {
			r.files = append(r.files, file)
		}
	}
}

// nameRegions gives each region its file. gcore writes no segment for a mapping that it leaves out, so those are added.
func nameRegions(space *memory.Space, files []memory.Region) {
	var absent []memory.Region
	for _, file := range files {
		region := space.RegionAt(file.Start)
		if region != nil && region.Start == file.Start {
			region.Path, region.Offset = file.Path, file.Offset
			file.Start, file.Offset = region.End, file.Offset+uint64(region.End-region.Start)
			region = space.RegionAt(file.Start)
		}
		if region == nil && file.Start < file.End {
			file.Readable, file.FlagsUnknown = true, true
			absent = append(absent, file)
		}
	}
	if len(absent) > 0 {
		space.Regions = append(space.Regions, absent...)
		slices.SortFunc(space.Regions, func(a, b memory.Region) int { return cmp.Compare(a.Start, b.Start) })
	}
}
