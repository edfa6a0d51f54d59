package minidump_test

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"cairn/engine"
	"cairn/engine/arch"
	"cairn/engine/internal/capture/core"
	"cairn/engine/internal/capture/target"
	"cairn/testdata/inspect"
)

// style is what one writer does differently from the others.
type style struct {
	maps    bool // It has /proc/PID/maps; else libraries go by their names alone.
	shortID bool // A build ID is cut to a GUID, and there is no si_code.
}

var styles = map[string]style{"breakpad": {maps: true}, "old breakpad": {maps: true, shortID: true}, "crashpad": {}}

type writer struct{ data, directory []byte }

func record(fields ...any) (data []byte) {
	for _, field := range fields {
		data, _ = binary.Append(data, binary.LittleEndian, field)
	}
	return data
}

// put gives a MINIDUMP_LOCATION_DESCRIPTOR.
func (w *writer) put(data []byte) [2]uint32 {
	w.data = append(w.data, data...)
	return [2]uint32{uint32(len(data)), uint32(len(w.data) - len(data))}
}

func (w *writer) stream(kind uint32, fields ...any) {
	w.directory = append(w.directory, record(kind, w.put(record(fields...)))...)
}

// contexts has each processor's number, and its CONTEXT: flags in hexadecimal, registers, and bytes to skip.
var contexts = map[*arch.Arch]struct {
	number uint16
	layout string
}{
	arch.AMD64: {9, "+48 =10000b +16 eflags:4 +48 rax rcx rdx rbx rsp rbp rsi rdi r8 r9 r10 r11 r12 r13 r14 r15 rip +160 xmm*16 +560"},
	arch.I386:  {0, "=10003 +152 edi esi ebx edx ecx eax ebp eip +4 eflags esp +516"},
	arch.ARM64: {12, "=400003 cpsr:4 x*31 sp pc +640"},
	arch.ARM:   {5, "=40000002 r*13 sp lr pc cpsr +296"},
}

func contextOf(r arch.Registers) (data []byte) {
	value := func(name string) []byte {
		register := r.Arch.RegisterNamed(name)
		return append(make([]byte, 0, register.Size), r.Bytes(register.Number)...)[:register.Size]
	}
	for word := range strings.FieldsSeq(contexts[r.Arch].layout) {
		var n int
		name, count, _ := strings.Cut(strings.ReplaceAll(word, ":", "*"), "*")
		_, _ = fmt.Sscan(count, &n)
		switch {
		case word[0] == '+':
			_, _ = fmt.Sscan(word, &n)
			data = append(data, make([]byte, n)...)
		case word[0] == '=':
			_, _ = fmt.Sscanf(word, "=%x", &n)
			data = append(data, record(uint32(n))...)
		case strings.Contains(word, "*"):
			for i := range n {
				data = append(data, value(fmt.Sprint(name, i))...)
			}
		case n > 0:
			data = append(data, value(name)[:n]...)
		default:
			data = append(data, value(name)...)
		}
	}
	return data
}

// minidumpOf writes the stacks, the modules and the signal of a core.
func minidumpOf(t testing.TB, path string, style style) string {
	p, err := core.Open(t.Context(), path, func(_, _ int64) {})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = p.Release() }()
	w := &writer{data: make([]byte, 32)}
	w.stream(7, contexts[p.Arch].number, [18]byte{}, uint32(0x8201), [32]byte{})
	w.threads(p, style)
	w.modules(inspect.Open(t, path, engine.Options{}), style)
	if style.maps {
		var maps []byte
		for _, r := range p.Memory.Regions {
			rights := map[bool]string{true: "r"}[r.Readable] + map[bool]string{true: "w"}[r.Writable] + map[bool]string{true: "x"}[r.Executable || r.FlagsUnknown]
			maps = fmt.Appendf(maps, "%x-%x %sp %x 00:00 1    %s\n", uint64(r.Start), uint64(r.End), rights, r.Offset, r.Path)
		}
		w.stream(0x47670009, maps)
	}
	copy(w.data, record([]byte("MDMP"), uint32(0xa793), uint32(len(w.directory)/12), uint32(len(w.data)), uint32(0), uint32(1_700_000_000)))
	path = filepath.Join(t.TempDir(), "crash.dmp")
	if err := os.WriteFile(path, append(w.data, w.directory...), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// threads lists them last to first, and the crashed one with no registers but in its exception.
func (w *writer) threads(p *target.Process, style style) {
	const redZone, largestStack = 128, 64 << 10
	var list []byte
	for i, thread := range p.Threads {
		sp, _ := thread.Registers.Word(p.Arch.SP)
		start := sp - redZone
		for p.Memory.Held(arch.Addr(start)) == nil && start < sp+largestStack {
			start += 8
		}
		stack, context := p.Memory.Held(arch.Addr(start)), w.put(contextOf(thread.Registers))
		if s := p.Signal; i == 0 {
			code := map[bool]int32{false: s.Code}[style.shortID]
			w.stream(6, uint64(thread.ID), uint32(s.Number), code, uint64(0), uint64(s.Addr), [16]uint64{}, context)
			context = [2]uint32{}
		}
		list = append(record(uint32(thread.ID), [20]byte{}, start, w.put(stack[:min(len(stack), largestStack)]), context), list...)
	}
	w.stream(3, uint32(len(p.Threads)), list)
}

func (w *writer) modules(s *engine.Snapshot, style style) {
	var list []byte
	for _, m := range s.Modules() {
		id, _ := hex.DecodeString(m.BuildID)
		name, codeView := m.Path, append([]byte("LEpB"), id...)
		if style.shortID && len(id) > 16 {
			codeView = record([]byte("RSDS"), id[:16], uint32(0))
		}
		if !style.maps && m.Path != s.Executable {
			name = m.Name
		}
		text := utf16.Encode([]rune(name))
		entry := record(uint64(m.Start), uint32(m.End-m.Start), uint64(0), w.put(record(uint32(2*len(text)), text))[1], [52]byte{}, w.put(codeView), [24]byte{})
		if m.Path == s.Executable {
			list = append(entry, list...)
		} else {
			list = append(list, entry...)
		}
	}
	w.stream(4, uint32(len(s.Modules())), list)
}
