package cfi

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"sync"

	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
)

// Table is an .eh_frame or .debug_frame section. It is safe for concurrent use.
type Table struct {
	Bases
	Format binread.Format
	Data   []byte
	Addr   arch.Addr // Of Data in the process.
	Debug  bool      // It is .debug_frame.
	Header Header    // Without a search table, the entries are indexed on first use.

	cies    sync.Map // By offset.
	indexed sync.Once
	index   []indexed
	damage  error // Why the index is incomplete.
}

type indexed struct {
	start  arch.Addr
	offset uint64
}

// Header is an .eh_frame_hdr section.
type Header struct {
	Frames arch.Addr // Where .eh_frame is.

	search   binread.Cursor
	pointers pointers
	encoding encoding
	count    int
}

// ParseHeader reads the .eh_frame_hdr section at addr. A damaged one gives the zero Header.
func ParseHeader(data []byte, format binread.Format, addr arch.Addr, bases Bases) Header {
	bases.Data = addr
	c, p := binread.New(data, format), pointers{Bases: bases, start: addr}
	version, framesEncoding, countEncoding := c.U8(), encoding(c.U8()), encoding(c.U8())
	h := Header{encoding: encoding(c.U8()), Frames: p.read(&c, framesEncoding)}
	if version != 1 || c.Err() != nil {
		return Header{}
	}
	if size := h.encoding.size(format.WordSize); countEncoding != omitted && size != 0 {
		if count := readValue(&c, countEncoding); count <= uint64(c.Left()/(2*size)) {
			h.count, h.pointers, h.search = int(count), p, c
		}
	}
	return h
}

// field gives the nth pointer of the search table, where starts and entries alternate.
func (h *Header) field(n int) arch.Addr {
	c := h.search
	c.Skip(uint64(n * h.encoding.size(c.WordSize)))
	return h.pointers.read(&c, h.encoding)
}

// Find gives the entry that covers addr, or nil.
func (t *Table) Find(addr arch.Addr) (*FDE, error) {
	count, at := t.Header.count, func(i int) indexed {
		return indexed{t.Header.field(2 * i), uint64(t.Header.field(2*i+1) - t.Addr)}
	}
	if count == 0 {
		t.indexed.Do(t.buildIndex)
		count, at = len(t.index), func(i int) indexed { return t.index[i] }
	}
	// An empty entry may share its start with the true one.
	for i := sort.Search(count, func(i int) bool { return at(i).start > addr }) - 1; i >= 0; i-- {
		f, err := t.fde(t.entryAt(at(i).offset))
		switch {
		case err != nil:
			return nil, damaged(err)
		case f.Start <= addr && addr < f.End:
			return &f, nil
		case f.Start != f.End:
			return nil, t.damage
		}
	}
	return nil, t.damage
}

func damaged(err error) error { return fmt.Errorf("the unwind tables are damaged: %w", err) }

func (t *Table) buildIndex() {
	for offset := uint64(0); offset < uint64(len(t.Data)); {
		e := t.entryAt(offset)
		if err := e.body.Err(); err != nil || e.last {
			t.noteDamage(err)
			break
		}
		if e.isFDE {
			f, err := t.fde(e)
			// Linkers leave the entries of discarded code at address 0 or -1.
			discarded := f.Start == 0 || f.End <= f.Start || (f.Start-t.Bias+1)<<(64-8*t.Format.WordSize) == 0
			t.noteDamage(err)
			if err == nil && !discarded {
				t.index = append(t.index, indexed{f.Start, offset})
			}
		}
		offset = e.next
	}
	slices.SortFunc(t.index, func(a, b indexed) int { return cmp.Compare(a.start, b.start) })
}

func (t *Table) noteDamage(err error) {
	if t.damage == nil && err != nil {
		t.damage = damaged(err)
	}
}
