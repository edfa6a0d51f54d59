// Package minidump reads the minidumps of Linux processes, as Breakpad, Crashpad and lldb write them.
// The structures are those of Microsoft's minidumpapiset.h, with Breakpad's streams for the files of /proc.
package minidump

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unicode/utf16"

	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/capture/target"
)

// The types of stream.
const (
	threadList   = 3
	moduleList   = 4
	memoryList   = 5
	exception    = 6
	systemInfo   = 7
	memory64List = 9
	miscInfo     = 15
	memoryInfo   = 16
	threadNames  = 24
	procStatus   = 0x47670004
	procCommand  = 0x47670006
	procEnviron  = 0x47670007
	procAuxv     = 0x47670008
	procMaps     = 0x47670009
)

// Limits far above what processes have.
const (
	MaxModules = 20_000
	MaxThreads = 100_000
	maxText    = 8 << 10 // In bytes of UTF-16: PATH_MAX.
	maxID      = 64
)

// dump is a minidump being read.
type dump struct {
	data    []byte
	streams map[uint32][][]byte // Only exceptions repeat.
	cut     bool
	process *target.Process
}

// Parse reads a minidump in place.
func Parse(data []byte) (*target.Process, error) {
	d := &dump{data: data, streams: map[uint32][][]byte{}, process: &target.Process{}}
	d.readDirectory()
	if err := d.readSystem(); err != nil {
		return nil, err
	}
	d.readProcess()
	if err := cmp.Or(d.readModules(), d.readThreads()); err != nil {
		return nil, err
	}
	d.readMemory()
	d.readException()
	p := d.process
	if s := p.Signal; s != nil && s.IsFault() && s.Number == syscall.SIGSEGV && s.Code == target.NotMapped {
		unmap(p.Memory, s.Addr)
	}
	if d.cut {
		p.Problems = append(p.Problems, "The minidump is cut short or damaged: some of it lies beyond its end.")
	}
	p.PID = cmp.Or(p.PID, p.Threads[0].ID)
	return p, nil
}

func cursor(data []byte) *binread.Cursor { return new(binread.New(data, binread.Format{})) }

// at gives what the file has of a range.
func (d *dump) at(offset, size uint64) []byte {
	rest := d.data[min(offset, uint64(len(d.data))):]
	d.cut = d.cut || size > uint64(len(rest))
	return rest[:min(size, uint64(len(rest)))]
}

// located reads a MINIDUMP_LOCATION_DESCRIPTOR, and gives what it points to.
func (d *dump) located(c *binread.Cursor) []byte {
	size, offset := c.Uint(4), c.Uint(4)
	return d.at(offset, size)
}

// text reads a MINIDUMP_STRING.
func (d *dump) text(offset uint64) string {
	var units []uint16
	for c := cursor(d.at(offset+4, min(cursor(d.at(offset, 4)).Uint(4), maxText))); c.Left() >= 2; {
		units = append(units, c.U16())
	}
	return strings.TrimRight(string(utf16.Decode(units)), "\x00")
}

func (d *dump) stream(kind uint32) []byte {
	if all := d.streams[kind]; all != nil {
		return all[0]
	}
	return nil
}

// list gives the entries of a stream that begins with their count. Some writers pad that to eight bytes.
func (d *dump) list(kind uint32, size uint64) (entries *binread.Cursor, count int) {
	c := cursor(d.stream(kind))
	stated := c.Uint(4)
	if uint64(c.Left()) == 4+stated*size {
		c.Skip(4)
	}
	return c, int(min(stated, uint64(c.Left())/size))
}

func (d *dump) readDirectory() {
	const entrySize = 12
	header := cursor(d.data)
	header.Skip(8) // The signature and the version.
	count, offset, _, written := header.Uint(4), header.Uint(4), header.U32(), header.U32()
	if written != 0 {
		d.process.Time = time.Unix(int64(written), 0)
	}
	for c := cursor(d.at(offset, count*entrySize)); c.Left() >= entrySize; {
		kind, contents := c.U32(), d.located(c)
		d.streams[kind] = append(d.streams[kind], contents)
	}
}

func (d *dump) readSystem() error {
	const lastWindows, macOS, iOS, linux, android = 4, 0x8101, 0x8102, 0x8201, 0x8203
	c := cursor(d.stream(systemInfo))
	processor := c.U16()
	c.Skip(18)
	switch platform := c.U32(); {
	case c.Err() != nil:
		return errors.New("it is a minidump that is cut short or damaged: it does not say what system it is from")
	case platform <= lastWindows:
		return errors.New("it is a minidump from Windows; Cairn reads only those from Linux")
	case platform == macOS || platform == iOS:
		return errors.New("it is a minidump from macOS or iOS; Cairn reads only those from Linux")
	case platform != linux && platform != android:
		return fmt.Errorf("it is a minidump from system %#x; Cairn reads only those from Linux", platform)
	}
	for a, p := range processors {
		if slices.Contains(p.numbers, processor) {
			d.process.Arch = a
			return nil
		}
	}
	return fmt.Errorf("it is a minidump from a processor (%#x) whose minidumps Cairn does not read", processor)
}

func (d *dump) readProcess() {
	const hasID = 1 // MINIDUMP_MISC1_PROCESS_ID
	p := d.process
	misc := cursor(d.stream(miscInfo))
	if _, flags, id := misc.U32(), misc.U32(), misc.U32(); flags&hasID != 0 {
		p.PID = int(id)
	}
	for line := range strings.Lines(string(d.stream(procStatus))) {
		switch key, value, _ := strings.Cut(strings.TrimSpace(line), ":\t"); key {
		case "Name":
			p.Name = value
		case "Tgid":
			p.PID, _ = strconv.Atoi(value)
		}
	}
	words := func(kind uint32) []string {
		return strings.FieldsFunc(string(d.stream(kind)), func(r rune) bool { return r == 0 })
	}
	p.CommandLine, p.Environment = strings.Join(words(procCommand), " "), words(procEnviron)
	p.Auxv = target.ParseAuxv(d.stream(procAuxv), p.Arch)
}

func (d *dump) readModules() error {
	const entrySize, versionSize = 108, 52
	list, count := d.list(moduleList, entrySize)
	if count > MaxModules {
		return fmt.Errorf("it is a minidump with more than the limit of %d modules", MaxModules)
	}
	for range count {
		c := list.Sub(entrySize)
		start, size := arch.Addr(c.U64()), arch.Addr(c.U32())
		c.Skip(8) // A checksum and a time.
		path := d.text(c.Uint(4))
		c.Skip(versionSize)
		if module := (target.Module{Path: path, ID: moduleID(d.located(&c)), Start: start, End: start + size}); module.Start < module.End {
			d.process.Modules = append(d.process.Modules, module)
		}
	}
	return nil
}

// moduleID reads a CodeView record. Older writers put the first 16 bytes of the build ID where Windows has a GUID.
func moduleID(record []byte) string {
	const guidSize = 16
	id, isWhole := bytes.CutPrefix(record, []byte("LEpB"))
	if !isWhole {
		guid, isGUID := bytes.CutPrefix(record, []byte("RSDS"))
		if !isGUID || len(guid) < guidSize {
			return ""
		}
		id = guid[:guidSize]
	}
	if len(id) > maxID || len(bytes.Trim(id, "\x00")) == 0 {
		return ""
	}
	return hex.EncodeToString(id)
}
