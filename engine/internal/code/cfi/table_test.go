package cfi

import (
	"slices"
	"strings"
	"testing"

	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
)

const sectionAddr = 0x10000

// written is a section with one CIE and one FDE, for the code from 0x4000 to 0x4100.
type written struct {
	format       binread.Format
	debug, long  bool
	encoding     encoding
	instructions string
}

func (w written) table() *Table {
	f, idSize := w.format, 4
	if w.long {
		idSize = 8
	}
	entry := func(id uint64, body ...[]byte) []byte {
		rest := slices.Concat(f.Encode(id, idSize), slices.Concat(body...))
		return slices.Concat(f.Encode(0xffffffff, idSize-4), f.Encode(uint64(len(rest)), idSize), rest)
	}
	const common = "\x01\x78\x10" // Code and data alignment, and the return column.
	const initial = "\x0c\x07\x08\x90\x01"
	t := &Table{Format: f, Addr: sectionAddr, Debug: w.debug, Bases: Bases{Text: 0x3000, Data: 0x5000}}
	if w.debug {
		t.Data = append(entry(1<<64-1, []byte("\x04\x00\x08\x00"+common+initial)), entry(0, f.Encode(0x4000, 8), f.Encode(0x100, 8), []byte(w.instructions))...)
		return t
	}
	t.Data = entry(0, []byte("\x01zR\x00"+common+"\x01"), []byte{byte(w.encoding)}, []byte(initial))
	id := uint64(len(t.Data) + 2*idSize - 4)
	here := sectionAddr + id + uint64(idSize)
	value := func(v uint64) []byte {
		if size := w.encoding.size(f.WordSize); size > 0 {
			return f.Encode(v, size)
		}
		return []byte{byte(v) | 0x80, byte(v>>7) | 0x80, byte(v>>14) & 0x7f}
	}
	var padding []byte
	if w.encoding == aligned {
		padding = make([]byte, -here%8)
	}
	base := map[encoding]uint64{pcRelative: here, textRelative: 0x3000, dataRelative: 0x5000}[w.encoding&relativeBits]
	t.Data = append(t.Data, entry(id, padding, value(0x4000-base), value(0x100), []byte("\x00"+w.instructions))...)
	return t
}

func textAt(t *Table, addr arch.Addr) string {
	fde, err := t.Find(addr)
	if err != nil {
		return err.Error()
	} else if fde == nil {
		return "none"
	}
	for row, err := range fde.Rows() {
		if err != nil {
			return err.Error()
		} else if addr < row.End {
			return row.Text(arch.AMD64)
		}
	}
	return "no row"
}

func TestEncodings(t *testing.T) {
	encodings := []encoding{
		absolute, uleb, udata2, udata4, udata8, aligned, textRelative | udata2, pcRelative | sleb,
		pcRelative | signed | udata4, pcRelative | signed | udata8, dataRelative | signed | udata2,
	}
	for _, bigEndian := range []bool{false, true} {
		for _, long := range []bool{false, true} {
			for i, e := range append(encodings, absolute) {
				w := written{binread.Format{WordSize: 8, BigEndian: bigEndian}, i == len(encodings), long, e, "\x41\x0e\x10"}
				got := []string{textAt(w.table(), 0x3fff), textAt(w.table(), 0x4000), textAt(w.table(), 0x40ff), textAt(w.table(), 0x4100)}
				if !slices.Equal(got, []string{"none", "CFA = rsp+8, rip = [CFA-8]", "CFA = rsp+16, rip = [CFA-8]", "none"}) {
					t.Errorf("%+v: %q", w, got)
				}
			}
		}
	}
}

func TestInstructions(t *testing.T) {
	for instructions, want := range map[string]string{
		"\x05\x03\x02":     "rbx = [CFA-16]",
		"\x11\x03\x7e":     "rbx = [CFA+16]",
		"\x2f\x03\x02":     "rbx = [CFA+16]",
		"\x14\x03\x02":     "rbx = CFA-16",
		"\x15\x03\x7e":     "rbx = CFA+16",
		"\x09\x03\x05":     "rbx = rdi",
		"\x08\x03":         "rbx = unchanged",
		"\x16\x03\x01\x30": "rbx = an expression",
		"\x12\x06\x7c":     "CFA = rbp+32",
		"\x13\x7c\x2e\x10": "CFA = rsp+32",
		"\x07\x10\x06\x10": "CFA = rsp+8, rip = [CFA-8]",
		"\x0a\x0e\x40\x0b": "CFA = rsp+8",

		"\x03\x10\x00\x0e\x20\x04\x01\x00\x00\x00\x0e\x30": "CFA = rsp+32",
		"\x01\x11\x40\x00\x00\x0e\x20":                     "CFA = rsp+8",
		"\x0b":                                             "not remembered",
		"\x3f":                                             "damaged",
		"\x0e":                                             "ends too soon",
		strings.Repeat("\x0a", 2000):                       "too many rules",
	} {
		if got := textAt(written{format: arch.AMD64.Format, encoding: udata4, instructions: instructions}.table(), 0x4010); !strings.Contains(got, want) {
			t.Errorf("%x: got %q, want %q", instructions, got, want)
		}
	}
}

func FuzzTable(f *testing.F) {
	for _, w := range []written{{encoding: pcRelative | sleb}, {debug: true}, {long: true}} {
		w.format, w.instructions = arch.AMD64.Format, "\x41\x0e\x10\x86\x02\x0a\x43\x0d\x06\x0b"
		f.Add(w.table().Data, []byte("\x01\x03\x03\x03\x00\x00\x01\x00\x01\x00\x00\x00\x00\x40\x00\x00\x16\x00\x01\x00"), w.debug)
	}
	f.Fuzz(func(t *testing.T, data, header []byte, debug bool) {
		format := arch.AMD64.Format
		table := &Table{Format: format, Data: data, Addr: sectionAddr, Debug: debug, Header: ParseHeader(header, format, 0x9000, Bases{})}
		fde, _ := table.Find(0x4010)
		if fde == nil {
			return
		}
		next := fde.Start
		for row, err := range fde.Rows() {
			if err == nil && (row.Start != next || row.End <= row.Start || row.End > fde.End) {
				t.Fatalf("a row covers %v to %v, after one that ends at %v", row.Start, row.End, next)
			}
			next = row.End
		}
	})
}
