package minidump

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"cairn/engine/arch"
	"cairn/engine/internal/capture/target"
)

const threadSize = 48

func (d *dump) readThreads() error {
	list, count := d.list(threadList, threadSize)
	switch {
	case count == 0:
		return errors.New("it is a minidump that is cut short or damaged: it records no threads")
	case count > MaxThreads:
		return fmt.Errorf("it is a minidump with more than the limit of %d threads", MaxThreads)
	}
	names := d.readNames()
	for range count {
		id := list.U32()
		list.Skip(12)               // How it was scheduled.
		pointer := list.Bytes(8)    // Crashpad has the thread pointer where Windows has its block.
		list.Skip(memoryRecordSize) // Its stack.
		thread := target.Thread{ID: int(id), Name: names[id], Registers: readContext(d.process.Arch, d.located(list), pointer)}
		if _, known := thread.Registers.Word(d.process.Arch.PC); !known {
			thread.Missing = "the minidump has no registers for this thread"
		}
		d.process.Threads = append(d.process.Threads, thread)
	}
	return nil
}

func (d *dump) readNames() map[uint32]string {
	const entrySize = 12
	names := map[uint32]string{}
	list, count := d.list(threadNames, entrySize)
	for range min(count, MaxThreads) {
		id := list.U32()
		names[id] = d.text(list.U64())
	}
	return names
}

// record is a MINIDUMP_EXCEPTION, whose code is the signal's number and whose flags are its si_code.
type record struct {
	code, flags uint32
	addr        arch.Addr
	count       uint32
	information []byte
}

// readException puts the thread that took the signal first, as it was then: the list has it within its handler.
func (d *dump) readException() {
	p, position := d.process, map[int]int{}
	for i, thread := range p.Threads {
		position[thread.ID] = i
	}
	for _, stream := range d.streams[exception] {
		c := cursor(stream)
		id, _ := int(c.U32()), c.U32()
		r := record{code: c.U32(), flags: c.U32()}
		c.Skip(8)
		r.addr, r.count = arch.Addr(c.U64()), c.U32()
		c.Skip(4)
		r.information = c.Bytes(15 * 8)
		at, listed := position[id]
		if !listed || c.Err() != nil {
			continue
		}
		thread := &p.Threads[at]
		pointer, _ := thread.Registers.ThreadPointer()
		registers := readContext(p.Arch, d.located(c), p.Arch.Encode(uint64(pointer), 8))
		if _, known := registers.Word(p.Arch.PC); known {
			thread.Registers, thread.Missing = registers, ""
		}
		p.Signal = d.signalOf(r, thread)
		if p.Signal != nil {
			p.Threads = slices.Concat(p.Threads[at:at+1], p.Threads[:at], p.Threads[at+1:])
			return
		}
	}
}

// signalOf gives nil for a dump that was asked for, and for a debugger's own stop.
func (d *dump) signalOf(r record, thread *target.Thread) *target.Signal {
	const lastSignal, byLLDB = 64, 0x4c4c4442
	signal := &target.Signal{Number: syscall.Signal(r.code), Thread: thread.ID}
	pc, _ := thread.Registers.Word(d.process.Arch.PC)
	switch code := int32(r.flags); {
	case r.code == 0 || r.code > lastSignal || signal.Number == syscall.SIGSTOP:
		return nil
	case r.flags == byLLDB: // It has its reason for the stop in words, and the PC for an address.
		reason, _, _ := bytes.Cut(r.information, []byte{0})
		if !bytes.Contains(reason, []byte("SIG")) {
			return nil
		}
		if _, rest, found := strings.Cut(string(reason), "fault address"); found {
			number, _, _ := strings.Cut(strings.TrimLeft(rest, "=: "), ")")
			if addr, err := strconv.ParseUint(number, 0, 64); err == nil {
				d.setFault(signal, arch.Addr(addr))
			}
		}
	case code > 0:
		signal.HasInfo, signal.Code, signal.Addr = true, code, r.addr
	case r.count >= 2:
		sender := cursor(r.information)
		signal.HasInfo, signal.Code, signal.Sender, signal.User = true, code, int(sender.U64()), int(sender.U64())
	case code == 0 && r.addr != 0 && r.addr != arch.Addr(pc) && faulted(thread.Registers):
		d.setFault(signal, r.addr) // Older Breakpads write no si_code.
	}
	return signal
}

// setFault records an address for which the kernel's code is lost. Only that of SIGSEGV follows from the memory map.
func (d *dump) setFault(signal *target.Signal, addr arch.Addr) {
	if signal.Number != syscall.SIGSEGV {
		return
	}
	switch region := d.process.Memory.RegionAt(addr); {
	case region == nil:
		signal.HasInfo, signal.Code, signal.Addr = true, target.NotMapped, addr
	case !region.FlagsUnknown:
		signal.HasInfo, signal.Code, signal.Addr = true, target.NotPermitted, addr
	}
}

// faulted reports whether an instruction raised the signal. The x86 then sets its resume flag.
func faulted(registers arch.Registers) bool {
	const resume = 1 << 16
	if !registers.Arch.X86 {
		return false
	}
	flags, _ := registers.Word(registers.Arch.RegisterNamed("eflags").Number)
	return flags&resume != 0
}
