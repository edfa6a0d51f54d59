package cfi

import (
	"errors"
	"fmt"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
)

// CIE is what the entries of several procedures share.
type CIE struct {
	Format       binread.Format
	CodeAlign    uint64
	DataAlign    int64
	Return       arch.Reg
	Signal       bool // Its procedures are signal trampolines.
	Personality  Pointer
	Instructions []byte

	augmented              bool
	encoding, lsdaEncoding encoding
	segmentSize            uint64
}

// Pointer is an address, or with Indirect the place in memory that holds one.
type Pointer struct {
	Addr     arch.Addr
	Indirect bool
}

// FDE describes one procedure.
type FDE struct {
	CIE          *CIE
	Start, End   arch.Addr
	LSDA         Pointer
	Instructions []byte
	Epilogue     arch.Addr // Where Mono's own instruction advances to.

	pointers pointers // For Instructions.
}

// entry is a CIE or an FDE whose header has been read.
type entry struct {
	body     binread.Cursor
	pointers pointers
	next     uint64 // The offset of the entry behind.
	cie      uint64 // The offset of an FDE's CIE.
	isFDE    bool
	last     bool // It is the empty entry that ends .eh_frame.
}

func (t *Table) entryAt(offset uint64) entry {
	c := binread.New(t.Data, t.Format)
	c.SeekTo(offset)
	length, idSize := c.InitialLength()
	e := entry{pointers: pointers{Bases: t.Bases, start: t.Addr}.from(&c), last: length == 0 && !t.Debug}
	idOffset := c.Pos()
	e.body = c.Sub(length)
	e.next = c.Pos()
	if length == 0 {
		return e
	}
	if t.Debug {
		id := e.body.Int(idSize)
		e.cie, e.isFDE = uint64(id), id != -1
		return e
	}
	// The LSB gives .eh_frame a 32-bit ID whatever the length, but assemblers that follow DWARF write 64 bits.
	if wide := e.body; wide.Uint(idSize) > idOffset {
		idSize = 4
	}
	id := e.body.Uint(idSize)
	e.cie, e.isFDE = idOffset-id, id != 0
	return e
}

func (t *Table) cieAt(offset uint64) (*CIE, error) {
	if cie, known := t.cies.Load(offset); known {
		return cie.(*CIE), nil
	}
	e := t.entryAt(offset)
	c := &e.body
	if e.isFDE {
		return nil, errors.New("an entry does not point to a CIE")
	}
	version, augmentation := c.U8(), c.CString()
	if rest, old := strings.CutPrefix(augmentation, "eh"); old {
		augmentation = rest
		c.Word()
	}
	cie := &CIE{lsdaEncoding: omitted}
	if version == 4 {
		if size := int(c.U8()); size == 4 || size == 8 {
			c.WordSize = size
		}
		cie.segmentSize = uint64(c.U8())
	}
	cie.Format, cie.CodeAlign, cie.DataAlign = c.Format, c.ULEB(), c.SLEB()
	switch version {
	case 1:
		cie.Return = arch.Reg(c.U8())
	case 3, 4:
		cie.Return = register(c)
	default:
		c.Fail(fmt.Errorf("CIE version %d is unknown", version))
	}
	cie.augment(augmentation, c, e.pointers)
	cie.Instructions = c.Rest()
	if c.Err() != nil {
		return nil, c.Err()
	}
	t.cies.Store(offset, cie)
	return cie, nil
}

func (cie *CIE) augment(letters string, c *binread.Cursor, p pointers) {
	letters, cie.augmented = strings.CutPrefix(letters, "z")
	if cie.augmented {
		size := c.ULEB()
		defer c.SeekTo(c.Pos() + size)
	}
	for _, letter := range letters {
		switch letter {
		case 'R':
			cie.encoding = encoding(c.U8())
		case 'L':
			cie.lsdaEncoding = encoding(c.U8())
		case 'P':
			e := encoding(c.U8())
			cie.Personality = Pointer{p.read(c, e), e&indirect != 0}
		case 'S':
			cie.Signal = true
		case 'B', 'G': // arm64's second signing key, and its tagged stacks.
		default:
			if !cie.augmented {
				c.Fail(fmt.Errorf("augmentation %q is unknown", letters))
			}
			return
		}
	}
}

func (t *Table) fde(e entry) (f FDE, err error) {
	if f.CIE, err = t.cieAt(e.cie); err != nil {
		return f, err
	}
	c, cie := &e.body, f.CIE
	c.Format = cie.Format
	c.Skip(cie.segmentSize)
	f.Start = e.pointers.read(c, cie.encoding)
	f.End = f.Start + arch.Addr(readValue(c, cie.encoding))
	e.pointers.function = f.Start
	if cie.augmented {
		size := c.ULEB()
		p, data := e.pointers.from(c), c.Sub(size)
		f.LSDA = Pointer{p.read(&data, cie.lsdaEncoding), cie.lsdaEncoding&indirect != 0}
	}
	f.Instructions, f.pointers = c.Rest(), e.pointers.from(c)
	return f, c.Err()
}
